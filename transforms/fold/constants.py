"""op(constants) = a constant, by the op's own meaning."""

from dataclasses import dataclass

from netwright.dialects import nn
from netwright.ir.effects import is_pure
from netwright.ir.evaluate import evaluate_op
from netwright.ir.op import GraphOp
from netwright.ir.sizes import always_at_least
from netwright.ir.types import spec_of
from netwright.runtime.arrays import Array, DType, bit_width, is_float
from netwright.runtime.errors import NetwrightError
from netwright.transforms.driver import PatternPass
from netwright.transforms.patterns import Decline, Pattern, Replacement, constant, ensure, pattern

FREE_ELEMENTS = 1024
"""A result may have this many elements even if its operands take fewer bytes."""


def _is_quantized(array: Array, result: DType) -> bool:
    """Whether `array` holds several short codes, which `result` would spell out."""
    is_code = 1 < bit_width(array.dtype) <= (8 if is_float(array.dtype) else 16)
    return is_code and array.size > 1 and bit_width(result) > bit_width(array.dtype)


@pattern
def constant_operands_give_constant_results(op: GraphOp) -> Replacement:
    ensure(not isinstance(op, nn.ConstantOp), "the op is a constant already")
    operands = [constant(operand) for operand in op.operands]
    ensure(is_pure(op) and not op.regions, "the op has an effect or a region")
    ensure(not op.new_symbols, "the op defines a size")
    specs = [spec_of(result) for result in op.results]
    ensure(all(spec.is_static for spec in specs) and not op.symbols, "the result depends on a symbolic size")
    for spec in specs:
        allowance = max(FREE_ELEMENTS, sum(array.nbytes for array in operands) // spec.dtype.itemsize)
        ensure(always_at_least(allowance, spec.count), "the result would enlarge the model")
        ensure(not any(_is_quantized(array, spec.dtype) for array in operands), "a quantised weight would be widened")
    try:
        return [nn.constant(array) for array in evaluate_op(op, operands)]
    except NetwrightError as error:
        raise Decline(f"the op fails, which is for the run to report: {error.message}") from None


@dataclass(frozen=True)
class FoldConstants(PatternPass):
    """Evaluate ops on constants, unless the result is much larger than they are, or undoes their quantisation."""

    name = "fold-constants"

    def patterns(self) -> list[Pattern]:
        return [constant_operands_give_constant_results]
