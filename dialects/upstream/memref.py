"""What we attach to the ops of xDSL's `memref`."""

from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType
from xdsl.parser import Parser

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
    assert isinstance(inner.source.type, MemRefType)
    return op.result.type != op.infer_result_type(inner.source.type, offsets, *outer[1:])


def _parse_cast(cls: type[memref.CastOp], parser: Parser) -> memref.CastOp:
    """As `mlir-opt` prints it. xDSL has only the generic form."""
    source, attributes = parser.parse_unresolved_operand(), parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    operand = parser.resolve_operand(source, parser.parse_type())
    parser.parse_keyword("to")
    return cls.create(operands=[operand], result_types=[parser.parse_type()], attributes=attributes)


memref.CastOp.parse = classmethod(_parse_cast)  # type: ignore[assignment, method-assign]
verifier.attach(check_cast, memref.CastOp)
verifier.attach(check_reshape, memref.CollapseShapeOp, memref.ExpandShapeOp)
verifier.attach(check_slice, memref.SubviewOp, memref.ReinterpretCastOp)
verifier.attach(check_dim, memref.DimOp)
verifier.attach(check_load, memref.LoadOp)
