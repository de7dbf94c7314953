"""Arithmetic, logic and activations."""

from functools import reduce

from netwright.dialects import nn
from netwright.frontends.onnx.node import Node, rule
from netwright.frontends.onnx.protos import dtype_of_code
from netwright.ir.op import Value, require
from netwright.ir.sizes import always_at_least
from netwright.runtime.arrays import F64, extremes, is_float

_DIRECT: dict[str, type[nn.ElementwiseOp]] = {
    "Neg": nn.NegOp,
    "Abs": nn.AbsOp,
    "Not": nn.NotOp,
    "Sqrt": nn.SqrtOp,
    "Exp": nn.ExpOp,
    "Log": nn.LogOp,
    "Tanh": nn.TanhOp,
    "Erf": nn.ErfOp,
    "Sin": nn.SinOp,
    "Cos": nn.CosOp,
    "Floor": nn.FloorOp,
    "Ceil": nn.CeilOp,
    "Relu": nn.ReluOp,
    "Sigmoid": nn.SigmoidOp,
    "Add": nn.AddOp,
    "Sub": nn.SubOp,
    "Mul": nn.MulOp,
    "Div": nn.DivOp,
    "And": nn.AndOp,
    "Or": nn.OrOp,
    "Xor": nn.XorOp,
    "Equal": nn.EqualOp,
    "Less": nn.LessOp,
    "LessOrEqual": nn.LessEqualOp,
    "Where": nn.SelectOp,
}
_MIRRORED: dict[str, type[nn.BinaryOp]] = {"Greater": nn.LessOp, "GreaterOrEqual": nn.LessEqualOp}
_VARIADIC: dict[str, type[nn.BinaryOp]] = {"Sum": nn.AddOp, "Max": nn.MaxOp, "Min": nn.MinOp}


@rule(*_DIRECT)
def direct(node: Node) -> Value:
    return _DIRECT[node.proto.op_type](*node.operands)


@rule(*_MIRRORED)
def mirrored(node: Node) -> Value:
    return _MIRRORED[node.proto.op_type](node[1], node[0])


@rule(*_VARIADIC)
def variadic(node: Node) -> Value:
    operands: list[Value] = list(node.operands)
    return reduce(_VARIADIC[node.proto.op_type], operands)


@rule("Identity")
def identity(node: Node) -> Value:
    return node[0]


@rule("Dropout")
def dropout(node: Node) -> list[Value]:
    require(node.optional(2) is None or not node.known_input(2).any(), "training mode is not supported")
    if not node.wants_output(1):
        return [node[0]]
    kept = nn.constant(True) if node.opset >= 10 else nn.constant_like(1, node[0])
    return [node[0], nn.broadcast(kept, node.spec().shape)]


@rule("Cast")
def cast(node: Node) -> Value:
    return nn.cast(node[0], dtype_of_code(node.attribute("to")))


@rule("CastLike")
def cast_like(node: Node) -> Value:
    return nn.cast(node[0], node.spec(1).dtype)


@rule("Reciprocal")
def reciprocal(node: Node) -> Value:
    return nn.DivOp(nn.constant_like(1, node[0]), node[0])


@rule("IsNaN")
def is_nan(node: Node) -> Value:
    return nn.NotOp(nn.EqualOp(node[0], node[0]))


@rule("Pow")
def power(node: Node) -> Value:
    dtype = node.spec().dtype
    common = dtype if is_float(dtype) and dtype == node.spec(1).dtype else F64
    return nn.cast(nn.PowOp(nn.cast(node[0], common), nn.cast(node[1], common)), dtype)


@rule("Mod")
def modulo(node: Node) -> Value:
    known = [node.known[operand] for operand in node.operands if operand in node.known]
    are_sizes = len(known) == 2 and any(array.dtype == object for array in known)
    if are_sizes and all(always_at_least(size, 0) for array in known for size in array.ravel().tolist()):
        # In this form the result is a size expression too.
        return nn.SubOp(node[0], nn.MulOp(nn.DivOp(node[0], node[1]), node[1]))
    remainder = nn.RemOp(node[0], node[1])
    if node.attribute("fmod", 0):
        return remainder
    zero = nn.constant_like(0, node[0])
    signs_differ = nn.XorOp(nn.LessOp(remainder, zero), nn.LessOp(node[1], zero))
    wraps = nn.AndOp(signs_differ, nn.NotOp(nn.EqualOp(remainder, zero)))
    return nn.SelectOp(wraps, nn.AddOp(remainder, node[1]), remainder)


@rule("Clip")
def clip(node: Node) -> Value:
    x = node[0]
    bounds = (
        node.optional(index) or nn.constant_like(node.attribute(name, extreme), x)
        for index, name, extreme in zip((1, 2), ("min", "max"), extremes(node.spec().dtype))
    )
    return nn.ClipOp(x, *(nn.reshape(bound, ()) for bound in bounds))


@rule("Gelu")
def gelu(node: Node) -> Value:
    return nn.GeluOp(node[0], approximate=node.attribute("approximate", "none"))


@rule("LeakyRelu", "PRelu")
def leaky_relu(node: Node) -> Value:
    x = node[0]
    slope = node[1] if node.proto.op_type == "PRelu" else nn.constant_like(node.attribute("alpha", 0.01), x)
    scaled = nn.broadcast(nn.MulOp(x, slope), node.spec().shape)  # The slope may not enlarge x.
    return nn.SelectOp(nn.LessOp(x, nn.constant_like(0, x)), scaled, x)


def _hard_sigmoid(x: Value, alpha: float, beta: float) -> Value:
    line = nn.AddOp(nn.MulOp(x, nn.constant_like(alpha, x)), nn.constant_like(beta, x))
    return nn.ClipOp(line, nn.constant_like(0, x), nn.constant_like(1, x))


@rule("HardSigmoid")
def hard_sigmoid(node: Node) -> Value:
    return _hard_sigmoid(node[0], node.attribute("alpha", 0.2), node.attribute("beta", 0.5))


@rule("HardSwish")
def hard_swish(node: Node) -> Value:
    return nn.MulOp(node[0], _hard_sigmoid(node[0], 1 / 6, 0.5))
