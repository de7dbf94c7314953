"""Ops that native code runs as scalar loops give what their library kernels do, and refuse what those refuse."""

import numpy as np
import pytest

import netwright as nw
from netwright import ops
from netwright.testing import assert_close
from tests.helpers import normal, onnx_model
from tests.native.test_results import Guarded

draw = np.random.default_rng(0)


def compiled(source, *absent):
    native = nw.compile(source, "native", 2)
    assert not [kernel for kernel in absent if f"def {kernel}(" in native.source]
    return native, nw.compile(source, "reference")


def assert_agree(models, exactly=True, **inputs):
    memory = Guarded(at_end=True)
    guarded = {name: memory.copy(np.asarray(x)) for name, x in inputs.items()}
    actual, expected = models[0].run(guarded), models[1].run(inputs)
    for name in expected:
        (np.testing.assert_array_equal if exactly else assert_close)(actual[name], expected[name])


def assert_refused(models, message, **inputs):
    for model in models:
        with pytest.raises(nw.NetwrightError, match=message):
            model.run(inputs)


def with_ties(*shape, dtype="f4"):
    return draw.choice(np.array([-np.inf, -2, -0.0, 0, 1, 1.5, 7, np.inf, np.nan], dtype), shape)


@pytest.mark.parametrize(
    ("name", "dtype", "index"),
    [("float", "f4", "int64"), pytest.param("bool", "?", "int32", marks=pytest.mark.exhaustive)],
)
def test_gathers(name, dtype, index):
    nodes = "a = Gather <axis = 1> (x, i) b = Gather <axis = 2> (x, i) c = GatherND(x, i) d = GatherElements(t, i)"
    models = compiled(onnx_model(f"{name}[N, S, C] x, {name}[S, 2] t, {index}[K, 2] i", nodes, "a, b, c, d"), "gather")
    for shape, count in [((3, 3, 3), 1), ((5, 4, 37), 9), ((3, 3, 16), 0)]:
        x = (normal(*shape) * (normal(*shape, seed=1) > 0)).astype(dtype)
        inputs = {"x": x, "t": x[0, :, :2].copy(), "i": draw.integers(-3, 3, (count, 2)).astype(index)}
        assert_agree(models, **inputs)
    for bad in (3, -4, 2**31 - 1):
        assert_refused(models, f"index {bad} is out of range", **inputs | {"i": np.array([[0, bad]], index)})


@pytest.mark.parametrize(
    "reduction", ["add", *(pytest.param(x, marks=pytest.mark.exhaustive) for x in ("none", "mul", "max", "min"))]
)
def test_scatters(reduction):
    nodes = f"""a = ScatterND <reduction = "{reduction}"> (x, i, u) n = Neg(x)
        b = ScatterElements <axis = 1, reduction = "{reduction}"> (n, j, x) c = Add(b, n)"""
    inputs = "float[N, C] x, int64[K, 1] i, float[K, C] u, int64[N, C] j"
    models = compiled(onnx_model(inputs, nodes, "a, c"), "scatter_nd", "add_rows")
    for width, count in [(2, 0), (600, 9), (21, 30)]:
        inputs = {"x": normal(4, width), "u": normal(count, width, seed=1), "i": draw.integers(-4, 4, (count, 1))}
        inputs["j"], inputs["u"][:1, 0] = draw.integers(-width, width, (4, width)), np.nan
        assert_agree(models, **inputs)
    assert_refused(models, "index 4 is out of range", **inputs | {"i": np.full((30, 1), 4)})


def test_a_scatter_may_take_its_updates_from_what_it_writes():
    nodes = "n = Neg(x) y = ScatterND(n, i, n)"
    models = compiled(onnx_model("float[N, 3] x, int64[N, 1] i", nodes), "scatter_nd")
    assert_agree(models, x=normal(7, 3), i=draw.permutation(7)[:, None])


