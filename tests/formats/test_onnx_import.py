"""Each import rule against ONNX Runtime, on both back ends."""

import random

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.runtime.samples import random_inputs
from tests.formats.import_cases import IMAGE, SIZES, SPECIAL, X3, Cases, X, check, each
from tests.helpers import BACKENDS, normal, onnx_model, op_names

MAX, MIN = 2**63 - 1, -(2**63)
CASES = Cases()
case = CASES.add


# Element-wise ops.
UNARY = "Neg Abs Sqrt Exp Log Tanh Erf Sin Cos Floor Ceil Relu Sigmoid Reciprocal IsNaN Identity HardSwish"
case("float[9] x", *each(f"{op}(x)" for op in UNARY.split()), feed={"x": SPECIAL})
ACTIVATIONS = ["Gelu", 'Gelu<approximate="tanh">', "LeakyRelu<alpha=-2.0>", "HardSigmoid<alpha=0.7, beta=0.1>"]
case(X3, *each(f"{op}(x)" for op in ACTIVATIONS), opset=20)
case(X3 + ", float[M,1] s", "y = PRelu(x, s)")
BINARY = ["Add", "Sub", "Mul", "Div", "Max", "Min", "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"]
for type in ("float16", "int64", "uint64", "int8"):
    ops = BINARY + ["Mod<fmod=1>", "Mod"] * ("int" in type)
    case(f"{type}[N,1,4] a, {type}[M,4] b", *each(f"{op}(a, b)" for op in ops))
case("float[9,1] a, float[9] b", *each(f"{op}(a, b)" for op in BINARY), feed={"a": np.c_[SPECIAL], "b": SPECIAL})
case("int32[N,4] x", *each(["Neg(x)", "Abs(x)", "Relu(x)"]))
case("bool[N,4] a, bool[M,1,4] b", *each(["And(a, b)", "Or(a, b)", "Xor(a, b)", "Not(a)", "Equal(a, b)"]))
case("bool[N,1] c, float[M] a, float b", "y = Where(c, a, b)")
case("float[N,M] a, float[M] b, float c", *each(["Sum(a)", "Sum(a, b, c)", "Max(a, b, c)", "Min(c, b, a)"]))
case(X, *each(f"Pow(x, {e})" for e in "abcde"), a=2.0, b=3, c=0.5, d=-1.0, e=0.0)
case("int64[N,4] x", *each(["Pow(x, a)", "Pow(x, b)"]), a=3, b=2.0)
case("int64[2] x", "y = Pow(x, e)", feed={"x": [3, -7]}, e=[30, 15])
case(X, "y = Clip<min=-0.5, max=0.25>(x) z = Clip<max=0.1>(x)", "y, z", opset=10)
case(X, *each(["Clip(x)", "Clip(x, a)", 'Clip(x, "", b)', "Clip(x, a, b)", "Clip(x, b, a)"]), a=-0.5, b=0.25)
case("int64[N,4] x", *each(["Clip(x, a)", 'Clip(x, "", a)']), a=2)
case("float x", "y = Clip(x, a)", a=[0.5])
CODES = (1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13)
for type, values in {"float": [0, 0.5, 1.9, 100.5], "int64": [0, -1, 300, 2049], "uint8": [0, 1, 128, 255]}.items():
    case(f"{type}[4] x", *each(f"Cast<to={code}>(x)" for code in CODES), feed={"x": values})
case("bool[N,4] x", *each(f"Cast<to={code}>(x)" for code in CODES))
case(X + ", int32[1] like", "y = CastLike(x, like)")
case(X, "y, mask = Dropout(x, ratio, training)", "y, mask", ratio=0.5, training=False)
case(X, "y = Dropout<ratio=0.5>(x)", opset=7)

# Matrix products and normalisation.
for a, b in [("N,4", "4,M"), ("M", "M"), ("M", "N,M,3"), ("N,3,M", "M"), ("N,1,2,3", "M,3,4"), ("2,N,M", "M,1")]:
    case(f"float[{a}] a, float[{b}] b", "y = MatMul(a, b)")
