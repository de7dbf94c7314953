"""Convolution and pooling."""

from collections.abc import Sequence
from typing import Any

from netwright.dialects import nn
from netwright.dialects.nn.base import require_length
from netwright.dialects.nn.terms import Term
from netwright.dialects.nn.transposed_convolution import zero_padded
from netwright.dialects.nn.windows import Window, slide
from netwright.formats.onnx.conventions import same_pads
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.float_functions import raised
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.sizes import Shape, Size, never_equal, product
from netwright.runtime.arrays import BOOL
from netwright.support.errors import Unsupported

_POOLS: dict[int, type[nn.PoolOp]] = {3: nn.Pool1dOp, 4: nn.Pool2dOp, 5: nn.Pool3dOp}


def auto_pad(node: Node) -> str:
    mode: str = node.attribute("auto_pad", "NOTSET")
    require(mode in ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", ""), f"unknown auto_pad {mode!r}")
    return mode


def window_params(node: Node, taps: Shape, lengths: Shape = ()) -> dict[str, Any]:
    """Strides, dilations and explicit pads, each left out where it is the default."""
    lengths, mode = lengths or node.spec().shape[2:], auto_pad(node)
    strides, dilations = (node.attribute(name, None) or [1] * len(lengths) for name in ("strides", "dilations"))
    require(all(stride > 0 for stride in strides), "strides must be positive")
    pads: list[Size] = [] if mode == "VALID" else node.attribute("pads", [])
    for name, values, sides in (("strides", strides, 1), ("dilations", dilations, 1), ("pads", pads, 2)):
        count = sides * len(lengths)
        require(len(values) in (0, count), f"{name} must have {count} entries, but has {len(values)}")
    if mode.startswith("SAME"):
        if node.kind.endswith("Pool") and max(dilations, default=1) > 1:
            node.leave_to_the_runtime("ONNX Runtime pads a pool as if it had no dilations")
        pads = same_pads(mode, lengths, taps, strides, dilations)
    return without_defaults(strides, dilations, pads)


def without_defaults(strides: Sequence[Size], dilations: Sequence[Size], pads: Sequence[Size]) -> dict[str, Any]:
    given = {"strides": (strides, 1), "dilations": (dilations, 1), "pads": (pads, 0)}
    return {name: values for name, (values, default) in given.items() if set(values) - {default}}


def per_axis(node: Node, name: str, count: int, default: int) -> list[int]:
    values: list[int] = node.attribute(name, None) or [default] * count
    require_length(name, tuple(values), count)
    return values


def windows_of(node: Node, taps: Shape, lengths: Shape = ()) -> list[Window]:
    """The node's window on each axis of `lengths`, which are by default those of its input."""
    lengths = lengths or node.spec().shape[2:]
    return slide(lengths, taps, _ceil_mode(node), **window_params(node, taps, lengths))


def kernel_shape(node: Node) -> Shape:
    taps = node.spec(1).shape[2:]
    stated = node.attribute("kernel_shape", taps)
    agrees = len(stated) == len(taps) and not any(map(never_equal, stated, taps))
    require(agrees, f"kernel_shape is {list(stated)}, but the weight has {list(taps)}")
    return taps


def conv_params(node: Node) -> dict[str, Any]:
    if node.spec().rank > 5:
        raise Unsupported("a convolution over more than three axes is not supported")
    return {"groups": node.attribute("group", 1), **window_params(node, kernel_shape(node))}


@onnx_import("Conv")
def conv(node: Node) -> Value:
    params = conv_params(node)
    return nn.ConvOp(node[0], node[1], node.optional(2), **params)


def _ceil_mode(node: Node) -> bool:
    # With VALID, ONNX's shape inference and ONNX Runtime both honour ceil_mode.
    keeps_size = auto_pad(node).startswith("SAME")
    return not keeps_size and bool(node.attribute("ceil_mode", 0))


def _pool(node: Node, x: Value, **params: Any) -> nn.PoolOp:
    rank = node.spec().rank
    if rank not in _POOLS:
        raise Unsupported(f"pooling needs rank 3, 4 or 5, not {rank}")
    return _POOLS[rank](x, kind="max" if "Max" in node.proto.op_type else "avg", **params)


@onnx_import("MaxPool", "AveragePool")
def pool(node: Node) -> list[Value]:
    ksize, exclusive = node.attribute("kernel_shape"), not node.attribute("count_include_pad", 0)
    y = _pool(node, node[0], ksize=ksize, ceil_mode=_ceil_mode(node), exclusive=exclusive, **window_params(node, ksize))
    if not exclusive and any(w.dilation > 1 and w.overhang != 0 for w in y.windows):
        # ONNX's own tests count the taps past the padding, and ONNX Runtime does not. Without dilations, PyTorch
        # settles it as ONNX Runtime does; with them, no framework does.
        raise Unsupported("the divisor is ambiguous with dilations, ceil_mode and count_include_pad together")
    if node.proto.op_type == "MaxPool" and node.wants_output(1):
        return [y, _indices_of_maxima(node, Term(y), y.windows)]
    return [y]


def _indices_of_maxima(node: Node, maxima: Term, windows: list[Window]) -> Term:
    """Of equal elements in a window, the first wins."""
    (batch, channels, *lengths), rank = node.spec().shape, len(windows)
    # Each spatial axis becomes two: the position of the window, and the tap.
    seen, inside, offsets = Term(node[0]), Term.of(True, BOOL), Term.iota(1)
    for axis, w in enumerate(windows):
        reads = Term.iota(w.count, 1) * w.stride + Term.iota(w.taps) * w.dilation - w.before
        seen = seen.take(reads.clip(0, w.length - 1), 2 + 2 * axis)
        reads = reads.reshape(*reads.shape, *[1, 1] * (rank - 1 - axis))
        inside, offsets = inside & reads.is_between(0, w.length - 1), offsets * w.length + reads
    wins = seen == maxima.reshape(batch, channels, *(size for w in windows for size in (w.count, 1)))
    candidates = offsets.where(inside & (wins | (seen != seen)), product(lengths))
    first = candidates.apply(nn.ReduceMinOp, axes=range(3, 2 + 2 * rank, 2))
    if node.attribute("storage_order", 0):
        column_major = Term.iota(*lengths[::-1]).transpose(*range(rank)[::-1])
        first = column_major.reshape(product(lengths)).take(first, 0)
    return first + Term.iota(batch, channels, *[1] * rank) * product(lengths)


@onnx_import("GlobalMaxPool", "GlobalAveragePool")
def global_pool(node: Node) -> Value:
    return _pool(node, node[0], global_pooling=True)


@onnx_import("LpPool", "GlobalLpPool")
def lp_pool(node: Node) -> Value:
    p: int = node.attribute("p", 2)
    require(p > 0, "p must be positive")
    powers = raised(abs(Term(node[0]).widened()), p)
    if node.proto.op_type == "GlobalLpPool":
        sums = powers.sum(range(2, node.spec().rank))
    else:
        ksize = node.attribute("kernel_shape")
        windows = windows_of(node, ksize)
        # With the padding in the data, every average has the same divisor.
        padded = zero_padded(powers, {axis: (w.before, w.after + w.overhang) for axis, w in enumerate(windows, 2)})
        steps = {name: values for name, values in window_params(node, ksize).items() if name != "pads"}
        sums = Term(_pool(node, padded, ksize=ksize, **steps)) * product(ksize)
    return raised(sums, 1 / p).cast(node.spec().dtype)
