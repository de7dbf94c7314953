"""Files of a few hundred bytes that ask for gigabytes or minutes."""

import tracemalloc
from pathlib import Path

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.checking import Baseline, NothingCompared
from netwright.dialects import nn
from netwright.support import limits
from tests.helpers import after, netwright, normal, onnx_model, op_names


def chain(first, step, length=50):
    steps = (step.format(old=f"v{index}", new=f"v{index + 1}") for index in range(length))
    return f"{first} {' '.join(steps)} y = Cast<to = 1>(v{length})"


DOUBLING = "{new} = Concat<axis = 0>({old}, {old})"
FOLDER = Path(__file__).parents[1] / "costly"
MODELS = {path.stem: onnx.parser.parse_model(path.read_text()) for path in sorted(FOLDER.glob("*.onnxtxt"))} | {
    name: onnx_model("float[N] x", nodes, "float[?] y", one=[1.0], many=[10**9])
    for name, nodes in {
        "doubled-constant": chain("v0 = Identity(one)", DOUBLING),
        "doubled-shape": chain("v0 = Shape(x)", DOUBLING),
        "doubled-input": chain("v0 = Relu(x)", DOUBLING),
        "tiled": "t = Tile(x, many) y = ReduceSum(t)",
        "filled": "c = ConstantOfShape(many) s = ReduceMax(c) y = Add(x, s)",
    }.items()
}


@pytest.mark.parametrize("name", MODELS)
def test_they_are_optimized_in_little_memory(name):
    tracemalloc.start()
    try:
        nw.optimize(MODELS[name], keep_nodes=False)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 50 << 20


@pytest.mark.parametrize("name", ["conv-with-wide-padding", "lrn-of-a-constant", "pool-of-a-constant", "tiled"])
def test_they_are_not_checked_but_written_unchanged(name, tmp_path, monkeypatch):
    monkeypatch.setattr(limits.CHECKED_ARRAY, "free", 2**16)
    onnx.save(MODELS[name], source := tmp_path / "in.onnx")
    status, _, err = netwright("optimize", source, "-o", tmp_path / "out.onnx")
    assert (status, "Netwright allows at most" in err) == (0, True)
    assert (tmp_path / "out.onnx").read_bytes() == source.read_bytes()


def test_a_window_of_ordinary_size_still_folds():
    source = onnx_model("float[1] x", "p = AveragePool<kernel_shape = [3, 3]>(c) y = Add(p, x)", c=normal(1, 2, 9, 9))
    assert "nn.pool2d" not in op_names(nw.optimize(source))


def test_a_size_that_squares_itself_is_left_to_the_run():
    module = nw.optimize(onnx_model("float[N] x", chain("v0 = Shape(x)", "{new} = Mul({old}, {old})")))
    assert op_names(module).count("nn.mul") == 50 - 6
    assert nw.compile(module, "reference").run({"x": [0.0]})["y"].tolist() == [1]


def test_a_long_loop_is_run_only_on_given_inputs(monkeypatch):
    monkeypatch.setattr(limits.CHECKED_STEPS, "free", 0)
    monkeypatch.setattr(limits.CHECKED_STEPS, "most", 5)
    body = "b (int64 i, bool c, float[1] s) => (bool go, float[1] t) { go = Identity(c) t = Add(s, x) }"
    module = nw.load(onnx_model("float[1] x", f"y = Loop(n, , x)<body = {body}>", n=99), keep_nodes=False)
    with pytest.raises(NothingCompared, match="ops and taps evaluated"):
        Baseline(module)
    assert Baseline(module, {"x": np.float32([1])}).samples[0].expected.outputs[0].tolist() == [100]


def test_precomputing_does_not_go_on_doubling_a_weight():
    module = after("precompute-weights", onnx_model("float[1] x", chain("v0 = Neg(w)", DOUBLING, 14), w=normal(100)))
    assert max(op.data.array.size for op in module.walk() if isinstance(op, nn.ConstantOp)) == 256 * 100