case("int32[N,M] a, int32[M,3] b", "y = MatMul(a, b)")
case("float[N,M] a, float[M,3] b", "y = MatMul(a, b)", sizes=[(0, 2), (2, 0)])
for c in ("", "3", "N,1"):
    case(f"float[N,M] a, float[M,3] b, float[{c}] c".replace("[]", ""), "y = Gemm<alpha=0.5, beta=-2.0>(a, b, c)")
case("float[M,N] a, float[3,M] b", "y = Gemm<transA=1, transB=1>(a, b)")
case("float[N,4] a", "y = Gemm<transB=1, beta=0.0>(a, b, c)", b=normal(3, 4), c=normal(3))
STATISTICS = {"g": normal(4), "b": normal(4, seed=1), "m": normal(4, seed=2), "v": normal(4, seed=3) ** 2}
for opset, shape in [(7, "N,4"), (9, "N,4,M"), (15, "N,4,M,2")]:
    case(f"float[{shape}] x", "y = BatchNormalization<epsilon=0.01>(x, g, b, m, v)", opset=opset, **STATISTICS)
case(X3 + ", float[4] g", "y = LayerNormalization(x, g)")
case(X3 + ", float[M,4] g, float[M,4] b", "y, m, d = LayerNormalization<axis=1, epsilon=0.1>(x, g, b)", "y, m, d")
case(X3 + ", float[4] g, float[M,1] b", "y = LayerNormalization<axis=-2>(x, g, b)")
case("double[N,4] x, double[4] g", "y = LayerNormalization(x, g)")

# Reductions.
REDUCTIONS = ["ReduceSum", "ReduceProd", "ReduceMax", "ReduceMin", "ReduceMean"]
for op in ("ReduceSum", "ReduceMean"):
    case(X3, *each([f"{op}(x)", f"{op}<axes=[-1, 0], keepdims=0>(x)", f"{op}<axes=[1]>(x)"]), opset=11)
    calls = [f"{op}<keepdims=0>(x)", f"{op}(x, axes)", f"{op}(x, none)", f"{op}<noop_with_empty_axes=1>(x, none)"]
    case(X3, *each(calls), axes=[-2], none=[])
case("int32[N,M] x", *each(f"{op}(x, axes)" for op in REDUCTIONS), axes=[1])
case(X, *each(f"Reduce{kind}(x, axes)" for kind in ("Sum", "Prod", "Max", "Min")), sizes=[(2, 0)], axes=[1])
for opset in (11, 13):
    case(X3, *each(["Softmax(x)", *(f"Softmax<axis={axis}>(x)" for axis in (0, 1, -1))]), opset=opset)
case("float[2,3] x", "y = Softmax(x)", feed={"x": [[1000, 1001, -np.inf], [-1000, -1001, -1002]]})

