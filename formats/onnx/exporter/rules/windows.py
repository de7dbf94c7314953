"""Convolution and pooling. ONNX has them in the NCHW layout only, and with pads that are numbers."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, cast

from netwright.dialects import nn
from netwright.dialects.nn.movement import with_size
from netwright.dialects.nn.terms import Term
from netwright.dialects.nn.windows import Window
from netwright.formats.onnx.conventions import same_pads
from netwright.formats.onnx.exporter.graph import Wire
from netwright.formats.onnx.exporter.writer import GraphWriter, Results
from netwright.formats.onnx.interfaces import onnx_export
from netwright.ir.op import Value
from netwright.ir.sizes import Size, ceildiv, never_equal, product, static_shape
from netwright.ir.types import spec_of
from netwright.runtime.arrays import F64, DType, extremes, is_float, widened


def _in_nchw(op: nn.WindowOp) -> Value:
    *perms, back = op.permutations_to_other_layout()
    operands = (nn.TransposeOp(x, perm=perm) if len(perm) > 1 else x for x, perm in zip(op.operands, perms))
    return nn.TransposeOp(op.rebuilt(*operands, layout="NCHW"), perm=[back.index(axis) for axis in range(len(back))])


def _sliding(windows: Sequence[Window]) -> dict[str, Any] | None:
    """The attributes for `windows`, unless their padding depends on sizes in a way that ONNX has no word for."""
    taps, strides, dilations = zip(*((w.taps, w.stride, w.dilation) for w in windows))
    pads = [*(w.before for w in windows), *(w.after for w in windows)]
    is_dilated = set(dilations) != {1}
    attributes = {"kernel_shape": static_shape(taps), "strides": strides, "dilations": dilations * is_dilated}
    if static_shape(pads) is not None:
        return attributes | {"pads": pads}
    for mode in ("SAME_UPPER", "SAME_LOWER") * (not is_dilated):
        if pads == same_pads(mode, [w.length for w in windows], taps, strides, dilations):
            return attributes | {"auto_pad": mode}
    return None


def _has_kernel(dtype: DType) -> bool:
    """ONNX Runtime convolves and averages neither integers nor f64."""
    return is_float(dtype) and dtype != F64


def _taps_along(x: Value, axis: int, window: Window, count: Size) -> list[Value]:
    """For each tap, what it meets at `count` positions along an axis that is padded already."""
    rank, sizes = spec_of(x).rank, with_size(spec_of(x).shape, axis, count)
    starts = (with_size((0,) * rank, axis, tap * window.dilation) for tap in range(cast(int, window.taps)))
    return [
        nn.SliceOp(x, starts=start, sizes=sizes, steps=with_size((1,) * rank, axis, window.stride)) for start in starts
    ]


def _padded(x: Value, windows: Sequence[Window], fill: float = 0) -> Value:
    low, high = zip((0, 0), (0, 0), *((each.before, each.after + each.overhang) for each in windows))
    return x if set(low + high) == {0} else nn.PadOp(x, nn.constant_like(fill, x), low=low, high=high)


def _as_product(op: nn.ConvOp) -> Value:
    """The taps join the channels, one axis after another, and then one matrix product does the rest."""
    (batch, filters, *counts), groups = spec_of(op).shape, op.groups
    x = _padded(op.x, op.windows)
    for axis, window in enumerate(op.windows, 2):
        _, channels, *rest = with_size(spec_of(x).shape, axis, window.count)
        taps = [Term(tap).reshape(batch, channels, 1, *rest) for tap in _taps_along(x, axis, window, window.count)]
        x = Term(nn.ConcatOp(*taps, axis=2)).reshape(batch, channels * window.taps, *rest)
    depth = product(spec_of(op.weight).shape[1:])
    weight = Term(op.weight).reshape(groups, filters // groups, depth)
    y = Term(nn.MatMulOp(weight, Term(x).reshape(batch, groups, depth, product(counts)))).reshape(*spec_of(op).shape)
    return nn.AddOp(y, nn.along_channels(op.bias, y)) if op.bias else y


@onnx_export
def conv(w: GraphWriter, op: nn.ConvOp) -> Results:
    if op.has_epilogue:
        return None
    if op.layout != "NCHW":
        return _in_nchw(op)
    if not _has_kernel(spec_of(op).dtype) and static_shape(each.taps for each in op.windows):
        return _as_product(op)
    if (attributes := _sliding(op.windows)) is None:
        return op.rebuilt(_padded(op.x, op.windows), *op.operands[1:], pads=())
    return w.compute("Conv", *op.operands, group=op.groups, **attributes)


@onnx_export
def conv_transpose(w: GraphWriter, op: nn.ConvTransposeOp) -> Wire | None:
    windows = op.windows
    before, after = static_shape(each.before for each in windows), static_shape(each.after for each in windows)
    if before is None or after is None or not _has_kernel(spec_of(op).dtype):
        return None
    extra = [max(-pad, 0) for pad in after]
    if min(before) < 0 or any(pad >= each.stride for pad, each in zip(extra, windows)):
        return None
    pads = [*before, *(max(pad, 0) for pad in after)]
    attributes = _sliding(windows) or {}
    attributes.update(pads=pads, output_padding=extra * any(extra))
    return w.compute("ConvTranspose", *op.operands, group=op.groups, **attributes)


def _reduced(op: nn.PoolOp, x: Value, axes: Sequence[int]) -> Value:
    return (nn.ReduceMaxOp if op.kind == "max" else nn.ReduceMeanOp)(x, axes=axes, keep_dims=True)


def _adaptive(op: nn.PoolOp) -> Value:
    lengths = static_shape(spec_of(op.x).shape[2:])
    if lengths and not any(length % cells for length, cells in zip(lengths, op.ksize)):
        ksize = [length // cells for length, cells in zip(lengths, op.ksize)]
        return op.rebuilt(op.x, adaptive=False, ksize=ksize, strides=ksize)
    y: Value = op.x
    for axis, cells in enumerate(op.ksize, 2):
        length = spec_of(y).shape[axis]
        spans = [(i * length // cells, ceildiv((i + 1) * length, cells)) for i in range(cells)]
        parts = [_reduced(op, Term(y).slice(axis, start, end - start), [axis]) for start, end in spans]
        y = nn.ConcatOp(*parts, axis=axis) if cells > 1 else parts[0]
    return y


def _by_slices(op: nn.PoolOp) -> Value:
    """Any pool: one axis after another, as the maximum or sum of a slice for each tap."""

    def combined(x: Value, windows: Sequence[Window]) -> Value:
        x = _padded(x, windows, extremes(spec_of(x).dtype)[0] if op.kind == "max" else 0)
        for axis, window in enumerate(windows, 2):
            x = reduce(
                nn.MaxOp if op.kind == "max" else nn.AddOp, _taps_along(x, axis, window, spec_of(op).shape[axis])
            )
        return x

    x = Term(op.x).cast(widened(spec_of(op).dtype))
    y = combined(x, op.windows)
    if op.kind == "avg":
        counted = op.counted_windows()
        ones = Term(nn.constant_like(1, x)).broadcast(1, 1, *(each.length for each in counted))
        y = nn.DivOp(y, combined(ones, counted))
    return Term(y).cast(spec_of(op).dtype)


def _drops_a_position(window: Window) -> bool:
    return never_equal(
        window.count, ceildiv(window.before + window.length + window.after - window.span, window.stride) + 1
    )


@onnx_export
def pool(w: GraphWriter, op: nn.PoolOp) -> Results:
    x, op_type = spec_of(op.x), "MaxPool" if op.kind == "max" else "AveragePool"
    if op.layout != "NCHW":
        return _in_nchw(op)
    if op.global_pooling:
        return w.compute(f"Global{op_type}", op.x) if _has_kernel(x.dtype) else _reduced(op, op.x, range(2, x.rank))
    if op.adaptive:
        return _adaptive(op)
    attributes, overhangs = _sliding(op.windows), any(each.overhang != 0 for each in op.windows)
    # Before opset 22, shape inference also counts a position that starts in the padding.
    is_miscounted = overhangs and w.opset < 22 and any(map(_drops_a_position, op.windows))
    if attributes is None or is_miscounted or (not is_float(x.dtype) and x.dtype.itemsize > 2):
        return _by_slices(op)
    if op.kind == "avg":
        is_ambiguous = overhangs and not op.exclusive
        if x.dtype == F64 or (attributes["dilations"] and (w.opset < 19 or is_ambiguous)):
            return _by_slices(op)
        attributes["count_include_pad"] = None if op.exclusive else 1
    return w.compute(op_type, op.x, ceil_mode=1 if op.ceil_mode and overhangs else None, **attributes)
