"""Copying functions and classes into generated code, with all that they read, so that it stands alone.

Our definitions go to the top level. Each of a plugin's gets a function as its scope, since its names may be any.
"""

import ast
import builtins
import inspect
import math
import sys
from collections.abc import Iterator
from functools import lru_cache
from symtable import SymbolTable, symtable
from typing import Any

from netwright.runtime.kernels import LIBRARY
from netwright.support.errors import NetwrightError
from netwright.support.registry import is_ours, package_of

_LAZY_ANNOTATIONS = "from __future__ import annotations"


class GeneratedModule:
    """The imports and definitions that come before some generated code."""

    def __init__(self) -> None:
        self.imports = {"import numpy as np"}
        self._top = _Scope(self)
        self._isolated: dict[Any, str | None] = {}
        self._scopes: list[str] = []

    def embed(self, definition: Any) -> str:
        """The global that will hold this function or class."""
        if not is_ours(definition.__module__):
            return self.isolate(definition)
        self._top.bind(definition.__name__, definition, definition)
        return str(definition.__name__)

    def isolate(self, definition: Any) -> str:
        """Like `embed`, in a scope of its own."""
        if definition not in self._isolated:
            self._isolated[definition] = None
            (scope := _Scope(self)).bind(definition.__name__, definition, definition)
            name = self._isolated[definition] = f"plugin{len(self._scopes)}_{definition.__name__}"
            function: Any = ast.parse(f"def {name}(): pass").body[0]
            # Indenting the text would change its strings.
            body = [*sorted(scope.imports), *scope.statements, f"return {definition.__name__}"]
            function.body = ast.parse("\n".join(body)).body
            self._scopes += [f"{ast.unparse(function)}\n\n\n{name} = {name}()"]
        if (known := self._isolated[definition]) is None:
            raise _refusal(definition, "it and a function of another module call each other")
        return known

    def text(self, docstring: str, code: str) -> str:
        imports = sorted(self.imports | self._top.imports, key=lambda line: (line.startswith("from"), line))
        header = "\n\n".join([f'"""{docstring}"""', _LAZY_ANNOTATIONS, "\n".join(imports)])
        return "\n\n\n".join([header, *self._top.statements, *self._scopes, code]).rstrip() + "\n"


class _Scope:
    """Statements that define names, each after those of the globals that it reads."""

    def __init__(self, module: GeneratedModule) -> None:
        self.imports: set[str] = set()
        self.statements: list[str] = []
        self._module, self._bound = module, dict[str, Any]()

    def bind(self, name: str, value: Any, user: Any) -> None:
        """Make `name` stand for `value`, as it does for the definition `user`."""
        if name in self._bound:
            if self._bound[name] is not value:
                raise _refusal(user, f"{name} stands for two things")
            return
        self._bound[name] = value
        own_name = getattr(value, "__name__", "")
        home = own_name if inspect.ismodule(value) else getattr(value, "__module__", None) or "numpy"
        is_near = package_of(home) in ("netwright", package_of(user.__module__))
        if inspect.ismodule(value):
            if is_near:
                raise _refusal(user, f"it reads the module {name}; import from that module what it needs")
            self.imports.add(_import(home, name))
        elif not callable(value):
            try:
                self.statements.append(f"{name} = {python_literal(value)}")
            except TypeError as error:
                raise _refusal(user, f"{name} holds {error}") from None
        elif not is_near:
            if not own_name or getattr(sys.modules.get(home), own_name, ...) is not value:
                raise _refusal(user, f"{name} cannot be imported by name")
            self.imports.add(f"from {_public_home(value, home)} {_import(own_name, name)}")
        elif is_ours(home) and not is_ours(user.__module__) and not home.startswith("netwright.runtime.kernels"):
            raise _refusal(user, f"it reads {name}, which is part of the compiler")
        elif not own_name.isidentifier():
            raise _refusal(user, f"{name} is not made by `def` or `class`")
        elif own_name == name and (home == user.__module__ or is_ours(user.__module__)):
            self._define(value)
        else:
            self.statements.append(f"{name} = {self._module.isolate(value)}")

    def _define(self, definition: Any) -> None:
        text, names = _read(definition)
        namespace = getattr(inspect.unwrap(definition), "__globals__", None) or vars(sys.modules[definition.__module__])
        for name in names:
            if name in namespace:
                self.bind(name, namespace[name], definition)
            elif name not in self._bound and not hasattr(builtins, name):
                raise _refusal(definition, f"{name} is no global of its module")
        self.statements.append(text)


def python_literal(value: Any) -> str:
    """Of exactly the same types: a list indexes an array in another way than a tuple."""
    if type(value) is dict:
        return "{" + ", ".join(f"{python_literal(key)}: {python_literal(item)}" for key, item in value.items()) + "}"
    if type(value) in (tuple, list):
        items = ", ".join(map(python_literal, value))
        return f"[{items}]" if type(value) is list else f"({items},)" if len(value) == 1 else f"({items})"
    if type(value) not in (int, float, bool, str, bytes, type(None)):
        raise TypeError(f"a {type(value).__name__}, and not plain numbers or text")
    return f"float({str(value)!r})" if isinstance(value, float) and not math.isfinite(value) else repr(value)


def _public_home(value: Any, home: str) -> str:
    """The private modules of the standard library differ between versions of Python."""
    public = package_of(home).lstrip("_")
    is_there = public in sys.stdlib_module_names and getattr(sys.modules.get(public), value.__name__, ...) is value
    return public if is_there else home


def _import(name: str, alias: str) -> str:
    return f"import {name}" if name == alias else f"import {name} as {alias}"


@lru_cache(512)
def _read(definition: Any) -> tuple[str, list[str]]:
    """Its source, and the globals that this reads."""
    try:
        source = inspect.getsource(definition)
    except (OSError, TypeError):
        raise _refusal(definition, "its source must be in a file") from None
    if source[0].isspace():  # Dedenting would change its strings.
        block: Any = ast.parse(f"if True:\n{source}").body[0]
        source = ast.unparse(block.body[0])
    statement = ast.parse(source).body[0]
    if getattr(statement, "name", None) != definition.__name__:
        raise _refusal(definition, "its source has another name; has the file changed?")
    if getattr(inspect.unwrap(definition), "__closure__", None):
        raise _refusal(definition, "it reads variables of the function around it")
    if definition in LIBRARY.values():  # Its decorators have registered it.
        source = source.split("\n", statement.lineno - 1)[-1]
    if is_ours(definition.__module__):
        source = "\n".join(line.partition("  # type: ignore")[0] for line in source.splitlines())
    table = symtable(f"{_LAZY_ANNOTATIONS}\n{source}", "<embedded>", "exec")
    return source.rstrip(), list(dict.fromkeys(_globals_read(table, definition)))


def _globals_read(table: SymbolTable, definition: Any) -> Iterator[str]:
    for symbol in table.get_symbols():
        if symbol.is_declared_global():
            raise _refusal(definition, f"it sets the global {symbol.get_name()}")
        if symbol.is_global() and symbol.is_referenced():
            yield symbol.get_name()
    for inner in table.get_children():
        yield from _globals_read(inner, definition)


def _refusal(definition: Any, reason: str) -> NetwrightError:
    code = getattr(definition, "__code__", None)
    place = f"{code.co_filename}:{code.co_firstlineno}" if code else None
    return NetwrightError(f"generated code cannot carry {definition.__name__}: {reason}", place)
