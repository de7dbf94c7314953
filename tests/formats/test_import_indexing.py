"""Gathers, scatters, searches, Einsum and sequences against ONNX Runtime, on both back ends."""

import numpy as np
import pytest

import netwright as nw
from tests.formats.import_cases import SIZES, X3, Cases, X, check, each
from tests.helpers import BACKENDS, normal, onnx_model, op_names

CASES = Cases()
case = CASES.add
EMPTY = (*SIZES, (0, 2), (2, 0))
NAN, INF = np.nan, np.inf


# Gathers and scatters. Random integers lie between -9 and 11.
case("float[4,12] x, int32[N,M] i", "y = GatherElements<axis=-1>(x, i)", opset=11, sizes=EMPTY)
case(
    "float[N,12,12] x, int64[N,M,2] i, int64[N,1] j",
    "y = GatherND<batch_dims=1>(x, i) z = GatherND<batch_dims=1>(x, j) w = GatherND(x, origin)",
    "y, z, w",
    origin=[-1, 0, 3],
)
case("float[3,M] x, float[2,1] u", "y = Scatter(x, i, u)", opset=9, i=[[2], [0]])
REDUCTIONS = [f'reduction="{name}"' for name in ("add", "mul", "max", "min")]
case("float[4,12] x, int64[N,M] i, float[N,M] u", *each(f"ScatterElements<axis=1, {r}>(x, i, u)" for r in REDUCTIONS))
case("int32[12,M] x, int64[N,1] i, int32[N,M] u", *each(f"ScatterND<{r}>(x, i, u)" for r in REDUCTIONS))
case("float[2,3,M] x, float[M] u", "y = ScatterND(x, i, u)", opset=11, i=[-1, 1])
case(
    "float[2,N,5,M] x, float[2,N,2,M] u",
    *each(["TensorScatter(x, u)", "TensorScatter(x, u, a)", 'TensorScatter<mode="circular">(x, u, b)']),
    opset=24,
    a=[3, 1],
    b=[4, 7],
)
case("float[4,3,M] x", "y = ReverseSequence(x, n)", opset=10, n=[4, 1, 2])
case("float[2,M] x", "y = ReverseSequence<batch_axis=0, time_axis=1>(x, n)", sizes=[(1, 3), (1, 5)], n=[3, 2])

# Masks and padding.
MASKS = ["Trilu(x)", "Trilu<upper=0>(x, k)", "Trilu(x, k)", "EyeLike(x)", "EyeLike<k=-1, dtype=7>(x)"]
case(X + ", int64 k", *each(MASKS), sizes=EMPTY)
case("int64[N,M] i", *each(f"OneHot<axis={axis}>(i, d, v)" for axis in (0, 1, -1)), opset=11, d=4, v=[-1.0, 2.0])
case("float[3] i, float d", "y = OneHot(i, d, v)", opset=9, feed={"i": [0, 2.5, 7], "d": 3.5}, v=[0.0, 1.0])
MODES = [f'mode="{mode}"' for mode in ("edge", "reflect", "wrap")]
PADS = each(f"Pad<{mode}>(x, {pads})" for mode in MODES for pads in "ab")
case(X, *PADS, opset=19, sizes=[(3, 4), (5, 6)], a=[2, 0, 1, 3], b=[-1, 1, 1, -1])
case(X, 'y = Pad<mode="edge", pads=[0, 3, 2, 0]>(x)', opset=7)

# Searches. The random integers have many ties.
ARG_FORMS = ("keepdims=0", "axis=-1", "axis=1, select_last_index=1")
for type in ("float", "int32", "uint8"):
    case(f"{type}[N,M,9] x", *each(f"{op}<{form}>(x)" for op in ("ArgMax", "ArgMin") for form in ARG_FORMS))
for opset in (11, 13):
    case(X3, *each(["Hardmax(x)", "Hardmax<axis=0>(x)"]), opset=opset, sizes=EMPTY)
