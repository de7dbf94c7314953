"""Graphs and loops are two levels of one IR. Each op and type says where it belongs, and many belong to both."""

from xdsl.dialects.builtin import IntegerType, MemRefType, TensorType
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Attribute, Region
from xdsl.traits import IsTerminator

from netwright.ir.calls import called_by, callee_of, reachable
from netwright.ir.functions import SIZES, UNSIGNED, WEIGHT, argument_tags, result_tags
from netwright.ir.locations import where
from netwright.ir.own_types import TYPE_CONVERSIONS
from netwright.ir.semantics import is_graph_op
from netwright.ir.size_syntax import SizesAttr
from netwright.ir.types import dtype_of, is_own_type
from netwright.runtime.arrays import is_unsigned
from netwright.support.errors import NetwrightError


def is_graph_type(type: Attribute) -> bool:
    """Loops know neither the names of sizes nor the signs of integers, nor types that have a conversion."""
    if not isinstance(type, TensorType):
        return is_own_type(type) and type.__class__ in TYPE_CONVERSIONS
    element = type.element_type
    return isinstance(type.encoding, SizesAttr) or (isinstance(element, IntegerType) and is_unsigned(dtype_of(element)))


def needs_lowering(function: FuncOp) -> bool:
    """Whether `function`, or one that it calls, has an op or an argument that only graphs have."""
    return _has_graph_parts(function) or any(map(_has_graph_parts, called_by(function)))


def _has_graph_parts(function: FuncOp) -> bool:
    has_graph_op = any(is_graph_op(op) for op in function.walk() if not isinstance(op, CallOp))
    return has_graph_op or any(map(is_graph_type, function.function_type.inputs))


def check_has_one_block(graph: Region) -> None:
    if graph.first_block is not graph.last_block:
        raise NetwrightError("a graph has one block; it branches with `nn.if` and `nn.while`", where(graph.parent))


def is_lowered(function: FuncOp) -> bool:
    """Whether `function` has an argument or a result that only the levels below graphs have."""
    tagged = any(tags.keys() & {WEIGHT, SIZES, UNSIGNED} for tags in (*argument_tags(function), *result_tags(function)))
    return tagged or any(isinstance(type, MemRefType) for type in function.function_type.inputs)


def has_only_graph_ops(function: FuncOp) -> bool:
    functions = reachable(function)
    ops = (op for each in functions for op in each.body.walk() if not op.has_trait(IsTerminator))
    return not any(map(is_lowered, functions)) and all(callee_of(op) or is_graph_op(op) for op in ops)
