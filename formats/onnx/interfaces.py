"""How ops come from ONNX and go back. Registering a rule does not import `onnx`."""

from collections.abc import Callable
from typing import Any, TypeVar

from netwright.ir.interface import Interface
from netwright.ir.op import require
from netwright.support.registry import Registry

_Function = TypeVar("_Function", bound=Callable[..., Any])

IMPORTS: Registry[tuple[str, str], Callable[..., Any]] = Registry(
    lambda key: f"an import rule for {'.'.join(filter(None, key))!r}", overridable=True
)
"""By domain and op type."""

onnx_export: Interface[Callable[..., Any]] = Interface("an export rule", overridable=True)
"""`rule(writer, op)`. If it gives None, the next rule is asked, and then the op's `decompose`."""


def onnx_import(kind: str) -> Callable[[_Function], _Function]:
    """Register `rule(node)`, which gives the outputs of a node such as "com.example.Rope" or "Mish" as new ops."""
    require(isinstance(kind, str), 'the decorator takes a name: @onnx_import("com.example.Op")')

    def register(rule: _Function) -> _Function:
        domain, _, op_type = kind.rpartition(".")
        IMPORTS.add(("" if domain == "ai.onnx" else domain, op_type), rule, rule.__module__)
        return rule

    return register
