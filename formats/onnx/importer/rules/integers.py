"""Exact formulas for integers. An f64 holds only 53 of their bits, and a sum may overflow where the result does not."""

import math
from collections.abc import Sequence

import numpy as np

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.op import require
from netwright.ir.sizes import broadcast_shapes, maximum, product
from netwright.runtime.arrays import BOOL, F64, I64, DType, extremes, numpy_dtype

U64 = numpy_dtype("uint64")
_EXPONENT_BITS = 6
"""From the 64th power on, only those of 0, 1 and -1 fit any type."""


def _wrapped(number: int, dtype: DType) -> Term:
    return Term(nn.constant(np.array(number % 2**64, U64).astype(dtype)))


def distance(low: Term, high: Term) -> Term:
    """high - low as a u64, for `high` not below `low`."""
    return high.cast(U64) - low.cast(U64)


def magnitude(x: Term) -> Term:
    """|x| as a u64, which the lowest value has too."""
    return x.cast(U64) if x.dtype.kind == "u" else abs(x.cast(I64)).cast(U64)


def exceeds(x: Term, bound: float) -> Term:
    lowest, highest = extremes(x.dtype)
    return x > math.floor(bound) if lowest <= bound < highest else Term.of(bound < lowest, BOOL).broadcast(*x.shape)


def is_below(x: Term, bound: float) -> Term:
    lowest, highest = extremes(x.dtype)
    return x < math.ceil(bound) if lowest < bound <= highest else Term.of(bound > highest, BOOL).broadcast(*x.shape)


def plus(x: Term, number: float) -> Term:
    """x + number, rounded toward zero."""
    require(math.isfinite(number), f"{number} cannot be added to integers")
    below = x + _wrapped(math.floor(number), x.dtype)
    return below if number.is_integer() else below + is_below(x, -math.floor(number)).cast(x.dtype)


def mean(x: Term, axes: Sequence[int], keep_dims: bool) -> Term:
    """Rounded toward zero. The mean of nothing is 0."""
    count = maximum(product(x.shape[axis] for axis in axes), 1)
    if x.dtype.itemsize < 8:
        return (x.cast(I64).sum(axes, keep_dims) / count).cast(x.dtype)
    rests = x.apply(nn.RemOp, count).sum(axes, keep_dims)
    whole, rest = (x / count).sum(axes, keep_dims) + rests / count, rests.apply(nn.RemOp, count)
    # A rest of the other sign takes the mean nearer to zero.
    return whole - ((whole > 0) & (rest < 0)).cast(x.dtype) + ((whole < 0) & (rest > 0)).cast(x.dtype)


def power(x: Term, exponent: Term, known: float | None) -> Term:
    """By squaring, and rounded toward zero. `known` is the exponent, if that is one known number."""
    if known is not None and known in range(2**_EXPONENT_BITS):
        y = x ** int(known) if known else Term.of(1, x.dtype).broadcast(*x.shape)
        return y.broadcast(*broadcast_shapes(x.shape, exponent.shape))
    is_small = exponent.is_between(0, 2**_EXPONENT_BITS - 1)
    # For the bases that any other exponent leaves whole, only its parity counts.
    bits = exponent.where(is_small, abs(exponent.apply(nn.RemOp, 2)) + 2).cast(I64)
    y, square = Term.of(1, x.dtype), x
    for bit in range(_EXPONENT_BITS):
        y, square = (y * square).where((bits & Term.of(2**bit, I64)) > 0, y), square * square
    return y.where(is_small | (magnitude(x) < 2), 0)


def norm(x: Term, axes: Sequence[int]) -> Term:
    """sqrt(sum(x^2)), rounded down: a step of Newton's method from the root in f64. The axes stay."""

    def parts(value: Term) -> tuple[Term, Term, Term]:
        """Of value^2: the square of the upper half, the rest roughly, and the lowest 64 bits."""
        upper, lower = value / 2**32, value.apply(nn.RemOp, 2**32).cast(F64)
        return upper**2, lower * (upper.cast(F64) * 2.0**33 + lower), value**2

    sizes = magnitude(x)
    totals = [part.sum(axes) for part in parts(sizes)]

    def excess(root: Term) -> Term:
        """sum(x^2) - root^2, with the right sign."""
        upper, rest, lowest = (total - part for total, part in zip(totals, parts(root)))
        upper, lowest = (part.cast(I64).cast(F64) for part in (upper, lowest))
        return (upper + (rest - lowest) / 2.0**64).apply(nn.RoundOp) * 2.0**64 + lowest

    estimate = sizes.cast(F64).square().sum(axes).sqrt().floor().clip(1, math.nextafter(2.0**64, 0))
    step = (excess(estimate.cast(U64)) / (estimate * 2)).apply(nn.RoundOp)
    root = estimate.cast(U64) + step.cast(I64).cast(U64)
    return (root - (excess(root) < 0).cast(U64)).cast(x.dtype)
