"""What we attach to the ops of xDSL's `tensor`."""

from math import prod
from typing import Any

from xdsl.dialects import ml_program, tensor
from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseIntOrFPElementsAttr, IndexType, TensorType
from xdsl.irdl import IRDLOperation, irdl_op_definition, region_def, result_def, traits_def, var_operand_def
from xdsl.traits import RecursiveMemoryEffect, SymbolTable

from netwright.dialects.upstream.checks import (
    agree,
    check_cast,
    check_dim,
    check_dynamic_count,
    check_load,
    check_reshape,
    check_same_elements,
    check_slice,
    checked_block,
    element_of,
    need,
    shape_of,
)
from netwright.ir.semantics import verifier
from netwright.support.errors import NetwrightError


@irdl_op_definition
class GenerateOp(IRDLOperation):
    name = "tensor.generate"
    dynamic_sizes = var_operand_def(IndexType)
    result = result_def(TensorType)
    region = region_def("single_block")
    traits = traits_def(RecursiveMemoryEffect())
    assembly_format = "$dynamic_sizes $region attr-dict `:` type($result)"


def kept_axes(op: tensor.ExtractSliceOp | tensor.InsertSliceOp) -> list[int]:
    """A slice may drop axes of size 1."""
    part = op.result if isinstance(op, tensor.ExtractSliceOp) else op.source
    sizes, wanted, kept = op.static_sizes.get_values(), shape_of(part), list[int]()
    for axis, size in enumerate(sizes):
        may_drop = size == 1 and len(sizes) - axis > len(wanted) - len(kept)
        kept += [axis] * (not may_drop or wanted[len(kept) : len(kept) + 1] == (1,))
    need(agree([sizes[axis] for axis in kept], wanted), "the sizes do not fit {}", part.type)
    return kept


def global_value(op: ml_program.GlobalLoadConstantOp) -> DenseIntOrFPElementsAttr:
    source = SymbolTable.lookup_symbol(op, op.global_attr)
    value = source.value if isinstance(source, ml_program.GlobalOp) and not source.is_mutable else None
    if not isinstance(value, DenseIntOrFPElementsAttr) or value.type != op.result.type:
        raise NetwrightError(f"{op.global_attr} is no constant of the type {op.result.type}")
    return value


@verifier
def _slice(op: tensor.ExtractSliceOp | tensor.InsertSliceOp) -> None:
    check_slice(op)
    kept_axes(op)


@verifier
def _allocation(op: tensor.EmptyOp | GenerateOp) -> None:
    check_dynamic_count(shape_of(op.results[0]), op.dynamic_sizes, "sizes")


@verifier
def _elements_from_indices(op: tensor.PadOp | GenerateOp) -> None:
    checked_block(op.region, [IndexType()] * len(shape_of(op.result)), "tensor.yield", [element_of(op.result)])


@verifier
def _padding(op: tensor.PadOp) -> None:
    check_same_elements(op.source, op.result)
    low, high = op.static_low.get_values(), op.static_high.get_values()
    check_dynamic_count(low, op.low, "amounts")
    check_dynamic_count(high, op.high, "amounts")
    sizes = [DYNAMIC_INDEX if DYNAMIC_INDEX in parts else sum(parts) for parts in zip(low, shape_of(op.source), high)]
    need(agree(sizes, shape_of(op.result)), "the padding does not give {}", op.result.type)


verifier.attach(check_cast, tensor.CastOp)
verifier.attach(check_reshape, tensor.CollapseShapeOp, tensor.ExpandShapeOp)
verifier.attach(check_dim, tensor.DimOp)
verifier.attach(check_load, tensor.ExtractOp)


def _check_reshape(op: tensor.ReshapeOp) -> None:
    """xDSL multiplies dynamic sizes as if they were numbers."""
    source, target = shape_of(op.source), shape_of(op.result)
    check_same_elements(op.source, op.result)
    need(shape_of(op.shape) == (len(target),), "the shape needs one size for each axis of {}", op.result.type)
    need(DYNAMIC_INDEX in source + target or prod(source) == prod(target), "the number of elements would change")


verifier.attach(_check_reshape, tensor.ReshapeOp)
tensor.ReshapeOp.verify_ = lambda self: None  # type: ignore[method-assign]
_dialect: Any = tensor.Tensor
_dialect._operations.append(GenerateOp)
