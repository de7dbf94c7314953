"""Kernels whose addresses or sizes come from data."""

import math
from typing import Any

import numpy as np

from netwright.runtime.arrays import Array
from netwright.runtime.kernels.registry import KernelError, library_kernel


def check_indices(indices: Array, size: int) -> None:
    # Seen as unsigned, a negative index is large. So one pass settles the usual case.
    if not indices.size or indices.view(f"u{indices.itemsize}").max() < min(size, 2 ** (8 * indices.itemsize - 1)):
        return
    if not -size <= indices.min() <= indices.max() < size:
        bad = indices[(indices < -size) | (indices >= size)][0]
        raise KernelError(f"index {bad} is out of range for an axis of size {size}")


@library_kernel
def check_used_indices(indices: Array, size: int, uses: int) -> None:
    if uses:
        check_indices(indices, size)


@library_kernel
def gather(table: Array, indices: Array, axis: int, out: Array) -> None:
    check_indices(indices, table.shape[axis])
    if out.size:
        # The default mode would write through a buffer.
        np.take(table, indices, axis, out, mode="wrap")


@library_kernel
def lengthen(x: Any, axis: int, *shape: int, allocator: Any = None) -> Array:
    """An array of `shape` that starts with `x`. For a tensor of a `Cache`, it may be longer still along `axis`."""
    if not isinstance(x, np.ndarray):
        return x.lengthen(axis, shape, allocator)  # type: ignore[no-any-return]
    longer: Array = np.ndarray(shape, x.dtype, allocator and allocator.allocate(math.prod(shape) * x.itemsize))
    longer[*map(slice, x.shape)] = x
    return longer


@library_kernel
def read_sizes(x: Array) -> Array:
    if (x < 0).any():
        raise KernelError(f"a size that comes from data must not be negative, but is {x.min()}")
    return np.empty((*x.reshape(-1).tolist(), 0), np.bool_)


def checked_positions(shape: tuple[int, ...], indices: tuple[Array, ...]) -> tuple[int, ...]:
    """The shape that `indices` select from an array of `shape`."""
    positions = np.broadcast_shapes(*(index.shape for index in indices))
    if 0 not in positions:
        for index, size in zip(indices, shape):
            check_indices(index, size)
    return positions + shape[len(indices) :]


@library_kernel
def gather_nd(table: Array, *indices: Array) -> Array:
    shape = checked_positions(table.shape, indices)
    return np.empty(shape, table.dtype) if 0 in shape else np.asarray(table[indices])


def scatter_mean(x: Array, updates: Array, indices: tuple[Array, ...]) -> Array:
    # The sums must not overflow where the mean would not.
    is_integer = x.dtype.kind in "iu"
    total = x.astype(object) if is_integer else x.astype(np.float64).astype(np.longdouble)
    count = np.ones(x.shape, np.int64)
    np.add.at(total, indices, updates.astype(object if is_integer else np.float64))
    np.add.at(count, indices, 1)
    mean: Array = total // count if is_integer else (total / count).astype(np.float64)
    return mean.astype(x.dtype)


@library_kernel
def check_updates(x: Array, updates: Array, *indices: Array) -> None:
    if updates.shape != (shape := checked_positions(x.shape, indices)):
        raise KernelError(f"the updates must have the shape {list(shape)}, but have {list(updates.shape)}")


def row_numbers(shape: tuple[int, ...], indices: tuple[Array, ...]) -> Array:
    """With the indexed axes as one. NumPy is several times as fast with a single index."""
    rows = np.zeros((), np.int64)
    for index, size in zip(indices, shape):
        rows = rows * size + (index if index.min() >= 0 else index.astype(np.int64) % size)
    return np.asarray(rows)


def combine_rows(combine: np.ufunc, x: Array, updates: Array, indices: tuple[Array, ...]) -> None:
    """In place, and in the order of `updates`."""
    rows, elements = row_numbers(x.shape, indices).reshape(-1), x.reshape(-1, copy=False)
    updates = updates.reshape(len(rows), width := updates.size // len(rows))
    if width >= 512:
        for start, update in zip((rows * width).tolist(), updates):
            combine(row := elements[start : start + width], update, out=row)
        return
    # `at` has a fast loop only for single elements.
    for start in range(0, len(rows), count := 16384 // width):
        places = rows[start : start + count, None] * width + np.arange(width)
        combine.at(elements, places.reshape(-1), updates[start : start + count].reshape(-1))


@library_kernel
def add_rows(updates: Array, indices: Array, x: Array) -> None:
    """`scatter_nd` with sums and one index, in place."""
    check_updates(x, updates, indices)
    if updates.size:
        combine_rows(np.add, x, updates, (indices,))


@library_kernel
def scatter_nd(x: Array, updates: Array, *indices: Array, reduction: str) -> Array:
    check_updates(x, updates, *indices)
    if updates.size and reduction == "mean":
        return scatter_mean(x, updates, indices)
    result = x.copy()
    if updates.size and reduction == "none":
        result[indices] = updates
    elif updates.size:
        combine: np.ufunc = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}[reduction]
        combine_rows(combine, result, updates, indices)
    return result


@library_kernel
def stretch(x: Array, out: Array) -> None:
    if any(size not in (1, wanted) for size, wanted in zip(x.shape, out.shape)):
        raise KernelError(f"the shape {list(x.shape)} does not broadcast to {list(out.shape)}")
    out[...] = x


@library_kernel
def update_cache(past: Array, new: Array, held: Array, *dropped_and_out: Array) -> None:
    *dropped, out = dropped_and_out
    starts = dropped[0] if dropped else np.zeros_like(held)
    if past.shape[:2] + past.shape[3:] != new.shape[:2] + new.shape[3:] or not len(new) == len(held) == len(starts):
        raise KernelError(f"a cache of shape {list(past.shape)} cannot take entries of shape {list(new.shape)}")
    for row, (count, start) in enumerate(zip(held.tolist(), starts.tolist())):
        if not 0 <= count <= past.shape[2] or start < 0:
            raise KernelError(f"a cache of length {past.shape[2]} cannot hold the entries {start} to {count}")
        rest = out[row]
        for part in past[row, :, start:count], new[row, :, max(start - count, 0) :]:
            rest[:, : part.shape[1]] = part[:, : rest.shape[1]]
            rest = rest[:, part.shape[1] :]
        rest[...] = 0
