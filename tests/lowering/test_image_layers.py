"""The layers between the convolutions of segmenters and vocoders are right with channels last, and leave them there."""

import numpy as np
import pytest

import netwright as nw
from netwright.testing import assert_close
from tests import oracle
from tests.helpers import after, normal, onnx_model, op_names


@pytest.mark.parametrize("seed", range(12))
def test_transposed_convolution_of_any_geometry(seed):
    rng, rank = np.random.default_rng(seed), 1 + seed % 3
    strides = rng.integers(1, 4, rank)
    taps, pads = strides + rng.integers(0, 4, rank), rng.integers(0, 4, 2 * rank)
    options = f"strides = {strides.tolist()}, pads = {pads.tolist()}, output_padding = {rng.integers(strides).tolist()}"
    sizes = ", ".join("DHW"[:rank] if seed % 2 else "789"[:rank])
    node = f"y = ConvTranspose <{options}> (x, w, b)"
    source = onnx_model(f"float[2, 3, {sizes}] x", node, w=normal(3, 2, *taps), b=normal(2))
    # The pads of seed 5 leave a phase no window if a symbolic size is 1, so that one must stay.
    assert ("nn.conv_transpose" in op_names(after("convolve-phases", source))) == (seed == 5)
    oracle.assert_agrees(nw.compile(source), oracle.session(source), {"x": normal(2, 3, *(7, 8, 9)[:rank])})


@pytest.mark.parametrize("spoilt", ["x", "w"])
def test_an_infinity_reaches_only_its_own_outputs(spoilt):
    arrays = {"x": normal(1, 1, 4, 4), "w": normal(1, 1, 3, 3)}
    arrays[spoilt][0, 0, 2, 2] = np.inf
    source = onnx_model("float[1, 1, 4, 4] x", "y = ConvTranspose <strides = [2, 2]> (x, w)", w=arrays.pop("w"))
    assert_close(nw.compile(source).run(arrays)["y"], nw.compile(source, "reference").run(arrays)["y"])


LAYERS = {
    "instance norm": "m = InstanceNormalization(c, scale, shift)",
    "group norm": "m = GroupNormalization <num_groups = 4> (c, scale, shift)",
    "group norm of PyTorch": """
        groups = Reshape(c, grouped)
        normalised = InstanceNormalization(groups, four, four)
        shape = Shape(c)
        m = Reshape(normalised, shape)
    """,
    "nearest": 'm = Resize(c, "", scales)',
    "linear": 'm = Resize <mode = "linear"> (c, "", scales)',
    "antialias": 'm = Resize <mode = "linear", antialias = 1> (c, "", scales)',
    "transposed": "m = ConvTranspose(c, w)",
}


@pytest.mark.parametrize("layer", LAYERS)
def test_channels_stay_last(layer):
    constants = {"w": normal(16, 16, 2, 2), "scale": normal(16), "shift": normal(16, seed=1), "four": normal(4)}
    constants |= {"grouped": np.array([0, 4, -1]), "scales": np.array([1, 1, 2, 0.5], np.float32)}
    source = onnx_model("float[2, 16, 7, 9] x", f"c = Conv(x, w) {LAYERS[layer]} y = Conv(m, w)", opset=21, **constants)
    module = after("optimize, convolve-phases, choose-layouts", source)
    images = [op for op in module.walk() if op.name == "nn.transpose" and op.result.type.element_count() > 100]
    assert len(images) == 2 + (layer == "transposed")
    oracle.assert_agrees(nw.compile(source), oracle.session(source), {"x": normal(2, 16, 7, 9)})
