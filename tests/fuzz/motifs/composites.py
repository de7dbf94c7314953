"""Activations, norms and softmax from their pieces, in the orders that exporters write."""

import math

from tests.fuzz.builder import F32, F64, static
from tests.fuzz.motifs.arithmetic import clip
from tests.fuzz.motifs.registry import motif


def product(g, *factors):
    first, *rest = (factors[index] for index in g.permutation(len(factors)))
    for factor in rest:
        first = g.mul(first, factor)
    return first


def divided(g, x, divisor, *misses):
    divisor = g.near(divisor, *misses)
    return g.mul(x, g.number(1 / divisor, like=x)) if g.one_in(2) else g.op("Div", x, g.number(divisor, like=x))


def raised(g, x, exponent):
    if g.one_in(2):
        return product(g, x, g.same(x), *[x] * (exponent - 2))
    return g.op("Pow", x, g.number(exponent, 4, 1))


def _gate(g, x, curve):
    return product(g, g.same(x), g.add(curve, g.number(1, 1.01, -1, like=x)), g.number(0.5, 0.501, 1, like=x))


@motif(f64=False)
def gelu_by_erf(g, x):
    return _gate(g, x, g.op(g.near("Erf", "Tanh"), divided(g, x, math.sqrt(2), 1.41, 4, -math.sqrt(2))))


@motif()
def gelu_by_tanh(g, x):
    cubic = g.add(g.same(x), g.mul(raised(g, x, 3), g.number(0.044715, 0.04, 0.045)))
    return _gate(g, x, g.op(g.near("Tanh", "Sigmoid"), g.mul(cubic, g.number(math.sqrt(2 / math.pi), 0.8, 1))))


@motif()
def silu(g, x):
    if g.one_in(4):
        power = g.op("Exp", g.op(g.near("Neg", "Abs"), x))
        return g.op("Div", g.same(x), g.add(power, g.number(1, 1.01, like=x)))
    return g.mul(g.same(x), g.op(g.near("Sigmoid", "Tanh"), g.mul(x, g.number(1.702)) if g.one_in(8) else x))


@motif(f64=False)
def hard_swish(g, x):
    if g.one_in(2):
        return g.mul(g.same(x), g.op("HardSigmoid", x, alpha=g.near(1 / 6, 0.2, 0.167), beta=g.near(0.5, 0.6)))
    gate = g.op("Clip", g.add(x, g.number(3, 2, like=x)), g.number(0, -1), g.number(6, 5))
    if g.one_in(2):
        return g.mul(g.same(x), divided(g, gate, 6, 5, 6.01))
    return divided(g, g.mul(g.same(x), gate), 6, 5, 6.01)


@motif()
def activation(g, x):
    kinds = ["Relu", "Relu", clip, "Sigmoid", "Tanh", silu]
    if x.dtype != F64:
        kinds += ["LeakyRelu", "Elu", "HardSigmoid", "Softplus", hard_swish, gelu_by_erf]
        kinds += ["HardSwish"] * (g.opset >= 14) + ["Gelu"] * (g.opset >= 20)
    kind = g.pick(*kinds)
    if kind == "Gelu":
        return g.op(kind, x, approximate=g.pick("none", "tanh"))
    return kind(g, x) if callable(kind) else g.op(kind, x)


def _statistic(g, kind, x, axes):
    """Without kept axes, the result broadcasts along other axes than it was taken over."""
    square = x.rank > 1 and len(set(x.shape)) == 1 and None not in x.shape
    return g.with_axes(kind, x, g.near(axes, g.axes(x)), keepdims=g.pick(1, 1, 0) if square else 1)


