"""Running sums and products, and determinants."""

from netwright.dialects import nn
from netwright.dialects.nn.movement import with_size
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.params import normalize_axis


@onnx_import("CumSum", "CumProd")
def cumulative(node: Node) -> Value:
    spec, axes = node.spec(), node.ints(1)
    require(len(axes) == 1, f"expected one axis, but got {len(axes)}")
    axis, backwards = normalize_axis(axes[0], spec.rank), node.attribute("reverse", 0)
    reduction, neutral = ("add", 0) if node.proto.op_type == "CumSum" else ("mul", 1)
    y: Value = nn.CumulativeOp(Term(node[0]).reversed(axis) if backwards else node[0], axis=axis, reduction=reduction)
    if node.attribute("exclusive", 0):
        zeros = (0,) * spec.rank
        shifted = nn.PadOp(y, nn.constant_like(neutral, y), low=with_size(zeros, axis, 1), high=zeros)
        y = Term(shifted).slice(axis, 0, spec.shape[axis])
    return Term(y).reversed(axis) if backwards else y


@onnx_import("Det")
def determinant(node: Node) -> Value:
    return nn.DeterminantOp(node[0])
