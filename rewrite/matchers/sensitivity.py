"""Where the last bit of a value shows in a result, so that its arithmetic must stay in its order.

sin(x) of thousands of radians has only the last digits of x. Rounding and comparing turn a tie either way.
"""

from collections.abc import Iterator
from itertools import islice

from xdsl.dialects.builtin import TensorType
from xdsl.ir import SSAValue, Use

from netwright.dialects import nn
from netwright.ir.traits import Discontinuous
from netwright.ir.types import spec_of
from netwright.rewrite.matchers.facts import is_uniformly
from netwright.runtime.arrays import is_float

_FARTHEST = 256
"""In uses. It keeps the passes linear in time."""
_ARITHMETIC = (nn.AddOp, nn.SubOp, nn.MulOp, nn.DivOp, nn.PowOp, nn.SqrtOp, nn.ExpOp, nn.NegOp, nn.AbsOp, nn.CastOp)
_CHOOSING = (nn.MovementOp, nn.GatherNdOp, nn.SelectOp, nn.MinOp, nn.MaxOp, nn.ClipOp, nn.ReluOp)
_SUMMING = (nn.CumulativeOp, nn.ReduceOp, nn.MatMulOp, nn.FcOp)


def _magnifies(use: Use) -> bool:
    op = use.operation
    if isinstance(op, nn.ComparisonOp):
        # Activations test the sign, and are continuous where it changes.
        return not is_uniformly(op.operands[1 - use.index], 0)
    jumps = op.has_trait(Discontinuous) or (isinstance(op, nn.CastOp) and not is_float(op.to))
    return jumps or isinstance(op, nn.SinOp | nn.CosOp)


def _carried_to(use: Use) -> list[SSAValue]:
    """Which argument or result of a region stands for an operand differs by op, so all are taken."""
    op = use.operation
    if isinstance(op, nn.YieldOp) and (parent := op.parent_op()):
        return [*parent.results, *(x for region in parent.regions for x in region.block.args)]
    if isinstance(op, nn.ControlOp):
        return [argument for region in op.regions for argument in region.block.args]
    return list(op.results) if isinstance(op, (*_ARITHMETIC, *_CHOOSING, *_SUMMING)) else []


def _uses_downstream(value: SSAValue) -> Iterator[Use]:
    values, seen = [value], {value}
    for each in values:
        for use in each.uses:
            yield use
            values += [x for x in _carried_to(use) if x not in seen and _holds_floats(x)]
            seen.update(_carried_to(use))


def _holds_floats(value: SSAValue) -> bool:
    return isinstance(value.type, TensorType) and is_float(spec_of(value).dtype)


def shows_last_bit(value: SSAValue) -> bool:
    return any(map(_magnifies, islice(_uses_downstream(value), _FARTHEST)))
