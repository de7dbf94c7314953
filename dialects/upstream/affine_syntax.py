"""The ops and the syntax of MLIR's `affine` that xDSL lacks. Importing this file puts them in xDSL's dialect.

xDSL has no `affine.max`, no syntax for `affine.if`, and an `affine.parallel` that is not MLIR's. In a subscript it
takes every value for a symbol, and prints the wrong value for a symbol that stands beside dimensions.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, Self

from xdsl.dialects import affine
from xdsl.dialects.builtin import (
    AffineMapAttr,
    AffineSetAttr,
    ArrayAttr,
    DenseIntElementsAttr,
    IndexType,
    IntegerAttr,
    MemRefType,
    TensorType,
    i32,
    i64,
)
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.ir.affine import AffineBinaryOpExpr, AffineBinaryOpKind, AffineDimExpr, AffineExpr, AffineMap, AffineSymExpr
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import AffineParser, Parser
from xdsl.printer import Printer
from xdsl.traits import Pure, RecursiveMemoryEffect

REDUCTIONS = (
    *("addf", "addi", "assign", "maximumf", "maxs", "maxu", "minimumf", "mins", "minu", "mulf", "muli", "ori", "andi"),
    *("maxnumf", "minnumf"),
)
"""In the order of MLIR's `AtomicRMWKind`."""


class _InlineMap:
    """Reads expressions that name values, as `%i * 2 + symbol(%n)` does, into a map and its operands."""

    def __init__(self, parser: Parser) -> None:
        self.parser, self.results = parser, list[AffineExpr]()
        self.dims: list[SSAValue] = []
        self.symbols: list[SSAValue] = []

    def _variable(self) -> AffineExpr | None:
        if self.parser.parse_optional_keyword("symbol"):
            with self.parser.in_parens():
                return AffineExpr.symbol(_position(self.symbols, self.parser.parse_operand(IndexType())))
        value = self.parser.parse_optional_operand(IndexType())
        return None if value is None else AffineExpr.dimension(_position(self.dims, value))

    def parse_result(self) -> None:
        self.results.append(AffineParser(self.parser._parser_state)._parse_affine_expr(self._variable))

    def parse_groups(self, keyword: str) -> DenseIntElementsAttr:
        """The number of results in each bound of a list like `(0, max(%i, 4))`."""

        def parse_group() -> int:
            if self.parser.parse_optional_keyword(keyword):
                return len(self.parser.parse_comma_separated_list(Parser.Delimiter.PAREN, self.parse_result))
            self.parse_result()
            return 1

        counts = self.parser.parse_comma_separated_list(Parser.Delimiter.PAREN, parse_group)
        return DenseIntElementsAttr.from_list(TensorType(i32, [len(counts)]), counts)

    @property
    def map(self) -> AffineMapAttr:
        return AffineMapAttr(AffineMap(len(self.dims), len(self.symbols), tuple(self.results)))

    @property
    def operands(self) -> list[SSAValue]:
        return self.dims + self.symbols


def _position(values: list[SSAValue], value: SSAValue) -> int:
    values += [value] * (value not in values)
    return values.index(value)


def _print_inline(printer: Printer, results: Sequence[AffineExpr], map: AffineMap, values: Sequence[SSAValue]) -> None:
    def print_expression(expression: AffineExpr, is_operand: bool = False) -> None:
        if isinstance(expression, AffineBinaryOpExpr):
            printer.print_string("(" * is_operand)
            print_expression(expression.lhs, expression.kind != AffineBinaryOpKind.Add)
            printer.print_string(f" {expression.kind.get_token()} ")
            print_expression(expression.rhs, expression.kind != AffineBinaryOpKind.Add)
            printer.print_string(")" * is_operand)
        elif isinstance(expression, AffineDimExpr):
            printer.print_operand(values[expression.position])
        elif isinstance(expression, AffineSymExpr):
            with printer.delimited("symbol(", ")"):
                printer.print_operand(values[map.num_dims + expression.position])
        else:
            printer.print_string(str(expression))

    printer.print_list(results, print_expression)


