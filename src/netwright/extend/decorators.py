"""Each decorator puts one thing in one of our registries, in a way that can be taken back."""

import inspect
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, ClassVar, TypeVar, get_args, get_type_hints, overload

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Dialect
from xdsl.irdl import irdl_op_definition, operand_def, opt_operand_def, result_def, var_operand_def
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern

from netwright.dialects import add_dialect, add_op
from netwright.dialects.nn.opaque import OPAQUE_KERNELS, Inference, OpaqueKernel
from netwright.frontends.added_rules import EXPORTS, IMPORTS
from netwright.ir.additions import add
from netwright.ir.op import GraphOp, class_name, require
from netwright.ir.types import spec_of
from netwright.runtime.arrays import F32
from netwright.runtime.kernels import LIBRARY
from netwright.runtime.places import NATIVE_TARGETS, Place
from netwright.transforms.differentiate.registry import GRADIENTS
from netwright.transforms.driver import PatternPass
from netwright.transforms.lower.builder import LOWERINGS
from netwright.transforms.optimize import join_optimize
from netwright.transforms.place.kernels import KERNELS, Kernel, kernels_of
from netwright.transforms.registry import add_pass

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Op = TypeVar("_Op", bound=GraphOp)
_Pass = TypeVar("_Pass", bound=ModulePass)


def operand(*, optional: bool = False, variadic: bool = False) -> Any:
    """A tensor operand. Only the last may be optional or variadic."""
    return (var_operand_def if variadic else opt_operand_def if optional else operand_def)(TensorType)


def result() -> Any:
    """A tensor result, for an op that has several. A `TensorOp` has its one already."""
    return result_def(TensorType)


def define_op(name: str, *, native: bool = False) -> Callable[[type[_Op]], type[_Op]]:
    """Define the op `dialect.name`, and its dialect with it. With `native`, its f32 loops become machine code."""
    _require_name(name, 'define_op("dialect.op")')

    def define(cls: type[_Op]) -> type[_Op]:
        require(issubclass(cls, GraphOp), f"{cls.__name__} must derive from TensorOp, PureOp or GraphOp")
        for method in ("infer", "evaluate"):
            require(getattr(cls, method) is not getattr(GraphOp, method), f"'{name}' needs the method `{method}`")
        cls.name = name
        for base in cls.__mro__[: cls.__mro__.index(GraphOp)]:
            # IRDL takes a constant only with this annotation.
            base.__annotations__.update({field: ClassVar for field in vars(base) if _is_constant(base, field)})
        op = irdl_op_definition(cls)
        add_op(op, cls.__module__)
        for target in NATIVE_TARGETS if native else ():
            _add_kernel(Kernel(op, Place(target), accepts=_is_on_f32), cls.__module__)
        return op

    return define


def _is_on_f32(op: GraphOp) -> bool:
    return all(spec_of(value).dtype == F32 for value in (*op.operands, *op.results))


def _is_constant(cls: type, field: str) -> bool:
    return field.isupper() and not type(vars(cls)[field]).__module__.startswith(("xdsl.irdl", "netwright.ir.params"))


def register_dialect(dialect: Dialect) -> Dialect:
    """For a dialect in plain xDSL, such as one with types or attributes of its own."""
    add_dialect(dialect, _caller())
    return dialect


def define_pass(name: str, *, optimize: str | None = None) -> Callable[[type[_Pass]], type[_Pass]]:
    """Make a `ModulePass` a frozen dataclass, whose fields are its options, and give it a name in pipelines.

    `optimize` is the stage at which it joins that pipeline: "start", "before-fusion", "after-fusion" or "end".
    """
    _require_name(name, 'define_pass("my-pass")')

    def define(cls: type[_Pass]) -> type[_Pass]:
        require(issubclass(cls, ModulePass), f"{cls.__name__} must derive from PatternPass, Pipeline or ModulePass")
        cls.name = name
        if "__dataclass_fields__" not in vars(cls):
            dataclass(frozen=True)(cls)
        add_pass(cls)
        if optimize is not None:
            join_optimize(cls, optimize)
        return cls

    return define


def pattern_pass(name: str, *patterns: RewritePattern, doc: str = "", optimize: str | None = None) -> type[PatternPass]:
    """`define_pass` for a pass that has no options, and applies `patterns` until none matches."""
    for each in patterns:
        require(isinstance(each, RewritePattern), f"{getattr(each, '__name__', each)} needs the decorator @pattern")
    doc = doc or f"Apply {', '.join(getattr(each, 'name', type(each).__name__) for each in patterns)}."
    members = {"__module__": _caller(), "__doc__": doc, "patterns": lambda self: patterns}
    return define_pass(name, optimize=optimize)(type(name.title().replace("-", ""), (PatternPass,), members))


