"""Layers that read an image between its pixels, at points that come from data."""

import math
from collections.abc import Sequence

from netwright.dialects import nn
from netwright.dialects.nn.base import require_rank
from netwright.dialects.nn.terms import Term
from netwright.dialects.nn.transposed_convolution import zero_padded
from netwright.formats.onnx.importer.known_values import NeedsBinding
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.control import counted_loop
from netwright.formats.onnx.importer.rules.positions import row
from netwright.formats.onnx.importer.rules.precision import widening
from netwright.formats.onnx.importer.rules.resize import cubic_weights
from netwright.formats.onnx.importer.rules.windows import kernel_shape, windows_of
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.sizes import Size, maximum, product
from netwright.runtime.arrays import I64, float_for

_GRID_MODES = {"nearest": "nearest", "linear": "linear", "bilinear": "linear", "cubic": "cubic", "bicubic": "cubic"}


def _taps(at: Term, mode: str) -> tuple[Term, Term]:
    """The pixels around the N x points coordinates `at`, and their weights, along a new last axis."""
    at = at.reshape(*at.shape, 1)
    if mode == "nearest":
        up = (at + 0.5).floor()
        nearest_even = ((up / 2).floor() * 2).where(up - at == 0.5, up)
        return nearest_even, Term.of(1, at.dtype).broadcast(*at.shape)
    radius = 2 if mode == "cubic" else 1
    pixels = at.floor() + (Term.iota(2 * radius, dtype=at.dtype) - (radius - 1))
    distance = abs(pixels - at)
    return pixels, cubic_weights(distance, -0.75) if mode == "cubic" else 1 - distance


def _sample(x: Term, taps: Sequence[tuple[Term, Term]]) -> Term:
    """N x C x ... images, at the `_taps` of each axis, as N x points x C. What lies outside is 0."""
    (batch, channels, *lengths), points, rank = x.shape, taps[0][0].shape[1], len(taps)
    framed = zero_padded(x.transpose(0, *range(2, rank + 2), 1), dict.fromkeys(range(1, rank + 1), (1, 1)))
    index, weight = Term.iota(batch, 1, *[1] * rank), None
    for axis, (length, (pixels, weights)) in enumerate(zip(lengths, taps)):
        shape = (batch, points, *(pixels.shape[2] if other == axis else 1 for other in range(rank)))
        pixels = pixels.where(pixels.is_between(0, length - 1), -1).cast(I64).reshape(*shape)
        index = index * (length + 2) + (pixels + 1)
        weight = weights.reshape(*shape) if weight is None else weight * weights.reshape(*shape)
    assert weight is not None
    count = product(index.shape[2:])
    table = framed.reshape(batch * product(length + 2 for length in lengths), channels)
    rows = table.take(index.reshape(batch, points, count), 0)
    return (weight.cast(x.dtype).reshape(batch, points, 1, count) @ rows).reshape(batch, points, channels)


def _near_image(at: Term, length: Size) -> Term:
    """All points that are further out read the same, and far ones have no fraction left to make weights of."""
    return at.clip(-3, length + 2)


def _kept_inside(at: Term, length: Size, padding: str, align_corners: bool) -> Term:
    if padding == "reflection":
        low, span = (0, maximum(length - 1, 1)) if align_corners else (-0.5, length)
        turns = ((at - low) / (2 * span) + 0.5).floor()
        at = abs(at - low - turns * (2 * span)) + low
    return at if padding == "zeros" else at.clip(0, length - 1)


