"""Arithmetic in which each step needs the one before."""

import numpy as np

from netwright.runtime.arrays import Array
from netwright.runtime.kernels.registry import KernelError, library_kernel


@library_kernel
def cumulative(x: Array, *, axis: int, reduction: str) -> Array:
    return (np.cumsum if reduction == "add" else np.cumprod)(x, axis, x.dtype)


@library_kernel
def determinant(x: Array) -> Array:
    if x.shape[-2] != x.shape[-1]:
        raise KernelError(f"the matrices must be square, but are {x.shape[-2]} x {x.shape[-1]}")
    # LAPACK may stop at a zero pivot before it meets a NaN.
    return np.where(np.isnan(x).any((-2, -1)), np.nan, np.linalg.det(x))
