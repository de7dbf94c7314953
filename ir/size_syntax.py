"""Sizes in the IR: `#nn.sizes<batch, 2*sequence + 1, min(sequence, 512), "any text">`."""

from xdsl.ir import Data
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from netwright.ir.sizes import FUNCTIONS, Size, SizeExpr, symbol
from netwright.support import limits


@irdl_attr_definition
class SizesAttr(Data[tuple[int | SizeExpr, ...]]):
    """A list of sizes. As a tensor's encoding, it has one entry for each `?`."""

    name = "nn.sizes"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[Size, ...]:
        return tuple(parser.parse_comma_separated_list(parser.Delimiter.ANGLE, lambda: parse_size(parser)))

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{', '.join(map(str, self.data))}>")


def parse_size(parser: AttrParser) -> Size:
    total = _parse_product(parser)
    while sign := parser.parse_optional_punctuation("+") or parser.parse_optional_punctuation("-"):
        total += _parse_product(parser) * (1 if sign == "+" else -1)
    return total


def _parse_product(parser: AttrParser) -> Size:
    total = _parse_factor(parser)
    while parser.parse_optional_punctuation("*"):
        total *= _parse_factor(parser)
        limits.SIZE_BITS.check(total.bit_length() if isinstance(total, int) else 0)
    return total


def _parse_factor(parser: AttrParser) -> Size:
    sign = 1
    while parser.parse_optional_punctuation("-"):
        sign = -sign
    return _parse_atom(parser) * sign


def _parse_atom(parser: AttrParser) -> Size:
    if parser.parse_optional_punctuation("("):
        size = parse_size(parser)
        parser.parse_punctuation(")")
        return size
    if (number := parser.parse_optional_integer(allow_boolean=False)) is not None:
        return number
    start = parser.pos
    name = parser.expect(parser.parse_optional_identifier_or_str_literal, "expected a size")
    args = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, lambda: parse_size(parser))
    if args is None:
        return symbol(name)
    if name not in FUNCTIONS:
        parser.raise_error(f"unknown size function {name!r}; the choices are: {', '.join(FUNCTIONS)}", start)
    if len(args) < 2 or (name == "floordiv" and len(args) > 2):
        parser.raise_error(f"{name} cannot take {len(args)} arguments", start)
    return FUNCTIONS[name](*args)