case(X3, "y, i = TopK<k=2>(x)", "y, i", opset=9)
case("int64[20,M] x", "y, i = TopK<axis=0>(x, k) z, j = TopK<axis=0, largest=0>(x, k)", "y, i, z, j", k=[7])
case(X, "k = Shape<start=1>(x) y, i = TopK(x, k)", "y, i", sizes=EMPTY)
case("bool[N,M] c, float[4] x", *each(["NonZero(c)", "NonZero(x)"]), sizes=EMPTY, feed={"x": [NAN, -0.0, 0, INF]})
case(X3 + ", bool[M] c", *each(["Compress<axis=-2>(x, c)", "Compress(x, c)"]), opset=11)
for form in ("sorted=1", "sorted=0", "axis=0", "axis=-1, sorted=0"):
    case("int64[N,M] x", f"y, i, j, n = Unique<{form}>(x)", "y, i, j, n", sizes=[(1, 1), (30, 2), (2, 30)])
case(
    "float[2,N,4] x, float[2,M,N] s",
    "b = Abs(x) y = NonMaxSuppression(b, s) z = NonMaxSuppression(b, s, n, iou, least)"
    " w = NonMaxSuppression<center_point_box=1>(b, s, n, iou)",
    "y, z, w",
    opset=11,
    sizes=[(1, 1), (40, 3), (0, 2)],
    n=[12],
    iou=[0.2],
    least=[0.1],
)

# Arithmetic.
FORMS = [f"exclusive={exclusive}, reverse={reverse}" for exclusive in (0, 1) for reverse in (0, 1)]
case(X, *each(f"CumSum<{form}>(x, axis)" for form in FORMS), opset=11, sizes=EMPTY, axis=-1)
case("int32[N,M] x", *each(f"CumProd<{form}>(x, axis)" for form in FORMS), opset=26, axis=0)
case("float[N,M,M] x", "y = Det(x)")
for opset in (11, 13):
    case(X3, *each(["LogSoftmax(x)", "LogSoftmax<axis=0>(x)"]), opset=opset, sizes=EMPTY)
case("float[2,3] x", "y = LogSoftmax(x)", feed={"x": [[1000, 1000, -INF], [-1000, -1001, -1200]]})
EQUATIONS = {
    "ijk->kj": "x",
    "...k": "x",
    "ijk,ijk->": "x, x",
    "bik, bjk -> bij": "x, x",
    "...k,ka": "x, w",
    "ijk,ka": "x, w",
    "ijk,kl,mm->mli": "x, w, q",
    "ii": "q",
    "ij,kl->kilj": "w, q",
    "ijk,ijk->ik": "x, r",
}
case(
    X3 + ", float[4,3] w, float[M,M] q, float[1,1,4] r",
    *each(f'Einsum<equation="{equation}">({operands})' for equation, operands in EQUATIONS.items()),
)

# Sequences.
NUMBERS = {"zero": 0, "last": -1, "three": 3, "parts": [1, 3]}
for nodes in [
    "s = SplitToSequence<axis=2, keepdims=0>(x) y = ConcatFromSequence<axis=0, new_axis=1>(s)",
    "s = SplitToSequence<axis=-1>(x, three) y = SequenceAt(s, last)",
    "s = SplitToSequence<axis=2>(x, parts) t = SequenceErase(s, zero) y = ConcatFromSequence<axis=1>(t)",
    "s = SplitToSequence<axis=2>(x) y = SequenceLength(s)",
    "n = Neg(x) s = SequenceConstruct(x, x) t = SequenceInsert(s, n, last) y = ConcatFromSequence<axis=1>(t)",
    "s = SequenceEmpty() t = SequenceInsert(s, x) y = ConcatFromSequence<axis=-1, new_axis=1>(t)",
]:
    case(X3, nodes, **NUMBERS)


