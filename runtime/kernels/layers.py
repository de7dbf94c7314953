"""Kernels of the layers that are no loop nest."""

import math

import numpy as np

from netwright.runtime.arrays import Array
from netwright.runtime.kernels.registry import KernelError, library_kernel


@library_kernel
def dft(x: Array, *, axis: int, inverse: bool) -> Array:
    if not x.size:
        return np.empty((*x.shape[:-1], 2), x.dtype)
    signal = np.zeros(x.shape[:-1], np.complex128 if x.dtype == np.float64 else np.complex64)
    signal.real = x[..., 0]
    if x.shape[-1] == 2:
        signal.imag = x[..., 1]
    spectrum = (np.fft.ifft if inverse else np.fft.fft)(signal, axis=axis)
    return np.stack([spectrum.real, spectrum.imag], -1).astype(x.dtype, order="C")


@library_kernel
def block_matmul(x: Array, codes: Array, scales: Array, zeros: Array, *others: Array, bits: int) -> None:
    """`others` are the scales of `x`, if any, and the result. The weight is widened in pieces that fit in the cache."""
    (*x_scales, y), (columns, blocks, width), planes = others, codes.shape, 8 // bits
    if not y.size:
        return
    rows: Array = x.reshape(y.size // columns, blocks, width, planes)
    if x_scales:
        rows = rows * x_scales[0].reshape(len(rows), blocks, 1, 1)
    # Plane p is the codes at position p of their bytes. In that order, no loop of NumPy's is short.
    rows = np.moveaxis(rows, 3, 1).reshape(len(rows), planes * blocks * width)
    step = max((1 << 17) // max(rows.shape[1], 1), min(len(rows), 256))
    piece = np.empty((min(step, columns), planes, blocks * width), np.float32)
    for start in range(0, columns, step):
        part = slice(start, start + step)
        packed = codes[part].reshape(len(codes[part]), blocks * width)
        weight = piece[: len(packed)]
        for plane in range(planes):
            weight[:, plane] = (packed >> bits * plane if plane else packed) & 2**bits - 1
        if zeros.size == 1:
            weight -= np.float32(zeros.item())
        else:
            weight -= np.broadcast_to(zeros, scales.shape)[part, None].astype(np.float32).repeat(width, 2)
        weight *= scales[part, None].astype(np.float32).repeat(width, 2)
        y[..., part] = (rows @ weight.reshape(len(packed), rows.shape[1]).T).reshape(*y.shape[:-1], len(packed))


def bin_taps(start: float, end: float, bins: int, samples: int, length: int) -> tuple[Array, Array, float]:
    """For each bin, the two pixels around each of its samples and their weights; and the number of its samples."""
    width = (end - start) / bins
    count = samples or max(math.ceil(width), 0)
    starts = start + np.arange(bins, dtype=type(width))[:, None] * width
    # The samples of a large box are about a pixel apart, and only those near the image weigh anything.
    near = samples or min(count, 2 * length + 8)
    first = np.floor((-2 - starts) * (float(count) / width)).clip(0, float(count - near)) if near < count else 0
    points = starts + (first + np.arange(near, dtype=type(width)) + 0.5) * width / float(max(count, 1))
    inside = (points >= -1) & (points <= length)
    points = points.clip(0, length - 1)
    low = np.floor(points)
    pixels = np.concatenate([low, np.minimum(low + 1, length - 1)], 1).astype(np.int64)
    return pixels, np.concatenate([(1 - (points - low)) * inside, (points - low) * inside], 1), float(count)


@library_kernel
def roi_align(x: Array, boxes: Array, images: Array, *, kind: str, bins: tuple[int, int], samples: int) -> Array:
    if boxes.shape != (len(images), 4):
        raise KernelError(f"the boxes must have the shape {[len(images), 4]}, but have {list(boxes.shape)}")
    if (outside := (images < 0) | (images >= len(x))).any():
        raise KernelError(f"index {images[outside][0]} is out of range for a batch of {len(x)}")
    if not np.isfinite(boxes).all():
        raise KernelError("the corners of a box must be finite")
    y = np.zeros((len(boxes), x.shape[1], *bins), x.dtype)
    for index, (left, top, right, bottom) in enumerate(boxes if x.size else ()):
        rows, row_weights, height = bin_taps(top, bottom, bins[0], samples, x.shape[2])
        columns, column_weights, width = bin_taps(left, right, bins[1], samples, x.shape[3])
        if rows.size and columns.size:
            # Taps come first and channels last, so that NumPy's inner loops are long.
            pixels = x[images[index]].transpose(1, 2, 0)[rows.T[:, None, :, None], columns.T[:, None]]
            terms = pixels * (row_weights.T[:, None, :, None] * column_weights.T[:, None])[..., None]
            y[index] = (terms.max((0, 1)) if kind == "max" else terms.sum((0, 1)) / (height * width)).transpose(2, 0, 1)
    return y
