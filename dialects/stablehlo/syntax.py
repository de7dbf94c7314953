"""The ops that have a syntax of their own."""

import re
from typing import Any, ClassVar, Self

from xdsl.dialects.builtin import (
    DenseIntOrFPElementsAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    TensorType,
    i32,
    i64,
)
from xdsl.ir import Block, Operation, Region
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer

from netwright.dialects.stablehlo.attributes import ConvLayouts, listed, parse_ints
from netwright.dialects.stablehlo.definition import (
    ArrowOp,
    OneTypeOp,
    PrettyOp,
    Properties,
    Types,
    flags,
    ints,
    parse_operands,
    parse_type_list,
)
from netwright.ir.dialect_registry import OPS
from netwright.ir.op import require


def _expect(parser: Parser, words: str) -> None:
    for word in words.split():
        parser.parse_characters(word)


def _print_in_parentheses(printer: Printer, op: Operation) -> None:
    with printer.in_parens():
        printer.print_list(op.operands, printer.print_operand)


class ConstantSyntax(PrettyOp):
    """`dense<1.0> : tensor<f32>`"""

    HEAD: ClassVar[tuple[str, ...]] = ("value",)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        attributes, start, value = parser.parse_optional_attr_dict(), parser.pos, parser.parse_attribute()
        if not isinstance(value, DenseIntOrFPElementsAttr):
            parser.raise_error("expected a dense tensor", start)
        return cls.assembled((), [value.type], attributes | {"value": value})

    def print(self, printer: Printer) -> None:
        self.print_attributes(printer)
        printer.print_string(" ")
        printer.print_attribute(self.properties["value"])


class ReturnSyntax(PrettyOp):
    """`%x, %y : T, T`, or nothing."""

    @classmethod
    def parse_types(cls, parser: Parser, count: int) -> tuple[Types, Types]:
        return parse_type_list(parser) if parser.parse_optional_punctuation(":") else (), ()

    def print_types(self, printer: Printer) -> None:
        printer.print_string(" : " * bool(self.operands))
        printer.print_list(self.operand_types, printer.print_attribute)


class CompareSyntax(PrettyOp):
    """`LT, %x, %y, FLOAT`"""

    HEAD: ClassVar[tuple[str, ...]] = ("comparison_direction", "compare_type")

    @classmethod
    def parse_head(cls, parser: Parser, properties: Properties) -> list[UnresolvedOperand]:
        properties["comparison_direction"] = cls.FIELDS["comparison_direction"].parse(parser)
        parser.parse_punctuation(",")
        operands = parse_operands(parser)
        if parser._current_token.text.isalpha():
            properties["compare_type"] = cls.FIELDS["compare_type"].parse(parser)
        return operands

    def print_head(self, printer: Printer) -> None:
        printer.print_string(f" {self.get('comparison_direction')},")
        self.print_clauses(printer, *filter(None, [self.get("compare_type")]))


class SliceSyntax(PrettyOp):
    """`%x [0:4, 1:8:2]`"""

    HEAD: ClassVar[tuple[str, ...]] = ("start_indices", "limit_indices", "strides")

    @classmethod
    def parse_head(cls, parser: Parser, properties: Properties) -> list[UnresolvedOperand]:
        def span() -> tuple[int, int, int]:
            start, _, limit = parser.parse_integer(), parser.parse_punctuation(":"), parser.parse_integer()
            return start, limit, parser.parse_integer() if parser.parse_optional_punctuation(":") else 1

        operands, spans = parse_operands(parser), parser.parse_comma_separated_list(parser.Delimiter.SQUARE, span)
        properties.update({name: ints([each[index] for each in spans]) for index, name in enumerate(cls.HEAD)})
        return operands

    def print_head(self, printer: Printer) -> None:
        self.print_clauses(printer)
        spans = [f"{a}:{b}" + f":{step}" * (step != 1) for a, b, step in zip(*map(self.get, self.HEAD))]
        printer.print_string(f" {listed(spans)}")


