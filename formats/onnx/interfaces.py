"""How ops come from ONNX and go back, ours and those of plugins alike. Registering a rule does not import `onnx`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np
from xdsl.ir import Operation

from netwright.ir.interface import Interface
from netwright.ir.op import require
from netwright.support.registry import Registry

_Function = TypeVar("_Function", bound=Callable[..., Any])
Keep: TypeAlias = bool | Callable[[Any, Sequence[Operation]], bool] | None

_ATTRIBUTE_TYPES: dict[object, str] = {
    int: "INT",
    float: "FLOAT",
    str: "STRING",
    list[int]: "INTS",
    list[float]: "FLOATS",
    list[str]: "STRINGS",
    np.ndarray: "TENSOR",
}


@dataclass(frozen=True)
class ImportRule:
    apply: Callable[..., Any]
    attributes: Mapping[str, str] | None
    """Each with ONNX's name for its type."""
    takes_containers: bool
    keep: Keep


IMPORTS: Registry[tuple[str, str], ImportRule] = Registry(
    lambda key: f"an import rule for {'.'.join(filter(None, key))!r}", overridable=True
)
"""By domain and op type."""

onnx_export: Interface[Callable[..., Any]] = Interface("an export rule", overridable=True)
"""`rule(writer, op)`. If it gives None, the next rule is asked, and then the op's `decompose`."""


def onnx_import(
    *kinds: str, attributes: Mapping[str, object] | None = None, takes_containers: bool = False, keep: Keep = None
) -> Callable[[_Function], _Function]:
    """Register `rule(node)`, which gives the outputs of a node such as "com.example.Rope" or "Mish" as new ops.

    `attributes`, such as `{"alpha": float, "axes": list[int]}`, stand in where ONNX has no schema of the op. A node
    with any others, or one that the rule refuses, is then left as an unknown op.
    `takes_containers` lets the inputs be sequences and optionals.
    `keep` says whether an optimised model has the node as it came, and not the rule's ops: always, never, or where it
    is no constant and `keep(node, ops)` holds. By default a node is kept if it becomes several ops.
    """
    are_names = kinds and all(isinstance(kind, str) for kind in kinds)
    require(are_names, 'the decorator takes a name: @onnx_import("com.example.Op")')
    for name, type in (attributes or {}).items():
        require(type in _ATTRIBUTE_TYPES, f"the attribute {name!r} must be int, float, str, a list of one, or ndarray")
    types = None if attributes is None else {name: _ATTRIBUTE_TYPES[type] for name, type in attributes.items()}

    def register(rule: _Function) -> _Function:
        for domain, _, op_type in (kind.rpartition(".") for kind in kinds):
            key = "" if domain == "ai.onnx" else domain, op_type
            IMPORTS.add(key, ImportRule(rule, types, takes_containers, keep), rule.__module__)
        return rule

    return register
