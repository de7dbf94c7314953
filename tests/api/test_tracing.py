"""nw.trace and netwright.ops."""

import inspect
import operator

import numpy as np
import pytest
from xdsl.irdl import irdl_op_definition

import netwright as nw
from netwright import ops
from netwright.extend import Float, Term, nn, operand, require
from netwright.testing import assert_close, assert_equal
from tests.helpers import BACKENDS, assert_same_bits, normal, parse, reparsed

VECTOR = nw.tensor("f32", 3)


def run(function, *arrays, backend="reference"):
    model = nw.compile(nw.trace(function, *arrays), backend)
    return list(model.run({input.name: array for input, array in zip(model.signature.inputs, arrays)}).values())


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "pow", "matmul", "lt", "le", "gt", "ge", "eq", "ne"])
def test_binary_operators_are_numpys(name):
    apply = getattr(operator, name)
    a, b = np.float32([[1, 2], [3, 4]]), np.float32([[4, 2], [0.5, 3]])

    def all_ways(x, y):
        with_numbers = [] if name == "matmul" else [apply(x, 2), apply(2, x), apply(np.float32(2), x)]
        return [apply(x, y), apply(x, b), apply(b, x), *with_numbers]

    for got, wanted in zip(run(all_ways, a, b), all_ways(a, b), strict=True):
        assert_close(got, wanted)


def test_unary_and_bitwise_operators_are_numpys():
    def bits(x, y):
        return -x, abs(x), ~x, x & y, x | y, x ^ y, 6 & x, 6 | x, 6 ^ x

    a, b = np.int16([-3, 5, 12]), np.int16([9, -1, 10])
    for got, wanted in zip(run(bits, a, b), bits(a, b), strict=True):
        assert_same_bits(got, wanted)


def test_integers_divide_toward_zero_and_have_exact_powers():
    quotients, powers = run(lambda x: (x / 2, x**5), np.int64([-7, 6001]))
    assert (quotients.tolist(), powers.tolist()) == ([-3, 3000], [(-7) ** 5, 6001**5])


def test_a_numpy_scalar_is_a_number():
    x = np.float16([1, 3])
    assert_same_bits(run(lambda x: np.sqrt(4) * x, x)[0], x * 2)


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "lt", "eq", "ne"])
def test_a_symbolic_size_is_a_number(name):
    apply, x = getattr(operator, name), np.float32([1, 3, 5])
    module = nw.trace(lambda x: (apply(x, x.shape[0]), apply(x.shape[0], x)), nw.tensor("f32", "n"))
    for got, wanted in zip(nw.compile(module, "reference").run({"x": x}).values(), (apply(x, 3), apply(3, x))):
        assert_close(got, wanted)


def test_constructors_methods_and_functions_build_alike():
    def by_functions(x):
        ops.assert_(ops.reduce_max(ops.less(0, x), axes=[0]), message="none is positive")
        return ops.relu(ops.exp(ops.add(1, x)))

    def mixed(x):
        nn.AssertOp(nn.ReduceMaxOp(x > 0, axes=[0]), message="none is positive")
        return nn.ReluOp((1 + x).exp())

    assert_equal(nw.trace(mixed, VECTOR), nw.trace(by_functions, VECTOR))


def test_work_on_another_graph_leaves_the_trace_alone():
    def function(x):
        slopes = nw.compile(nw.grad(nw.trace(lambda y: ops.sigmoid(y).sum([0]), VECTOR)))
        return x * slopes.run({"y": np.zeros(3, np.float32)})["y.grad"]

    assert_equal(nw.trace(function, VECTOR), nw.trace(lambda x: x * np.full(3, 0.25, np.float32), VECTOR))


@pytest.mark.parametrize("type", [VECTOR, VECTOR.type, "tensor<3xf32>", normal(3), nw.tensor(np.float32, 3)])
def test_ways_to_give_a_type(type):
    expected = "func.func @f(%x: tensor<3xf32>) -> tensor<3xf32> { %y = nn.relu %x  return %y : tensor<3xf32> }"
    assert_equal(nw.trace(lambda x: ops.relu(x), type), parse(expected))


def test_symbolic_sizes_are_visible_and_stay():
    module = nw.trace(lambda x: ops.reshape(x, shape=[x.shape[0] * 2, -1]), nw.tensor("f32", "batch", 4))
    model = nw.compile(reparsed(module))
    assert [model.run({"x": normal(n, 4)})["output0"].shape for n in (1, 3)] == [(2, 2), (6, 2)]


def test_types_of_constants():
    def constants(x):
        return (
            x * 0.1,
            ops.constant([0.1]),
            ops.constant([1]),
            ops.constant([1], "ui8"),
            ops.constant(np.float64(0.1)),
            ops.select(x > 0, 0.1, x),
            ops.select(False, 0.1, x),
            ops.gather(x, [0], axis=0),
        )

    x = np.ones(1)
    expected = [x * 0.1, np.float32([0.1]), np.int64([1]), np.uint8([1]), np.array(0.1), x * 0.1, x, x]
    for got, wanted in zip(run(constants, x), expected, strict=True):
        assert_same_bits(got, wanted)


def test_pad_takes_its_own_after():
    (padded,) = run(lambda x: ops.pad(x, 7, low=[1], high=[2], after=-x), np.float32([1]))
    assert padded.tolist() == [7, 1, 7, 7]