@onnx_import("GridSample")
def grid_sample(node: Node) -> Value:
    spec, outputs = node.spec(), node.spec(1).shape[1:-1]
    require_rank("X", spec, 3)
    (batch, channels, *lengths), rank = spec.shape, spec.rank - 2
    mode, padding = node.attribute("mode", "linear"), node.attribute("padding_mode", "zeros")
    require(mode in _GRID_MODES, f"unknown mode {mode!r}")
    require(padding in ("zeros", "border", "reflection"), f"unknown padding_mode {padding!r}")
    require(len(outputs) == rank, f"the grid must have rank {spec.rank}")
    mode, align_corners = _GRID_MODES[mode], node.attribute("align_corners", 0)
    grid = Term(node[1]).with_shape(batch, *outputs, rank).widened().reshape(batch, product(outputs), rank)
    taps = []
    for axis, length in enumerate(lengths):
        at = Term(row(grid, rank - 1 - axis, 2)) + 1
        at = at / 2 * (length - 1) if align_corners else (at * length - 1) / 2
        if padding != "reflection":
            at = _near_image(at, length)
        if mode == "cubic":
            pixels, weights = _taps(at, mode)
            taps.append((_kept_inside(pixels, length, padding, align_corners), weights))
        else:
            taps.append(_taps(_kept_inside(at, length, padding, align_corners), mode))
    # The nearest pixel has the weight 1, which integers hold too.
    picks_integers = mode == "nearest" and spec.dtype.kind in "iu"
    x = Term(node[0]) if picks_integers else Term(node[0]).cast(float_for(spec.dtype))
    y = _sample(x, taps).transpose(0, 2, 1).reshape(batch, channels, *outputs)
    return y if picks_integers else y.saturated(spec.dtype)


@onnx_import("AffineGrid")
@widening
def affine_grid(node: Node) -> Value:
    """The standard's body fails on an axis of one pixel."""
    sizes = node.sizes(1)
    require(len(sizes) in (4, 5), f"size must have 4 or 5 entries, but has {len(sizes)}")
    (batch, _, *lengths), rank = sizes, len(sizes) - 2
    theta = Term(node[0]).with_shape(batch, rank, rank + 1).mT.reshape(batch, rank + 1, *[1] * (rank - 1), rank)
    grid = theta.slice(1, rank, 1)
    for axis, length in enumerate(lengths):
        steps = Term.iota(length, *[1] * (rank - axis), dtype=theta.dtype) * 2
        # With aligned corners, ONNX Runtime puts a single pixel at the far one.
        from_end = (steps + 1 - 2 * length) / length
        if node.attribute("align_corners", 0):
            from_end = (steps + 2 - 2 * length) / maximum(length - 1, 1)
        grid = grid + (from_end + 1) * theta.slice(1, rank - 1 - axis, 1)
    return grid