@pytest.mark.parametrize(("model", "sizes", "feed"), CASES)
def test_rule(model, sizes, feed):
    check(model, sizes, feed)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("nodes", "x", "expected"),
    [
        ("v, y = TopK(x, three)", [1, NAN, INF, NAN, -INF], [1, 3, 2]),
        ("v, y = TopK<largest=0>(x, three)", [NAN, 1, NAN, -INF], [3, 1, 0]),
        ("y = ArgMin(x)", [1, NAN, -INF], [1]),
        ("y = Unique(x)", [NAN, 1, NAN, -INF, 1], [-INF, 1, NAN]),
        ("y = Unique(x)", [], []),
        ("y = NonZero(x)", 2, np.empty((0, 1))),
        ('y = Einsum<equation="aB">(x)', [[1, 2]], [[1], [2]]),
        ('y = Einsum<equation=",->">(x, x)', 3, 9),
        ("y = LogSoftmax(x)", [0, -64], [-np.exp(np.float32(-64)), -64]),
        ("y = Det(x)", [[0, NAN], [0, 1]], NAN),
        ('y = Pad<mode="reflect">(x, pads)', [1, 2, 3], [2, 1, 2, 3, 2, 1, 2, 3, 2]),
        ('y = Pad<mode="reflect">(x, pads)', [7], [7] * 7),
        ('y = ScatterElements<reduction="mean">(x, i, x)', [3e38, 3e38], [3e38, 3e38]),
    ],
)
def test_corners_by_hand(nodes, x, expected, backend):
    x = np.float32(x)
    inputs = f"float[{','.join('NM'[: x.ndim])}] x".replace("[]", "")
    model = onnx_model(inputs, nodes, opset=29, three=[3], pads=[5, 1], i=[0, 0])
    y = nw.compile(model, backend).run({"x": x})["y"]
    np.testing.assert_array_equal(y, np.asarray(expected, y.dtype), strict=True)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = GatherElements(x, far)", "index -3 is out of range"),
        ("y = GatherND(x, far)", "index -3 is out of range"),
        ("y = GatherND<batch_dims=1>(x, origin)", "same batch sizes"),
        ("y = ScatterElements(x, far, u)", "index -3 is out of range"),
        ("y = ScatterND(x, origin, x)", "updates must have the shape"),
        ("y, i = TopK(x, four)", "cannot take 4 of the 3"),
        ("y = Det(x)", "must be square"),
        ("y = ReverseSequence(x, negative)", "must not be negative"),
        ("y = TensorScatter<axis=1>(x, x, late)", "index 3 is out of range"),
        ('y = Einsum<equation="ij,jk">(x, x)', "do not broadcast"),
        ('y = Einsum<equation="ij->ik">(x)', "label that no operand has"),
        ("s = SequenceConstruct(x) y = SequenceAt(s, four)", "position 4 is out of range"),
    ],
)
def test_bad_input_is_refused(nodes, message, backend):
    constants = {"far": [[-3, 0]], "origin": [[0]], "u": [[1.0, 2.0]], "mask": [False, True, True], "four": [4]}
    constants |= {"negative": [1, -1, 1], "late": [0, 1]}
    with pytest.raises(nw.NetwrightError, match=message):
        nw.compile(onnx_model(X, nodes, opset=24, **constants), backend).run({"x": normal(2, 3)})


@pytest.mark.parametrize("backend", BACKENDS)
def test_sequence_as_long_as_a_symbolic_size(backend):
    nodes = "s = SplitToSequence<keepdims=0>(x) y = ConcatFromSequence<axis=1, new_axis=1>(s)"
    model = nw.compile(onnx_model(X, nodes), backend)
    for x in (normal(2, 3), normal(4, 1)):
        np.testing.assert_array_equal(model.run({"x": x})["y"], x.T)


def test_einsum_is_a_matrix_product():
    module = nw.optimize(onnx_model("float[N,3,4] a, float[N,4,5] b", 'y = Einsum<equation="bij,bjk->bik">(a, b)'))
    assert [name for name in op_names(module) if name.startswith("nn.")] == ["nn.matmul"]
