"""A model's own functions as `func.func`s.

A function of ONNX has no types, and its ranks and axes may depend on what a call gives it. So each call is imported in
place, as always, and its ops are outlined afterwards. The calls that come to the same ops share a function.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import onnx
from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation
from xdsl.rewriter import Rewriter

from netwright.dialects import kept
from netwright.formats.onnx.functions import function_key
from netwright.formats.onnx.nodes import node_name
from netwright.ir.calls import callee_of
from netwright.ir.locations import name_hint, node_location
from netwright.ir.structure import structure
from netwright.ir.types import is_typed
from netwright.rewrite.outlining import outline
from netwright.support.errors import NetwrightError


@dataclass(frozen=True)
class InlinedCall:
    node: onnx.NodeProto
    ops: Sequence[Operation]
    inner: Sequence["InlinedCall"]
    """The calls among those ops."""


def outline_calls(calls: Sequence[InlinedCall], module: ModuleOp, functions: dict[Hashable, FuncOp]) -> None:
    """`functions` gathers those that are made, by what they do."""
    for call in calls:
        op = _outlined(call, module)
        outline_calls(call.inner, module, functions)
        if op and (function := callee_of(op)):
            key = function_key(call.node), structure(FuncOp("", function.function_type, function.body.clone()))
            if (first := functions.setdefault(key, function)) is not function:
                op.callee = SymbolRefAttr(first.sym_name)
                Rewriter.erase_op(function)


def _outlined(call: InlinedCall, module: ModuleOp) -> CallOp | None:
    """None if the ops must stay where they are, or if the import has dropped them."""
    if not (call.ops and module.is_ancestor(call.ops[0])) or _is_in_a_kept_node(call.ops[0]):
        return None
    types = (type for op in call.ops for inner in op.walk() for type in (*inner.operand_types, *inner.result_types))
    if not all(map(is_typed, types)):
        return None
    try:
        op = outline(call.ops, name_hint(call.node.op_type) or "function")
    except NetwrightError:
        return None  # A size that comes from data is needed outside, and no result has it.
    op.location = node_location(node_name(call.node))
    return op


def _is_in_a_kept_node(op: Operation) -> bool:
    parent = op.parent_op()
    return parent is not None and (isinstance(parent, kept.KeptNodeOp) or _is_in_a_kept_node(parent))