# Movement.
case(X3, *each(f"Reshape(x, {s})" for s in "abcd"), a=[0, -1], b=[-1, 2], c=[0, 0, 2, 2], d=[-1, 0, 1])
case("float[0,3] x", "y = Reshape<allowzero=1>(x, s)", s=[3, 0])
case("float[1,1] x", "y = Reshape(x, s)", s=[])
case(X3, *each(f"Flatten<axis={axis}>(x)" for axis in (0, 1, 2, 3, -1, -3)), sizes=(*SIZES, (0, 2), (2, 0)))
case("float[1,N,1] x", "y = Squeeze<axes=[-1]>(x) z = Unsqueeze<axes=[4, 0]>(x)", "y, z", opset=11)
case("float[1,N,1] x", "y = Squeeze(x, a) z = Unsqueeze(x, a)", "y, z", a=[-1, 0])
case("float[1,3,1] x", "y = Squeeze(x)")
case(X, "y = Squeeze(x, a)", sizes=[(1, 1), (1, 3)], a=[0])
case(X3, *each(["Transpose(x)", "Transpose<perm=[1, 2, 0]>(x)"]))
case("float[N,1] x", *each(f"Expand(x, {s})" for s in "abcd"), a=[2, 1, 3], b=[1], c=[], d=[1, 0])
case(X, *each(f"Tile(x, {r})" for r in "abc"), a=[2, 3], b=[1, 1], c=[0, 2])
case("float[N,2] a, float[M,2] b", *each(["Concat<axis=0>(a, b, a)", "Concat<axis=-1>(a, a)", "Concat<axis=0>(b)"]))
case("float[N,2] a, float[M,2] b", "y = Concat<axis=0>(a, b)", sizes=[(0, 2), (2, 0)])
case(X3, "y, z = Split<axis=-1, split=[1, 3]>(x)", "y, z", opset=11)
case(X, "y, z = Split<axis=1>(x)", "y, z", opset=13, sizes=[(1, 2), (3, 6)])
case(X, "y, z, w = Split(x, parts)", "y, z, w", sizes=[(5, 2)], parts=[2, 0, 3])
case(X, "y, z, w = Split<num_outputs=3>(x)", "y, z, w", sizes=[(3, 1), (5, 2), (7, 2), (9, 1)])
case(X3, "y = Slice<starts=[1, -3], ends=[1000, -1], axes=[0, 2]>(x)", opset=9)
case(X, "y = Slice(x, a, b)", a=np.int32([0, -2]), b=np.int32([2**31 - 1, 2**31 - 1]))
case(X3, "y = Slice(x, a, b, axes, steps)", a=[-1, 0], b=[MIN, MAX], axes=[-1, 0], steps=[-2, 2])
case(X3, *each(["Gather(x, a)", "Gather<axis=-1>(x, b)", "Gather<axis=1>(x, c)"]), a=-1, b=[[0, -4], [3, 1]], c=[])
case("float[12,M] x, int32[N,2] i", "y = Gather(x, i)")
case(X, "y = Pad<pads=[1, 0, 0, 2], value=1.5>(x)", opset=10)
case(X, *each(["Pad(x, a)", "Pad(x, a, v)", "Pad(x, b, v, axes)"]), a=[0, 1, 2, 0], b=[1, 2], v=-3.0, axes=[-1])
case(X, "y = Pad(x, pads)", sizes=[(2, 2), (4, 3)], pads=[-1, 2, 1, -1])
case("uint8[N] x, uint8 v", "y = Pad(x, pads, v)", pads=[1, 2])

# Constants, and arithmetic on shapes.
FORMS = ["value=int8[2] {1, -2}", "value_float=0.5", "value_floats=[1.0, 2.5]", "value_int=0", "value_ints=[3, 4]"]
case(X, *each(f"Constant<{form}>()" for form in FORMS))
case(X3, *each(["Size(x)", *(f"Shape<{a}>(x)" for a in ("start=-2", "end=-1", "start=2, end=1", "start=-9, end=9"))]))
for type in (np.int32, np.float32):
    ranges = ["Range(a, b, c)", "Range(b, d, d)", "Range(c, c, a)", "Range(b, a, a)"]
    case(X, *each(ranges), a=type(1), b=type(8), c=type(3), d=type(-2))
