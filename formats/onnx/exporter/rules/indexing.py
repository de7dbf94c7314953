"""Gathers, scatters, and ops that find elements."""

from collections.abc import Sequence

from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.exporter.element_types import working_type
from netwright.formats.onnx.exporter.graph import Wire
from netwright.formats.onnx.exporter.writer import GraphWriter, Results
from netwright.formats.onnx.interfaces import onnx_export
from netwright.ir.op import Value, require
from netwright.ir.sizes import broadcast_shapes
from netwright.ir.types import spec_of
from netwright.runtime.arrays import BOOL, F32, I32, I64, is_float

_SCATTER_OPSETS = {"none": 13, "add": 16, "mul": 16, "max": 18, "min": 18, "mean": 16}


@onnx_export
def gather(w: GraphWriter, op: nn.GatherOp) -> Wire:
    indices = op.indices if spec_of(op.indices).dtype == I32 else w.cast(op.indices, I64)
    return w.compute("Gather", op.table, indices, axis=op.axis or None)


def _tuples(indices: Sequence[SSAValue]) -> Value:
    shape = broadcast_shapes(*(spec_of(index).shape for index in indices))
    columns = [Term(index).cast(I64).broadcast(*shape).reshape(*shape, 1) for index in indices]
    return nn.ConcatOp(*columns, axis=-1) if len(columns) > 1 else columns[0]


@onnx_export
def gather_nd(w: GraphWriter, op: nn.GatherNdOp) -> Results:
    if len(op.indices) == 1:
        return nn.GatherOp(op.table, op.indices[0])
    return w.compute("GatherND", op.table, _tuples(op.indices))


@onnx_export
def scatter_nd(w: GraphWriter, op: nn.ScatterNdOp) -> Results:
    first = _SCATTER_OPSETS[op.reduction]
    require(w.opset >= first, f"opset {w.opset} has no scatter with the reduction {op.reduction!r}; opset {first} has")
    if op.reduction == "mean" and w.opset < 29:
        require(is_float(spec_of(op).dtype), f"opset {w.opset} has no scatter with the mean of integers; opset 29 has")
        x, updates = Term(op.x).widened(), Term(op.updates).widened()
        ones = [Term.of(1, x.dtype).broadcast(*each.shape) for each in (x, updates)]
        total, count = (op.rebuilt(*pair, *op.indices, reduction="add") for pair in ((x, updates), ones))
        return Term(nn.DivOp(total, count)).cast(spec_of(op).dtype)
    reduction = None if op.reduction == "none" else op.reduction
    return w.compute("ScatterND", op.x, _tuples(op.indices), op.updates, reduction=reduction)


def _in_working_type(w: GraphWriter, op_type: str, x: SSAValue) -> Wire:
    return w.cast(x, working_type(op_type, w.opset, spec_of(x).dtype))


@onnx_export
def top_k(w: GraphWriter, op: nn.TopKOp) -> Wire:
    x = _in_working_type(w, "TopK", op.x)
    return w.nodes("TopK", [x, w.ints(op.k)], [x.dtype, I64], axis=op.axis, largest=int(op.largest))[1]


@onnx_export
def non_zero(w: GraphWriter, op: nn.NonZeroOp) -> Wire:
    x = spec_of(op.x)
    marks = op.x if x.dtype in (F32, I32, I64) else Term(op.x).cast(BOOL)
    found = w.node("NonZero", Term(marks).reshape(*(x.shape or (1,))), gives=I64)
    return found if x.rank else w.node("Slice", found, w.ints([0]), w.ints([0]))


@onnx_export
def unique(w: GraphWriter, op: nn.UniqueOp) -> list[Wire]:
    x, axis = _in_working_type(w, "Unique", op.x), 0 if spec_of(op.x).rank > 1 else None
    return w.nodes("Unique", [x], [x.dtype, I64, I64, I64], axis=axis, sorted=int(op.ascending))[1:]


@onnx_export
def non_max_suppression(w: GraphWriter, op: nn.NonMaxSuppressionOp) -> Wire:
    require(spec_of(op.boxes).dtype.itemsize <= 4, "ONNX's NonMaxSuppression takes no f64 elements")
    inputs = [w.cast(x, I64 if x is op.limit else F32) for x in op.operands]
    return w.node("NonMaxSuppression", *inputs, gives=I64, center_point_box=int(op.centered))
