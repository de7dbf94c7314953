"""The attributes of StableHLO. Each holds plain Python data."""

from typing import Any, ClassVar, Self, TypeAlias, TypeVar

from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    DictionaryAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
)
from xdsl.ir import Attribute, Data, ParametrizedAttribute, SpacedOpaqueSyntaxAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from netwright.ir.constants import dense_to_array

_Attribute = TypeVar("_Attribute", bound=Attribute)
Axes: TypeAlias = tuple[int, ...]


def parse_ints(parser: AttrParser) -> Axes:
    return tuple(parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_integer))


def listed(items: Any) -> str:
    """Nested sequences in square brackets."""
    return f"[{', '.join(map(listed, items))}]" if isinstance(items, tuple | list) else str(items)


class Keyword(Data[str], SpacedOpaqueSyntaxAttribute):
    """One of a few words, as in `#stablehlo<precision HIGH>`."""

    WORDS: ClassVar[list[str]]

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        start, word = parser.pos, parser.parse_identifier()
        if word not in cls.WORDS:
            parser.raise_error(f"expected one of {', '.join(cls.WORDS)}", start)
        return word

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(self.data)


class Verbatim(Data[str]):
    """An annotation that does not change the results on one device. Its text is kept, and not read."""

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        if parser._current_token.text != "<":
            parser.raise_error("expected '<'")
        return parser._parse_dialect_symbol_body()

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


class DimensionNumbers(Data[tuple[Axes | int, ...]]):
    """The role of each axis, as in `#stablehlo.gather<offset_dims = [1], index_vector_dim = 1>`."""

    DEFAULTS: ClassVar[dict[str, Axes | int]]

    @classmethod
    def of(cls, **fields: Axes | int) -> Self:
        return cls(tuple((cls.DEFAULTS | fields).values()))

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[Axes | int, ...]:
        def field() -> tuple[str, Axes | int]:
            start, name = parser.pos, parser.parse_identifier()
            if name not in cls.DEFAULTS:
                parser.raise_error(f"expected one of {', '.join(cls.DEFAULTS)}", start)
            parser.parse_punctuation("=")
            return name, parse_ints(parser) if cls.DEFAULTS[name] == () else parser.parse_integer()

        return cls.of(**dict(parser.parse_comma_separated_list(parser.Delimiter.ANGLE, field))).data

    def print_parameter(self, printer: Printer) -> None:
        pairs = zip(self.DEFAULTS.items(), self.data)
        fields = (f"{name} = {listed(value)}" for (name, default), value in pairs if value != default)
        printer.print_string(f"<{', '.join(fields)}>")


@irdl_attr_definition
class ConvLayouts(Data[tuple[tuple[str, ...], ...]]):
    """The axes of the input, the kernel and the result: `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`."""

    name = "stablehlo.conv"

    @classmethod
    def parse_layouts(cls, parser: AttrParser) -> tuple[tuple[str, ...], ...]:
        def label() -> str:
            return parser.parse_optional_identifier() or str(parser.parse_integer())

        layouts: list[tuple[str, ...]] = []
        for separator, letters in (("", "bf"), ("x", "io"), ("->", "bf")):
            if separator:
                parser.parse_characters(separator)
            start = parser.pos
            layouts.append(tuple(parser.parse_comma_separated_list(parser.Delimiter.SQUARE, label)))
            if sorted(layouts[-1]) != sorted(wanted := [*letters, *map(str, range(len(layouts[0]) - 2))]):
                parser.raise_error(f"expected the axes {listed(wanted)} in some order", start)
        return tuple(layouts)

    @property
    def text(self) -> str:
        return "{}x{}->{}".format(*map(listed, self.data))

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[tuple[str, ...], ...]:
        with parser.in_angle_brackets():
            return cls.parse_layouts(parser)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.text}>")


@irdl_attr_definition
class HloTokenType(ParametrizedAttribute, TypeAttribute):
    name = "stablehlo.token"


def _define(base: type[_Attribute], name: str, **members: object) -> type[_Attribute]:
    members |= {"name": name, "__module__": __name__}
    return irdl_attr_definition(type(name.title().replace("_", "").replace(".", ""), (base,), members))


def keyword(name: str, words: str) -> type[Keyword]:
    return _define(Keyword, name, WORDS=words.split())


def verbatim(name: str) -> type[Verbatim]:
    return _define(Verbatim, name)


def dimension_numbers(name: str, lists: str, **numbers: int) -> type[DimensionNumbers]:
    return _define(DimensionNumbers, name, DEFAULTS=dict.fromkeys(lists.split(), ()) | numbers)


def plain(attribute: Attribute) -> Any:
    """A number, a string, or tuples or a dictionary of those."""
    match attribute:
        case IntegerAttr() | FloatAttr():
            return attribute.value.data
        case DenseArrayBase():
            return tuple(attribute.get_values())
        case DenseIntOrFPElementsAttr():
            return tuple(dense_to_array(attribute).reshape(-1).tolist())
        case ArrayAttr():
            return tuple(map(plain, attribute.data))
        case DictionaryAttr():
            return {name: plain(value) for name, value in attribute.data.items()}
        case SymbolRefAttr():
            return attribute.string_value()
        case StringAttr() | Keyword() | DimensionNumbers() | ConvLayouts():
            return attribute.data
    return attribute
