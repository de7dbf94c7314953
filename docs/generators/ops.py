"""The ops of our dialects, by the file that defines them."""

import pkgutil
import re
from collections import defaultdict
from importlib import import_module

from xdsl.ir import Dialect
from xdsl.irdl import OptionalDef, VariadicDef

from generators.examples import first_uses
from generators.markdown import entry_link, fenced, prose, source_link, table
from netwright import dialects
from netwright.ir.op import GraphOp
from netwright.ir.params import REQUIRED, Choice

INTRODUCTION = """\
[ir.md](../ir.md) gives the syntax, and [onnx-ops.md](onnx-ops.md) the ONNX ops that become these. In Python an op takes
its operands in order and its attributes by keyword, as in `nn.TransposeOp(x, perm=[1, 0])`. An attribute with no
default is required. Each example is the op's first use in `tests/lit/`."""


def families():
    found = defaultdict(list)
    for module in pkgutil.iter_modules(dialects.__path__, f"{dialects.__name__}."):
        for dialect in vars(import_module(module.name)).values():
            for op in dialect.operations if isinstance(dialect, Dialect) else ():
                found[op.__module__].append(op)
    in_order = sorted(found, key=lambda module: (".nn." not in module, module))
    return {import_module(module): sorted(set(found[module]), key=lambda op: op.name) for module in in_order}


def title(module):
    return module.__name__.removeprefix(f"{dialects.__name__}.").replace(".", ": ").replace("_", " ")


def operand(name, definition):
    if isinstance(definition, OptionalDef):
        return f"`{name}` (optional)"
    return f"`{name}` (any number)" if isinstance(definition, VariadicDef) else f"`{name}`"


def attribute(name, param):
    if isinstance(param, Choice):
        kind = ", ".join(f"`{param.format(choice)}`" for choice in param.choices)
    else:
        kind = " ".join(re.findall(r"[A-Z][a-z]*", type(param).__name__)).lower()
    return f"`{name}`", kind, "" if param.default is REQUIRED else f"`{param.format(param.default)}`"


def shared_meanings(op):
    """A base class that declares attributes says what they mean."""
    bases = [base for base in op.__mro__[1:] if issubclass(base, GraphOp) and base is not GraphOp]
    return [prose(base) for base in bases if base.PARAMS.keys() - base.__base__.PARAMS.keys()]


def entry(op, use):
    definition = op.get_irdl_definition()
    is_graph_op = issubclass(op, GraphOp)
    operands = op.operand_definitions() if is_graph_op else definition.operands
    facts = {
        "Class": f"`{op.__name__}`",
        "Operands": ", ".join(operand(*pair) for pair in operands),
        "Elements": op.ELEMENTS.description if hasattr(op, "ELEMENTS") else "",
        "Regions": ", ".join(f"`{name}`" for name, _ in definition.regions),
        "Attributes": "" if is_graph_op else ", ".join(f"`{name}`" for name in definition.properties),
    }
    yield f"### `{op.name}`"
    yield prose(op)
    yield from shared_meanings(op)
    yield " ".join(f"{label}: {fact}." for label, fact in facts.items() if fact)
    yield table(["attribute", "kind", "default"], [attribute(*pair) for pair in getattr(op, "PARAMS", {}).items()])
    yield fenced("mlir", use) if use else ""


def paragraphs():
    by_module = families()
    uses = first_uses({op.name for ops in by_module.values() for op in ops})
    yield "# Ops"
    yield INTRODUCTION
    rows = [(title(module), ", ".join(entry_link(op.name) for op in ops)) for module, ops in by_module.items()]
    yield table(["family", "ops"], rows)
    for module, ops in by_module.items():
        yield f"## {title(module)}"
        yield prose(module)
        yield f"Source: {source_link(module)}."
        for op in ops:
            yield from entry(op, uses.get(op.name))
