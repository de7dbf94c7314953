"""Ops that have left the standard, or never entered it, and that ONNX Runtime runs in the standard's domain."""

from netwright.dialects import nn
from netwright.dialects.nn.base import require_length, require_rank
from netwright.dialects.nn.normalization import along_channels
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.float_functions import curve, softplus
from netwright.formats.onnx.importer.rules.movement import slice_
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require

onnx_import("DynamicSlice", attributes={})(slice_)


@curve("Affine", unofficial=True, alpha=1.0, beta=0.0)
def affine(x: Term, alpha: float, beta: float) -> Term:
    return x * alpha + beta


@curve("Scale", unofficial=True, scale=1.0)
def scale(x: Term, scale: float) -> Term:
    return x * scale


@curve("ScaledTanh", unofficial=True, alpha=1.0, beta=1.0)
def scaled_tanh(x: Term, alpha: float, beta: float) -> Term:
    return (x * beta).apply(nn.TanhOp) * alpha


@curve("ParametricSoftplus", unofficial=True, alpha=1.0, beta=1.0)
def parametric_softplus(x: Term, alpha: float, beta: float) -> Term:
    return softplus(x * beta) * alpha


@onnx_import("ImageScaler", attributes={"scale": float, "bias": list[float]})
def image_scaler(node: Node) -> Value:
    require_rank("the input", node.spec(), 2)
    x = Term(node[0]).widened()
    bias = Term(nn.constant_like(node.attribute("bias"), x)).with_shape(x.shape[1])
    y: Term = x * node.attribute("scale", 1.0) + along_channels(bias, x)
    return y.cast(node.spec().dtype)


@onnx_import("Crop", attributes={"border": list[int], "scale": list[int]})
def crop(node: Node) -> Value:
    require(node.spec().rank == 4, "the input must have rank 4")
    x, border = Term(node[0]), node.attribute("border")
    require_length("border", border, 4)
    left, top, right, bottom = border
    sizes = node.attribute("scale", (x.shape[2] - top - bottom, x.shape[3] - left - right))
    require_length("scale", sizes, 2)
    return x.slice(2, top, sizes[0]).slice(3, left, sizes[1])