@pytest.mark.parametrize("dtype", ["f32", pytest.param("i32", marks=pytest.mark.exhaustive)])
def test_running_totals(dtype):
    def totals(x):
        return [ops.cumulative(x, axis=axis, reduction=kind) for axis, kind in [(0, "add"), (1, "mul"), (2, "add")]]

    models = compiled(nw.trace(totals, nw.tensor(dtype, "A", "B", "C")), "cumulative")
    for shape in [(1, 1, 1), (5, 3, 37), (2, 9, 130), (0, 2, 2), (2, 0, 2), (2, 2, 0)]:
        assert_agree(models, x=(normal(*shape) * 4).astype(np.float32 if dtype == "f32" else np.int32))


@pytest.mark.parametrize(("name", "dtype"), [("f32", "f4"), pytest.param("ui8", "u1", marks=pytest.mark.exhaustive)])
def test_top_k_keeps_the_order_of_ties(name, dtype):
    def best(x):
        return [ops.top_k(x, k=[k], axis=axis, largest=k != 4) for k, axis in [(1, 0), (4, 1), (6, 0), (5, 1)]]

    models = compiled(nw.trace(best, nw.tensor(name, "A", "B")), "top_k")
    for shape in [(6, 5), (7, 40), (90, 6)]:
        assert_agree(models, x=with_ties(*shape) if dtype == "f4" else draw.integers(120, 136, shape, dtype))
        assert_agree(models, x=np.sort(normal(*shape) * 9).astype(np.int64).astype(dtype))
    assert_refused(models, "cannot take 6 of the 5", x=np.zeros((5, 5), dtype))


@pytest.mark.parametrize(("centered", "threshold"), [(0, ", least"), pytest.param(1, "", marks=pytest.mark.exhaustive)])
def test_suppression(centered, threshold):
    nodes = f"y = NonMaxSuppression <center_point_box = {centered}> (boxes, scores, limit, iou{threshold})"
    source = onnx_model("float[B, N, 4] boxes, float[B, C, N] scores, int64 limit, float iou", nodes, least=0.0)
    models = compiled(source, "non_max_suppression")
    for count, limit, iou in [(0, 3, 0.5), (1, 1, 0), (40, -1, 0.5), (40, 5, 0.2), (300, 2**62, 0.4), (20, 99, 1)]:
        boxes = draw.integers(0, 6, (2, count, 4)).astype("f4")
        boxes[:, :1, 0] = np.nan
        inputs = {"boxes": boxes, "scores": with_ties(2, 3, count), "limit": np.array(limit), "iou": np.float32(iou)}
        assert_agree(models, **inputs)
    assert_refused(models, "IoU threshold", **inputs | {"iou": np.float32(2)})


@pytest.mark.parametrize(("mode", "samples"), [("avg", 0), pytest.param("max", 2, marks=pytest.mark.exhaustive)])
def test_roi_align(mode, samples):
    nodes = f'y = RoiAlign <mode = "{mode}", sampling_ratio = {samples}, output_height = 2, output_width = 3> (x, r, n)'
    models = compiled(onnx_model("float[N, C, H, W] x, float[R, 4] r, int64[R] n", nodes), "roi_align")
    odd = [[3, 3, 3, 3], [5, 5, 1, 1], [-50, -50, -40, -40], [-1e9, 0, 1e9, 4], [0, -3e38, 1, 0]]
    boxes = np.float32([*odd, *draw.uniform(-2, 11, (20, 4))])
    for shape, count in [((2, 11, 7, 9), 0), ((2, 3, 0, 9), 25), ((2, 11, 7, 9), 25)]:
        inputs = {"x": normal(*shape), "r": boxes[:count], "n": draw.integers(0, 2, count)}
        assert_agree(models, exactly=False, **inputs)
    assert_refused(models, "index 2 is out of range", **inputs | {"n": np.full(25, 2)})
    assert_refused(models, "must be finite", **inputs | {"r": boxes * np.nan})
