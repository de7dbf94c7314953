"""Ops that find elements. How many they find may depend on the data."""

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.kept_nodes import has_ops
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.movement import flattened
from netwright.formats.onnx.importer.rules.positions import coordinate, element_indices, row
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.params import normalize_axis
from netwright.ir.sizes import minimum
from netwright.ir.types import spec_of
from netwright.runtime.arrays import I64, is_float


@onnx_import("ArgMax", "ArgMin", keep=has_ops)
def arg_extreme(node: Node) -> Value:
    """The node is kept, since runtimes treat a NaN differently in the TopK that export would write."""
    spec = node.spec()
    axis = normalize_axis(node.attribute("axis", 0), spec.rank)
    x: Value = node[0]
    if node.proto.op_type == "ArgMin":
        # This reverses the order without overflow, and lets a NaN win as it does in ReduceMin.
        x = nn.NegOp(x) if is_float(spec.dtype) else nn.NotOp(x)
    index: Value
    if node.attribute("select_last_index", 0):
        index = nn.SubOp(Term.of(spec.shape[axis] - 1), nn.TopKOp(Term(x).reversed(axis), k=[1], axis=axis))
    else:
        index = nn.TopKOp(x, k=[1], axis=axis)
    return index if node.attribute("keepdims", 1) else Term(index).reshape(*spec.shape[:axis], *spec.shape[axis + 1 :])


@onnx_import("Hardmax")
def hardmax(node: Node) -> Value:
    spec = node.spec()
    axis = normalize_axis(node.attribute("axis", -1 if node.opset >= 13 else 1), spec.rank)
    # Before opset 13, the op runs over all axes from `axis` on.
    x, axis = (node[0], axis) if node.opset >= 13 else (flattened(node[0], axis), 1)
    shape = spec_of(x).shape
    # An empty axis has no largest element, and the sum stands in for its index.
    best = nn.ReduceSumOp(nn.TopKOp(x, k=[minimum(shape[axis], 1)], axis=axis), axes=[axis], keep_dims=True)
    return Term(nn.EqualOp(best, coordinate(shape, axis))).cast(spec.dtype).reshape(*spec.shape)


@onnx_import("TopK")
def top_k(node: Node) -> list[Value]:
    axis = normalize_axis(node.attribute("axis", -1), node.spec().rank)
    k = node.size_of(node[1]) if node.opset >= 10 else node.attribute("k")
    indices = nn.TopKOp(node[0], k=[k], axis=axis, largest=node.attribute("largest", 1))
    return [nn.GatherNdOp(node[0], *element_indices(indices, axis)), indices]


@onnx_import("NonZero")
def non_zero(node: Node) -> Value:
    return nn.NonZeroOp(node[0], count=[node.fresh_size("found")])


def _input_and_axis(node: Node) -> tuple[Value, int]:
    """Without an axis, the op works on the flattened input."""
    if (axis := node.attribute("axis", None)) is None:
        return Term(node[0]).reshape(node.spec().count), 0
    return node[0], normalize_axis(axis, node.spec().rank)


@onnx_import("Compress")
def compress(node: Node) -> Value:
    require(node.spec(1).rank == 1, f"the condition must have rank 1, but has rank {node.spec(1).rank}")
    x, axis = _input_and_axis(node)
    # As in ONNX Runtime, conditions past the end choose nothing.
    condition = Term(node[1]).slice(0, 0, minimum(node.spec(1).count, spec_of(x).shape[axis]))
    return nn.GatherOp(x, row(nn.NonZeroOp(condition, count=[node.fresh_size("found")]), 0), axis=axis)


@onnx_import("Unique")
def unique(node: Node) -> list[Value]:
    x, axis = _input_and_axis(node)
    others = [each for each in range(spec_of(x).rank) if each != axis]
    entries = nn.TransposeOp(x, perm=[axis, *others]) if axis else x
    found = nn.UniqueOp(entries, count=[node.fresh_size("unique")], ascending=node.attribute("sorted", 1))
    return [nn.GatherOp(x, found.firsts, axis=axis), *found.results]


@onnx_import("NonMaxSuppression")
def non_max_suppression(node: Node) -> Value:
    limit = node.optional(2) or nn.constant(0, I64)
    iou_threshold = node.optional(3) or nn.constant_like(0, node[0])
    scalars = [Term(value).reshape() for value in (limit, iou_threshold, node.optional(4)) if value]
    centered = node.attribute("center_point_box", 0)
    require(centered in (0, 1), f"center_point_box must be 0 or 1, but is {centered}")
    return nn.NonMaxSuppressionOp(node[0], node[1], *scalars, count=[node.fresh_size("boxes")], centered=centered)
