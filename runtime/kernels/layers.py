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


def ragged(counts: Array) -> tuple[Array, Array]:
    """For each element of runs with the lengths `counts`: the number of its run, and its place in that."""
    runs = np.repeat(np.arange(len(counts)), counts)
    return runs, np.arange(len(runs)) - (np.cumsum(counts) - counts)[runs]


@library_kernel
def roi_taps(x: Array, boxes: Array, images: Array, *, bins: tuple[int, int], samples: int) -> tuple[Array, ...]:
    """A box has bins down, and then across. Each sample of a bin has two taps, which are the pixels around it.

    The results are the pixel and the weight of every tap; for each box, where the taps of its bins start and end; and
    the number of samples in one of its cells.
    """
    if boxes.shape != (len(images), 4):
        raise KernelError(f"the boxes must have the shape {[len(images), 4]}, but have {list(boxes.shape)}")
    if (outside := (images < 0) | (images >= len(x))).any():
        raise KernelError(f"index {images[outside][0]} is out of range for a batch of {len(x)}")
    if not np.isfinite(boxes).all() or not np.isfinite(sides := boxes[:, :1:-1] - boxes[:, 1::-1]).all():
        raise KernelError("the corners of a box must be finite")
    axes, numbers = ragged(np.array(bins))
    widths, lengths = (sides / np.array(bins, x.dtype))[:, axes], np.array(x.shape[2:])[axes]
    starts = boxes[:, 1 - axes] + numbers.astype(x.dtype) * widths
    counts = np.full_like(widths, samples) if samples else np.ceil(widths).clip(0)
    # The samples of a large box are about a pixel apart, and only those near the image weigh anything.
    near = (counts if samples else np.minimum(counts, 2 * lengths + 8)).astype(np.int64) * (x.size > 0)
    skipped = np.floor((-2 - starts) * (counts / np.maximum(widths, 1))).clip(0, counts - near.astype(x.dtype))
    bin, step = ragged(near.reshape(-1))
    start, width, count, first = (each.reshape(-1)[bin] for each in (starts, widths, counts, skipped))
    points, length = start + (first + step.astype(x.dtype) + 0.5) * width / count, lengths[bin % len(axes)]
    inside = (points >= -1) & (points <= length)
    points = np.fmin(np.fmax(points, 0), (length - 1).astype(x.dtype))
    low = np.floor(points)
    pixels = np.minimum(low.astype(np.int64)[:, None] + [0, 1], length[:, None] - 1)
    weights = np.stack([1 - (points - low), points - low], 1) * inside[:, None]
    ends = 2 * np.cumsum(near).reshape(near.shape)
    borders = np.hstack([ends[:, :1] - 2 * near[:, :1], ends])
    return pixels.reshape(-1), weights.reshape(-1), borders, counts[:, 0] * counts[:, -1]


@library_kernel
def roi_align(x: Array, boxes: Array, images: Array, *, kind: str, bins: tuple[int, int], samples: int) -> Array:
    pixels, weights, borders, counts = roi_taps(x, boxes, images, bins=bins, samples=samples)
    y = np.zeros((len(boxes), *bins, x.shape[1]), x.dtype)
    # Taps come first and channels last, so that NumPy's inner loops are long.
    x = x.transpose(0, 2, 3, 1)
    x = x.copy() if 8 * len(pixels) * min(bins) > math.prod(x.shape[:3]) else x
    for box, (start, middle, end) in enumerate(borders[:, [0, bins[0], -1]].tolist()):
        if start < middle < end:
            rows, row_weights = (
                each[start:middle].reshape(bins[0], -1).T[:, None, :, None] for each in (pixels, weights)
            )
            columns, column_weights = (each[middle:end].reshape(bins[1], -1).T[:, None] for each in (pixels, weights))
            terms = x[images[box]][rows, columns]
            terms *= (row_weights * column_weights)[..., None]
            y[box] = terms.max((0, 1)) if kind == "max" else terms.sum((0, 1)) / counts[box]
    return y.transpose(0, 3, 1, 2)