@overload
def lowering(rule: _Function, /) -> _Function: ...
@overload
def lowering(*, place: str, accepts: Callable[[Any], bool] = ...) -> Callable[[_Function], _Function]: ...
def lowering(
    rule: _Function | None = None, /, *, place: str | None = None, accepts: Callable[[Any], bool] = lambda op: True
) -> Any:
    """Register `rule(builder, op, *operands)` for the op classes that `op` is annotated with.

    With a `place`, such as "host/f32", it is a kernel: it is preferred there, for the ops that it `accepts`.
    """

    def register(rule: _Function) -> _Function:
        for kind in _op_classes(rule):
            if place is not None:
                if _is_ours(kind):
                    import_module("netwright.transforms.lower.rules")  # Their kernels have names too.
                _add_kernel(Kernel(kind, Place.parse(place), rule.__name__, rule, accepts), rule.__module__)
            else:
                require(
                    not _is_ours(kind), f"Netwright lowers '{class_name(kind)}' already; give {rule.__name__} a place"
                )
                add(LOWERINGS, kind, rule, f"a lowering of '{class_name(kind)}'", rule.__module__)
        return rule

    return register(rule) if rule else register


def _add_kernel(kernel: Kernel, module: str) -> None:
    # An op has its implied kernel only as long as no other is on `host`.
    table = KERNELS[kernel.op]
    table.update({(each.place, each.alias): each for each in kernels_of(kernel.op)})
    add(table, (kernel.place, kernel.alias), kernel, f"the kernel {kernel} of '{kernel.op.name}'", module)


def library_kernel(function: _Function) -> _Function:
    """A function on NumPy arrays, for a lowering to call. Generated code carries its source."""
    name = function.__name__
    is_plain = inspect.isfunction(function) and name.isidentifier() and not function.__closure__
    require(is_plain, f"the kernel {name} must be a plain `def`, since generated code carries its source")
    add(LIBRARY, name, function, f"the library kernel {name!r}", function.__module__)
    return function


def opaque_kernel(kind: str, infer: Inference | None = None) -> Callable[[_Function], _Function]:
    """Run the ONNX op `kind`, such as "com.example.Twice", by `function(*arrays, **attributes)`, with no op of its own.

    `infer(*specs, **attributes)` gives the results' specs. Without it, the model must state them.
    """
    _require_name(kind, 'opaque_kernel("com.example.Op")')

    def register(function: _Function) -> _Function:
        kernel = OpaqueKernel(library_kernel(function), infer)
        add(OPAQUE_KERNELS, kind, kernel, f"a kernel for the ONNX op {kind!r}", function.__module__)
        return function

    return register


def gradient(rule: _Function) -> _Function:
    """Register `rule(op, dy, *operands)`, which gives a `Term`, or None, for the gradient of each operand."""
    for kind in _op_classes(rule):
        if _is_ours(kind):
            import_module("netwright.transforms.differentiate.rules")
        add(GRADIENTS, kind, rule, f"a gradient of '{class_name(kind)}'", rule.__module__)
    return rule


def onnx_import(kind: str) -> Callable[[_Function], _Function]:
    """Register `rule(node)`, which gives the outputs of a node such as "com.example.Rope" or "Mish" as new ops."""
    _require_name(kind, 'onnx_import("com.example.Op")')

    def register(rule: _Function) -> _Function:
        domain, _, op_type = kind.rpartition(".")
        key = "" if domain == "ai.onnx" else domain, op_type
        add(IMPORTS, key, rule, f"an import rule for {kind!r}", rule.__module__)
        return rule

    return register


def onnx_export(rule: _Function) -> _Function:
    """Register `rule(writer, op)`. If it gives None, our own rules are asked, and then the op's `decompose`."""
    for kind in _op_classes(rule):
        add(EXPORTS, kind, rule, f"an export rule for '{class_name(kind)}'", rule.__module__)
    return rule


def _require_name(name: object, usage: str) -> None:
    require(isinstance(name, str), f"the decorator takes a name: @{usage}")


def _caller() -> str:
    return str(sys._getframe(2).f_globals["__name__"])


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("netwright.")


def _op_classes(rule: Callable[..., Any]) -> Sequence[type[GraphOp]]:
    hint = get_type_hints(rule).get("op")
    kinds: Sequence[Any] = get_args(hint) or [hint]
    are_ops = all(isinstance(kind, type) and issubclass(kind, GraphOp) for kind in kinds)
    require(are_ops, f"{rule.__name__} needs a parameter `op` that is annotated with the op's class")
    return kinds
