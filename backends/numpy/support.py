"""Helpers of generated code. Those that a model uses are copied into its source, so they need only NumPy."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from netwright.runtime.arrays import Array

BLOCK = 32768
"""Elements in a temporary. A few such fit in the L2 cache, and each call of NumPy still has enough to do."""


class ModelError(ValueError):
    """The model cannot run on these inputs. Its arguments are the cause and the place."""


class SizeError(ModelError):
    """The inputs have sizes that the code was not compiled for."""


def call_kernel(where: str | None, kernel: Callable[..., object], *arguments: object, **keywords: object) -> object:
    try:
        return kernel(*arguments, **keywords)
    except ValueError as error:
        raise ModelError(str(error), where) from None


def kernel_results(values: object, where: str | None, *types: tuple[type, tuple[int | None, ...]]) -> list[Array]:
    """What a kernel returned, as arrays of our own in the element types and static sizes of `types`."""
    results = values if isinstance(values, tuple) else (values,)
    if len(results) != len(types):
        raise ModelError(f"the kernel gave {len(results)} results, not {len(types)}", where)
    arrays = [np.require(value, dtype, ["C", "O", "W", "E"]) for value, (dtype, _) in zip(results, types)]
    for array, (_, shape) in zip(arrays, types):
        if array.ndim != len(shape) or any(size not in (None, got) for size, got in zip(shape, array.shape)):
            raise ModelError(f"the kernel gave the shape {array.shape}, not {shape}", where)
    return [array.copy() if any(array is other for other in arrays[:i]) else array for i, array in enumerate(arrays)]


def view(memory: Array, offset: int, shape: Sequence[int], dtype: type) -> Array:
    return np.ndarray(shape, dtype, memory, offset)


def span(start: int, size: int, step: int) -> slice:
    """The slice of `size` elements from `start` on. A stop of -1 would mean the last element."""
    stop = start + size * step
    return slice(start, stop if stop >= 0 else None, step) if size else slice(0)


def windows(x: Array, shape: Sequence[int], starts: Sequence[int], steps: Sequence[Sequence[int]]) -> Array:
    """A view with one axis per loop. A step of loop i moves steps[i][a] elements along axis a of `x`."""
    if 0 in shape:
        return np.empty(shape, x.dtype)
    for axis, (start, length) in enumerate(zip(starts, x.shape)):
        moves = [(extent - 1) * step[axis] for extent, step in zip(shape, steps)]
        if start + sum(min(move, 0) for move in moves) < 0 or start + sum(max(move, 0) for move in moves) >= length:
            raise ModelError(f"a loop nest reaches outside axis {axis} of its operand", None)
    strides = [sum(count * stride for count, stride in zip(step, x.strides)) for step in steps]
    return np.lib.stride_tricks.as_strided(x[*(slice(start, None) for start in starts)], shape, strides)


def in_blocks(*arrays: Array) -> Iterator[Sequence[Array]]:
    """Matching pieces of arrays that broadcast to the first, so that temporaries stay small and in the cache."""
    shape, limit = arrays[0].shape, BLOCK
    if arrays[0].size <= limit:
        yield arrays
        return
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= limit)
    step = limit // math.prod(shape[axis + 1 :])
    for outer in np.ndindex(shape[:axis]):
        for start in range(0, shape[axis], step):
            piece = [*(slice(index, index + 1) for index in outer), slice(start, start + step)]
            yield [x[*(part if size > 1 else slice(None) for part, size in zip(piece, x.shape))] for x in arrays]


def unsigned(x: Array) -> Array:
    return x if x.dtype == np.bool_ else x.view("u" + x.dtype.name)


def signed(x: Array) -> Array:
    return x if x.dtype == np.bool_ else x.view(x.dtype.name.removeprefix("u"))


def divide_toward_zero(a: Array, b: Array) -> Array:
    return np.floor_divide(a - np.fmod(a, b), b)  # type: ignore[no-any-return]


def erf(x: Array) -> Array:
    """NumPy has none. Below f64 it is tanh(x * P(x^2)), with P fitted to a relative error of 3e-7.

    P grows without bound, so large and infinite arguments give 1 with no clipping.
    """
    if x.dtype == np.float64:
        return np.vectorize(math.erf, [np.float64])(x)  # type: ignore[no-any-return]
    wide = np.asarray(x, np.float32)
    square = wide * wide
    total = np.asarray(square * 1.4185315e-07)
    for coefficient in (-5.668492e-06, 8.763743e-05, -0.0006197849, -0.00019183046, 0.102769054):
        total += coefficient
        total *= square
    total += 1.1283792
    total *= wide
    return np.tanh(total, out=total).astype(x.dtype, copy=False)  # type: ignore[no-any-return]
