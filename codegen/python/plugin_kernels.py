"""Carrying the kernels of plugins. Each gets a scope of its own, since its names may be those of anything else."""

import ast
import builtins
import inspect
import sys
from collections.abc import Callable, Iterator
from symtable import SymbolTable, symtable
from typing import Any

from netwright.codegen.python.embedded_source import python_literal, source_of
from netwright.runtime.kernels import LIBRARY
from netwright.support.errors import NetwrightError
from netwright.support.registry import package_of


def is_foreign(definition: Any) -> bool:
    return not definition.__module__.startswith("netwright.")


def fill(kernel: Callable[..., object], /, *arguments: object, **keywords: object) -> None:
    """A kernel that returned its result instead would leave garbage in the array that it was given."""
    returned = kernel(*arguments, **keywords)
    for value in returned if isinstance(returned, tuple) else (returned,):
        if value is not None and not any(value is argument for argument in arguments):
            raise ValueError(f"the kernel {kernel.__name__} must fill the arrays after its inputs, and return nothing")


class ForeignSources:
    def __init__(self) -> None:
        self.sources: list[str] = []
        self._names: dict[Any, str | None] = {}

    def name_of(self, definition: Any) -> str:
        """The global that holds `definition`, once `sources` have run."""
        if definition not in self._names:
            self._names[definition] = None
            scope = _Scope(self)
            scope.define(definition)
            name = self._names[definition] = f"plugin{len(self.sources)}_{definition.__name__}"
            body = ast.parse("\n".join([*scope.statements, f"return {definition.__name__}"])).body
            function = ast.parse(f"def {name}(): pass").body[0]
            assert isinstance(function, ast.FunctionDef)
            function.body = body  # Indenting the text would change its strings.
            self.sources.append(f"{ast.unparse(function)}\n\n\n{name} = {name}()")
        if (known := self._names[definition]) is None:
            raise _refusal(definition, "it and a function of another module call each other")
        return known


class _Scope:
    """Definitions from one module, each after the globals that it reads."""

    def __init__(self, others: ForeignSources) -> None:
        self.statements: list[str] = []
        self._others, self._bound = others, dict[str, Any]()

    def define(self, definition: Any) -> None:
        self._bound[definition.__name__] = definition
        text, plain = _text_of(definition), inspect.unwrap(definition)
        if getattr(plain, "__closure__", None):
            raise _refusal(definition, "it reads variables of the function around it")
        scope = getattr(plain, "__globals__", None) or vars(sys.modules[definition.__module__])
        table = symtable(f"from __future__ import annotations\n{text}", "<kernel>", "exec")
        for name in dict.fromkeys(_globals_read(table, definition)):
            if name in self._bound:
                if scope.get(name, self._bound[name]) is not self._bound[name]:
                    raise _refusal(definition, f"{name} stands for two things")
            elif name in scope:
                self._bind(name, scope[name], definition)
            elif not hasattr(builtins, name):
                raise _refusal(definition, f"{name} is no global of its module")
        self.statements.append(text)

    def _bind(self, name: str, value: Any, user: Any) -> None:
        self._bound[name] = value
        home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None) or "numpy"
        is_near = package_of(home) in ("netwright", package_of(user.__module__))
        if not (callable(value) or inspect.ismodule(value)):
            statement = f"{name} = {_literal(value, name, user)}"
        elif inspect.ismodule(value):
            if is_near:
                raise _refusal(user, f"it reads the module {name}; import from that module what it needs")
            statement = f"import {home} as {name}"
        elif not is_near:
            own_name = getattr(value, "__name__", "")
            if not own_name or getattr(sys.modules.get(home), own_name, ...) is not value:
                raise _refusal(user, f"{name} cannot be imported by name")
            statement = f"from {home} import {own_name} as {name}"
        elif home.startswith("netwright.") and not home.startswith("netwright.runtime.kernels"):
            raise _refusal(user, f"it reads {name}, which is part of the compiler")
        elif home == user.__module__ and getattr(value, "__name__", None) == name:
            return self.define(value)
        elif getattr(value, "__name__", "").isidentifier():
            statement = f"{name} = {self._others.name_of(value)}"
        else:
            raise _refusal(user, f"{name} is not made by `def` or `class`")
        self.statements.append(statement)


def _text_of(definition: Any) -> str:
    source = source_of(definition)
    # Dedenting would change its strings.
    tree: Any = ast.parse(f"if True:\n{source}").body[0] if source[0].isspace() else ast.parse(source)
    statement = tree.body[0]
    if getattr(statement, "name", None) != definition.__name__:
        raise _refusal(definition, "its source has another name; has the file changed?")
    if definition in LIBRARY.values():
        statement.decorator_list = []
    return ast.unparse(statement)


def _globals_read(table: SymbolTable, definition: Any) -> Iterator[str]:
    for symbol in table.get_symbols():
        if symbol.is_declared_global():
            raise _refusal(definition, f"it sets the global {symbol.get_name()}")
        if symbol.is_global() and symbol.is_referenced():
            yield symbol.get_name()
    for inner in table.get_children():
        yield from _globals_read(inner, definition)


def _literal(value: Any, name: str, user: Any) -> str:
    """Of exactly the same types: a list indexes an array in another way than a tuple."""
    if type(value) is dict:
        return "{" + "".join(f"{_literal(k, name, user)}: {_literal(v, name, user)}, " for k, v in value.items()) + "}"
    if type(value) in (tuple, list):
        items = "".join(f"{_literal(item, name, user)}, " for item in value)
        return f"({items})" if type(value) is tuple else f"[{items}]"
    if type(value) not in (int, float, bool, str, bytes, type(None)):
        raise _refusal(user, f"{name} holds a {type(value).__name__}, and not plain numbers or text")
    return repr(value) if isinstance(value, bytes) else python_literal(value)


def _refusal(definition: Any, reason: str) -> NetwrightError:
    code = getattr(definition, "__code__", None)
    place = f"{code.co_filename}:{code.co_firstlineno}" if code else None
    return NetwrightError(f"generated code cannot carry {definition.__name__}: {reason}", place)