class ElementSyntax(PrettyOp):
    """`%tuple[0]`"""

    HEAD: ClassVar[tuple[str, ...]] = ("index",)

    @classmethod
    def parse_head(cls, parser: Parser, properties: Properties) -> list[UnresolvedOperand]:
        operands = parse_operands(parser)
        with parser.in_square_brackets():
            properties["index"] = IntegerAttr(parser.parse_integer(), i32)
        return operands

    def print_head(self, printer: Printer) -> None:
        self.print_clauses(printer)
        printer.print_string(f"[{self.get('index')}]")


class PrecisionSyntax(OneTypeOp):
    """`%x, format = e5m10`"""

    HEAD: ClassVar[tuple[str, ...]] = ("exponent_bits", "mantissa_bits")

    @classmethod
    def parse_head(cls, parser: Parser, properties: Properties) -> list[UnresolvedOperand]:
        operands = parse_operands(parser)
        _expect(parser, "format =")
        start, bits = parser.pos, re.fullmatch(r"e(\d+)m(\d+)", parser.parse_identifier())
        if not bits:
            parser.raise_error("expected a format like e5m10", start)
        properties.update({name: IntegerAttr(int(number), i32) for name, number in zip(cls.HEAD, bits.groups())})
        return operands

    def print_head(self, printer: Printer) -> None:
        self.print_clauses(printer, "format = e{}m{}".format(*map(self.get, self.HEAD)))


class DotSyntax(PrettyOp):
    """`%x, %y, batching_dims = [0] x [0], contracting_dims = [2] x [1]`"""

    HEAD: ClassVar[tuple[str, ...]] = ("dot_dimension_numbers",)

    @classmethod
    def parse_head(cls, parser: Parser, properties: Properties) -> list[UnresolvedOperand]:
        operands, axes = parse_operands(parser), {}
        for role in ("batching", "contracting"):
            if parser.parse_optional_keyword(f"{role}_dims"):
                for side, separator in (("lhs", "="), ("rhs", "x")):
                    parser.parse_characters(separator)
                    axes[f"{side}_{role}_dimensions"] = parse_ints(parser)
                parser.parse_optional_punctuation(",")
        properties["dot_dimension_numbers"] = cls.FIELDS["dot_dimension_numbers"].kind.of(**axes)
        cls.parse_clauses(parser, properties)
        return operands

    def print_head(self, printer: Printer) -> None:
        axes = list(map(listed, self.get("dot_dimension_numbers")))
        batching = ["batching_dims = {} x {}".format(*axes[:2])] * (axes[:2] != ["[]", "[]"])
        self.print_clauses(printer, *batching, "contracting_dims = {} x {}".format(*axes[2:]))


_WINDOW = {
    "stride": "window_strides",
    "pad": "padding",
    "lhs_dilate": "lhs_dilation",
    "rhs_dilate": "rhs_dilation",
    "reverse": "window_reversal",
}


class ConvolutionSyntax(PrettyOp):
    """`(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2], pad = [[1, 1]]}`"""

    HEAD: ClassVar[tuple[str, ...]] = ("dimension_numbers", *_WINDOW.values())

    @classmethod
    def parse_head(cls, parser: Parser, properties: Properties) -> list[UnresolvedOperand]:
        def entry() -> None:
            key = parser.expect(
                lambda: parser.parse_optional_keyword_in(_WINDOW), f"expected one of {', '.join(_WINDOW)}"
            )
            parser.parse_punctuation("=")
            item: Any = (lambda: parse_ints(parser)) if key == "pad" else lambda: parser.parse_integer()
            items = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, item)
            if key == "pad":
                require({len(pair) for pair in items} <= {2}, "each axis is padded by two amounts")
                pads = [amount for pair in items for amount in pair]
                properties["padding"] = DenseIntOrFPElementsAttr.from_list(TensorType(i64, [len(items), 2]), pads)
            else:
                properties[_WINDOW[key]] = flags(items) if key == "reverse" else ints(items)

        operands = list(parser.parse_op_args_list())
        _expect(parser, "dim_numbers =")
        properties["dimension_numbers"] = ConvLayouts(ConvLayouts.parse_layouts(parser))
        _expect(parser, ", window =")
        parser.parse_comma_separated_list(parser.Delimiter.BRACES, entry)
        return operands

    def print_head(self, printer: Printer) -> None:
        window = {key: self.get(name) for key, name in _WINDOW.items() if name in self.properties}
        if pads := window.get("pad"):
            window["pad"] = list(zip(pads[::2], pads[1::2]))
        if reversals := window.get("reverse"):
            window["reverse"] = ["true" if flag else "false" for flag in reversals]
        entries = ", ".join(f"{key} = {listed(value)}" for key, value in window.items())
        _print_in_parentheses(printer, self)
        printer.print_string(
            f" dim_numbers = {ConvLayouts(self.get('dimension_numbers')).text}, window = {{{entries}}}"
        )


