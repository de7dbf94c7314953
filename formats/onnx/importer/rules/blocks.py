"""Layers that spread channels or windows over an image, and their inverses."""

from netwright.dialects import nn
from netwright.dialects.nn.base import require_length, require_rank
from netwright.dialects.nn.terms import Term
from netwright.dialects.nn.transposed_convolution import overlap_add
from netwright.formats.onnx.importer.known_values import NeedsBinding
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.windows import auto_pad, kernel_shape, per_axis, windows_of, without_defaults
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.sizes import Size, always_less, maximum, product, static_shape


@onnx_import("ConvTranspose")
def conv_transpose(node: Node) -> Value:
    require_rank("X", node.spec(), 3)
    require(node.spec(1).rank == node.spec().rank, "X and W must have the same rank")
    counts, taps = node.spec().shape[2:], kernel_shape(node)
    if static_shape(taps) is None:
        raise NeedsBinding("the size of the kernel is not known")
    rank, mode = len(counts), auto_pad(node)
    strides, dilations = (per_axis(node, name, rank, 1) for name in ("strides", "dilations"))
    extras, stated = per_axis(node, "output_padding", rank, 0), per_axis(node, "pads", 2 * rank, 0)
    require(min(stated + extras) >= 0, "pads and output_padding must not be negative")
    pads: list[Size] = [0] * (2 * rank) if mode == "VALID" else [*stated]
    wanted = node.attribute("output_shape", None)
    if wanted or mode.startswith("SAME"):
        # Some exporters list the batch and the channels too.
        wanted = wanted[2:] if wanted and len(wanted) == rank + 2 else wanted
        wanted = wanted or [count * stride for count, stride in zip(counts, strides)]
        require_length("output_shape", tuple(wanted), rank)
        for i in range(rank):
            total = (counts[i] - 1) * strides[i] + (taps[i] - 1) * dilations[i] + 1 + extras[i] - wanted[i]
            if always_less(total, 0) and not node.attribute("output_shape", None):
                node.leave_to_the_runtime("ONNX Runtime ends the result with its last window")
            # A result that is larger than the windows reach grows at its end.
            pads[i] = maximum(total // 2 if mode == "SAME_UPPER" else total - total // 2, 0)
            pads[rank + i] = total - pads[i]
    pads[rank:] = [pad - extra for pad, extra in zip(pads[rank:], extras)]
    params = without_defaults(strides, dilations, pads)
    return nn.ConvTransposeOp(node[0], node[1], node.optional(2), groups=node.attribute("group", 1), **params)


@onnx_import("Col2Im")
def col2im(node: Node) -> Value:
    require(node.spec().rank == 3, "the input must have rank 3")
    (batch, rows, _), taps = node.spec().shape, node.ints(2)
    windows = windows_of(node, tuple(taps), tuple(node.sizes(1)))
    counts, channels = [window.count for window in windows], rows // product(taps)
    blocks = Term(node[0]).with_shape(batch, channels * product(taps), product(counts)).widened()
    return overlap_add(blocks.reshape(batch, channels, *taps, *counts), windows).cast(node.spec().dtype)


@onnx_import("MaxUnpool")
def max_unpool(node: Node) -> Value:
    require_rank("X", node.spec(), 3)
    (batch, channels, *counts), taps = node.spec().shape, node.attribute("kernel_shape")
    rank = len(counts)
    require_length("kernel_shape", taps, rank)
    strides, pads = per_axis(node, "strides", rank, 1), per_axis(node, "pads", 2 * rank, 0)
    lengths = ((counts[i] - 1) * strides[i] + taps[i] - pads[i] - pads[rank + i] for i in range(rank))
    shape = node.sizes(2, None, [batch, channels, *lengths])
    require_length("output_shape", tuple(shape), rank + 2)
    zeros = Term(nn.constant_like(0, node[0])).broadcast(product(shape))
    return Term(nn.ScatterNdOp(zeros, node[0], node[1])).reshape(*shape)


def _block_params(node: Node) -> tuple[int, bool]:
    """The size of a block, and whether the channel varies fastest in the depth."""
    size, mode = node.attribute("blocksize"), node.attribute("mode", "DCR")
    require(node.spec().rank == 4, "the input must have rank 4")
    require(size > 0, "blocksize must be positive")
    require(mode in ("DCR", "CRD"), f"unknown mode {mode!r}")
    return size, mode == "DCR"


@onnx_import("DepthToSpace")
def depth_to_space(node: Node) -> Value:
    size, channel_is_last = _block_params(node)
    x, (batch, depth, height, width) = Term(node[0]), node.spec().shape
    channels = depth // (size * size)
    if channel_is_last:
        x = x.reshape(batch, size, size, channels, height, width).transpose(0, 3, 4, 1, 5, 2)
    else:
        x = x.reshape(batch, channels, size, size, height, width).transpose(0, 1, 4, 2, 5, 3)
    return x.reshape(batch, channels, height * size, width * size)


@onnx_import("SpaceToDepth")
def space_to_depth(node: Node) -> Value:
    size, channel_is_last = _block_params(node)
    batch, channels, height, width = node.spec().shape
    x = Term(node[0]).reshape(batch, channels, height // size, size, width // size, size)
    x = x.transpose(0, 3, 5, 1, 2, 4) if channel_is_last else x.transpose(0, 1, 3, 5, 2, 4)
    return x.reshape(batch, channels * size * size, height // size, width // size)
