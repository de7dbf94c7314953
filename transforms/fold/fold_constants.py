"""op(constants) = a constant, by the op's reference semantics."""

import math
from itertools import accumulate

from xdsl.ir import Operation, SSAValue

from netwright.dialects import nn
from netwright.ir.constants import INLINE_LIMIT
from netwright.ir.effects import is_pure
from netwright.ir.semantics import (
    is_graph_op,
    meaning,
)
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.folding import foldable_results, folded
from netwright.rewrite.matchers.constant_growth import FREE_ELEMENTS, is_slight
from netwright.rewrite.matchers.facts import has_many_users, users
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, constant, ensure, pattern
from netwright.runtime.arrays import Array, DType, bit_width, is_float


def _is_quantized(array: Array, result: DType) -> bool:
    """Whether `array` holds several short codes, which `result` would spell out."""
    is_code = 1 < bit_width(array.dtype) <= (8 if is_float(array.dtype) else 16)
    return is_code and array.size > 1 and bit_width(result) > bit_width(array.dtype)


def _folded_bytes(op: Operation) -> float:
    """What the results of `op` take as constants: infinity, if they cannot become any."""
    if not is_graph_op(op) or not all(isinstance(operand.owner, nn.ConstantOp) for operand in op.operands):
        return math.inf
    if not is_pure(op) or op.regions or not all(spec_of(result).is_static for result in op.results):
        return math.inf
    return sum(math.prod(spec.static_shape) * spec.dtype.itemsize for spec in map(spec_of, op.results))


def _is_shared_out(value: SSAValue) -> bool:
    """Whether all users of a constant fold into no more than it takes, as the slices of one weight do."""
    if has_many_users(value):
        return False
    totals = accumulate(map(_folded_bytes, dict.fromkeys(users(value))))
    return all(total <= constant(value).nbytes for total in totals)


def _keeps_the_size(op: Operation) -> bool:
    arrays = {operand: constant(operand) for operand in op.operands}
    shared = [value for value in arrays if any(use.operation is not op for use in value.uses)]
    if _folded_bytes(op) <= sum(array.nbytes for value, array in arrays.items() if value not in shared):
        return True
    weights = [value for value in shared if not is_slight(arrays[value])]
    free = INLINE_LIMIT if weights else FREE_ELEMENTS
    is_small = all(math.prod(spec_of(result).static_shape) <= free for result in op.results)
    return is_small or any(map(_is_shared_out, weights))


@pattern(exact=True)
def constant_operands_give_constant_results(op: Operation) -> Replacement:
    ensure(is_graph_op(op) and meaning.of(op), "the op has no meaning to evaluate")
    ensure(not isinstance(op, nn.ConstantOp), "the op is a constant already")
    operands = [constant(operand) for operand in op.operands]
    specs = foldable_results(op)
    is_widened = any(_is_quantized(array, spec.dtype) for array in operands for spec in specs)
    ensure(not is_widened, "a quantised weight would be widened")
    ensure(_keeps_the_size(op), "the result would enlarge the model")
    return folded(op, operands)


@define_pass("fold-constants")
class FoldConstants(PatternPass):
    """Evaluate ops on constants, unless that would enlarge the model or undo its quantisation."""

    def patterns(self) -> list[Pattern]:
        return [constant_operands_give_constant_results]