def test_arrays_are_copied():
    weight = np.ones(3, np.float32)
    module = nw.trace(lambda x: x + weight + ops.constant(weight), VECTOR)
    weight[:] = 0
    assert nw.compile(module).run({"x": weight})["output0"].tolist() == [2, 2, 2]


def test_names_of_inputs_and_outputs():
    def function(x_1, *rest):
        y, mean, _ = ops.layer_norm(x_1, *rest, begin_norm_axis=0, begin_params_axis=0)
        return {"y": y, "the mean": mean}

    model = nw.compile(reparsed(nw.trace(function, VECTOR, VECTOR, VECTOR)))
    outputs = model.run({"x_1": [1, 2, 6], "rest0": [0, 0, 0], "rest1": [4, 5, 6]})
    assert {name: array.tolist() for name, array in outputs.items()} == {"y": [4, 5, 6], "the mean": [3]}


def test_control_edges():
    def function(x):
        first = ops.print(x, message="first")
        y = ops.neg(x, after=first)
        ops.print(message="last", after=[y, first, y])
        return y

    expected = """func.func @f(%x: tensor<3xf32>) -> tensor<3xf32> {
      %a = ctrl.node { nn.print %x {message = "first"} }
      %b, %y = ctrl.node after(%a) { %0 = nn.neg %x  ctrl.yield %0 }
      %c = ctrl.node after(%a, %b) { nn.print {message = "last"} }
      return %y : tensor<3xf32>
    }"""
    assert_equal(nw.trace(function, VECTOR), parse(expected))


@irdl_op_definition
class LeakyOp(nn.TensorOp):
    name = "plugin.leaky"
    x = operand()
    slope = Float()

    def infer(self, x):
        require(x.dtype.kind == "f", "the elements are no floats")
        return x

    def evaluate(self, x):
        return np.maximum(x, x * self.slope)

    def decompose(self):
        return ops.max(self.x, Term(self.x) * self.slope)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_plugins_op_needs_no_extra_code(backend):
    (y,) = run(lambda x: ops.apply(LeakyOp, x, slope=0.25) + 1, np.float32([-8, 2]), backend=backend)
    assert y.tolist() == [-1, 3]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x if x > 0 else -x, "Python cannot branch on it"),
        (lambda x: x in [-x], "Python cannot branch on it"),
        (lambda x: {x, Term(x)}, "Python cannot branch on it"),
        (lambda x: 0 < x < 1, "Python cannot branch on it"),
        (lambda x: np.dot(np.ones(3), x), "NumPy cannot compute with it"),
        (lambda x: x // 2, "// and % round down"),
        (lambda x: 2 % x, "// and % round down"),
        (lambda x: x.cast("i32") ** -1, "expected floating-point elements"),
        (lambda x: x + x.cast("f64"), "the element types f32 and f64 differ"),
        (lambda x: ops.apply(LeakyOp, x.cast("i8"), slope=1), "the elements are no floats"),
        (lambda x: x + np.ones(4, np.float32), "do not broadcast"),
        (lambda x: x + np.ones(3), "the element types f32 and f64 differ"),
        (lambda x: x + "one", "not str"),
        (lambda x: x + [[1], [2, 3]], "not an array"),  # noqa: RUF005
        (lambda x: ops.cast(x, to="i32") * 0.5, "0.5 is not a value of type int32"),
        (lambda x: ops.cast(x, to="ui8") + 256, "256 is not a value of type uint8"),
        (lambda x: ops.cast(x, to="f16") * 1e6, "1000000.0 is not a value of type float16"),
        (lambda x: ops.softmax(x), "the attribute 'axis' is required"),
        (lambda x: ops.softmax(x, axes=0), "unknown attribute 'axes'"),
        (lambda x: ops.relu(x, x), r"expected the operands \(x\), but got 2"),
        (lambda x: ops.relu(x, after=x), "a control edge must start at an op"),
        (lambda x: ops.fc(x, None, x), "only the last operands may be None"),
    ],
)
def test_errors_name_the_line(function, message):
    with pytest.raises(nw.NetwrightError, match=message) as caught:
        nw.trace(function, VECTOR)
    assert caught.value.where == f"{__file__}:{inspect.getsourcelines(function)[1]}:1"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((lambda x: x,), "does not take 0 tensors"),
        ((lambda x: x, 3), "expected a tensor type, its text or an example array"),
        ((lambda x: x, "tensor<3x"), "cannot read the type"),
        ((lambda x: x, "f32"), "expected a ranked tensor"),
        ((lambda x: "x", VECTOR), "expected a tensor, an array or a number"),
    ],
)
def test_bad_calls(arguments, message):
    with pytest.raises(nw.NetwrightError, match=message):
        nw.trace(*arguments)


def test_a_tensor_stays_in_its_trace():
    kept = []
    nw.trace(lambda x: kept.append(-x), VECTOR)
    with pytest.raises(nw.NetwrightError, match=r"needs a function that nw\.trace runs"):
        ops.print(kept[0], message="lost")
    with pytest.raises(nw.NetwrightError, match="belongs to another trace"):
        nw.trace(lambda x: x + kept[0], VECTOR)
    with pytest.raises(nw.NetwrightError, match="must start at an op of this trace"):
        nw.trace(lambda x: ops.relu(x, after=kept[0]), VECTOR)


def test_unknown_op():
    with pytest.raises(AttributeError, match="did you mean 'softmax'"):
        _ = ops.sofmax