case(X, "y = Range(a, b, c)", a=0.5, b=2.0, c=0.25)
case(X, "y = Range(a, b, c)", a=0.0, b=0.3, c=0.1)
for nodes in [
    "y = ConstantOfShape(s)",
    "y = ConstantOfShape<value=int32[1] {7}>(s)",
    "t = Concat<axis=0>(m, n) y = Reshape(x, t)",
    "p = Mul(n, m) t = Concat<axis=0>(one, p) y = Reshape(x, t)",
    "p = ReduceProd(s) y = Reshape(x, p)",
    "t = Concat<axis=0>(last, n) y = Reshape(x, t)",
    "z = Sub(n, n) t = Concat<axis=0>(z, last) y = Reshape(x, t)",
    "i = Cast<to=6>(s) t = Cast<to=7>(i) y = Reshape(x, t)",
    "t = Concat<axis=0>(m, one, one) y = Expand(x, t)",
    "t = Concat<axis=0>(n, last, last) e = Equal(t, last) w = Where(e, one, t) y = Expand(x, w)",
    "y = Tile(x, s)",
    "t = Concat<axis=0>(s, s) y = Pad(x, t)",
    "d = Sub(m, n) t = Concat<axis=0>(zero, zero, d, zero) y = Pad(x, t)",
    "t = Max(n, m) u = Min(n, m) v = Concat<axis=0>(t, u) y = ConstantOfShape(v)",
    "h = Div(m, two) r = Sub(m, h) t = Concat<axis=0>(h, r) y, z = Split<axis=1>(x, t)",
    "r = Mod(m, two) y = Slice(x, r, m, one)",
    "r = Mod(n, m) y = ConstantOfShape(r)",
    "d = Sub(n, m) y = Div(d, two)",
    "d = Sub(n, m) y = Mod(d, two)",
    "y = Equal(n, m)",
    "f = Cast<to=1>(m) r = Sqrt(f) y = Div(x, r)",
    "k = Sub(n, one) y = Gather(x, k)",
    "a = Squeeze(n) b = Squeeze(m) c = Squeeze(one) y = Range(a, b, c)",
    "a = Squeeze(m) b = Squeeze(zero) d = Neg(two) c = Squeeze(d) y = Range(a, b, c)",
]:
    numbers = {"zero": [0], "one": [1], "two": [2], "last": [-1]}
    case(X, f"{nodes} s = Shape(x) n = Gather(s, zero) m = Gather(s, one)", **numbers)

# Convolution and pooling.
LARGER = ((5, 5), (6, 9), (8, 7))
for attributes in [
    "group=1",
    "strides=[2, 3], pads=[1, 0, 2, 1]",
    "dilations=[2, 3], kernel_shape=[3, 2]",
    *(f'auto_pad="{mode}", strides=[2, 3]' for mode in ("SAME_UPPER", "SAME_LOWER", "VALID")),
]:
    case(IMAGE, f"y = Conv<{attributes}>(x, w, b)", sizes=LARGER, w=normal(3, 4, 3, 2), b=normal(3))
case(IMAGE, "y = Conv<group=2, pads=[1, 1, 1, 1]>(x, w)", w=normal(6, 2, 3, 3))
case(IMAGE, "y = Conv<group=4, pads=[1, 1, 1, 1], strides=[2, 2]>(x, w)", w=normal(8, 1, 3, 3))
case(IMAGE, "y = Conv<strides=[2, 2]>(x, w)", w=normal(3, 4, 1, 1))
case("float[N,2,9] x, float[3,2,M] w", "y = Conv<strides=[2]>(x, w)")
case("float[N,2,3,M,4] x", 'y = Conv<auto_pad="SAME_UPPER">(x, w)', w=normal(2, 2, 2, 3, 2))
PADDED = "kernel_shape=[3, 2], strides=[2, 3], pads=[1, 1, 2, 1]"
DILATED = "kernel_shape=[2, 2], strides=[3, 2], dilations=[2, 3], pads=[0, 1, 1, 0]"
AUTO = 'kernel_shape=[3, 4], strides=[2, 3], auto_pad="{}"'.format
for op, ceil, windows in [
    ("MaxPool<", 0, [PADDED, AUTO("SAME_UPPER")]),
    ("MaxPool<", 1, [PADDED, DILATED, "kernel_shape=[1, 1], strides=[2, 3]", AUTO("SAME_LOWER"), AUTO("VALID")]),
    ("AveragePool<", 0, [PADDED, AUTO("SAME_LOWER")]),
    ("AveragePool<", 1, [PADDED, DILATED, "kernel_shape=[1, 1], strides=[2, 3]", AUTO("VALID")]),
    ("AveragePool<count_include_pad=1, ", 0, [DILATED, AUTO("SAME_UPPER")]),
    ("AveragePool<count_include_pad=1, ", 1, [PADDED, "kernel_shape=[2, 3], strides=[2, 2]", AUTO("SAME_LOWER")]),
]:
    case(IMAGE, *each(f"{op}ceil_mode={ceil}, {window}>(x)" for window in windows), opset=19, sizes=LARGER)
