"""The ONNX rules of plugins. They wait here, so that registering one does not import `onnx`."""

from collections.abc import Callable
from typing import Any

from netwright.ir.additions import find_plugins

IMPORTS: dict[tuple[str, str], Callable[..., Any]] = {}
"""By domain and op type."""
EXPORTS: dict[type, Callable[..., Any]] = {}
"""By op class."""


def added_import_rule(domain: str, op_type: str) -> Callable[..., Any] | None:
    find_plugins()
    return IMPORTS.get((domain, op_type))


def added_export_rules(kind: type) -> list[Callable[..., Any]]:
    find_plugins()
    return [EXPORTS[base] for base in kind.__mro__ if base in EXPORTS]
