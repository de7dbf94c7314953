"""Helpers of generated code. Those that a model uses are copied into its source, so they need only NumPy."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from netwright.runtime.arrays import Array
from netwright.runtime.kernels.arithmetic import ERF_TERMS, ERF_TERMS_F64, ERFC_TERMS_F64
from netwright.runtime.kernels.parts import in_parts

BLOCK = 49152
"""Elements in a temporary. A few such fit in the L2 cache, and each call of NumPy still has enough to do."""

SMALL_PRODUCT = 2**19 - 1
"""Multiplications that OpenBLAS does on the calling thread, and with AVX-512 without copying its operands."""


class ModelError(ValueError):
    """The model cannot run on these inputs. Its arguments are the cause and the place."""


class SizeError(ModelError):
    """The inputs have sizes that the code was not compiled for."""


def call_kernel(where: str | None, kernel: Callable[..., object], /, *arguments: object, **keywords: object) -> object:
    try:
        return kernel(*arguments, **keywords)
    except ValueError as error:
        raise ModelError(str(error), where) from None


def call_plugin(
    where: str | None, origin: str, kernel: Callable[..., object], /, *arguments: object, **keywords: object
) -> object:
    """`origin` names the kernel and its source. A `KernelError` is about the data, and any other is its own fault."""
    try:
        return kernel(*arguments, **keywords)
    except MemoryError:
        raise
    except Exception as error:
        fault = f"the kernel {origin} of a plugin failed: {type(error).__name__}: "
        is_about_data = any(kind.__name__ == "KernelError" for kind in type(error).__mro__)
        raise ModelError(str(error) if is_about_data else f"{fault}{error}", where) from error


def fill(kernel: Callable[..., object], /, *arguments: object, **keywords: object) -> None:
    """A plugin's kernel that returned its result instead would leave garbage in the array that it was given."""
    returned = kernel(*arguments, **keywords)
    for value in returned if isinstance(returned, tuple) else (returned,):
        if value is not None and not any(value is argument for argument in arguments):
            raise ValueError(f"the kernel {kernel.__name__} must fill the arrays after its inputs, and return nothing")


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
    # NumPy takes an offset that is negative, or so large that its own check wraps around.
    if not 0 <= offset <= memory.nbytes:
        raise ModelError("a view reaches outside its buffer", None)
    return np.ndarray(shape, dtype, memory, offset)


def require_apart(where: str | None, output: Array, *others: Array) -> None:
    for other in others:
        if np.shares_memory(output, other):
            raise ModelError("the output of a loop nest overlaps another of its operands", where)


def require_row_major(where: str | None, shape: Sequence[int], strides: Sequence[int]) -> None:
    if any(size > 1 and strides[axis] != math.prod(shape[axis + 1 :]) for axis, size in enumerate(shape)):
        raise ModelError("a view has other strides than its type", where)


def require_shape(where: str | None, x: Array, *shape: int) -> None:
    """NumPy would cut a slice short, and broadcast an axis of size 1."""
    if x.shape != shape:
        raise ModelError(f"an array has the shape {list(x.shape)}, not {list(map(int, shape))}", where)


def inside(where: str | None, x: Array, *indices: Array | int) -> tuple[Array | int, ...]:
    """NumPy would count a negative index from the end."""
    for index, size in zip(indices, x.shape):
        is_outside = (index < 0) | (index >= size)
        if is_outside is not False and np.any(is_outside):  # Scalar loops pass Python's integers.
            raise ModelError(
                f"index {np.extract(is_outside, index)[0]} is out of range for an axis of size {size}", where
            )
    return indices