class CustomCallSyntax(PrettyOp):
    """`@target(%x)`"""

    HEAD: ClassVar[tuple[str, ...]] = ("call_target_name",)

    @classmethod
    def parse_head(cls, parser: Parser, properties: Properties) -> list[UnresolvedOperand]:
        properties["call_target_name"] = parser.parse_symbol_name()
        return list(parser.parse_op_args_list())

    def print_head(self, printer: Printer) -> None:
        printer.print_string(f" {SymbolRefAttr(self.get('call_target_name'))}")
        _print_in_parentheses(printer, self)


class CompositeSyntax(PrettyOp):
    """`"my.op" %x`"""

    HEAD: ClassVar[tuple[str, ...]] = ("name",)

    @classmethod
    def parse_head(cls, parser: Parser, properties: Properties) -> list[UnresolvedOperand]:
        properties["name"] = StringAttr(parser.parse_str_literal())
        return parse_operands(parser)

    def print_head(self, printer: Printer) -> None:
        printer.print_string(f" {self.properties['name']}")
        self.print_clauses(printer)


class TopKSyntax(ArrowOp):
    """`(%x, k = 2)`"""

    @classmethod
    def parse_head(cls, parser: Parser, properties: Properties) -> list[UnresolvedOperand]:
        with parser.in_parens():
            return super().parse_head(parser, properties)

    def print_head(self, printer: Printer) -> None:
        with printer.in_parens():
            printer.print_operand(self.operands[0])
            printer.print_string(f", k = {self.get('k')}")


class ShardingSyntax(OneTypeOp):
    """`%x <@mesh, [{"x"}, {}]>`"""

    HEAD: ClassVar[tuple[str, ...]] = ("sharding",)

    @classmethod
    def parse_head(cls, parser: Parser, properties: Properties) -> list[UnresolvedOperand]:
        operands, kind = parse_operands(parser), cls.FIELDS["sharding"].kind
        properties["sharding"] = kind(kind.parse_parameter(parser))
        return operands

    def print_head(self, printer: Printer) -> None:
        self.print_clauses(printer)
        printer.print_string(f" <{self.get('sharding').data}>")


class MeshSyntax(PrettyOp):
    """`@mesh = <["x"=1]>`"""

    HEAD: ClassVar[tuple[str, ...]] = ("sym_name", "mesh")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name, _, kind = parser.parse_symbol_name(), parser.parse_punctuation("="), cls.FIELDS["mesh"].kind
        mesh = kind(kind.parse_parameter(parser))
        return cls.assembled((), (), {"sym_name": name, "mesh": mesh} | parser.parse_optional_attr_dict())

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {SymbolRefAttr(self.get('sym_name'))} = <{self.get('mesh').data}>")
        self.print_attributes(printer)


