"""Kernels whose addresses or sizes come from data."""

import numpy as np

from netwright.runtime.arrays import Array
from netwright.runtime.kernels.registry import KernelError, library_kernel


def check_indices(indices: Array, size: int) -> None:
    if indices.size and not -size <= indices.min() <= indices.max() < size:
        bad = indices[(indices < -size) | (indices >= size)][0]
        raise KernelError(f"index {bad} is out of range for an axis of size {size}")


@library_kernel
def gather(table: Array, indices: Array, axis: int, out: Array) -> None:
    check_indices(indices, table.shape[axis])
    if out.size:
        # The default mode would write through a buffer.
        np.take(table, indices, axis, out, mode="wrap")


@library_kernel
def read_sizes(x: Array) -> Array:
    if (x < 0).any():
        raise KernelError(f"a size that comes from data must not be negative, but is {x.min()}")
    return np.empty((*x.reshape(-1).tolist(), 0), np.bool_)