for shape, window in [("N,2,M", "[3], pads=[1, 1]"), ("N,2,3,M,4", "[2, 1, 3]")]:
    pools = [f"{op}<kernel_shape={window}>(x)" for op in ("MaxPool", "AveragePool")]
    case(f"float[{shape}] x", *each([*pools, "GlobalMaxPool(x)", "GlobalAveragePool(x)"]))
for type in ("int8", "uint8"):
    case(f"{type}[1,2,N,M] x", "y = MaxPool<kernel_shape=[2, 2], pads=[1, 1, 1, 1]>(x)")


@pytest.mark.parametrize(("model", "sizes", "feed"), CASES)
def test_rule(model, sizes, feed):
    check(model, sizes, feed)


@pytest.mark.parametrize(("seed", "length"), [(0, "N"), (1, "N"), (2, "N"), (8, 0), (9, 1), (10, 5)])
def test_slice_sweep(seed, length):
    rng = random.Random(seed)
    numbers = [*range(-7, 8), MAX, MIN, MIN + 1, 2**31 - 1, -(2**31), 10**9, 2**61]
    symbolic = "m = Shape(z) minus = Neg(m) mixed = Sub(m, three) "
    constants, calls = {"three": [3], "axis": [0]}, []
    for i in range(12):
        step = rng.choice([1, 1, 2, 3, -1, -1, -2, -3, 1000, -1000, MAX, MIN + 1])
        # Stepping backwards, ONNX Runtime reads the largest end as "to the front", which the standard does not.
        ends = [number for number in numbers if step > 0 or number not in (MAX, 2**31 - 1)]
        constants |= {f"a{i}": [rng.choice(numbers)], f"b{i}": [rng.choice(ends)], f"c{i}": [step]}
        start, end = (rng.choice([name] * 6 + ["m", "minus", "mixed"]) for name in (f"a{i}", f"b{i}"))
        calls.append(f"Slice(x, {start}, {end}, axis, c{i})")
    nodes, outputs = each(calls)
    model = onnx_model(f"float[{length},2] x, float[M] z", symbolic + nodes, outputs, **constants)
    check(model, [(0, 1), (1, 0), (1, 2), (2, 5), (3, 3), (6, 1), (9, 4)])


def test_shape_arithmetic_folds_away():
    nodes = "s = Shape(x) n = Gather(s, zero) t = Concat<axis=0>(n, last) y = Reshape(x, t)"
    module = nw.optimize(onnx_model(X3, nodes, zero=[0], last=[-1]))
    assert [name for name in op_names(module) if name.startswith("nn.")] == ["nn.reshape"]


def test_unnamed_sizes_are_independent():
    model = nw.compile(onnx_model("float[?,?] x", "y = Transpose(x)"))
    assert model.run({"x": normal(2, 3)})["y"].shape == (3, 2)


def test_weights_listed_as_inputs_by_old_files_are_no_inputs():
    model = onnx_model("float[2] x, float[2] w", "y = Add(x, w)", opset=8, w=[1.0, 2.0])
    model.ir_version = 3
    assert [input.name for input in nw.compile(model).signature.inputs] == ["x"]


