"""Reductions, softmax and normalisation."""

from netwright.dialects import nn
from netwright.dialects.nn.normalization import LayerNormFamilyOp
from netwright.dialects.nn.sources import is_filled_with
from netwright.formats.onnx.conventions import REDUCTIONS
from netwright.formats.onnx.exporter.element_types import allows
from netwright.formats.onnx.exporter.graph import Wire
from netwright.formats.onnx.exporter.rules.elementwise import as_attribute
from netwright.formats.onnx.exporter.writer import GraphWriter, Results
from netwright.formats.onnx.interfaces import onnx_export
from netwright.ir.types import spec_of
from netwright.runtime.arrays import F64

_REDUCTIONS = {kind: name for name, kind in REDUCTIONS.items()}


def reduction(w: GraphWriter, op: nn.ReduceOp) -> Results:
    if not op.axes:
        return op.x
    op_type, x = _REDUCTIONS[type(op)], spec_of(op.x)
    # The means of a normalisation are most widely recognised with their axes counted from the end.
    is_tail = isinstance(op, nn.ReduceMeanOp) and min(op.axes) + len(op.axes) == x.rank
    axes = sorted(axis - x.rank * is_tail for axis in op.axes)
    keepdims = None if op.keep_dims else 0
    if w.opset >= 18 or op_type == "ReduceSum":
        return w.compute(op_type, op.x, w.ints(axes), keepdims=keepdims)
    return w.compute(op_type, op.x, axes=axes, keepdims=keepdims)


onnx_export.attach(reduction, *_REDUCTIONS)


@onnx_export
def softmax(w: GraphWriter, op: nn.SoftmaxOp) -> Wire:
    return w.compute("Softmax", op.x, axis=op.axis)


def _epsilon(w: GraphWriter, op: LayerNormFamilyOp, op_type: str) -> float | None:
    """None unless the opset has `op_type`, in a form that does the op's work."""
    x = spec_of(op.operands[0])
    fits = op.begin_params_axis == op.begin_norm_axis and not any(y.first_use for y in op.results[1:])
    # The standard computes the statistics in f32 at the widest.
    return as_attribute(op.epsilon, x.dtype) if fits and x.dtype != F64 and allows(op_type, w.opset, x.dtype) else None


@onnx_export
def layer_norm(w: GraphWriter, op: nn.LayerNormOp) -> Results:
    if (epsilon := _epsilon(w, op, "LayerNormalization")) is None:
        return None
    beta = None if is_filled_with(op.beta, 0) else op.beta
    axis = op.begin_norm_axis - spec_of(op.x).rank
    return [w.node("LayerNormalization", op.x, op.gamma, beta, axis=axis, epsilon=epsilon), None, None]


@onnx_export
def rms_norm(w: GraphWriter, op: nn.RmsNormOp) -> Wire | None:
    if (epsilon := _epsilon(w, op, "RMSNormalization")) is None:
        return None
    return w.node("RMSNormalization", op.x, op.gamma, axis=op.begin_norm_axis - spec_of(op.x).rank, epsilon=epsilon)


@onnx_export
def batch_norm(w: GraphWriter, op: nn.BatchNormOp) -> Wire | None:
    epsilon, dtype = as_attribute(op.epsilon, spec_of(op).dtype), spec_of(op).dtype
    if epsilon is None or not allows("BatchNormalization", w.opset, dtype):
        return None
    return w.node("BatchNormalization", *op.operands, epsilon=epsilon)