def _normalized(g, x, axes):
    variance = _statistic(g, g.near("ReduceMean", "ReduceSum"), raised(g, x, 2), axes)
    shifted = g.add(variance, g.number(g.pick(1e-5, 1e-3, 0.75), 0, like=variance))
    match g.near(g.pick("Div", "Reciprocal", "one over", "Pow"), "late epsilon"):
        case "Div":
            y = g.op("Div", g.same(x), g.op("Sqrt", shifted))
        case "Reciprocal":
            y = g.mul(g.same(x), g.op("Reciprocal", g.op("Sqrt", shifted)))
        case "one over":
            y = g.mul(g.same(x), g.op("Div", g.number(1, 2), g.op("Sqrt", shifted)))
        case "Pow":
            y = g.mul(g.same(x), g.op("Pow", shifted, g.number(-0.5, 0.5, -1)))
        case "late epsilon":
            y = g.op("Div", x, g.add(g.op("Sqrt", variance), g.number(0.1)))
    for kind in g.pick(("Mul", "Add"), ("Mul",), (), ("Add",), ("Add", "Mul")):
        y = g.either_way(kind, y, g.per_axis(y, -1))
    return y


def _norm_axes(g, x):
    return g.pick([-1], [x.rank - 1], [-1], list(range(g.between(0, x.rank - 1), x.rank)), g.axes(x))


@motif(share=2)
def layer_norm(g, x):
    axes = _norm_axes(g, x)
    operands = g.same(x), _statistic(g, g.near("ReduceMean", "ReduceMax"), x, axes)
    return _normalized(g, g.op("Sub", *g.near(operands, operands[::-1])), axes)


@motif()
def distributed_layer_norm(g, x):
    """As TensorFlow writes it."""
    axes = _norm_axes(g, x)
    mean = _statistic(g, "ReduceMean", x, axes)
    variance = _statistic(g, "ReduceMean", raised(g, g.op("Sub", g.same(x), mean), 2), axes)
    inverse = g.op("Reciprocal", g.op("Sqrt", g.add(variance, g.number(g.pick(1e-3, 0.75), like=variance))))
    factor = g.mul(inverse, g.per_axis(x, -1))
    operands = g.per_axis(x, -1), g.mul(g.near(mean, variance), g.near(factor, inverse))
    return g.add(g.mul(g.same(x), factor), g.op("Sub", *g.near(operands, operands[::-1])))


@motif(share=2)
def rms_norm(g, x):
    return _normalized(g, x, _norm_axes(g, x))


@motif(static=(-1,))
def whole_norm(g, x):
    if g.opset < 17:
        return g.op("LogSoftmax", x, axis=g.axis(x))
    axis = -2 if x.rank > 1 and x.is_static(-2) and g.one_in(3) else -1
    scale, options = g.weight(x.shape[axis:]), {"axis": axis, "epsilon": g.pick(1e-5, 0.25), "shape": x.shape}
    if g.opset >= 23 and x.dtype == F32 and g.one_in(2):
        y = g.op("RMSNormalization", x, scale, **options)
    else:
        y = g.op("LayerNormalization", x, scale, g.weight(x.shape[axis:]) if g.one_in(2) else None, **options)
    return g.either_way(g.pick("Mul", "Add"), y, g.per_axis(y, -1)) if g.one_in(2) else y


@motif(share=2)
def softmax(g, x):
    axes = g.pick([-1], [g.axis(x)], g.axes(x))
    if not g.one_in(3):
        x = g.op("Sub", x, _statistic(g, g.near("ReduceMax", "ReduceMin", "ReduceMean"), g.same(x), axes))
    powers = g.op("Exp", x)
    total = _statistic(g, g.near("ReduceSum", "ReduceMean"), g.op("Exp", g.same(x)) if g.one_in(4) else powers, axes)
    y = g.op("Div", powers, total)
    return g.op("Log", y) if g.one_in(6) else y


@motif((4, 2, 3), static=(1,))
def batch_norm(g, x):
    channels = static(x.shape)[1:2]
    statistics = *(g.weight(channels) for _ in range(3)), g.weight(channels, g.pick(1, 0.05), positive=True)
    return g.op("BatchNormalization", x, *statistics, epsilon=g.pick(1e-5, 0.25))
