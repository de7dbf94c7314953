"""An op's static parameters, declared once: `perm = Ints()` is an xDSL property that reads as a tuple.

A parameter at its default is not stored, so that equal ops have equal properties.
"""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import DTypeLike
from xdsl.dialects.builtin import DenseArrayBase, FloatAttr, IntegerAttr, StringAttr, f64, i64
from xdsl.ir import Attribute, Operation
from xdsl.parser import AttrParser

from netwright.ir.literals import format_float, parse_literal
from netwright.ir.size_syntax import SizesAttr, parse_size
from netwright.ir.sizes import Shape, SizeExpr, symbol_name
from netwright.ir.types import dtype_named, dtype_of, element_type, spec_of
from netwright.runtime.arrays import F64, DType
from netwright.support.errors import NetwrightError, unknown_name

T = TypeVar("T")
REQUIRED: Any = object()


class Param(property, Generic[T]):
    """A subclass of `property`, because IRDL allows no other descriptor on an op."""

    ATTRIBUTE: ClassVar[Any]

    def __init__(self, default: T = REQUIRED) -> None:
        self.default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, op: Operation | None, owner: type | None = None) -> T:  # type: ignore[override]
        if op is None:
            return self  # type: ignore[return-value]
        attribute = op.properties.get(self.name)
        return self.interpret(self.default if attribute is None else self.decode(attribute), op)

    def store(self, value: Any) -> dict[str, Attribute]:
        attribute = self.encode(value)
        is_default = self.default is not REQUIRED and attribute == self.encode(self.default)
        return {} if is_default else {self.name: attribute}

    def interpret(self, value: T, op: Operation) -> T:
        """Check the stored value against its op, and put it in the form that code wants."""
        return value

    def encode(self, value: Any) -> Attribute:
        raise NotImplementedError

    def decode(self, attribute: Any) -> T:
        raise NotImplementedError

    def parse(self, parser: AttrParser) -> T:
        raise NotImplementedError

    def format(self, value: T) -> str:
        return str(list(value) if isinstance(value, tuple) else value)


def _int64(value: int) -> int:
    if not -(2**63) <= value < 2**63:
        raise NetwrightError(f"{value} does not fit in 64 bits")
    return operator.index(value)


class Int(Param[int]):
    ATTRIBUTE = IntegerAttr

    def encode(self, value: int) -> Attribute:
        return IntegerAttr(_int64(value), i64)

    def decode(self, attribute: IntegerAttr) -> int:
        return attribute.value.data

    def parse(self, parser: AttrParser) -> int:
        return parser.parse_integer(allow_boolean=False)


class Flag(Param[bool]):
    ATTRIBUTE = IntegerAttr

    def encode(self, value: bool) -> Attribute:
        return IntegerAttr.from_bool(bool(value))

    def decode(self, attribute: IntegerAttr) -> bool:
        return attribute.value.data != 0

    def parse(self, parser: AttrParser) -> bool:
        return parser.parse_boolean()

    def format(self, value: bool) -> str:
        return str(value).lower()


class Float(Param[float]):
    ATTRIBUTE = FloatAttr

    def encode(self, value: float) -> Attribute:
        return FloatAttr(float(value), f64)

    def decode(self, attribute: FloatAttr) -> float:
        return attribute.value.data

    def parse(self, parser: AttrParser) -> float:
        return float(parse_literal(parser).to_array(F64, ()))

    def format(self, value: float) -> str:
        return format_float(np.float64(value))


class Text(Param[str]):
    ATTRIBUTE = StringAttr

    def encode(self, value: str) -> Attribute:
        return StringAttr(value)

    def decode(self, attribute: StringAttr) -> str:
        return attribute.data

    def parse(self, parser: AttrParser) -> str:
        return parser.parse_str_literal()

    def format(self, value: str) -> str:
        return str(StringAttr(value))


class Choice(Text):
    def __init__(self, *choices: str, default: str = REQUIRED) -> None:
        super().__init__(default)
        self.choices = choices

    def interpret(self, value: str, op: Operation) -> str:
        if value not in self.choices:
            raise unknown_name(self.name, value, self.choices)
        return value


class Ints(Param[tuple[int, ...]]):
    ATTRIBUTE = DenseArrayBase.constr(i64)

    def encode(self, value: Iterable[int]) -> Attribute:
        return DenseArrayBase.from_list(i64, [_int64(item) for item in value])

    def decode(self, attribute: Any) -> tuple[int, ...]:
        return tuple(attribute.get_values())

    def parse(self, parser: AttrParser) -> tuple[int, ...]:
        return tuple(parser.parse_comma_separated_list(parser.Delimiter.SQUARE, lambda: Int().parse(parser)))


class Sizes(Param[tuple[int | SizeExpr, ...]]):
    ATTRIBUTE = SizesAttr

    def encode(self, value: Shape) -> Attribute:
        return SizesAttr(tuple(size if isinstance(size, SizeExpr) else _int64(size) for size in value))

    def decode(self, attribute: SizesAttr) -> Shape:
        return attribute.data

    def parse(self, parser: AttrParser) -> Shape:
        return tuple(parser.parse_comma_separated_list(parser.Delimiter.SQUARE, lambda: parse_size(parser)))


class ElementType(Param[DType]):
    ATTRIBUTE = Attribute

    def encode(self, value: DTypeLike) -> Attribute:
        return element_type(dtype_named(value))

    def decode(self, attribute: Attribute) -> DType:
        return dtype_of(attribute)

    def parse(self, parser: AttrParser) -> DType:
        return dtype_of(parser.parse_type())

    def format(self, value: DType) -> str:
        return str(element_type(value))


def normalize_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise NetwrightError(f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def normalize_axes(axes: Iterable[int], rank: int) -> tuple[int, ...]:
    normal = [normalize_axis(axis, rank) for axis in axes]
    if len(set(normal)) != len(normal):
        raise NetwrightError(f"the axes {normal} name an axis twice")
    return tuple(normal)


class Axis(Int):
    """An axis of the first operand. It may be written as a negative number, but always reads as a non-negative one."""

    def interpret(self, value: int, op: Operation) -> int:
        return normalize_axis(value, spec_of(op.operands[0]).rank)


class Axes(Ints):
    """Distinct axes of the first operand, read like `Axis`."""

    def interpret(self, value: tuple[int, ...], op: Operation) -> tuple[int, ...]:
        return normalize_axes(value, spec_of(op.operands[0]).rank)


class NewSizes(Sizes):
    """Names that the op defines for sizes that are known only at run time. Each is the size of an axis of a result."""

    def interpret(self, value: Shape, op: Operation) -> Shape:
        if not all(map(symbol_name, value)) or len(set(value)) < len(value):
            raise NetwrightError(f"{self.name} must list different, plain names, but is {list(value)}")
        return value
