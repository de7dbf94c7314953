"""`optimize` against ONNX Runtime on what lit's made-up inputs lack: special values, and chains that nobody planned."""

import itertools

import numpy as np
import pytest

import netwright as nw
from netwright.dialects import nn
from netwright.ir.op import GraphOp
from tests import oracle
from tests.helpers import after, normal, onnx_model, op_names

SPECIAL = np.array([0, -0.0, 1, -1.5, 0.3, 7e4, 1e-8, 2**24 + 2, np.inf, -np.inf, np.nan], np.float32)


def op_count(module):
    return sum(isinstance(op, GraphOp) and not isinstance(op, nn.ConstantOp) for op in module.walk())


def stored_bytes(module):
    return sum(op.data.array.nbytes for op in module.walk() if isinstance(op, nn.ConstantOp))


def optimized_and_checked(model, **inputs):
    module = nw.optimize(model)
    oracle.assert_agrees(nw.compile(module, "reference"), oracle.session(model), inputs)
    return module


@pytest.mark.parametrize("op", ["Add", "Sub"])
@pytest.mark.parametrize("zero", [0.0, -0.0])
def test_the_sign_of_a_zero_reaches_a_divisor(op, zero):
    model = onnx_model("float[11] x", f"a = {op}(x, z) b = Neg(a) y = Reciprocal(b)", z=zero)
    optimized_and_checked(model, x=SPECIAL)


def test_pairs_of_clips_on_special_values():
    steps = ["Relu({})", "Max({}, a)", "Min({}, a)", "Min({}, b)", "Clip({}, a, b)", "Clip({}, b, a)"]
    pairs = list(itertools.product(steps, repeat=2))
    nodes = " ".join(f"m{i} = {f.format('x')} y{i} = {g.format(f'm{i}')}" for i, (f, g) in enumerate(pairs))
    model = onnx_model("float[11] x", nodes, ", ".join(f"y{i}" for i in range(len(pairs))), a=-1.0, b=0.5)
    module = optimized_and_checked(model, x=SPECIAL)
    assert all(op.operands[0].owner is op.parent for op in module.walk() if isinstance(op, nn.ElementwiseOp))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int32", "int64", "float16", "float32"])
def test_pairs_of_casts_on_extreme_values(dtype):
    integers, floats = [2, 3, 5, 6, 7, 12], [1, 10, 11]
    if dtype.startswith("float"):
        with np.errstate(over="ignore"):
            x = SPECIAL.astype(dtype)
    else:
        x = np.array([0, 1, -1, 127, 128, 256, 2049, 2**24 + 1, 2**31, 2**53 + 1, -(2**63)]).astype(dtype)
    # A float that is out of range has no defined integer.
    pairs = itertools.product(integers + floats + [9], repeat=2)
    pairs = [(a, b) for a, b in pairs if not (a in floats and b in integers)]
    pairs = [(a, b) for a, b in pairs if not (dtype.startswith("float") and a in integers)]
    nodes = " ".join(f"m{a}_{b} = Cast<to = {a}>(x) y{a}_{b} = Cast<to = {b}>(m{a}_{b})" for a, b in pairs)
    model = onnx_model(f"{dtype.replace('float32', 'float')}[11] x", nodes, ", ".join(f"y{a}_{b}" for a, b in pairs))
    actual = nw.compile(nw.optimize(model), "reference").run({"x": x})
    for (name, got), wanted in zip(actual.items(), oracle.session(model).run(None, {"x": x}), strict=True):
        np.testing.assert_array_equal(got, wanted, name)


