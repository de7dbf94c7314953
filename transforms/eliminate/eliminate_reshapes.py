"""reshape(f(reshape(x))) = f(x), where f works on each element, or on each row and the reshapes keep the rows."""

from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.sizes import Shape, never_equal
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.facts import is_single
from netwright.rewrite.matchers.subexpressions import piece
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Decline, Pattern, Replacement, ensure, pattern
from netwright.rewrite.replacements import Plan, moved

_DEEPEST = 8


def _keeps_rows(value: SSAValue, shape: Shape) -> bool:
    return len(shape) > 0 and spec_of(value).shape[-1:] == shape[-1:] and never_equal(shape[-1], 0)


def _operand_in(shape: Shape, operand: SSAValue, op: nn.ElementwiseOp, depth: int) -> Plan | None:
    """None for an operand that is the same for every row, and can stay as it is."""
    sizes = spec_of(operand).shape
    if sizes == spec_of(op).shape and not isinstance(operand.owner, nn.ConstantOp):
        return _computed_in(shape, operand, depth)
    is_row = set(sizes[:-1]) <= {1} and _keeps_rows(operand, shape) and _keeps_rows(op.result, shape)
    ensure((is_row or is_single(operand)) and len(sizes) <= len(shape), "an operand varies along reshaped axes")
    return None


def _computed_in(shape: Shape, value: SSAValue, depth: int = 0) -> Plan:
    """`value` in `shape`, with no more ops than it takes now."""
    op = value.owner
    if isinstance(op, nn.ReshapeOp):
        ensure(spec_of(op.x).shape == shape or value.has_one_use(), "an earlier reshape has other users")
        return lambda: Term(op.x).reshape(*shape)
    if not isinstance(op, nn.ElementwiseOp | nn.MatMulOp | nn.FcOp | nn.SoftmaxOp) or depth == _DEEPEST:
        raise Decline("no earlier reshape is near")
    piece(value, type(op))
    if isinstance(op, nn.ElementwiseOp):
        plans = [_operand_in(shape, operand, op, depth + 1) for operand in op.operands]
        ensure(any(plans), "no operand is reshaped")
        return lambda: moved(op, *(plan() if plan else operand for plan, operand in zip(plans, op.operands)))
    ensure(_keeps_rows(value, shape), "the reshape does not keep the last axis")
    if isinstance(op, nn.SoftmaxOp) and op.axis == spec_of(op).rank - 1:
        logits = _computed_in(shape, op.x, depth + 1)
        return lambda: moved(op, logits(), axis=len(shape) - 1)
    if isinstance(op, nn.MatMulOp | nn.FcOp) and len(shape) > 1 and spec_of(op.operands[1]).rank == 2:
        ensure(isinstance(op, nn.MatMulOp) or not op.has_residual, "the fc has a residual")
        rows = _computed_in((*shape[:-1], spec_of(op.operands[1]).shape[0]), op.operands[0], depth + 1)
        changes = {"in_num_col_dims": len(shape) - 1} if isinstance(op, nn.FcOp) else {}
        return lambda: moved(op, rows(), *op.operands[1:], **changes)
    raise Decline("an op between the reshapes does not work row by row")


@pattern(exact=False)
def reshapes_around_rowwise_work_cancel(outer: nn.ReshapeOp) -> Replacement:
    return _computed_in(spec_of(outer).shape, outer.x)()


@define_pass("eliminate-reshapes")
class EliminateReshapes(PatternPass):
    """Cancel the reshapes around element-wise ops, softmax and products with a matrix."""

    def patterns(self) -> list[Pattern]:
        return [reshapes_around_rowwise_work_cancel]
