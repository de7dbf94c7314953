"""In a graph, `builtin.unrealized_conversion_cast` goes between a plugin's own type and the tensor that holds it."""

from collections.abc import Set

from xdsl.dialects.builtin import TensorType, UnrealizedConversionCastOp

from netwright.ir.op import require
from netwright.ir.own_types import TYPE_CONVERSIONS, held_as
from netwright.ir.semantics import level, meaning, size_definition, verifier
from netwright.ir.types import symbols_of
from netwright.runtime.arrays import Array


@level
def _converts_an_own_type(op: UnrealizedConversionCastOp) -> bool:
    kinds = {type(each) for each in (*op.operand_types, *op.result_types)}
    return len(op.inputs) == len(op.outputs) == 1 and TensorType in kinds and not kinds.isdisjoint(TYPE_CONVERSIONS)


@verifier
def _follows_the_conversion(op: UnrealizedConversionCastOp) -> None:
    if _converts_an_own_type(op):
        x, y = held_as(op.inputs[0].type), held_as(op.outputs[0].type)
        require((x.dtype, x.rank) == (y.dtype, y.rank), f"the type conversion does not turn {x} into {y}")


@size_definition
def _sizes_that_the_type_leaves_open(op: UnrealizedConversionCastOp) -> Set[str]:
    is_to_tensor = _converts_an_own_type(op) and isinstance(op.outputs[0].type, TensorType)
    return symbols_of(op.result_types) - symbols_of(op.operand_types) if is_to_tensor else frozenset()


@meaning
def _is_the_same_array(op: UnrealizedConversionCastOp, x: Array) -> Array:
    return x