def round_away(x: Array) -> Array:
    whole = np.trunc(x)
    return np.where(abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def span(start: int, size: int, step: int) -> slice:
    """The slice of `size` elements from `start` on. A stop of -1 would mean the last element."""
    stop = start + size * step
    return slice(start, stop if stop >= 0 else None, step) if size else slice(0)


def windows(x: Array, shape: Sequence[int], starts: Sequence[int], steps: Sequence[dict[int, int]]) -> Array:
    """A view with one axis per loop. A step of loop i moves steps[a][i] elements along axis a of `x`."""
    if 0 in shape:
        return np.empty(shape, x.dtype)
    strides = [0] * len(shape)
    for axis, stride in enumerate(x.strides):
        reach = [starts[axis]] * 2
        for loop, step in steps[axis].items():
            strides[loop] += step * stride
            reach[step > 0] += step * (int(shape[loop]) - 1)  # NumPy's integers would wrap around.
        if reach[0] < 0 or reach[1] >= x.shape[axis]:
            raise ModelError(f"a loop nest reaches outside axis {axis} of its operand", None)
    corner = x[*(slice(start, None) for start in starts)] if any(starts) else x
    return np.lib.stride_tricks.as_strided(corner, shape, strides)


def in_blocks(*arrays: Array) -> Iterator[Sequence[Array]]:
    """Matching pieces of arrays that broadcast to the first, so that temporaries stay small and in the cache."""
    shape, limit = arrays[0].shape, BLOCK
    if arrays[0].size <= limit:
        yield arrays
        return
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= limit)
    step = math.ceil(shape[axis] / math.ceil(math.prod(shape[axis:]) / limit))
    before = (slice(None),) * axis
    for outer in np.ndindex(shape[:axis]):
        slabs = [x[*(slice(i, i + 1) if size > 1 else slice(None) for i, size in zip(outer, x.shape))] for x in arrays]
        for start in range(0, shape[axis], step):
            piece = (*before, slice(start, start + step))
            yield [x[piece] if x.shape[axis] > 1 else x for x in slabs]


