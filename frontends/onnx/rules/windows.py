"""Convolution and pooling."""

from typing import Any

from netwright.dialects import nn
from netwright.frontends.onnx.node import Node, rule
from netwright.ir.op import Value, require
from netwright.ir.sizes import Shape, Size, ceildiv, maximum, never_equal

_POOLS: dict[int, type[nn.PoolOp]] = {3: nn.Pool1dOp, 4: nn.Pool2dOp, 5: nn.Pool3dOp}


def window_params(node: Node, taps: Shape) -> dict[str, Any]:
    """Strides, dilations and explicit pads, each left out where it is the default."""
    lengths, mode = node.spec().shape[2:], node.attribute("auto_pad", "NOTSET")
    strides, dilations = (node.attribute(name, None) or [1] * len(lengths) for name in ("strides", "dilations"))
    require(mode in ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", ""), f"unknown auto_pad {mode!r}")
    require(all(stride > 0 for stride in strides), "strides must be positive")
    pads: list[Size] = [] if mode == "VALID" else node.attribute("pads", [])
    for name, values, per_axis in (("strides", strides, 1), ("dilations", dilations, 1), ("pads", pads, 2)):
        count = per_axis * len(lengths)
        require(len(values) in (0, count), f"{name} must have {count} entries, but has {len(values)}")
    if mode.startswith("SAME"):
        totals = [
            maximum((ceildiv(length, stride) - 1) * stride + (size - 1) * dilation + 1 - length, 0)
            for length, size, stride, dilation in zip(lengths, taps, strides, dilations)
        ]
        small, large = [total // 2 for total in totals], [total - total // 2 for total in totals]
        pads = small + large if mode == "SAME_UPPER" else large + small
    given = {"strides": (strides, 1), "dilations": (dilations, 1), "pads": (pads, 0)}
    return {name: values for name, (values, default) in given.items() if set(values) - {default}}


@rule("Conv")
def conv(node: Node) -> Value:
    taps = node.spec(1).shape[2:]
    stated = node.attribute("kernel_shape", taps)
    agrees = len(stated) == len(taps) and not any(map(never_equal, stated, taps))
    require(agrees, f"kernel_shape is {list(stated)}, but the weight has {list(taps)}")
    return nn.ConvOp(node[0], node[1], node.optional(2), groups=node.attribute("group", 1), **window_params(node, taps))


def _pool(node: Node, **params: Any) -> Value:
    rank = node.spec().rank
    require(rank in _POOLS, f"pooling needs rank 3, 4 or 5, not {rank}")
    return _POOLS[rank](node[0], kind="max" if "Max" in node.proto.op_type else "avg", **params)


@rule("MaxPool", "AveragePool")
def pool(node: Node) -> Value:
    ksize = node.attribute("kernel_shape")
    # With VALID, ONNX's shape inference and ONNX Runtime both honour ceil_mode.
    keeps_size = node.attribute("auto_pad", "NOTSET").startswith("SAME")
    return _pool(
        node,
        ksize=ksize,
        ceil_mode=not keeps_size and node.attribute("ceil_mode", 0),
        exclusive=not node.attribute("count_include_pad", 0),
        **window_params(node, ksize),
    )


@rule("GlobalMaxPool", "GlobalAveragePool")
def global_pool(node: Node) -> Value:
    return _pool(node, global_pooling=True)
