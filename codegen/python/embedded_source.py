"""Reading the source of a helper or kernel, so that generated code can carry it and stand alone."""

import ast
import inspect
import math
import textwrap
from collections.abc import Iterator
from functools import cache
from typing import Any

from netwright.support.errors import NetwrightError


def source_of(definition: Any) -> str:
    try:
        return inspect.getsource(definition)
    except (OSError, TypeError):
        raise NetwrightError(
            f"the kernel {definition.__name__} must be in a file: generated code carries its source"
        ) from None


@cache
def read_definition(definition: Any) -> tuple[str, list[Any]]:
    """Our source, after the constants and imports that it names, and the definitions that must come with it."""
    lines = textwrap.dedent(source_of(definition)).splitlines()
    tree = ast.parse("\n".join(lines)).body[0]
    assert isinstance(tree, ast.FunctionDef | ast.ClassDef)
    scope = getattr(definition, "__globals__", None) or vars(inspect.getmodule(definition))
    preamble, needs = [], []
    for name in dict.fromkeys(name for name in _names_used(tree) if name in scope and name not in ("np", "math")):
        value = scope[name]
        home = getattr(value, "__module__", None) or ""
        if inspect.ismodule(value):
            preamble.append(f"import {value.__name__} as {name}")
        elif not callable(value):
            preamble.append(f"{name} = {python_literal(value)}")
        elif home == definition.__module__ or home.startswith("netwright.runtime.kernels"):
            needs.append(value)
        else:
            preamble.append(f"from {home or 'numpy'} import {value.__name__} as {name}")
    code = [line.partition("  # type: ignore")[0] for line in lines[tree.lineno - 1 :]]
    return "\n".join([*preamble, *["", ""] * bool(preamble), *code]), needs


def _names_used(node: ast.AST) -> Iterator[str]:
    """Decorators are left behind, and annotations are never evaluated."""
    if isinstance(node, ast.Name):
        yield node.id
    for field, value in ast.iter_fields(node):
        if field not in ("decorator_list", "annotation", "returns"):
            for child in value if isinstance(value, list) else [value]:
                yield from _names_used(child) if isinstance(child, ast.AST) else ()


def python_literal(value: object) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return f"float({str(value)!r})"
    if isinstance(value, tuple | list):
        return "(" + "".join(f"{python_literal(item)}, " for item in value).rstrip() + ")"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{python_literal(key)}: {python_literal(item)}" for key, item in value.items()) + "}"
    if not isinstance(value, int | float | str | None):
        raise NetwrightError(f"generated code cannot carry a {type(value).__name__} that a kernel uses")
    return repr(value)
