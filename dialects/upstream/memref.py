"""What we attach to the ops of xDSL's `memref`."""

from xdsl.dialects import memref

from netwright.dialects.upstream.checks import (
    check_cast,
    check_dim,
    check_load,
    check_reshape,
    check_same_elements,
    check_slice,
    need,
    shape_of,
)
from netwright.ir.semantics import misfolds, verifier


@verifier
def _metadata(op: memref.ExtractStridedMetaDataOp) -> None:
    check_same_elements(op.source, op.base_buffer)
    need(len(op.sizes) == len(op.strides) == len(shape_of(op.source)), "it gives a size and a stride for each axis")


@misfolds
def _merging_changes_the_type(op: memref.SubviewOp) -> bool:
    """xDSL gives a subview of a subview the type that it infers, which need not be the stated one."""
    lists = (op.static_offsets, op.static_sizes, op.static_strides)
    if not isinstance(inner := op.source.owner, memref.SubviewOp) or len(op.operands) + len(inner.operands) > 2:
        return False
    outer = [each.get_values() for each in lists]
    offsets = [a + b for a, b in zip(outer[0], inner.static_offsets.get_values())]
    assert isinstance(inner.source.type, memref.MemRefType)
    return op.result.type != op.infer_result_type(inner.source.type, offsets, *outer[1:])


verifier.attach(check_cast, memref.CastOp)
verifier.attach(check_reshape, memref.CollapseShapeOp, memref.ExpandShapeOp)
verifier.attach(check_slice, memref.SubviewOp, memref.ReinterpretCastOp)
verifier.attach(check_dim, memref.DimOp)
verifier.attach(check_load, memref.LoadOp)