def multiply_rows(a: Array, b: Array, out: Array) -> None:
    """a @ b for a small `b`. A few rows at a time stay in the cache, where BLAS would make three passes over all."""
    rows = SMALL_PRODUCT // b.size
    whole = len(a) // rows * rows
    blocks = (x[:whole].reshape(-1, rows, x.shape[1]) for x in (out, a))
    in_parts(lambda y, x: np.matmul(x, b, out=y), 1 + len(b) // 8, *blocks)
    np.matmul(a[whole:], b, out=out[whole:])


def sum_axes(x: Array, axes: tuple[int, ...], out: Array) -> None:
    """A long sum in f32 loses digits unless it adds in pairs, which only `reduce` does, and only along a row."""
    if math.prod(x.shape[axis] for axis in axes) > 4096:
        is_in_pairs = x.flags.c_contiguous and all(
            axis in axes or x.shape[axis] == 1 for axis in range(axes[0], x.ndim)
        )
        out[...] = x.sum(axes, np.float32 if is_in_pairs else np.float64, keepdims=True)
    elif axes == (x.ndim - 1,) and x.size > 4096 and x.strides[-1] == x.itemsize:
        np.einsum("...i->...", x, out=out[..., 0])  # Three times as fast.
    elif axes == (x.ndim - 1,) and x.size > 4096 and x.strides[-2:-1] == (4,):
        np.matmul(x, np.ones((x.shape[-1], 1), np.float32), out=out)  # Likewise, down the columns.
    else:
        np.add.reduce(x, axes, out=out, keepdims=True)


def multiply_windows(weight: Array, windows: Array, out: Array) -> None:
    """weight @ windows, whose depth may have several axes. It copies no more of them at a time than fits the cache."""
    depth, weights = weight.shape[-1], np.broadcast_to(weight, (*out.shape[:-1], weight.shape[-1]))
    windows = np.broadcast_to(windows, out.shape[:-2] + windows.shape[out.ndim - 2 :])
    for index in np.ndindex(out.shape[:-2]):
        for start in range(0, out.shape[-1], step := max(4 * BLOCK // depth, 64)):
            part = (*index, ..., slice(start, start + step))
            np.matmul(weights[index], windows[part].copy().reshape(depth, -1), out=out[part])


def from_half(x: Array) -> Array:
    """To f32. NumPy converts one element at a time, which takes several times as long as these steps."""
    if x.size < 4096:
        return x.astype(np.float32)
    bits = x.view(np.int16).astype(np.int32)
    bits <<= 13
    bits &= ~0x7000_0000
    y = bits.view(np.float32)
    y *= np.float32(2.0**112)
    return y if y.min() > -65536 and y.max() < 65536 else x.astype(np.float32)


def to_half(x: Array) -> Array:
    """From f32. Adding a larger power of two rounds each number, and leaves its digits in the last bits."""
    if x.size < 4096 or not (size := np.abs(x)).max() < 65536:
        return x.astype(np.float16)
    power = size.view(np.int32) & 0x7F80_0000
    power.clip(np.int32(113 << 23), np.int32(255 << 23), out=power)
    power += 13 << 23
    size += power.view(np.float32)
    power >>= 13
    power += size.view(np.int32)
    halves = power.astype(np.uint16)
    halves -= (126 << 10) & 0xFFFF
    halves |= np.signbit(x).astype(np.uint16) << 15
    return halves.view(np.float16)


def wrapped(index: int) -> int:
    return (int(index) + 2**63) % 2**64 - 2**63


def unsigned(x: Array) -> Array:
    return x if x.dtype == np.bool_ else x.view(f"u{x.itemsize}")


def signed(x: Array) -> Array:
    return x if x.dtype == np.bool_ else x.view(f"i{x.itemsize}")


def divide_toward_zero(a: Array, b: Array) -> Array:
    return np.floor_divide(a - np.fmod(a, b), b)  # type: ignore[no-any-return]


def divide_upward(a: Array, b: Array) -> Array:
    return np.floor_divide(a, b) + (np.remainder(a, b) != 0)  # type: ignore[no-any-return]


def ordered_maximum(a: Array, b: Array) -> Array:
    """With -0 less than +0."""
    return np.where(a == b, np.where(np.signbit(a), b, a), np.maximum(a, b))


def ordered_minimum(a: Array, b: Array) -> Array:
    return np.where(a == b, np.where(np.signbit(a), a, b), np.minimum(a, b))


def sign_zero_extremes(x: Array, axes: tuple[int, ...], initial: Array, is_minimum: bool, out: Array) -> None:
    """Where the maximum or minimum `out` of `x` is a zero, choose the larger or the smaller of the two."""
    if (is_zero := out == 0).any():
        wins = ((x == 0) & (np.signbit(x) == is_minimum)).any(axes, keepdims=True)
        wins |= initial == 0 and np.signbit(initial) == is_minimum
        out[is_zero] = np.where(wins == is_minimum, -0.0, 0.0)[is_zero]


def float_power(x: Array, y: Array) -> Array:
    """NumPy may take a square root for the exponent 0.5, which differs at -0 and -inf."""
    if (is_root := y == 0.5).any():
        x = np.where(is_root & ((x == 0) | np.isinf(x)), np.abs(x), x)
    return np.power(x, y)


def fused_multiply_add(a: Array, b: Array, c: Array) -> Array:
    """Rounded once."""

    def exactly(a: float, b: float, c: float) -> float:
        if not (a and b and math.isfinite(a) and math.isfinite(b)):
            return a * b + c
        if not math.isfinite(c):
            return c
        (p, q), (r, s), (t, u) = a.as_integer_ratio(), b.as_integer_ratio(), c.as_integer_ratio()
        numerator = p * r * u + t * q * s
        try:
            return numerator / (q * s * u)
        except OverflowError:
            return math.inf if numerator > 0 else -math.inf

    if a.dtype == np.float64:
        return np.vectorize(exactly, [np.float64])(a, b, c)  # type: ignore[no-any-return]
    # The product is exact in f64. An inexact sum goes to its odd neighbour, which is no tie in a narrower type.
    product, term = a.astype(np.float64) * b.astype(np.float64), c.astype(np.float64)
    total = np.asarray(product + term)
    error = (product - (total - (total - product))) + (term - (total - product))
    moves = (np.abs(error) > 0) & (total.view(np.int64) % 2 == 0)
    return np.where(moves, np.nextafter(total, np.copysign(np.inf, error)), total).astype(a.dtype)


def polynomial(x: Array, terms: Sequence[float]) -> Array:
    total = np.asarray(x * terms[-1])
    for coefficient in terms[-2:0:-1]:
        total += coefficient
        total *= x
    total += terms[0]
    return total


def erf(x: Array) -> Array:
    """NumPy has none. Below f64 it is tanh(x * P(x^2))."""
    if x.dtype == np.float64:
        size = np.minimum(np.abs(x), 6)
        square = size * size
        far = 1 - np.exp(-square) * polynomial((size - 2.5) / (size + 2.5), ERFC_TERMS_F64)
        return np.asarray(np.copysign(np.where(size < 1, size * polynomial(square, ERF_TERMS_F64), far), x))
    wide = np.asarray(x, np.float32)
    total = polynomial(wide * wide, ERF_TERMS)
    total *= wide
    return np.tanh(total, out=total).astype(x.dtype, copy=False)
