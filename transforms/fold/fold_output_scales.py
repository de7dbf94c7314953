"""(L(x, W) + b) * k + s = L(x, W * k) + (b * k + s), with one k and s for each output channel.

A single k also commutes with reshapes, transposes and matrix products, and so reaches weights further back.
"""

from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.ir.op import GraphOp
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.affine import Affine, Arithmetic, as_affine, variable_of
from netwright.rewrite.matchers.constant_growth import replaceable
from netwright.rewrite.matchers.linear_layers import Layer, scaled
from netwright.rewrite.matchers.subexpressions import piece
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Decline, Pattern, Replacement, ensure, pattern
from netwright.rewrite.replacements import Plan, moved

_DEEPEST = 6


@pattern(exact=False)
def scale_and_shift_join_the_layer_before(op: Arithmetic) -> Replacement:
    x = variable_of(op)
    layer = Layer.of(x.owner)
    piece(x, type(layer.op))
    return layer.then(as_affine(op))()


def _times(scale: Affine, value: SSAValue, depth: int = 0) -> Plan:
    op = value.owner
    if isinstance(op, nn.ConstantOp):
        weight = scaled(replaceable(value, "the weight"), scale.factor.reshape(()))
        return lambda: nn.constant(weight)
    if not isinstance(op, GraphOp) or depth == _DEEPEST:
        raise Decline("no constant weight is near")
    piece(value, type(op))
    if isinstance(op, nn.ReshapeOp | nn.TransposeOp):
        x = _times(scale, op.x, depth + 1)
        return lambda: moved(op, x())
    if not isinstance(op, nn.MatMulOp):
        return Layer.of(op).then(scale)
    try:
        lhs = _factor_times(scale, op.lhs, op.rhs, depth)
        return lambda: moved(op, lhs(), op.rhs)
    except Decline:
        rhs = _factor_times(scale, op.rhs, None, depth)
        return lambda: moved(op, op.lhs, rhs())


def _factor_times(scale: Affine, factor: SSAValue, rival: SSAValue | None, depth: int) -> Plan:
    if not isinstance(factor.owner, nn.ConstantOp):
        ensure(rival is None or not isinstance(rival.owner, nn.ConstantOp), "the other factor is the nearer weight")
        ensure(abs(scale.factor) <= 1, "a scaled factor of the product might overflow")
    return _times(scale, factor, depth + 1)


@pattern(exact=False)
def one_scale_commutes_back_to_a_weight(op: nn.MulOp | nn.DivOp) -> Replacement:
    x = variable_of(op)
    commutes = isinstance(x.owner, nn.ReshapeOp | nn.TransposeOp | nn.MatMulOp)
    ensure(commutes, "the operand comes from no reshape, transpose or matrix product")
    scale = as_affine(op)
    ensure(scale.is_one_scale, "the factor has several elements")
    return _times(scale, x)()


@define_pass("fold-output-scales")
class FoldOutputScales(PatternPass):
    """Fold constant scales and shifts into the convolution, matrix product or batch norm before them."""

    def patterns(self) -> list[Pattern]:
        return [scale_and_shift_join_the_layer_before, one_scale_commutes_back_to_a_weight]
