"""The special functions of `chlo`. They are computed in f64, since their series and reflections cancel."""

import math
from collections.abc import Callable
from functools import partial, reduce
from statistics import NormalDist

import numpy as np

from netwright.dialects import nn
from netwright.dialects.nn.curves import sign, tan
from netwright.dialects.nn.interpolation import interpolated
from netwright.dialects.nn.terms import Term
from netwright.lowering.stablehlo.elementwise import function
from netwright.runtime.arrays import F64

_BERNOULLI = 1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510
"""B2, B4, ..."""
_SHIFT = 10
"""From here on, the asymptotic series are exact in f64."""


def _in_f64(name: str) -> Callable[[Callable[..., Term]], Callable[..., Term]]:
    def register(formula: Callable[..., Term]) -> Callable[..., Term]:
        function(name, lambda *operands: formula(*(x.cast(F64) for x in operands)))
        return formula

    return register


def _log(x: Term) -> Term:
    return x.apply(nn.LogOp)


def _series(x: Term, coefficients: list[float]) -> Term:
    """Without a constant term."""
    return reduce(lambda total, coefficient: (total + coefficient) * x, reversed(coefficients), Term.of(0, x.dtype))


def _turn(x: Term) -> Term:
    """pi * x, less the nearest multiple of pi."""
    return (x - x.apply(nn.RoundOp)) * math.pi


def _is_pole(x: Term) -> Term:
    return (x <= 0) & (x == x.floor())


def _erf_inv_over_x(s: float) -> float:
    w = math.exp(s) - 3
    x = math.sqrt(-math.expm1(-w))
    return -NormalDist().inv_cdf(math.exp(-w) / (1 + x) / 2) / math.sqrt(2) / x


@partial(function, "chlo.erf_inv")
def _erf_inv(x: Term) -> Term:
    """The quotient by x is smooth in log(3 + w), where w = -log(1 - x^2)."""
    most = -math.log(np.finfo(x.dtype).epsneg)
    y = x * interpolated(_erf_inv_over_x, _log(3 - _log((1 - x) * (1 + x))), math.log(3), math.log(3 + most))
    return y.where(abs(x) != 1, x * math.inf)


@_in_f64("chlo.lgamma")
def lgamma(x: Term) -> Term:
    z = (1 - x).where(x < 0.5, x)
    is_small = z < _SHIFT
    far = (z + _SHIFT).where(is_small, z)
    tail = _series(1 / far.square(), [b / (2 * k * (2 * k - 1)) for k, b in enumerate(_BERNOULLI, 1)]) * far
    stirling = (far - 0.5) * (_log(far) - 1) + (math.log(2 * math.pi) - 1) / 2 + tail
    y = stirling - _log(reduce(Term.__mul__, [z + k for k in range(_SHIFT)]).where(is_small, 1))
    y = y.where((z != 1) & (z != 2), 0)
    reflected = math.log(math.pi) - _log(abs(_turn(x).apply(nn.SinOp))) - y
    return reflected.where(x < 0.5, y).where(abs(x) != math.inf, math.inf)


@_in_f64("chlo.digamma")
def digamma(x: Term) -> Term:
    z = (1 - x).where(x < 0.5, x)
    far = z + _SHIFT
    y = _log(far) - 0.5 / far - _series(1 / far.square(), [b / (2 * k) for k, b in enumerate(_BERNOULLI, 1)])
    y = reduce(Term.__sub__, [1 / (z + k) for k in range(_SHIFT)], y)
    return (y - math.pi / tan(_turn(x))).where(x < 0.5, y).where(~_is_pole(x), math.nan)


@_in_f64("chlo.zeta")
def zeta(s: Term, q: Term) -> Term:
    """Hurwitz's, by the formula of Euler and Maclaurin. A negative q is as far off as in XLA."""
    far = q + _SHIFT
    tail, term = far / (s - 1) + 0.5, s / far
    for k, bernoulli in enumerate(_BERNOULLI, 1):
        tail += term * (bernoulli / math.factorial(2 * k))
        term *= (s + (2 * k - 1)) * (s + 2 * k) / far.square()
    last = far**-s
    y = reduce(Term.__add__, [(q + k) ** -s for k in range(_SHIFT)], (last * tail).where(last != 0, 0))
    at_pole = Term.of(math.inf, F64).where(s.apply(nn.RemOp, 2) == 0, math.nan)
    y = at_pole.where(_is_pole(q), y).where((s > 1) & ((q > 0) | (s == s.floor())), math.nan)
    return y.where(s != 1, math.inf)


@_in_f64("chlo.polygamma")
def polygamma(n: Term, x: Term) -> Term:
    y = (n.apply(nn.RemOp, 2) * 2 - 1) * lgamma(n + 1).exp() * zeta(n + 1, x)
    return y.where(n != 0, digamma(x)).where((n >= 0) & (n == n.floor()), math.nan)


def _scaled_bessel(t: float) -> float:
    """i1e(x) / x * (x + 4)^1.5 at x = 4 / t - 4, by an integral over a circle or by the asymptotic series."""
    x = 4 / t - 4
    if x < 40:
        angles = (np.arange(64) + 0.5) * math.pi / 64
        return float(np.mean(np.exp(x * (np.cos(angles) - 1)) * np.sin(angles) ** 2)) * math.pow(x + 4, 1.5)
    terms = np.cumprod([1, *(((2 * k - 1) ** 2 - 4) / (8 * k * x) for k in range(1, 20))])
    return float(terms.sum()) / math.sqrt(2 * math.pi) * math.pow(1 + 4 / x, 1.5)


@partial(function, "chlo.bessel_i1e")
def _bessel_i1e(x: Term) -> Term:
    shifted = abs(x) + 4
    share = (x / shifted).where(abs(x) != math.inf, sign(x))
    return interpolated(_scaled_bessel, 4 / shifted, 0, 1) * share / shifted.sqrt()
