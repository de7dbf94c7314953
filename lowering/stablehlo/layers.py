"""Products, convolutions and batch normalisation."""

from collections.abc import Sequence
from functools import reduce

from netwright.dialects import nn
from netwright.dialects.nn.base import require_length
from netwright.dialects.nn.terms import Term
from netwright.ir.op import require
from netwright.ir.sizes import Size, bounds, maximum, never_equal, product
from netwright.lowering.stablehlo.converter import HloNode, converts
from netwright.lowering.stablehlo.elementwise import computable, converted
from netwright.lowering.stablehlo.movement import padded
from netwright.lowering.stablehlo.values import other_axes, rearranged
from netwright.runtime.arrays import BOOL, F32, I64, DType, is_float
from netwright.support.errors import Unsupported


def _factors(result: DType, *operands: Term) -> list[Term]:
    """In the type in which their products are summed: the widest of theirs and the result's."""
    kinds = [I64 if result == BOOL else computable(Term.of(0, result)).dtype, *(computable(x).dtype for x in operands)]
    widest = max(kinds, key=lambda dtype: (is_float(dtype), dtype.itemsize))
    is_mixed = any(is_float(dtype) and dtype != widest and dtype.itemsize == widest.itemsize for dtype in kinds)
    return [x.cast(F32 if is_mixed else widest) for x in operands]


def _matrices(x: Term, batch: Sequence[int], rows: Sequence[int], columns: Sequence[int]) -> Term:
    """Axes are merged before they are swapped, so that a pattern sees the transpose of a matrix."""
    if rows and columns and [*batch, *columns, *rows] == list(range(len(x.shape))):
        return _matrices(x, batch, columns, rows).mT
    sizes = (product(x.shape[axis] for axis in group) for group in (rows, columns))
    return x.transpose(*batch, *rows, *columns).reshape(*(x.shape[axis] for axis in batch), *sizes)


def _product(lhs: Term, rhs: Term, axes: Sequence[Sequence[int]]) -> Term:
    lhs_batch, rhs_batch, lhs_summed, rhs_summed = axes
    for ours, theirs in ((lhs_batch, rhs_batch), (lhs_summed, rhs_summed)):
        other_axes(len(lhs.shape), ours), other_axes(len(rhs.shape), theirs)
        differ = any(never_equal(lhs.shape[a], rhs.shape[b]) for a, b in zip(ours, theirs))
        require(len(ours) == len(theirs) and not differ, f"the axes {list(ours)} and {list(theirs)} differ in size")
    lhs_free = other_axes(len(lhs.shape), lhs_batch, lhs_summed)
    rhs_free = other_axes(len(rhs.shape), rhs_batch, rhs_summed)
    batch, rows = [lhs.shape[axis] for axis in lhs_batch], [lhs.shape[axis] for axis in lhs_free]
    columns, depth = [rhs.shape[axis] for axis in rhs_free], product(lhs.shape[axis] for axis in lhs_summed)
    right = _matrices(rhs, rhs_batch, rhs_summed, rhs_free)
    if batch and len(rows) > 1:
        # As for the groups of heads in attention: the longest axis is the rows, and the others broadcast.
        order = sorted(lhs_free, key=lambda axis: bounds(lhs.shape[axis])[1])
        left = lhs.transpose(*lhs_batch, *order, *lhs_summed)
        left = left.reshape(*left.shape[: len(batch) + len(rows)], depth)
        y = left @ right.reshape(*batch, *[1] * (len(rows) - 1), depth, product(columns))
        y = rearranged(y, [*lhs_batch, *order, "columns"], [*lhs_batch, *lhs_free, "columns"])
    elif rows and [*lhs_batch, *lhs_free, *lhs_summed] == list(range(len(lhs.shape))):
        # The rows of a layer keep their axes, so that its bias follows the product directly.
        y = lhs.reshape(*batch, *rows, depth) @ right
    else:
        y = _matrices(lhs, lhs_batch, lhs_free, lhs_summed) @ right
    return y.reshape(*batch, *rows, *columns)


def _ends_in(x: Term, axes: Sequence[int]) -> bool:
    return list(axes) == list(range(len(x.shape) - len(axes), len(x.shape)))


@converts("dot dot_general")
def dot_general(node: HloNode, lhs: Term, rhs: Term) -> Term:
    lhs, rhs = _factors(node.dtype, lhs, rhs)
    axes = node.get("dot_dimension_numbers", ((), (), (len(lhs.shape) - 1,), (0,)))
    lhs_batch, rhs_batch, lhs_summed, rhs_summed = axes
    if _ends_in(lhs, lhs_summed) or not _ends_in(rhs, rhs_summed):
        return converted(_product(lhs, rhs, axes), node.dtype)
    # For `p @ v`, JAX's einsum may write the transpose of `v^T @ p^T`.
    y = _product(rhs, lhs, (rhs_batch, lhs_batch, rhs_summed, lhs_summed))
    first, middle = len(rhs_batch), len(rhs.shape) - len(rhs_summed)
    return converted(y.transpose(*range(first), *range(middle, len(y.shape)), *range(first, middle)), node.dtype)


