"""Reductions and softmax."""

from collections.abc import Sequence

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.conventions import REDUCTIONS
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules import integers
from netwright.formats.onnx.importer.rules.movement import flattened
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value
from netwright.ir.params import normalize_axis
from netwright.runtime.arrays import is_float


def distinct_axes(listed: Sequence[int], rank: int) -> list[int]:
    """None stand for all, and an axis that is named twice counts once."""
    return sorted({normalize_axis(axis, rank) for axis in listed or range(rank)})


def reduced_axes(node: Node) -> list[int]:
    listed, rank = node.ints(1, "axes", []), node.spec().rank
    if not listed and node.attribute("noop_with_empty_axes", 0):
        return []
    return distinct_axes(listed, rank)


@onnx_import(*REDUCTIONS)
def reduction(node: Node) -> Value:
    x, kind = node.spec(), REDUCTIONS[node.proto.op_type]
    if not (axes := reduced_axes(node)):
        return node[0]
    keep_dims = node.attribute("keepdims", 1)
    if kind is nn.ReduceMeanOp and not is_float(x.dtype):
        return integers.mean(Term(node[0]), axes, keep_dims)
    return kind(node[0], axes=axes, keep_dims=keep_dims)


@onnx_import("Softmax")
def softmax(node: Node) -> Value:
    x = node.spec()
    axis = normalize_axis(node.attribute("axis", -1 if node.opset >= 13 else 1), x.rank)
    if node.opset >= 13 or axis == x.rank - 1:
        return nn.SoftmaxOp(node[0], axis=axis)
    # Before opset 13, the op runs over all axes from `axis` on.
    return Term(nn.SoftmaxOp(flattened(node[0], axis), axis=1)).reshape(*x.shape)