def _parse_access(parser: Parser) -> tuple[SSAValue, AffineMap, Sequence[SSAValue], MemRefType]:
    buffer, subscripts = parser.parse_unresolved_operand(), _InlineMap(parser)
    parser.parse_comma_separated_list(Parser.Delimiter.SQUARE, subscripts.parse_result)
    parser.parse_punctuation(":")
    if not isinstance(type := parser.parse_type(), MemRefType):
        parser.raise_error("expected a memref type")
    return parser.resolve_operand(buffer, type), subscripts.map.data, subscripts.operands, type


def _print_subscripts(printer: Printer, map: AffineMap, operands: Sequence[SSAValue]) -> None:
    with printer.in_square_brackets():
        _print_inline(printer, map.results, map, operands)


def _parse_result_types(parser: Parser) -> list[Attribute]:
    if not parser.parse_optional_punctuation("->"):
        return []
    types = parser.parse_optional_comma_separated_list(Parser.Delimiter.PAREN, parser.parse_type)
    return [parser.parse_type()] if types is None else [*types]


def _print_result_types(printer: Printer, op: Operation) -> None:
    if op.results:
        with printer.delimited(" -> (", ")"):
            printer.print_list(op.result_types, printer.print_attribute)


def _parse_body(parser: Parser, arguments: Sequence[Parser.Argument] = ()) -> Region:
    region = parser.parse_region(arguments)
    if not isinstance(region.block.last_op, affine.YieldOp):
        region.block.add_op(affine.YieldOp.get())
    return region


def _print_body(printer: Printer, op: Operation, region: Region) -> None:
    printer.print_string(" ")
    printer.print_region(region, print_entry_block_args=False, print_block_terminators=bool(op.results))


def _parse_condition(cls: type[affine.IfOp], parser: Parser) -> affine.IfOp:
    if not isinstance(condition := parser.parse_attribute(), AffineSetAttr):
        parser.raise_error("expected an affine set")
    lists = (
        parser.parse_optional_comma_separated_list(brackets, lambda: parser.parse_operand(IndexType()))
        for brackets in (Parser.Delimiter.PAREN, Parser.Delimiter.SQUARE)
    )
    operands, types = [value for values in lists for value in values or ()], _parse_result_types(parser)
    regions = [_parse_body(parser), _parse_body(parser) if parser.parse_optional_keyword("else") else Region()]
    properties, attributes = {"condition": condition}, parser.parse_optional_attr_dict()
    return cls.create(
        operands=operands, result_types=types, properties=properties, attributes=attributes, regions=regions
    )


def _print_condition(op: affine.IfOp, printer: Printer) -> None:
    dims, symbols = op.operands[: op.condition.data.num_dims], op.operands[op.condition.data.num_dims :]
    with printer.delimited(f" {op.condition}(", ")"):
        printer.print_list(dims, printer.print_operand)
    if symbols:
        with printer.in_square_brackets():
            printer.print_list(symbols, printer.print_operand)
    _print_result_types(printer, op)
    _print_body(printer, op, op.then_region)
    if op.else_region.blocks:
        printer.print_string(" else")
        _print_body(printer, op, op.else_region)
    printer.print_op_attributes(op.attributes)


@irdl_op_definition
class AffineMaxOp(IRDLOperation):
    name = "affine.max"
    arguments = var_operand_def(IndexType)
    result = result_def(IndexType)
    map = prop_def(AffineMapAttr)
    traits = traits_def(Pure())

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        twin = affine.MinOp.parse(parser)
        op = cls.create(operands=twin.operands, result_types=twin.result_types, properties=twin.properties)
        twin.drop_all_references()
        return op

    def print(self: Any, printer: Printer) -> None:
        affine.MinOp.print(self, printer)