def random_layout_graph(seed):
    """Every value has 16 elements in four axes of 2, so that any op fits anywhere and only numbers tell axes apart."""
    rng = np.random.default_rng(seed)
    perms = ["0, 2, 3, 1", "0, 3, 1, 2", "0, 1, 3, 2"]
    steps = [f"@ = Transpose<perm = [{perm}]>(A)" for perm in perms * 2] + [
        "@ = Tanh(A)",
        "@ = Add(A, B)",
        "@ = Mul(A, row)",
        "@ = Sub(channels, A)",
        "@ = Div(A, three)",
        "@ = MatMul(A, matrix)",
        "@ = MatMul(A, B)",
        "@ = Softmax<axis = AXIS>(A)",
        "@ = Conv(A, filters, row)",
        "@ = ConvTranspose<group = 2>(A, depthwise)",
        "@ = BatchNormalization(A, row, row, row, positive)",
        "@r = ReduceMax<axes = [AXIS], keepdims = 0>(A) @ = Sub(B, @r)",
        "@r = Reshape(A, flat) @t = Transpose(@r) @ = Reshape(@t, cube)",
        "@r = Reshape(A, flat) @m = MatMul(@r, matrix) @ = Reshape(@m, cube)",
        "@c = Concat<axis = AXIS>(A, B) @ = Slice(@c, two, four, axisAXIS)",
        "@p = Pad(A, pads) @ = AveragePool<kernel_shape = [2, 2]>(@p)",
    ]
    values, nodes = ["x"], []
    for index in range(12):
        step = rng.choice(steps).replace("AXIS", str(rng.integers(4))).replace("@", f"v{index}")
        nodes.append(step.replace("(A", f"({values[-1]}").replace(" A)", f" {values[-1]})"))
        nodes[-1] = nodes[-1].replace("(B,", f"({rng.choice(values)},").replace(" B)", f" {rng.choice(values)})")
        values.append(f"v{index}")
    shapes = {"row": [2], "channels": [2, 1, 1], "matrix": [2, 2], "filters": [2, 2, 1, 1], "depthwise": [2, 1, 1, 1]}
    constants = {name: normal(*shape, seed=seed) for name, shape in shapes.items()}
    constants |= {f"axis{axis}": [axis] for axis in range(4)} | {"two": [2], "four": [4], "three": 3.0}
    constants |= {"positive": [0.5, 2.0], "flat": [8, 2], "cube": [2] * 4, "pads": [0, 0, 1, 0, 0, 0, 0, 1]}
    outputs = dict.fromkeys([values[-1], rng.choice(values[1:])])
    return onnx_model("float[2,2,2,2] x", " ".join(nodes), ", ".join(outputs), opset=17, **constants)


@pytest.mark.parametrize("seed", range(20))
def test_random_chains_keep_their_numbers_and_never_grow(seed):
    model = random_layout_graph(seed)
    assert op_count(optimized_and_checked(model, x=normal(2, 2, 2, 2))) <= op_count(nw.load(model))
    assert op_count(after("sink-transposes", model)) <= op_count(nw.load(model))


def test_a_network_with_channels_last_keeps_only_its_outer_transposes():
    block = """
        a{i} = Transpose<perm = [0, 3, 1, 2]>(x{i})  c{i} = Conv(a{i}, w{i})
        b{i} = Transpose<perm = [0, 2, 3, 1]>(c{i})
        m{i} = Mul(b{i}, k)  s{i} = Add(m{i}, x{i})  x{j} = Tanh(s{i})
    """
    weights = {f"w{i}": normal(3, 3, 1, 1, seed=i) for i in range(4)}
    nodes = "".join(block.format(i=i, j=i + 1) for i in range(4))
    model = onnx_model("float[N,4,4,3] x0", nodes, "x4", k=normal(3), **weights)
    names = op_names(optimized_and_checked(model, x0=normal(2, 4, 4, 3)))
    assert (names.count("nn.transpose"), names.count("nn.mul")) == (2, 0)


def test_shared_weights_are_not_copied_and_equal_ones_merge():
    nodes = """
        e = Gather(table, i)  t = Transpose(table)  logits = MatMul(e, t)
        p = MatMul(e, w)  a = Mul(p, k)  q = MatMul(a, w)  y = MatMul(q, twin)
    """
    table, w = normal(30, 16), normal(16, 16)
    model = onnx_model("int64[2] i", nodes, "logits, y", table=table, w=w, twin=w.copy(), k=3.0)
    assert stored_bytes(optimized_and_checked(model, i=np.array([3, 29]))) == table.nbytes + w.nbytes + 4
