"""The public Python API, from signatures and docstrings."""

import re
import sys
from importlib import import_module
from inspect import Signature, isfunction, ismodule, signature
from textwrap import indent

from generators.docstrings import variable_docstrings
from generators.markdown import entry_link, escaped, prose, summary

MODULES = ["", ".ops", ".training", ".checking", ".testing", ".extend", ".eager", ".lit"]
WITH_MEMBERS = {
    "Cache",
    "CompiledModel",
    "Trainer",
    "Baseline",
    "LoopBuilder",
    "OnnxNode",
    "OnnxWriter",
    "AttachedOp",
    "Target",
}
WITH_PARAMETERS = {"Cache", "Trainer", "Baseline", "Checkpoint", "NewAttribute", "NewOperand", "ChangedBehaviour"}


def parameters(function):
    """Without annotations, which would name inner modules."""
    given = signature(function).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
    return re.sub(r"<function .*? at \w+>|Ellipsis", "...", str(Signature(plain)))


def description(name, value):
    """Nothing for a value that has only the docstring of its type, or that `dataclass` has given one."""
    if isfunction(value) or isinstance(value, type | property):
        return "" if (value.__doc__ or "").startswith(f"{getattr(value, '__name__', name)}(") else prose(value)
    homes = [home for key, home in sorted(sys.modules.items()) if key.startswith("netwright.")]
    texts = (variable_docstrings(home).get(name) for home in homes if name in vars(home) and vars(home)[name] is value)
    return next(filter(None, texts), "")


def item(name, value):
    called = isfunction(value) or name in WITH_PARAMETERS
    text = indent(description(name, value), "  ").lstrip()
    return f"- **`{name}{parameters(value) if called else ''}`** {text}"


def members(cls):
    for name, value in vars(cls).items():
        is_public = not name.startswith("_") or name == "__getitem__"
        if is_public and (isfunction(value) or isinstance(value, property)) and value.__doc__:
            yield indent(item(name, value), "  ")
        elif is_public and name in variable_docstrings(cls):
            yield f"  - **`{name}`** {escaped(variable_docstrings(cls)[name])}"


def section(module):
    values = {name: getattr(module, name) for name in sorted(module.__all__, key=str.casefold)}
    described = {name: value for name, value in values.items() if not ismodule(value) and description(name, value)}
    yield f"## `{module.__name__}`"
    yield summary(module)
    for name, value in described.items():
        yield item(name, value)
        yield from members(value) if name in WITH_MEMBERS else ()
    if others := [f"`{name}`" for name in values if name not in described]:
        yield f"It also has {', '.join(others)}."


def paragraphs():
    modules = [import_module(f"netwright{suffix}") for suffix in MODULES]
    yield "# Python API"
    yield f"The public modules are {', '.join(entry_link(module.__name__) for module in modules)}."
    for module in modules:
        yield from section(module)