@irdl_op_definition
class AffineParallelOp(IRDLOperation):
    name = "affine.parallel"
    map_operands = var_operand_def(IndexType)
    res = var_result_def()
    reductions = prop_def(ArrayAttr[IntegerAttr])
    lowerBoundsMap = prop_def(AffineMapAttr)
    lowerBoundsGroups = prop_def(DenseIntElementsAttr)
    upperBoundsMap = prop_def(AffineMapAttr)
    upperBoundsGroups = prop_def(DenseIntElementsAttr)
    steps = prop_def(ArrayAttr[IntegerAttr])
    body = region_def("single_block")
    traits = traits_def(RecursiveMemoryEffect())

    def bounds(self) -> Iterator[tuple[list[AffineMap], Sequence[SSAValue]]]:
        """The lower bounds and then the upper ones: a map for each loop, and the operands of those maps."""
        operands = iter(self.operands)
        for side in ("lower", "upper"):
            whole, counts = getattr(self, f"{side}BoundsMap").data, getattr(self, f"{side}BoundsGroups").get_values()
            results = iter(whole.results)
            maps = [AffineMap(whole.num_dims, whole.num_symbols, tuple(islice(results, count))) for count in counts]
            yield maps, list(islice(operands, whole.num_dims + whole.num_symbols))

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        def parse_list(keyword: str, parse_item: Any) -> list[Any] | None:
            is_there = not keyword or parser.parse_optional_keyword(keyword)
            return parser.parse_comma_separated_list(Parser.Delimiter.PAREN, parse_item) if is_there else None

        def parse_reduction() -> int:
            if (name := parser.parse_str_literal()) not in REDUCTIONS:
                parser.raise_error(f"there is no reduction {name!r}")
            return REDUCTIONS.index(name)

        counters = parse_list("", lambda: parser.parse_argument(expect_type=False).resolve(IndexType())) or []
        properties: dict[str, Attribute] = {}
        operands: list[SSAValue] = []
        for separator, side, keyword in (("=", "lower", "max"), ("to", "upper", "min")):
            parser.parse_characters(separator)
            properties[f"{side}BoundsGroups"] = (bounds := _InlineMap(parser)).parse_groups(keyword)
            properties[f"{side}BoundsMap"] = bounds.map
            operands += bounds.operands
        steps = parse_list("step", parser.parse_integer) or [1] * len(counters)
        for name, numbers in (("steps", steps), ("reductions", parse_list("reduce", parse_reduction) or [])):
            properties[name] = ArrayAttr(IntegerAttr(number, i64) for number in numbers)
        types, body = _parse_result_types(parser), _parse_body(parser, counters)
        attributes = parser.parse_optional_attr_dict()
        return cls.create(
            operands=operands, result_types=types, properties=properties, attributes=attributes, regions=[body]
        )

    def print(self, printer: Printer) -> None:
        with printer.delimited(" (", ")"):
            printer.print_list(self.body.block.args, printer.print_operand)
        for separator, keyword, (maps, operands) in zip(("=", "to"), ("max", "min"), self.bounds()):
            with printer.delimited(f" {separator} (", ")"):
                for loop, map in enumerate(maps):
                    is_group = len(map.results) > 1
                    with printer.delimited(", " * bool(loop) + f"{keyword}(" * is_group, ")" * is_group):
                        _print_inline(printer, map.results, map, operands)
        if set(steps := [step.value.data for step in self.steps]) - {1}:
            printer.print_string(f" step ({', '.join(str(step) for step in steps)})")
        if names := [f'"{REDUCTIONS[kind.value.data]}"' for kind in self.reductions]:
            printer.print_string(f" reduce ({', '.join(names)})")
        _print_result_types(printer, self)
        _print_body(printer, self, self.body)
        printer.print_op_attributes(self.attributes)


_xdsl: Any = affine
_xdsl._parse_affine_memref_access, _xdsl._print_affine_map_of_ssa_ids = _parse_access, _print_subscripts
_xdsl.IfOp.parse, _xdsl.IfOp.print = classmethod(_parse_condition), _print_condition
_xdsl.Affine._operations.remove(affine.ParallelOp)
_xdsl.Affine._operations.extend([AffineMaxOp, AffineParallelOp])
