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
from netwright.ir.semantics import verifier


@verifier
def _metadata(op: memref.ExtractStridedMetaDataOp) -> None:
    check_same_elements(op.source, op.base_buffer)
    need(len(op.sizes) == len(op.strides) == len(shape_of(op.source)), "it gives a size and a stride for each axis")


verifier.attach(check_cast, memref.CastOp)
verifier.attach(check_reshape, memref.CollapseShapeOp, memref.ExpandShapeOp)
verifier.attach(check_slice, memref.SubviewOp, memref.ReinterpretCastOp)
verifier.attach(check_dim, memref.DimOp)
verifier.attach(check_load, memref.LoadOp)
