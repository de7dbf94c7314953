"""All that programs and stored files may rely on, as one fact to a line. Each must hold in every later release.

`python -m tests.promises.surface` adds the new facts to surface.txt. It removes none, and nor may you.
"""

import argparse
import dataclasses
import dis
import inspect
from importlib import import_module
from pathlib import Path

from xdsl.irdl import OptionalDef, VariadicDef

from netwright.compiler import BACKENDS
from netwright.dialects import new_context
from netwright.ir.op import GraphOp
from netwright.ir.params import REQUIRED, Param
from netwright.loops.cursor import Cursor
from netwright.runtime import places
from netwright.runtime.kernels import LIBRARY
from netwright.tools import cli, opt
from netwright.transforms import PASSES, pass_named

PINNED = Path(__file__).with_suffix(".txt")
MODULES = ("checking", "dialects.nn", "eager", "extend", "lit", "onnx_backend", "ops", "testing", "training")
RUNTIME = ("allocators", "context", "places", "scope", "signature", "tensor")
PUBLIC_MODULES = ["netwright", *(f"netwright.{name}" for name in MODULES), *(f"netwright.runtime.{x}" for x in RUNTIME)]


def shown(default):
    """Only plain values have a text that stays the same."""
    return repr(default) if isinstance(default, int | float | str | tuple | None) else "..."


def call_facts(name, function):
    """A later release may add parameters, if they have defaults and come last."""
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    variadic = [each for each in parameters if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    required = [each.name for each in parameters if each.default is each.empty and each not in variadic]
    yield f"{name} needs ({', '.join(required)})"
    for position, each in enumerate(parameters):
        if each in variadic:
            yield f"{name} takes more {'operands' if each.kind == each.VAR_POSITIONAL else 'keywords'}"
        elif each.default is not each.empty:
            at = "" if each.kind == each.KEYWORD_ONLY else f" at {position}"
            yield f"{name} takes {each.name}={shown(each.default)}{at}"


def own(cls):
    """What a class defines, declares, or sets in its constructor."""
    steps = dis.get_instructions(cls.__init__) if inspect.isfunction(vars(cls).get("__init__")) else ()
    fields = (step.argval for step in steps if step.opname == "STORE_ATTR")
    return [*vars(cls), *vars(cls).get("__annotations__", ()), *fields]


def class_facts(name, cls):
    """The members of a `Param`, and those that a builder has from `Cursor`, are for Netwright to call."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("netwright.")]
    if any("__init__" in vars(base) for base in ours):
        yield from call_facts(name, cls.__init__)
    members = {member for base in ours if base is not Cursor and not issubclass(base, Param) for member in own(base)}
    foreign = [base for base in cls.__mro__ if base not in ours]
    for member in members:
        if not member.startswith("_") and not any(hasattr(base, member) for base in foreign):
            value = getattr(cls, member, None)
            is_method = inspect.isfunction(value) or inspect.ismethod(value)
            yield from call_facts(f"{name}.{member}", value) if is_method else [f"{name}.{member}"]


def public_names(module):
    defined = (name for name, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__)
    return getattr(module, "__all__", None) or [name for name in defined if not name.startswith("_")]


def python_facts():
    for module in map(import_module, PUBLIC_MODULES):
        for member in public_names(module):
            name, value = f"{module.__name__}.{member}", getattr(module, member)
            is_op = inspect.isclass(value) and issubclass(value, GraphOp) and value is not GraphOp
            yield name
            if inspect.isfunction(value) or inspect.ismethod(value):
                yield from call_facts(name, value)
            elif inspect.isclass(value) and not is_op:
                yield from class_facts(name, value)


def command_facts(parser):
    arguments = [action for action in parser._actions if not isinstance(action, argparse._SubParsersAction)]
    yield f"{parser.prog} needs ({', '.join(action.dest for action in arguments if action.required)})"
    for action in arguments:
        for flag in action.option_strings or [action.dest]:
            yield f"{parser.prog} {flag}" + ("" if action.nargs == 0 else f" VALUE={shown(action.default)}")
            yield from (f"{parser.prog} {flag} {choice}" for choice in action.choices or ())
    for verbs in set(parser._actions) - set(arguments):
        for verb in verbs.choices.values():
            yield from command_facts(verb)


def pass_facts():
    for name in PASSES:
        yield f"pass {name}"
        for option in dataclasses.fields(pass_named(name)):
            yield f"pass {name} takes {option.name}={shown(option.default)}"


def op_facts(op):
    """A file leaves out an attribute that is at its default, so a default is part of the format."""
    definition = op.get_irdl_definition()
    operands = op.operand_definitions() if issubclass(op, GraphOp) else definition.operands
    yield f"op {op.name}"
    for role, values in (("operand", operands), ("result", definition.results), ("region", definition.regions)):
        for position, (name, kind) in enumerate(values):
            count = "?" if isinstance(kind, OptionalDef) else "..." if isinstance(kind, VariadicDef) else ""
            yield f"op {op.name} {role} {position} {name}{count}"
    for name, param in getattr(op, "PARAMS", {}).items():
        yield f"op {op.name} attribute {name}" + ("" if param.default is REQUIRED else f"={shown(param.default)}")
        yield from (f"op {op.name} attribute {name} {choice}" for choice in getattr(param, "choices", ()))


def ir_facts():
    context = new_context()
    for dialect in ("nn", "ctrl", "kept", "simd"):
        context.load_registered_dialect(dialect)
        for op in context.get_dialect(dialect).operations:
            yield from op_facts(op)
    import_module("netwright.lowering.rules")
    for name, kernel in LIBRARY.items():
        if kernel.__module__.startswith("netwright."):
            yield from call_facts(f"kernel {name}", kernel)
    choices = {"backend": BACKENDS, "target": places.TARGETS, "precision": places.PRECISIONS, "layout": places.LAYOUTS}
    yield from (f"{kind} {name}" for kind, names in choices.items() for name in names)


def facts():
    commands = [*command_facts(cli._argument_parser()), *command_facts(opt._argument_parser())]
    return {*python_facts(), *commands, *pass_facts(), *ir_facts()}


def pinned():
    return set(PINNED.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    PINNED.write_text("".join(f"{fact}\n" for fact in sorted(pinned() | facts())), encoding="utf-8")
