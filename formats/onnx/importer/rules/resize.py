"""Resize and Upsample. One axis after another, each output is a weighted sum of gathered inputs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.known_values import NeedsBinding
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.params import normalize_axes
from netwright.ir.sizes import Size, always_less, maximum, static_shape
from netwright.runtime.arrays import BOOL, F32, F64, I64, float_for, is_float
from netwright.support.errors import Unsupported, unknown_name

_RADII = {"nearest": 0, "linear": 1, "cubic": 2}


@dataclass(frozen=True)
class _Axis:
    """The scale is a ratio, so that a coordinate which is whole, or halfway between two pixels, is exactly so."""

    index: int
    length: Size
    resized: Size
    numerator: Size
    denominator: Size
    has_float_scale: bool = False

    @property
    def is_unchanged(self) -> bool:
        return self.numerator == self.denominator


def _given(node: Node, index: int) -> bool:
    return node.optional(index) is not None and node.spec(index).count != 0


def _scaled_axis(node: Node, axis: int, scale: float) -> _Axis:
    require(0 < scale < 2**31, f"a scale must be positive, and not {scale}")
    length, (numerator, denominator) = node.spec().shape[axis], scale.as_integer_ratio()
    require(denominator < 2**62, f"the scale {scale} is too small")
    if denominator <= 256:
        resized = length * numerator // denominator
    elif isinstance(length, int):
        # The product is an f32, in which 10 * 0.7 is 7 although that 0.7 is a little less.
        resized = int(np.float32(length) * np.float32(scale))
    else:
        resized = node.size_of((Term.of(length, F32) * scale).cast(I64))
    return _Axis(axis, length, resized, numerator, denominator, has_float_scale=True)


def _sized_axes(node: Node, axes: tuple[int, ...]) -> list[_Axis]:
    policy = node.attribute("keep_aspect_ratio_policy", "stretch")
    sizes: Sequence[Size] = node.sizes(3) if policy == "stretch" else node.ints(3)
    lengths = [node.spec().shape[axis] for axis in axes]
    require(len(sizes) == len(axes), f"there are {len(sizes)} sizes for {len(axes)} axes")
    if policy == "stretch":
        return [_Axis(axis, length, size, size, length) for axis, length, size in zip(axes, lengths, sizes)]
    require(policy in ("not_larger", "not_smaller"), f"unknown keep_aspect_ratio_policy {policy!r}")
    old, new = static_shape(lengths), static_shape(sizes)
    if old is None or new is None:
        raise NeedsBinding("keeping the aspect ratio needs sizes that are known")
    require(0 not in old, "an empty tensor has no aspect ratio")
    scale = (min if policy == "not_larger" else max)(map(Fraction, new, old))
    return [
        _Axis(axis, length, math.floor(length * scale + Fraction(1, 2)), scale.numerator, scale.denominator)
        for axis, length in zip(axes, old)
    ]


def _axes(node: Node) -> list[_Axis]:
    rank, at = node.spec().rank, 2 if node.opset >= 11 else 1
    axes = normalize_axes(node.attribute("axes", range(rank)), rank)
    if node.opset >= 9:
        require(_given(node, at) != _given(node, 3), "exactly one of scales and sizes must be given")
    if _given(node, 3):
        return _sized_axes(node, axes)
    scales = node.known_input(at).reshape(-1).tolist() if node.opset >= 9 else node.attribute("scales")
    require(len(scales) == len(axes), f"there are {len(scales)} scales for {len(axes)} axes")
    return [_scaled_axis(node, axis, scale) for axis, scale in zip(axes, scales)]


def _coordinates(transform: str, axis: _Axis, x: Term) -> Term:
    """Where in the input the outputs `x` lie."""
    resized = Term.of(axis.resized, x.dtype)

    def unscaled(distance: Term) -> Term:
        return distance * axis.denominator / axis.numerator

    match transform:
        case "asymmetric":
            return unscaled(x)
        case "tf_half_pixel_for_nn":
            return unscaled(x + 0.5)
        case "half_pixel":
            return unscaled(x + 0.5) - 0.5
        case "pytorch_half_pixel":
            return (unscaled(x + 0.5) - 0.5).where(resized > 1, 0)
        case "half_pixel_symmetric":
            return unscaled(x + 0.5 - resized / 2) + Term.of(axis.length - 1, x.dtype) / 2
        case "align_corners":
            return x * (axis.length - 1) / maximum(axis.resized - 1, 1)
    raise unknown_name("coordinate_transformation_mode", transform, ())


def _cropped_coordinates(axis: _Axis, start: Term, end: Term) -> Term:
    share = Term.iota(axis.resized, dtype=F64) / maximum(axis.resized - 1, 1)
    share = share.where(Term.of(axis.resized, I64) > 1, 0.5)
    return (start * (1 - share) + end * share) * (axis.length - 1)


def _nearest(node: Node, axis: _Axis, at: Term) -> Term:
    default = "round_prefer_floor"
    if node.opset < 11:
        default = "ceil" if always_less(axis.numerator, axis.denominator) else "floor"
    rounded: dict[str, Callable[[], Term]] = {
        "floor": at.floor,
        "ceil": at.ceil,
        "round_prefer_floor": lambda: (at - 0.5).ceil(),
        "round_prefer_ceil": lambda: (at + 0.5).floor(),
    }
    if (mode := node.attribute("nearest_mode", default)) not in rounded:
        raise unknown_name("nearest_mode", mode, rounded)
    return rounded[mode]()


def cubic_weights(distance: Term, a: float) -> Term:
    """Keys' kernel, at distances that are not negative."""
    near = (distance * (a + 2) - (a + 3)) * distance * distance + 1
    far = (((distance - 5) * distance + 8) * distance - 4) * a
    return near.where(distance < 1, far.where(distance < 2, 0))


