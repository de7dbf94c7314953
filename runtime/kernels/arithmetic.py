"""Arithmetic that the loop level has no op for."""

import numpy as np

from netwright.runtime.arrays import Array
from netwright.runtime.kernels.registry import library_kernel

ERF_TERMS = (1.1283792, 0.102769054, -0.00019183046, -0.0006197849, 8.763743e-05, -5.668492e-06, 1.4185315e-07)
"""erf(x) = tanh(x * P(x^2)) to a relative error of 3e-7, for P with these terms, lowest first.

P grows without bound, so large and infinite arguments give 1 with no clipping.
"""


@library_kernel
def float_remainder(dividend: Array, divisor: Array, out: Array) -> None:
    np.fmod(dividend, divisor, out=out)