def _convolved(
    x: Term, weight: Term, groups: int, strides: Sequence[int], pads: Sequence[Size], *dilations: Sequence[int]
) -> Term:
    """In the layout NCHW. `pads` has both amounts of one axis, and then those of the next."""
    (spacing, tap_spacing), low, high = dilations, pads[::2], pads[1::2]
    reach = [(taps - 1) * gap for taps, gap in zip(weight.shape[2:], tap_spacing)]
    lengths = [a + maximum((n - 1) * gap + 1, 0) + b for a, n, gap, b in zip(low, x.shape[2:], spacing, high)]
    counts = [maximum((length - span - 1) // stride + 1, 0) for length, span, stride in zip(lengths, reach, strides)]
    if 0 in (*counts, *x.shape, *weight.shape):
        return Term.of(0, x.dtype).broadcast(x.shape[0], weight.shape[0], *counts)
    if set(spacing) != {1} and set(strides) == {1}:
        filters, depth, *taps = weight.shape
        swapped = weight.reshape(groups, filters // groups, depth, product(taps)).transpose(0, 2, 1, 3)
        weight = reduce(
            Term.reversed, range(2, len(x.shape)), swapped.reshape(groups * depth, filters // groups, *taps)
        )
        cuts = [span - amount for side in (low, high) for span, amount in zip(reach, side)]
        return x.apply(nn.ConvTransposeOp, weight, strides=spacing, dilations=tap_spacing, pads=cuts, groups=groups)
    if set(spacing) != {1} or not all(isinstance(amount, int) and amount >= 0 for amount in pads):
        x = padded(x, Term.of(0, x.dtype), [0, 0, *low], [0, 0, *high], [0, 0, *(gap - 1 for gap in spacing)])
        low = high = [0] * len(strides)
    return x.apply(nn.ConvOp, weight, strides=strides, dilations=tap_spacing, pads=[*low, *high], groups=groups)


@converts("convolution dynamic_conv")
def convolution(node: HloNode, x: Term, weight: Term, *amounts: Term) -> Term:
    x_layout, weight_layout, y_layout = node["dimension_numbers"]
    rank, groups, batch_groups = len(x_layout) - 2, node["feature_group_count"], node["batch_group_count"]
    if rank > 3:
        raise Unsupported("a convolution over more than 3 axes is not supported")
    require(min(groups, batch_groups) == 1, "the counts of groups must be positive, and one of them must be 1")
    spatial = [str(axis) for axis in range(rank or 1)]
    x, weight = _factors(node.dtype, x, weight)
    x, weight = rearranged(x, x_layout, ["b", "f", *spatial]), rearranged(weight, weight_layout, ["o", "i", *spatial])
    weight = reduce(
        Term.reversed, [a for a, flag in enumerate(node.ints("window_reversal", rank, 0), 2) if flag], weight
    )
    if batch_groups > 1:
        batch, channels, *lengths = x.shape
        parted = x.reshape(batch_groups, batch // batch_groups, channels, product(lengths)).transpose(1, 0, 2, 3)
        x, groups = parted.reshape(batch // batch_groups, batch_groups * channels, *lengths), batch_groups
    pads = node.converter.sizes(amounts[0]) if amounts else node.ints("padding", 2 * rank, 0)
    require_length("padding", pads, 2 * rank)
    strides, *dilations = (
        node.positive(name, rank) or (1,) for name in ("window_strides", "lhs_dilation", "rhs_dilation")
    )
    y = _convolved(x, weight, groups, strides, pads or (0, 0), *dilations)
    return converted(rearranged(y, ["b", "f", *spatial], y_layout), node.dtype)


def _features(node: HloNode, x: Term, *vectors: Term) -> tuple[list[int], list[Term]]:
    """The other axes, and `vectors` along the axis of the features."""
    rank = len(x.shape)
    axis = node.axis("feature_index", rank)
    return other_axes(rank, [axis]), [rearranged(vector, [axis], range(rank)) for vector in vectors]


@converts("batch_norm_inference")
def batch_norm_inference(node: HloNode, x: Term, *vectors: Term) -> Term:
    axes, _ = _features(node, x)
    order = [axes[0] if axes else "batch", node["feature_index"], *axes[1:]]
    y = rearranged(x, range(len(x.shape)), order).apply(nn.BatchNormOp, *vectors, epsilon=node["epsilon"])
    return rearranged(y, order, range(len(x.shape)))


@converts("batch_norm_training")
def batch_norm_training(node: HloNode, x: Term, scale: Term, offset: Term) -> list[Term]:
    axes, (gamma, beta) = _features(node, x, scale, offset)
    centred = x - (mean := x.mean(axes))
    variance = centred.square().mean(axes)
    y = centred / (variance + node["epsilon"]).sqrt() * gamma + beta
    return [y, mean.reshape(*scale.shape), variance.reshape(*scale.shape)]


@converts("batch_norm_grad")
def batch_norm_grad(node: HloNode, x: Term, scale: Term, mean: Term, variance: Term, dy: Term) -> list[Term]:
    axes, (gamma, mean, variance) = _features(node, x, scale, mean, variance)
    deviation = (variance + node["epsilon"]).sqrt()
    normal = (x - mean) / deviation
    dx = (dy - dy.mean(axes) - normal * (dy * normal).mean(axes)) * (gamma / deviation)
    return [dx, (dy * normal).sum(axes, keep_dims=False), dy.sum(axes, keep_dims=False)]
