"""cast(cast(x, A), B) = cast(x, B), where A keeps all of x that B would."""

import numpy as np

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, constant, ensure, pattern, producer
from netwright.runtime.arrays import BOOL, F32, F64, DType, bit_width, extremes, is_float, is_integer, is_storage_type

_DIGITS = {"bfloat16": 8, "float16": 11, "float32": 24, "float64": 53}
"""The bits of the significand, and so of the integers that the type holds exactly."""


def _holds(wide: DType, narrow: DType) -> bool:
    """Whether every value of `narrow` is one of `wide`."""
    if is_float(narrow):
        return wide == narrow or (is_float(wide) and bit_width(wide) > bit_width(narrow))
    low, high = (-(2 ** _DIGITS[wide.name]), 2 ** _DIGITS[wide.name]) if is_float(wide) else extremes(wide)
    return all(low <= end <= high for end in extremes(narrow))


def _types(outer: nn.CastOp, inner: nn.CastOp) -> tuple[DType, DType, DType]:
    types = spec_of(inner.x).dtype, inner.to, outer.to
    ensure(not any(map(is_storage_type, types)), "a type is one of quantised codes")
    return types


@pattern(exact=True)
def lossless_cast_can_be_skipped(outer: nn.CastOp) -> Replacement:
    inner = producer(outer.x, nn.CastOp)
    source, middle, target = _types(outer, inner)
    ensure(_holds(middle, source), "the first cast loses values")
    if is_float(middle) and is_integer(source) and not is_float(target):
        ensure(target == BOOL or _holds(target, source), "an integer would wrap where a float is out of range")
    return Term(inner.x).cast(target)


@pattern(exact=True)
def narrowest_integer_decides_the_wrap(outer: nn.CastOp) -> Replacement:
    inner = producer(outer.x, nn.CastOp)
    ensure(all(map(is_integer, _types(outer, inner))), "a type is no integer")
    ensure(bit_width(inner.to) >= bit_width(outer.to), "the first cast drops bits that the second would keep")
    return Term(inner.x).cast(outer.to)


@pattern
def comparison_needs_no_wider_floats(comparison: nn.ComparisonOp) -> Replacement:
    """torch-mlir compares a tensor with a Python number in f64."""
    cast, number = producer(comparison.lhs, nn.CastOp), constant(comparison.rhs)
    narrow = spec_of(cast.x).dtype
    ensure((narrow, cast.to) == (F32, F64) and number.size == 1, "it compares no widened f32 with one number")
    with np.errstate(over="ignore"):
        ensure(number.astype(narrow) == number, "the number is no f32")
    return comparison.rebuilt(cast.x, nn.constant(number, narrow))


@define_pass("eliminate-casts")
class EliminateCasts(PatternPass):
    """Skip the first of two casts where it loses nothing, and a widening before a comparison."""

    def patterns(self) -> list[Pattern]:
        return [lossless_cast_can_be_skipped, narrowest_integer_decides_the_wrap, comparison_needs_no_wider_floats]
