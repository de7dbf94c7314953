"""The `ins(...) outs(...) -> ...` that linalg's ops share, and the forms of them that xDSL cannot read."""

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, DenseIntOrFPElementsAttr, StringAttr, TensorType, i32, i64
from xdsl.dialects.linalg.abstract_ops import ConvOperation, NamedOperation, PoolingOperation
from xdsl.dialects.linalg.attrs import IteratorType, IteratorTypeAttr
from xdsl.dialects.linalg.ops import GenericOp
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer

_UNIT_STEPS = DenseIntOrFPElementsAttr.from_list(TensorType(i64, [2]), [1, 1])
"""MLIR's default, which xDSL's convolutions and pools lack."""


def parse_operands(parser: Parser, keyword: str) -> Sequence[SSAValue]:
    """`ins(%a, %b : f32, f32)`, or nothing."""
    start = parser.pos
    if not parser.parse_optional_keyword(keyword):
        return ()
    with parser.in_parens():
        names = parser.parse_comma_separated_list(Parser.Delimiter.NONE, parser.parse_unresolved_operand)
        parser.parse_punctuation(":")
        types = parser.parse_comma_separated_list(Parser.Delimiter.NONE, parser.parse_type)
    return parser.resolve_operands(names, types, start)


def parse_result_types(parser: Parser) -> Sequence[Attribute]:
    if not parser.parse_optional_punctuation("->"):
        return ()
    types = parser.parse_optional_comma_separated_list(Parser.Delimiter.PAREN, parser.parse_type)
    return parser.parse_comma_separated_list(Parser.Delimiter.NONE, parser.parse_type) if types is None else types


def parse_axes(parser: Parser, keyword: str) -> DenseArrayBase:
    parser.parse_keyword(keyword)
    parser.parse_punctuation("=")
    return DenseArrayBase.from_list(
        i64, parser.parse_comma_separated_list(Parser.Delimiter.SQUARE, parser.parse_integer)
    )


def _parse_assignments(parser: Parser, *keywords: str) -> dict[str, Attribute]:
    found = {}
    for keyword in keywords:
        if parser.parse_optional_keyword(keyword):
            parser.parse_punctuation("=")
            found[keyword] = parser.parse_attribute()
    return found


def _parse_extra_attributes(parser: Parser) -> dict[str, Attribute]:
    if not parser.parse_optional_keyword("attrs"):
        return {}
    parser.parse_punctuation("=")
    return parser.parse_optional_attr_dict()


def print_operands(printer: Printer, inputs: Sequence[SSAValue], outputs: Sequence[SSAValue]) -> None:
    for keyword, values in (("ins", inputs), ("outs", outputs)):
        if values:
            with printer.delimited(f" {keyword}(", ")"):
                printer.print_list(values, printer.print_operand)
                printer.print_string(" : ")
                printer.print_list((x.type for x in values), printer.print_attribute)


def print_result_types(printer: Printer, op: Operation) -> None:
    if op.results:
        printer.print_string(" -> ")
        printer.print_list(op.result_types, printer.print_attribute)


def tensor_types(outputs: Sequence[SSAValue]) -> list[Attribute]:
    return [x.type for x in outputs if isinstance(x.type, TensorType)]


def assemble(
    cls: type[Any],
    inputs: Sequence[SSAValue],
    outputs: Sequence[SSAValue],
    types: Sequence[Attribute],
    entries: dict[str, Attribute],
    *regions: Region,
) -> Any:
    """Those of the `entries` that are no properties of `cls` become attributes."""
    segments = {"operandSegmentSizes": DenseArrayBase.from_list(i32, [len(inputs), len(outputs)])}
    properties = {key: x for key, x in (entries | segments).items() if key in cls.get_irdl_definition().properties}
    attributes = {key: x for key, x in entries.items() if key not in properties}
    return cls.create(
        operands=[*inputs, *outputs], result_types=types, properties=properties, attributes=attributes, regions=regions
    )


def _parse_generic(cls: type[GenericOp], parser: Parser) -> Any:
    entries = parser.parse_optional_attr_dict()
    if isinstance(kinds := entries.get("iterator_types"), ArrayAttr):
        entries["iterator_types"] = ArrayAttr(
            IteratorTypeAttr(IteratorType(x.data)) if isinstance(x, StringAttr) else x for x in kinds
        )
    inputs, outputs = parse_operands(parser, "ins"), parse_operands(parser, "outs")
    entries |= _parse_extra_attributes(parser)
    body = parser.parse_region()
    return assemble(cls, inputs, outputs, parse_result_types(parser), entries, body)


def _parse_named(cls: type[NamedOperation], parser: Parser) -> Any:
    entries = _parse_assignments(parser, "kind", "indexing_maps") | parser.parse_optional_attr_dict()
    inputs, outputs = parse_operands(parser, "ins"), parse_operands(parser, "outs")
    entries |= _parse_extra_attributes(parser)
    if issubclass(cls, ConvOperation | PoolingOperation):
        entries = {"strides": _UNIT_STEPS, "dilations": _UNIT_STEPS, **entries}
    op = assemble(cls, inputs, outputs, parse_result_types(parser), entries)
    op.add_region(op.get_hidden_region(inputs, outputs))
    return op


def _print_named(op: NamedOperation, printer: Printer) -> None:
    definitions = op.get_irdl_definition().properties
    entries = op.attributes | {key: x for key, x in op.properties.items() if x != definitions[key].default_value}
    for key in ("operandSegmentSizes", "linalg.memoized_indexing_maps"):
        entries.pop(key, None)
    for keyword in ("kind", "indexing_maps"):
        if keyword in entries and keyword in definitions:
            printer.print_string(f" {keyword} = {entries.pop(keyword)}")
    printer.print_op_attributes(entries)
    print_operands(printer, op.inputs, op.outputs)
    print_result_types(printer, op)


_xdsl: Any = GenericOp, NamedOperation
_xdsl[0].parse = classmethod(_parse_generic)
_xdsl[1].parse, _xdsl[1].print = classmethod(_parse_named), _print_named
