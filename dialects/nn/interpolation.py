"""A smooth function of Python floats as a polynomial of `nn` ops, to the precision of the element type."""

from collections.abc import Callable
from functools import cache

import numpy as np

from netwright.dialects.nn.terms import Term
from netwright.runtime.arrays import Array

_NODES = 64


@cache
def _chebyshev_series(function: Callable[[float], float], low: float, high: float) -> Array:
    return np.polynomial.Chebyshev.interpolate(np.vectorize(function), _NODES, (low, high)).coef


def interpolated(function: Callable[[float], float], x: Term, low: float, high: float) -> Term:
    """For x between `low` and `high`."""
    series = _chebyshev_series(function, low, high)
    # The coefficients fall steadily until they reach the noise of `function`.
    negligible = np.abs(series) < max(float(np.finfo(x.dtype).eps) / 16, 4e-15) * np.abs(series).max()
    degree = np.argmax(negligible[:-1] & negligible[1:]) or _NODES
    *lower, highest = np.polynomial.chebyshev.cheb2poly(series[:degree]).tolist()
    centred, total = x * (2 / (high - low)) - (high + low) / (high - low), Term.of(highest, x.dtype)
    for coefficient in reversed(lower):
        total = total * centred + coefficient
    return total
