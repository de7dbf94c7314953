"""Fourier transforms and the mel scale."""

import math

import numpy as np

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.dialects.nn.transposed_convolution import zero_padded
from netwright.formats.onnx.importer.known_values import NeedsBinding
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.params import normalize_axis
from netwright.ir.sizes import Size, always_less, maximum, minimum
from netwright.runtime.arrays import F32, F64


def _signal(node: Node) -> Term:
    require(node.spec().rank >= 2, "the signal must have rank 2 or more")
    if not isinstance(node.spec().shape[-1], int):
        raise NeedsBinding("it is not known whether the signal is real or complex")
    return Term(node[0]).widened()


def _with_length(x: Term, axis: int, length: Size) -> Term:
    """`x`, cut or padded with zeros."""
    if x.shape[axis] == length:
        return x
    return zero_padded(x, {axis: (0, maximum(length - x.shape[axis], 0))}).slice(axis, 0, length)


def _spectrum(x: Term, axis: int, onesided: bool) -> Term:
    y = x.apply(nn.DftOp, axis=axis)
    return y.slice(axis, 0, x.shape[axis] // 2 + 1) if onesided else y


def _real_signal(half: Term, axis: int, length: Size) -> Term:
    """A bin whose conjugate is left out adds as much to the real part as that would, and so counts twice."""
    require(half.shape[-1] == 2, "a one-sided spectrum must be complex")
    count, last = minimum(half.shape[axis], length // 2 + 1), len(half.shape) - 1
    half, bins = half.slice(axis, 0, count), Term.iota(count, *[1] * (last - axis))
    whole = _with_length((half * 2).where((bins * 2).is_between(1, length - 1), half), axis, length)
    return whole.apply(nn.DftOp, axis=axis, inverse=True).slice(last, 0, 1)


@onnx_import("DFT")
def dft(node: Node) -> Value:
    x, inverse, onesided = _signal(node), node.attribute("inverse", 0), node.attribute("onesided", 0)
    axes = node.ints(2, None, [-2]) if node.opset >= 20 else [node.attribute("axis", 1)]
    require(len(axes) == 1, "the axis must be a scalar")
    axis = normalize_axis(axes[0], len(x.shape))
    length = 2 * (x.shape[axis] - 1) if inverse and onesided else x.shape[axis]
    length = node.size_of(node[1]) if node.optional(1) else length
    require(not always_less(length, 1), "dft_length must be positive")
    if not inverse:
        require(not onesided or x.shape[-1] == 1, "a one-sided transform needs a real signal")
        y = _spectrum(_with_length(x, axis, length), axis, onesided)
    elif onesided:
        y = _real_signal(x, axis, length)
    else:
        y = _with_length(x, axis, length).apply(nn.DftOp, axis=axis, inverse=True)
    return y.cast(node.spec().dtype)


@onnx_import("STFT")
def stft(node: Node) -> Value:
    require(node.spec().rank in (2, 3), "the signal must have rank 2 or 3")
    # PyTorch exports a real signal without the last axis of size 1.
    x = _signal(node) if node.spec().rank == 3 else Term(node[0]).widened().reshape(*node.spec().shape, 1)
    step = node.size_of(node[1])
    length = node.spec(2).count if node.optional(2) else x.shape[1]
    length = node.size_of(node[3]) if node.optional(3) else length
    require(not (always_less(step, 1) or always_less(length, 1)), "frame_step and frame_length must be positive")
    frames = x.take(Term.iota((x.shape[1] - length) // step + 1, 1) * step + Term.iota(length), 1)
    if node.optional(2):
        frames = frames * Term(node[2]).with_shape(length).widened().reshape(length, 1)
    return _spectrum(frames, 2, node.attribute("onesided", 1)).cast(node.spec().dtype)


@onnx_import("MelWeightMatrix")
def mel_weight_matrix(node: Node) -> Value:
    bands, length = node.size_of(node[0]), node.size_of(node[1])
    rate, lowest, highest = (Term(node[index]).reshape().cast(F64) for index in (2, 3, 4))
    # Equal steps in mels are equal factors in 700 + hertz.
    growth = ((highest + 700) / (lowest + 700)).apply(nn.PowOp, Term.iota(bands + 2, dtype=F64) / (bands + 2))
    edges = (((lowest + 700) * growth - 700) * (length + 1) / rate).floor()
    left, peak, right = (edges.slice(0, start, bands) for start in range(3))
    bins = Term.iota(length // 2 + 1, 1, dtype=F64)
    slopes = ((bins - left) / (peak - left)).where(bins < peak, (right - bins) / (right - peak))
    weights = slopes.clip(0, 1).where(bins != peak, 1)
    return weights.cast(node.type_attribute("output_datatype", F32))


@onnx_import("HannWindow", "HammingWindow", "BlackmanWindow")
def cosine_window(node: Node) -> Value:
    """The coefficients are those of the standard's bodies, whose angles in f32 would spoil a window of f64."""
    hamming = (node.attribute("alpha", 0.54), node.attribute("beta", 0.46)) if node.opset >= 29 else (25 / 46, 21 / 46)
    windows = {"HannWindow": (0.5, 0.5), "HammingWindow": hamming, "BlackmanWindow": (0.42, 0.5, 0.08)}
    level, *amplitudes = np.array(windows[node.proto.op_type], F32).tolist()
    size = node.size_of(node[0])
    angles = Term.iota(size, dtype=F64) * math.tau / (size if node.attribute("periodic", 1) else size - 1)
    y = Term.of(level, F64)
    for harmonic, amplitude in enumerate(amplitudes, 1):
        y = y + (angles * harmonic).apply(nn.CosOp) * (amplitude * (-1) ** harmonic)
    return y.cast(node.type_attribute("output_datatype", F32))