@onnx_import("DeformConv")
def deform_conv(node: Node) -> Value:
    require_rank("X", node.spec(), 3)
    require(node.spec(1).rank == node.spec().rank, "X and W must have the same rank")
    (batch, channels, *lengths), filters, sizes = node.spec().shape, node.spec(1).shape[0], kernel_shape(node)
    groups, offset_groups = node.attribute("group", 1), node.attribute("offset_group", 1)
    require(min(groups, offset_groups) > 0, "group and offset_group must be positive")
    if not isinstance(channels, int):
        raise NeedsBinding("the number of channels is not known")
    require(channels % math.lcm(groups, offset_groups) == 0, f"the groups do not divide {channels} channels")
    windows, rank = windows_of(node, sizes), len(lengths)
    counts = [window.count for window in windows]
    images, taps, positions = batch * offset_groups, product(sizes), product(counts)
    offsets = Term(node[2]).with_shape(batch, offset_groups * taps * rank, *counts).widened()
    points = []
    for axis, window in enumerate(windows):
        tap = Term.iota(window.taps, *[1] * (2 * rank - 1 - axis))
        position = Term.iota(window.count, *[1] * (rank - 1 - axis))
        regular = (tap * window.dilation + position * window.stride - window.before).cast(offsets.dtype)
        offset = Term(row(offsets.reshape(images, *sizes, rank, *counts), axis, 1 + rank))
        points.append(_taps(_near_image(offset + regular, window.length).reshape(images, taps * positions), "linear"))
    x = Term(node[0]).widened().reshape(images, channels // offset_groups, *lengths)
    columns = _sample(x, points).transpose(0, 2, 1)
    if node.optional(4):
        mask = Term(node[4]).with_shape(batch, offset_groups * taps, *counts)
        columns = columns * mask.widened().reshape(images, 1, taps * positions)
    depth = channels // groups
    weight = Term(node[1]).with_shape(filters, depth, *sizes).widened().reshape(groups, filters // groups, depth * taps)
    y = (weight @ columns.reshape(batch, groups, depth * taps, positions)).reshape(batch, filters, *counts)
    if node.optional(3):
        y = y + Term(node[3]).with_shape(filters).widened().reshape(filters, *[1] * rank)
    return y.cast(node.spec().dtype)


@onnx_import("RoiAlign")
def roi_align(node: Node) -> Value:
    default = "half_pixel" if node.opset >= 16 else "output_half_pixel"
    transform = node.attribute("coordinate_transformation_mode", default)
    require(transform in ("half_pixel", "output_half_pixel"), f"unknown coordinate_transformation_mode {transform!r}")
    require_rank("rois", node.spec(1), 2)
    boxes = Term(node[1]).with_shape(node.spec(1).shape[0], 4).widened() * node.attribute("spatial_scale", 1.0)
    if transform == "half_pixel":
        boxes = boxes - 0.5
    else:
        # A box is at least one pixel wide and high.
        starts, ends = boxes.slice(1, 0, 2), boxes.slice(1, 2, 2)
        boxes = starts.apply(nn.ConcatOp, ends.apply(nn.MaxOp, starts + 1), axis=1)
    pooled = nn.RoiAlignOp(
        Term(node[0]).widened(),
        boxes,
        node[2],
        kind=node.attribute("mode", "avg"),
        bins=[node.attribute("output_height", 1), node.attribute("output_width", 1)],
        samples=node.attribute("sampling_ratio", 0),
    )
    return Term(pooled).cast(node.spec().dtype)


def _cells(low: Term, high: Term, count: int, length: Size) -> tuple[Term, Term]:
    """Both regions x count: where the cells that divide each span from `low` to `high` start in the image, and end."""
    width, cell = (high - low + 1).apply(nn.MaxOp, 1) / count, Term.iota(count, dtype=low.dtype)
    borders = (cell * width).floor() + low, ((cell + 1) * width).ceil() + low
    start, end = (x.where(x > 0, 0).apply(nn.MinOp, length).cast(I64) for x in borders)
    return start, end


@onnx_import("MaxRoiPool")
def max_roi_pool(node: Node) -> Value:
    bins = node.attribute("pooled_shape")
    require(node.spec().rank == 4 and node.spec(1).rank == 2, "X must have rank 4, and the regions rank 2")
    require(len(bins) == 2 and min(bins) > 0, "pooled_shape must hold two positive sizes")
    (batch, channels, height, width), count = node.spec().shape, node.spec(1).shape[0]
    regions = Term(node[1]).with_shape(count, 5).widened()
    scaled = regions.slice(1, 1, 4) * node.attribute("spatial_scale", 1.0)
    rounded = (scaled + 0.5).floor().where(scaled > 0, (scaled - 0.5).ceil())
    left, top, right, bottom = (rounded.slice(1, side, 1) for side in range(4))
    (top, bottom), (left, right) = _cells(top, bottom, bins[0], height), _cells(left, right, bins[1], width)
    heights, widths = (bottom - top).reshape(count, bins[0], 1), (right - left).reshape(count, 1, bins[1])
    has_pixels = (heights > 0) & (widths > 0)
    image = Term.iota(batch).take(regions.slice(1, 0, 1).cast(I64), 0)
    corners = (((image * height + top) * width).reshape(count, bins[0], 1) + left.reshape(count, 1, bins[1])).where(
        has_pixels, 0
    )
    heights, widths = (x.where(has_pixels, 0) for x in (heights, widths))
    largest = [x.apply(nn.ReduceMaxOp, axes=[1, 2], keep_dims=True) for x in (heights, widths)]
    pixels = Term(node[0]).transpose(0, 2, 3, 1).reshape(batch * height * width, channels)
    table, *cells = node.emit([pixels, corners, heights, widths, largest[0].apply(nn.ConcatOp, largest[1], axis=1)])

    def pool(inner: Node, index: Size) -> list[Value]:
        """Each cell is read to the size of the largest, by repeating its last row and column."""
        corner, height, breadth, taps = (Term(row(x, index)) for x in cells)
        rows, columns = inner.sizes_of(taps.reshape(2))
        down = Term.iota(rows, 1, 1, 1).apply(nn.MinOp, (height - 1).apply(nn.MaxOp, 0))
        across = Term.iota(columns, 1, 1).apply(nn.MinOp, (breadth - 1).apply(nn.MaxOp, 0))
        return [Term(table).take(corner + down * width + across, 0).apply(nn.ReduceMaxOp, axes=[0, 1])]

    maxima = Term(counted_loop(node, count, [], pool)[0]).transpose(0, 3, 1, 2)
    return maxima.where(has_pixels.reshape(count, 1, *bins), 0)
