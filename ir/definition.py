"""Defining an op, and its dialect with it."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Literal, TypeVar, overload

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Dialect, OpResult, SSAValue
from xdsl.irdl import irdl_op_definition, operand_def, opt_operand_def, result_def, var_operand_def

from netwright.ir.dialect_registry import add_dialect, add_op
from netwright.ir.op import GraphOp, require
from netwright.ir.regions import RegionOp

_Op = TypeVar("_Op", bound=GraphOp)


@overload
def operand() -> SSAValue: ...
@overload
def operand(*, optional: Literal[True]) -> SSAValue | None: ...
@overload
def operand(*, variadic: Literal[True]) -> Sequence[SSAValue]: ...
def operand(*, optional: bool = False, variadic: bool = False) -> Any:
    """A tensor operand. Only the last may be optional or variadic."""
    return (var_operand_def if variadic else opt_operand_def if optional else operand_def)(TensorType)


def result() -> OpResult:
    """A tensor result, for an op that has several. A `TensorOp` has its one already."""
    return result_def(TensorType)


def define_op(name: str, *, native: bool = False) -> Callable[[type[_Op]], type[_Op]]:
    """Define the op `dialect.name`, and its dialect with it. With `native`, its f32 loops become machine code."""
    require(isinstance(name, str), 'the decorator takes a name: @define_op("dialect.op")')

    def define(cls: type[_Op]) -> type[_Op]:
        require(issubclass(cls, GraphOp), f"{cls.__name__} must derive from TensorOp, PureOp or GraphOp")
        for method in ("infer", "evaluate_regions" if issubclass(cls, RegionOp) else "evaluate"):
            require(hasattr(cls, method), f"'{name}' needs the method `{method}`")
        cls.name, cls.NATIVE = name, native
        for base in cls.__mro__[: cls.__mro__.index(GraphOp)]:
            # IRDL takes a constant only with this annotation.
            base.__annotations__.update(dict.fromkeys(_constants_of(base), ClassVar))
        op = irdl_op_definition(cls)
        add_op(op, cls.__module__)
        return op

    return define


def _constants_of(cls: type) -> list[str]:
    fields, definitions = vars(cls), ("xdsl.irdl", "netwright.ir.params")
    return [name for name in fields if name.isupper() and not type(fields[name]).__module__.startswith(definitions)]


def register_dialect(dialect: Dialect) -> Dialect:
    """For a dialect in plain xDSL, such as one with types or attributes of its own."""
    add_dialect(dialect, sys._getframe(1).f_globals["__name__"])
    return dialect
