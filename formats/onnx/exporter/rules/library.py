"""The other ops that are no loop nest, and those with an effect."""

import onnx

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.conventions import seed_attribute
from netwright.formats.onnx.exporter.element_types import working_type
from netwright.formats.onnx.exporter.graph import Wire
from netwright.formats.onnx.exporter.rules.elementwise import with_number
from netwright.formats.onnx.exporter.writer import GraphWriter, Results
from netwright.formats.onnx.interfaces import onnx_export
from netwright.ir.op import Value, require
from netwright.ir.types import spec_of
from netwright.ir.values import as_value
from netwright.runtime.arrays import I64, widened


@onnx_export
def cumulative(w: GraphWriter, op: nn.CumulativeOp) -> Wire:
    return w.compute("CumSum" if op.reduction == "add" else "CumProd", op.x, w.constant(op.axis, I64))


@onnx_export
def determinant(w: GraphWriter, op: nn.DeterminantOp) -> Wire:
    return w.compute("Det", op.x)


@onnx_export
def dft(w: GraphWriter, op: nn.DftOp) -> Wire:
    if w.opset >= 20:
        return w.compute("DFT", op.x, None, w.constant(op.axis, I64), inverse=int(op.inverse))
    return w.compute("DFT", op.x, axis=op.axis, inverse=int(op.inverse))


@onnx_export
def roi_align(w: GraphWriter, op: nn.RoiAlignOp) -> Results:
    """Only "half_pixel" leaves the size of a small box alone, and it shifts all boxes."""
    height, width = op.bins
    attributes = {"mode": op.kind, "output_height": height, "output_width": width, "sampling_ratio": op.samples}
    dtype = widened(spec_of(op).dtype)
    x, boxes, images = w.cast(op.x, dtype), Term(op.boxes).cast(dtype), w.cast(op.images, I64)
    if w.opset >= 16:
        boxes += 0.5
    else:
        require(_spans_a_pixel(boxes), f"in opset {w.opset}, RoiAlign enlarges small boxes; in opset 16 it need not")
    return w.cast(w.node("RoiAlign", x, boxes, images, **attributes), spec_of(op).dtype)  # type: ignore[arg-type]


def _spans_a_pixel(boxes: Value) -> bool:
    """Whether `boxes` are [starts, max(ends, starts + 1)], as the import of an older RoiAlign makes them."""
    joined = as_value(boxes).owner
    if not (isinstance(joined, nn.ConcatOp) and joined.axis == 1 and len(joined.others) == 1):
        return False
    ends = joined.others[0].owner
    least = (with_number(x, nn.AddOp) for x in ends.operands) if isinstance(ends, nn.MaxOp) else ()
    return (joined.first, 1) in least


@onnx_export
def random(w: GraphWriter, op: nn.RandomOp) -> Wire:
    op_type = f"Random{op.distribution.title()}Like"
    dtype = working_type(op_type, w.opset, widened(spec_of(op).dtype))
    seeded = {} if op.seed < 0 else {"seed": seed_attribute(op.seed)}
    y = Wire(dtype)
    w.add(onnx.helper.make_node(op_type, [], [], **seeded), [w.cast(op.like, dtype)], [y])  # type: ignore[arg-type]
    return w.cast(y, spec_of(op).dtype)


@onnx_export
def assertion(w: GraphWriter, op: nn.AssertOp) -> Results:
    """ONNX has no such op. A Gather stands for it, whose index is out of range where the condition is false."""
    failures = w.cast(nn.NotOp(op.condition), I64)
    w.add(
        onnx.NodeProto(op_type="Gather", doc_string=op.message), [w.ints([0]), failures], [Wire(I64)]
    ).has_effect = True
    return []
