"""The examples run, and print what they set out to show."""

import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
SHOWN = {
    "layer_norm_fission": ["nn.layer_norm_x_backprop", "nn.layer_norm_beta_gamma_backprop"],
    "adaptive_pooling": ["nn.pool2d: True", "global_pooling = true", "5 to 3: [0.5, 2.0, 3.5]", "9 to 1: [4.0]"],
    "tensors": ["layout='nchw') is a view: True; 144 bytes", "is a view: False; 288 bytes", "the peak was"],
    "places": ["host/f64/any: [49400.0, 49591.0]", "host: [[13.5, 13.5]]", "nhwc: [[13.5, 13.5]]", '"NHWC"'],
    "train_transformer": ["step   1: loss 2.", "step 150: loss 0.0", "right on new sequences: 100%"],
    "remove_asserts": ["assertion failed: x must be positive", "ctrl.node after(", "input: [1., 0.]\noutput: "],
}


@pytest.mark.parametrize("name", SHOWN)
def test_example(name, capsys):
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    out = capsys.readouterr().out
    assert [text for text in SHOWN[name] if text not in out] == []