def test_import_leaves_the_proto_alone():
    model = onnx_model(X, "y = Add(x, w)", w=[1.0])
    before = onnx.ModelProto.FromString(model.SerializeToString())
    nw.compile(model)
    assert model == before


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = Relu<alpha=1.0>(x)", "no attribute 'alpha'"),
        ("y = Softmax<axis=1.0>(x)", "'axis' must be of type INT"),
        ("y = Softmax<axis=3>(x)", "axis 3 is out of range"),
        ("y = Relu(x, x)", "at most 1 inputs"),
        ("y = Add(x)", "operands"),
        ("y = Concat(x, x)", "'axis' is missing"),
        ("y = Gelu(x)", "opset 18 has no such op"),
        ("y = Cast<to=8>(x)", "STRING is not supported"),
        ("y = Slice(x, one, one, one, zero)", "step must not be 0"),
        ("y = Add(x, nowhere)", "'nowhere' is never defined"),
        ("y = Relu(x) y = Neg(x)", "defined twice"),
        ("y = Relu(z) z = Neg(y)", "cycle"),
        ("y = Clip(x, pair)", "has 2 elements"),
        ("y = Pad(x, huge)", "no tensor has the shape"),
        ("y = Transpose<perm=[0, 0, 1]>(x)", "twice"),
        ("y = MaxPool<kernel_shape=[2, 2]>(x)", "must have 1 entries"),
        ("y = MaxPool<kernel_shape=[2], strides=[1, 1]>(x)", "strides must have 1 entries"),
        ("y = MaxPool<kernel_shape=[2], pads=[0, 0, 0]>(x)", "pads must have 2 entries"),
    ],
)
def test_refusal_names_the_node(nodes, message):
    model = onnx_model(X3, nodes, zero=[0], one=[1], pair=[0.0, 1.0], huge=[0, 0, 2**61] + [0] * 3)
    with pytest.raises(nw.NetwrightError, match=f"node 'y'.*{message}"):
        nw.compile(model)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("inputs", "nodes", "opset", "constants", "size"),
    [
        ("float[N] x", "y, z = Split(x, parts)", 18, {"parts": [1, 2]}, 4),
        ("float[N] x", "y, z = Split(x)", 13, {}, 5),
        ("float[N] x", "y = Squeeze(x, axes)", 18, {"axes": [0]}, 2),
        ("float[N] x", "y = Reshape(x, s)", 18, {"s": [-1, 2]}, 3),
        ("float[N] x", "y = Expand(x, s)", 18, {"s": [3]}, 2),
        ("float[N] x", "y = Gather(x, i)", 18, {"i": [2]}, 2),
        ("float[1,1,N] x", "y = Conv(x, w)", 18, {"w": normal(1, 1, 3)}, 2),
        ("float[1,2] x, float[N,2] c", "y = Gemm(x, w, c)", 18, {"w": normal(2, 2)}, 3),
        ("float[1,2] x, float[N,2] s", "y = PRelu(x, s)", 18, {}, 3),
    ],
)
def test_sizes_that_the_op_forbids_are_refused(inputs, nodes, opset, constants, size, backend):
    model = nw.compile(onnx_model(inputs, nodes, opset=opset, **constants), backend)
    with pytest.raises(nw.NetwrightError, match="node 'y'"):
        model.run(random_inputs(model.signature, dims={"N": size}))


def test_an_average_with_an_ambiguous_divisor_is_refused():
    node = "y = AveragePool<kernel_shape=[2], strides=[2], dilations=[2], ceil_mode=1, count_include_pad=1>(x)"
    with pytest.raises(nw.NetwrightError, match="the divisor is ambiguous"):
        nw.compile(onnx_model("float[1,1,4] x", node, opset=19))
    check(onnx_model("float[1,1,5] x", node, opset=19))


def test_an_old_opset_is_refused_for_ops_that_changed_since():
    assert "nn.neg" in op_names(nw.load(onnx_model(X, "y = Neg(x)", opset=6)))
    with pytest.raises(nw.NetwrightError, match=r"node 'y' \(Add\): opset 6 is not supported"):
        nw.compile(onnx_model(X, "y = Add(x, x)", opset=6))
