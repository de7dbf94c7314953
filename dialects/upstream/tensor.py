"""What we attach to the ops of xDSL's `tensor`."""

from xdsl.dialects import tensor

from netwright.dialects.upstream.checks import (
    check_cast,
    check_dim,
    check_dynamic_count,
    check_load,
    check_reshape,
    check_slice,
    shape_of,
)
from netwright.ir.semantics import verifier


@verifier
def _allocation(op: tensor.EmptyOp) -> None:
    check_dynamic_count(shape_of(op.results[0]), op.dynamic_sizes, "sizes")


verifier.attach(check_cast, tensor.CastOp)
verifier.attach(check_reshape, tensor.CollapseShapeOp, tensor.ExpandShapeOp)
verifier.attach(check_slice, tensor.ExtractSliceOp, tensor.InsertSliceOp)
verifier.attach(check_dim, tensor.DimOp)
verifier.attach(check_load, tensor.ExtractOp)
