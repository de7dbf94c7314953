"""The elementary functions as arithmetic without branches, for f32 and f64. `expand-math` writes them into kernels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.math import AbsFOp, FmaOp, RoundEvenOp

from netwright.loops.scalars import Scalar
from netwright.runtime.arrays import F32, F64, I32, I64, DType
from netwright.runtime.kernels.arithmetic import ERF_TERMS, ERF_TERMS_F64, ERFC_TERMS_F64


@dataclass(frozen=True)
class _FloatFormat:
    integer: DType
    fraction_bits: int
    bias: int
    ln2: tuple[float, float]
    """As a sum."""
    exp_terms: Sequence[float]
    """(exp(r) - 1 - r) / r^2 for |r| <= ln(2) / 2, lowest first."""

    @property
    def rounder(self) -> float:
        """Added to a small float, it leaves the nearest integer in the last bits."""
        return 1.5 * 2.0**self.fraction_bits

    def odd_numbers(self, largest_square: float) -> range:
        """3, 5, 7, ...: the divisors that the series of atan and atanh need."""
        return range(3, 2 * math.ceil((self.fraction_bits + 1) / -math.log2(largest_square)) + 1, 2)


_FORMATS = {
    F32: _FloatFormat(
        I32,
        23,
        127,
        (0.693359375, math.log(2) - 0.693359375),
        (0.49999994, 0.16666521, 0.04166839, 0.008368710, 0.0013814613),
    ),
    F64: _FloatFormat(
        I64, 52, 1023, (math.log(2), 2.3190468138462996e-17), [1 / math.factorial(n) for n in range(2, 14)]
    ),
}
_TURNS_PER_RADIAN = ("28BE60D", "B939105", "4A7F09D", "5F47D4D", "377036D", "8A5664F10E410")
"""The hexadecimal digits of 1 / (2 pi), in pieces whose products with an f32 are exact in f64."""


def _fma(x: Scalar, factor: Scalar | float, term: Scalar | float) -> Scalar:
    return x.apply(FmaOp, None, None, factor, term)


def _clip(x: Scalar, low: float, high: float) -> Scalar:
    return x.maximum(low).minimum(high)


def _polynomial(x: Scalar, terms: Sequence[float]) -> Scalar:
    return _fma(_polynomial(x, terms[1:]), x, terms[0]) if len(terms) > 1 else x.like(terms[0])


def _keeping_zeros(x: Scalar, y: Scalar) -> Scalar:
    """Sums lose the sign of a zero."""
    return x.equals(0).select(x, y)


def _reduced(x: Scalar) -> tuple[Scalar, Scalar]:
    """An integer n and a small q, for which exp(x) = 2^n * (1 + q)."""
    format = _FORMATS[x.dtype]
    n = _fma(x, 1 / math.log(2), format.rounder) - format.rounder
    r = _fma(n, -format.ln2[1], _fma(n, -format.ln2[0], x))
    return n, _fma(r * r, _polynomial(r, format.exp_terms), r)


def _power_of_two(n: Scalar) -> Scalar:
    """For the exponents of normal numbers. The one below them gives 0."""
    format = _FORMATS[n.dtype]
    return ((n + (format.rounder + format.bias)).bitcast(format.integer) << format.fraction_bits).bitcast(n.dtype)


def exp(x: Scalar) -> Scalar:
    bias, digits = _FORMATS[x.dtype].bias, _FORMATS[x.dtype].fraction_bits + 1
    n, q = _reduced(_clip(x, -(bias + digits) * math.log(2), (bias + 1.25) * math.log(2)))
    # In two factors, 2^n reaches from 0 through the subnormal numbers to infinity.
    scale = _power_of_two(near := _clip(n, -digits, 1))
    return _fma(q, scale, scale) * _power_of_two(n - near)


def expm1(x: Scalar) -> Scalar:
    n, q = _reduced(_clip(x, -40, (_FORMATS[x.dtype].bias + 1.25) * math.log(2)))
    scale = _power_of_two(near := n.minimum(64))
    return _keeping_zeros(x, _fma(scale, q, scale - 1) * _power_of_two(n - near))


def tanh(x: Scalar) -> Scalar:
    """e / (e + 2), where e = exp(2 x) - 1."""
    flat = 10 if x.dtype == F32 else 20
    n, q = _reduced(_clip(x, -flat, flat) * 2)
    e = _fma(scale := _power_of_two(n), q, scale - 1)
    return _keeping_zeros(x, e / (e + 2))


def erf(x: Scalar) -> Scalar:
    if x.dtype == F32:
        return tanh(x * _polynomial(x * x, ERF_TERMS))
    size = x.apply(AbsFOp).minimum(6)
    far = x.like(1) - exp(-size * size) * _polynomial((size - 2.5) / (size + 2.5), ERFC_TERMS_F64)
    return (size < 1).select(x * _polynomial(x * x, ERF_TERMS_F64), (x < 0).select(-far, far))


def log(x: Scalar, correction: Scalar | None = None) -> Scalar:
    """x = 2^n * (1 + f), and log(1 + f) = 2 atanh(s) with s = f / (f + 2)."""
    format = _FORMATS[x.dtype]
    is_subnormal, digits = x < 2.0 ** (1 - format.bias), format.fraction_bits
    bits = is_subnormal.select(x * 2.0**digits, x).bitcast(format.integer)
    exponent = (bits - int(np.array(math.sqrt(0.5), x.dtype).view(format.integer))) >> digits
    f, n = (bits - (exponent << digits)).bitcast(x.dtype) - 1, exponent.cast(I32).cast(x.dtype)
    s, n = f / (f + 2), is_subnormal.select(n - digits, n)
    tail = (square := s * s) * _polynomial(square, [2 / odd for odd in format.odd_numbers(0.03)])
    low = _fma(n, format.ln2[1], 0 if correction is None else correction)
    y = _fma(n, format.ln2[0], _fma(s, tail - f, low) + f)
    return (x <= 0).select(x.equals(0).select(x.like(-math.inf), math.nan), (x < math.inf).select(y, x))


def log1p(x: Scalar) -> Scalar:
    rounded = x + 1
    return _keeping_zeros(x, log(rounded, (x - (rounded - 1)) / rounded))


def atan(x: Scalar) -> Scalar:
    """From the nearest multiple of 45 degrees."""
    size, one = x.apply(AbsFOp), x.like(1)

    def by_size(small: Scalar, middle: Scalar, large: Scalar) -> Scalar:
        return (size < math.tan(math.pi / 8)).select(small, (size < math.tan(3 * math.pi / 8)).select(middle, large))

    t = by_size(size, size - 1, -one) / by_size(one, size + 1, size)
    terms = [(-1) ** (odd // 2) / odd for odd in _FORMATS[x.dtype].odd_numbers(0.16)]
    y = _fma(t * (square := t * t), _polynomial(square, terms), t)
    y += by_size(x.like(0), x.like(math.pi / 4), x.like(math.pi / 2))
    return _keeping_zeros(x, (x < 0).select(-y, y))


def _sine(x: Scalar, phase: float) -> Scalar:
    """Of an f32, which is computed in f64. `phase` is in turns. Whole turns drop out exactly, however many."""
    first, *others = (int(piece, 16) / 16 ** (7 * n + len(piece)) for n, piece in enumerate(_TURNS_PER_RADIAN))
    turns: Scalar = (wide := x.cast(F64)) * first
    for piece in others:
        turns = _fma(wide, piece, turns - turns.apply(RoundEvenOp))
    turns = turns + phase if phase else turns
    turns -= turns.apply(RoundEvenOp)
    turns = turns.maximum(turns.like(-0.5) - turns).minimum(turns.like(0.5) - turns)
    terms = [(-1) ** (n // 2) * math.tau**n / math.factorial(n) for n in range(1, 14, 2)]
    return (turns * _polynomial(turns * turns, terms)).cast(F32)


def sin(x: Scalar) -> Scalar:
    return _keeping_zeros(x, _sine(x, 0))


def cos(x: Scalar) -> Scalar:
    return _sine(x, 0.25)


def power(x: Scalar, y: Scalar) -> Scalar:
    """Of f32s, and computed in f64. The special cases are those of C."""
    size, half = x.apply(AbsFOp), y * 0.5
    is_one = y.equals(0) | x.equals(1) | (size.equals(1) & y.equals(y))
    result = is_one.select(x.like(1), exp(log(size.cast(F64)) * y.cast(F64)).cast(F32))
    is_whole, is_even = (each.apply(RoundEvenOp).equals(each) for each in (y, half))
    result = ((x.bitcast(I32) < 0) & is_whole & ~is_even).select(-result, result)
    return ((x < 0) & (size < math.inf) & ~is_whole).select(x.like(math.nan), result)
