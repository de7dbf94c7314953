"""Functions of floats that have no op, in forms that neither cancel near zero nor overflow before their result does."""

import math

from netwright.dialects.nn.elementwise import AtanOp, BitcastOp, CosOp, Log1pOp, LogOp, MaxOp, MinOp, SinOp, TanhOp
from netwright.dialects.nn.terms import Term
from netwright.ir.types import dtype_named

_HUGE = 2.0**28
"""From here on, x * x + 1 rounds to x * x even in f64."""


def tan(x: Term) -> Term:
    return x.apply(SinOp) / x.apply(CosOp)


def asin(x: Term) -> Term:
    return (x / ((1 - x) * (x + 1)).sqrt()).apply(AtanOp)


def acos(x: Term) -> Term:
    return (((1 - x) / (x + 1)).sqrt()).apply(AtanOp) * 2


def cosh(x: Term) -> Term:
    root = (abs(x) * 0.5).exp()
    half_power = root * 0.5 * root
    return half_power + 0.25 / half_power


def sinh(x: Term) -> Term:
    return x.apply(TanhOp) * cosh(x)


def _log_of_double_if_huge(x: Term, otherwise: Term) -> Term:
    return otherwise.where(x < _HUGE, x.apply(LogOp) + math.log(2))


def asinh(x: Term) -> Term:
    size, square = abs(x), x * x
    excess = square / ((square + 1).sqrt() + 1)
    y = _log_of_double_if_huge(size, (size + excess).apply(Log1pOp))
    # A zero keeps its sign.
    return (-y).where(x < 0, x.where(x == 0, y))


def acosh(x: Term) -> Term:
    excess = x - 1
    return _log_of_double_if_huge(x, (excess + excess.sqrt() * (x + 1).sqrt()).apply(Log1pOp))


def atanh(x: Term) -> Term:
    return (x.apply(Log1pOp) - (-x).apply(Log1pOp)) * 0.5


def trunc(x: Term) -> Term:
    return x.ceil().where(x < 0, x.floor())


def round_away(x: Term) -> Term:
    """To the nearest integer, and ties away from zero."""
    whole = trunc(x)
    return (whole - 1).where(x < 0, whole + 1).where(abs(x - whole) >= 0.5, whole)


def has_sign(x: Term) -> Term:
    """Also of zeros and NaNs."""
    return x.apply(BitcastOp, to=dtype_named(f"i{8 * x.dtype.itemsize}")) < 0


def copysign(x: Term, sign: Term) -> Term:
    return (-abs(x)).where(has_sign(sign), abs(x))


def cbrt(x: Term) -> Term:
    root = abs(x) ** (1 / 3)
    # 1 / 3 is rounded, which a step of Newton's method makes up for.
    root = (root - (root - abs(x) / root.square()) / 3).where(root < math.inf, root)
    return (-root).where(x < 0, x.where(x == 0, root))


def atan2(y: Term, x: Term) -> Term:
    # Two zeros, or two infinities, have no quotient.
    slope = (y != 0).cast(y.dtype).where(abs(y) == abs(x), abs(y / x))
    angle = slope.apply(AtanOp)
    angle = (math.pi - angle).where((x < 0) | (1 / x < 0), angle)
    return (-angle).where((y < 0) | (1 / y < 0), angle)


def sign(x: Term) -> Term:
    """A zero or a NaN stays as it is."""
    one = Term.of(1, x.dtype)
    return one.where(x > 0, x if x.dtype.kind == "u" else (-one).where(x < 0, x))


def hypot(x: Term, y: Term) -> Term:
    larger, smaller = abs(x).apply(MaxOp, abs(y)), abs(x).apply(MinOp, abs(y))
    ratio = Term.of(1, x.dtype).where(smaller == larger, smaller / larger)
    return (larger * (ratio.square() + 1).sqrt()).where((abs(x) != math.inf) & (abs(y) != math.inf), math.inf)