class ReduceSyntax(PrettyOp):
    """`(%x init: %zero) applies stablehlo.add across dimensions = [1] : types`, or with a `reducer` after those."""

    HEAD: ClassVar[tuple[str, ...]] = ("dimensions",)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        def pair() -> tuple[UnresolvedOperand, UnresolvedOperand]:
            with parser.in_parens():
                operand = parser.parse_unresolved_operand()
                _expect(parser, "init :")
                return operand, parser.parse_unresolved_operand()

        def argument() -> Parser.Argument:
            parsed = parser.parse_argument()
            parsed.location = parser.parse_optional_location()
            return parsed

        inputs, initial = zip(*parser.parse_comma_separated_list(parser.Delimiter.NONE, pair))
        applied = (
            parser._get_op_by_name(parser.parse_identifier()) if parser.parse_optional_keyword("applies") else None
        )
        _expect(parser, "across dimensions =")
        entries = {"dimensions": ints(parse_ints(parser))} | parser.parse_optional_attr_dict()
        types, results = cls.parse_types(parser, 2 * len(inputs))
        operands = parser.resolve_operands([*inputs, *initial], types, parser.pos)
        if applied:
            block = Block(arg_types=[types[-1]] * 2)
            combined = applied.create(operands=block.args, result_types=types[-1:])
            block.add_ops([combined, OPS["stablehlo.return"].create(operands=combined.results)])
            return cls.assembled(operands, results, entries, Region(block))
        parser.parse_keyword("reducer")
        pairs = [parser.parse_comma_separated_list(parser.Delimiter.PAREN, argument) for _ in inputs]
        arguments = [each for side in zip(*pairs, strict=True) for each in side]
        return cls.assembled(operands, results, entries, parser.parse_region(arguments))

    def _applied(self) -> Operation | None:
        block = self.regions[0].block
        match list(block.ops):
            case [op, end] if (tuple(op.operands), tuple(end.operands)) == (block.args, tuple(op.results)):
                is_bare = not (op.properties or op.attributes or op.regions) and len(self.operands) == 2
                return op if is_bare and {*block.arg_types, *op.result_types} == {self.operand_types[1]} else None
        return None

    def print(self, printer: Printer) -> None:
        count, applied = len(self.operands) // 2, self._applied()
        for index in range(count):
            printer.print_string(", (" if index else "(")
            printer.print_list(self.operands[index::count], printer.print_operand, " init: ")
            printer.print_string(")")
        printer.print_string(f" applies {applied.name}" if applied else "")
        printer.print_string(f" across dimensions = {listed(self.get('dimensions'))}")
        self.print_attributes(printer)
        self.print_types(printer)
        if not applied:
            printer.print_string(" reducer")
            for index in range(count):
                with printer.in_parens():
                    printer.print_list(self.regions[0].block.args[index::count], printer.print_block_argument)
                printer.print_string(" ")
            printer.print_region(self.regions[0], print_entry_block_args=False)


class WhileSyntax(PrettyOp):
    """`(%i = %zero) : tensor<i32> cond {...} do {...}`. Both regions call their arguments alike."""

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        def pair() -> tuple[Parser.UnresolvedArgument, UnresolvedOperand]:
            argument, _ = parser.parse_argument(expect_type=False), parser.parse_punctuation("=")
            return argument, parser.parse_unresolved_operand()

        pairs = parser.parse_comma_separated_list(parser.Delimiter.PAREN, pair)
        types = parse_type_list(parser) if parser.parse_optional_punctuation(":") else []
        operands = parser.resolve_operands([operand for _, operand in pairs], types, parser.pos)
        attributes, regions = parser.parse_optional_attr_dict_with_keyword(), []
        for keyword in ("cond", "do"):
            parser.parse_keyword(keyword)
            regions.append(parser.parse_region([name.resolve(type) for (name, _), type in zip(pairs, types)]))
        return cls.assembled(operands, types, dict(attributes.data if attributes else {}), *regions)

    def print(self, printer: Printer) -> None:
        test, body = (region.block.args for region in self.regions)
        with printer.in_parens():
            printer.print_list(zip(body, self.operands), lambda x: printer.print_list(x, printer.print_operand, " = "))
        printer.print_string(" : " * bool(body))
        printer.print_list(self.operand_types, printer.print_attribute)
        self.print_attributes(printer, keyword=True)
        printer._ssa_values.update({own: printer._ssa_values[other] for own, other in zip(test, body)})
        for keyword, region in zip(("cond", "do"), self.regions):
            printer.print_string(f" {keyword} ")
            printer.print_region(region, print_entry_block_args=False)
