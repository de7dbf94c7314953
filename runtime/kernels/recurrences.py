"""Arithmetic in which each step needs the one before."""

import math

import numpy as np

from netwright.runtime.arrays import Array
from netwright.runtime.kernels.registry import KernelError, library_kernel


@library_kernel
def cumulative(x: Array, *, axis: int, reduction: str) -> Array:
    combine: np.ufunc = np.add if reduction == "add" else np.multiply
    if math.prod(x.shape[axis + 1 :]) < 16 or x.size < 128 * x.shape[axis]:
        return combine.accumulate(x, axis, x.dtype)
    # NumPy would go down one column at a time.
    y = np.empty(x.shape, x.dtype)
    rows, totals = np.moveaxis(x, axis, 0), np.moveaxis(y, axis, 0)
    totals[:1] = rows[:1]
    for before, row, total in zip(totals, rows[1:], totals[1:]):
        combine(before, row, out=total)
    return y


@library_kernel
def determinant(x: Array) -> Array:
    if x.shape[-2] != x.shape[-1]:
        raise KernelError(f"the matrices must be square, but are {x.shape[-2]} x {x.shape[-1]}")
    # LAPACK may stop at a zero pivot before it meets a NaN.
    return np.where(np.isnan(x).any((-2, -1)), np.nan, np.linalg.det(x))
