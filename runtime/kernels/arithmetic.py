"""Arithmetic that the loop level has no op for."""

import numpy as np

from netwright.runtime.arrays import Array
from netwright.runtime.kernels.registry import library_kernel


@library_kernel
def float_remainder(dividend: Array, divisor: Array, out: Array) -> None:
    np.fmod(dividend, divisor, out=out)