def _taps(node: Node, mode: str, axis: _Axis, at: Term) -> tuple[Term, Term]:
    """The pixels around the coordinates `at` and their weights, both as taps x outputs."""
    reach: Size = _RADII[mode]
    if antialias := node.attribute("antialias", 0):
        reach = maximum(reach, -(-reach * axis.denominator // maximum(axis.numerator, 1)))
    pixels = at.floor() + (Term.iota(2 * reach, 1, dtype=F64) - (reach - 1))
    distance = abs(pixels - at)
    if antialias:
        distance = distance * (Term.of(axis.numerator, F64) / axis.denominator).clip(0, 1)
    cubic = node.attribute("cubic_coeff_a", -0.75)
    weights = (1 - distance).clip(0, 1) if mode == "linear" else cubic_weights(distance, cubic)
    if exclude_outside := node.attribute("exclude_outside", 0):
        weights = weights.where(pixels.is_between(0, axis.length - 1), 0)
    return pixels, weights / weights.sum([0]) if antialias or exclude_outside else weights


def _along(axis: _Axis, x: Term, factor: Term) -> Term:
    """`factor`, shaped so that its last axis broadcasts along `axis` of `x`."""
    return factor.reshape(*factor.shape, *[1] * (len(x.shape) - 1 - axis.index))


def _resample(node: Node, mode: str, x: Term, axis: _Axis, at: Term) -> Term:
    def gather(pixels: Term) -> Term:
        return x.take(pixels.cast(I64).clip(0, axis.length - 1), axis.index)

    if mode == "nearest":
        return gather(_nearest(node, axis, at))
    pixels, weights = _taps(node, mode, axis, at)
    weights = weights.cast(x.dtype)
    if pixels.shape[0] != 2 * _RADII[mode]:
        return (gather(pixels) * _along(axis, x, weights)).sum([axis.index], keep_dims=False)

    def term(tap: int) -> Term:
        read, weight = (each.slice(0, tap, 1).reshape(axis.resized) for each in (pixels, weights))
        return gather(read) * _along(axis, x, weight)

    # Written out, the sum is one pass over the taps.
    return sum(map(term, range(1, 2 * _RADII[mode])), term(0))


def _crop(node: Node, mode: str, x: Term, axes: list[_Axis]) -> Term:
    require(_given(node, 1), "tf_crop_and_resize needs a roi")
    if not _given(node, 3):
        raise Unsupported("tf_crop_and_resize with scales is not supported: runtimes disagree on the result's size")
    roi, outside = Term(node[1]).with_shape(2 * len(axes)).cast(F64), Term.of(False, BOOL)
    known = node.known[node[1]].reshape(2, -1).T.tolist() if node[1] in node.known else [None] * len(axes)
    for index, axis in enumerate(axes):
        if not (axis.is_unchanged and known[index] == [0, 1]):
            at = _cropped_coordinates(axis, roi.slice(0, index, 1), roi.slice(0, index + len(axes), 1))
            # Rounding must not push a point on the edge out.
            inside = at.cast(F32).is_between(-1e-9, axis.length - 1)
            x, outside = _resample(node, mode, x, axis, at), outside | _along(axis, x, ~inside)
    return x.where(~outside, Term.of(node.attribute("extrapolation_value", 0.0), F32).cast(x.dtype))


@onnx_import("Resize", "Upsample")
def resize(node: Node) -> Value:
    require(node.proto.op_type == "Resize" or node.opset < 10, "Resize has replaced Upsample since opset 10")
    dtype, mode = node.spec().dtype, node.attribute("mode", "nearest")
    if mode not in _RADII:
        raise unknown_name("mode", mode, _RADII)
    transform = node.attribute("coordinate_transformation_mode", "half_pixel" if node.opset >= 11 else "asymmetric")
    x, axes = Term(node[0]), _axes(node)
    if mode != "nearest":
        require(dtype != BOOL, "booleans cannot be interpolated")
        x = x.cast(float_for(dtype))
    if transform == "tf_crop_and_resize":
        x = _crop(node, mode, x, axes)
    else:
        # Gathering is slowest along the last axis, so that goes first, before the others have grown.
        for axis in sorted((axis for axis in axes if not axis.is_unchanged), key=lambda axis: -axis.index):
            # An f32 scale stands for a number near it, which a quotient of the same precision makes up for.
            outputs = Term.iota(axis.resized, dtype=F32 if mode == "nearest" and axis.has_float_scale else F64)
            x = _resample(node, mode, x, axis, _coordinates(transform, axis, outputs))
    return x if x.dtype == dtype else (x if is_float(dtype) else (x + 0.5).floor()).saturated(dtype)
