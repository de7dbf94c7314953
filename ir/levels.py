"""Graphs and loops are two levels of one IR. Each op and type says where it belongs, and many belong to both."""

from xdsl.dialects.builtin import MemRefType, TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute
from xdsl.traits import IsTerminator

from netwright.ir.functions import SIZES, UNSIGNED, WEIGHT, argument_tags
from netwright.ir.semantics import is_graph_op
from netwright.ir.size_syntax import SizesAttr
from netwright.ir.types import dtype_of
from netwright.runtime.arrays import is_unsigned


def is_graph_type(type: Attribute) -> bool:
    """Loops know neither the names of sizes nor the signs of integers."""
    if not isinstance(type, TensorType):
        return False
    return isinstance(type.encoding, SizesAttr) or is_unsigned(dtype_of(type.element_type))


def needs_lowering(function: FuncOp) -> bool:
    """Whether `function` has an op or an argument that only graphs have."""
    return any(map(is_graph_op, function.walk())) or any(map(is_graph_type, function.function_type.inputs))


def is_lowered(function: FuncOp) -> bool:
    """Whether `function` has an argument that only the levels below graphs have."""
    tagged = any(tags.keys() & {WEIGHT, SIZES, UNSIGNED} for tags in argument_tags(function))
    return tagged or any(isinstance(type, MemRefType) for type in function.function_type.inputs)


def has_only_graph_ops(function: FuncOp) -> bool:
    return not is_lowered(function) and all(is_graph_op(op) or op.has_trait(IsTerminator) for op in function.body.ops)
