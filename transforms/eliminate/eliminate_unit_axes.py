"""An op that moves, adds or reduces only axes of size 1 keeps the elements in their order: it is a reshape."""

from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.op import Value
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Decline, Pattern, Replacement, ensure, pattern, producer
from netwright.rewrite.replacements import is_identity


def _as_reshape(op: nn.TensorOp) -> Value:
    return Term(op.operands[0]).reshape(*spec_of(op).shape)


@pattern(exact=True)
def moving_unit_axes_is_a_reshape(op: nn.TransposeOp) -> Replacement:
    shape = spec_of(op.x).shape
    ensure(is_identity([axis for axis in op.perm if shape[axis] != 1]), "longer axes change their order")
    stay = all(isinstance(shape[axis], int) or axis == index for index, axis in enumerate(op.perm))
    ensure(stay, "a symbolic size moves, so a reshape would have to compute its target")
    return _as_reshape(op)


@pattern(exact=True)
def adding_unit_axes_is_a_reshape(op: nn.BroadcastOp) -> Replacement:
    shape = spec_of(op.x).shape
    ensure(op.shape == (1,) * (len(op.shape) - len(shape)) + shape, "the op may repeat elements")
    return _as_reshape(op)


@pattern(exact=True)
def reducing_unit_axes_is_a_reshape(op: nn.ReduceOp) -> Replacement:
    ensure(all(spec_of(op.x).shape[axis] == 1 for axis in op.axes), "an axis may have several elements, or none")
    return _as_reshape(op)


def _has_leading_units(value: SSAValue) -> bool:
    if not isinstance(op := value.owner, nn.ReshapeOp):
        return False
    before, after = spec_of(op.x).shape, spec_of(op).shape
    return after == (1,) * (len(after) - len(before)) + before


@pattern(exact=True)
def broadcasting_adds_leading_unit_axes(op: nn.ElementwiseOp) -> Replacement:
    lifted = next((x for x in op.operands if x.has_one_use() and _has_leading_units(x)), None)
    if lifted is None:
        raise Decline("no operand has only been given leading axes of size 1, for this op alone")
    rank = spec_of(op).rank
    ensure(any(x is not lifted and spec_of(x).rank == rank for x in op.operands), "the reshape decides the rank")
    return op.rebuilt(*(producer(x, nn.ReshapeOp).x if x is lifted else x for x in op.operands))


@define_pass("eliminate-unit-axes")
class EliminateUnitAxes(PatternPass):
    """Turn transposes, broadcasts and reductions that touch only axes of size 1 into reshapes, or into nothing."""

    def patterns(self) -> list[Pattern]:
        return [
            moving_unit_axes_is_a_reshape,
            adding_unit_axes_is_a_reshape,
            reducing_unit_axes_is_a_reshape,
            broadcasting_adds_leading_unit_axes,
        ]
