"""From a row of a table to an op class, and the syntax that most of the ops share:

%y = stablehlo.pad %x, %zero, low = [1], high = [0], interior = [0] {other attributes} : types
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, TypeAlias

from xdsl.dialects.builtin import (
    BoolAttr,
    ComplexType,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    FunctionType,
    IntegerAttr,
    StringAttr,
    TensorType,
    TupleType,
    i1,
    i64,
)
from xdsl.ir import Attribute, Region
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_region_def,
    var_result_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import OpTrait, Pure, RecursiveMemoryEffect

from netwright.dialects.stablehlo.attributes import Keyword, listed, parse_ints, plain
from netwright.ir.dialect_registry import add_op

Properties: TypeAlias = dict[str, Attribute]
Types: TypeAlias = Sequence[Attribute]


@dataclass(frozen=True)
class Property:
    """A property. With a `keyword` it is written as a clause, and otherwise in the dictionary of attributes."""

    kind: Any
    parse: Callable[[Parser], Attribute] = Parser.parse_attribute
    format: Callable[[Any], str] = str
    keyword: str = ""
    is_optional: bool = False

    def __call__(self, keyword: str) -> "Property":
        return replace(self, keyword=keyword)

    @property
    def optional(self) -> "Property":
        return replace(self, is_optional=True)

    def definition(self, name: str) -> Any:
        return (opt_prop_def if self.is_optional else prop_def)(self.kind, prop_name=name)


def ints(values: Sequence[int]) -> Attribute:
    return DenseArrayBase.from_list(i64, values)


def choice(kind: type[Keyword]) -> Property:
    return Property(kind, lambda parser: kind(kind.parse_parameter(parser)), plain)


INT = Property(IntegerAttr, lambda parser: IntegerAttr(parser.parse_integer(), i64), lambda x: str(plain(x)))
# Before 2024, lists were dense tensors.
INTS = Property(DenseArrayBase | DenseIntOrFPElementsAttr, lambda p: ints(parse_ints(p)), lambda x: listed(plain(x)))
FLAG = Property(IntegerAttr, lambda parser: BoolAttr.from_bool(parser.parse_boolean())).optional
TEXT = Property(StringAttr)
IGNORED = Property(Attribute).optional


class HloOp(IRDLOperation):
    """Unless a subclass says otherwise, it has only the generic syntax."""

    FIELDS: ClassVar[dict[str, Property]]

    def get(self, name: str, default: Any = None) -> Any:
        """A property or attribute, as plain data."""
        attribute = self.get_attr_or_prop(name)
        return default if attribute is None else plain(attribute)


class PrettyOp(HloOp):
    """A head, the other attributes, and the types. The head is the operands and the clauses."""

    HEAD: ClassVar[tuple[str, ...]] = ()
    """The properties that a subclass writes in the head itself."""

    @classmethod
    def parse_head(cls, parser: Parser, properties: Properties) -> list[UnresolvedOperand]:
        operands = parse_operands(parser)
        cls.parse_clauses(parser, properties)
        return operands

    @classmethod
    def parse_clauses(cls, parser: Parser, properties: Properties) -> None:
        for name, field in cls.FIELDS.items():
            if field.keyword and parser.parse_optional_keyword(field.keyword):
                parser.parse_punctuation("=")
                properties[name] = field.parse(parser)
                parser.parse_optional_punctuation(",")

    def print_head(self, printer: Printer) -> None:
        self.print_clauses(printer)

    def print_clauses(self, printer: Printer, *first: str) -> None:
        """After the operands."""
        fields = ((field, self.properties.get(name)) for name, field in self.FIELDS.items() if field.keyword)
        clauses = [*first, *(f"{field.keyword} = {field.format(x)}" for field, x in fields if x is not None)]
        printer.print_string(" " * bool(self.operands or clauses))
        printer.print_list(self.operands, printer.print_operand)
        printer.print_string(", " * bool(self.operands and clauses) + ", ".join(clauses))

    @classmethod
    def expand_types(cls, types: Types, count: int) -> tuple[Types, Types] | None:
        """The types of the `count` operands and of the results, from a list without an arrow."""
        return ([*types] * count, types) if len(types) == 1 else None

    def short_types(self) -> Types | None:
        """The inverse of `expand_types`, for an op that is written so."""
        return None

    @classmethod
    def parse_types(cls, parser: Parser, count: int) -> tuple[Types, Types]:
        parser.parse_punctuation(":")
        start, types = parser.pos, parse_type_list(parser)
        if isinstance(types[0], FunctionType):
            return types[0].inputs.data, types[0].outputs.data
        if parser.parse_optional_punctuation("->"):
            several = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parser.parse_type)
            return types, several or [parser.parse_type()]
        return cls.expand_types(types, count) or parser.raise_error("expected the types as (...) -> ...", start)

    def print_types(self, printer: Printer) -> None:
        printer.print_string(" : ")
        short = self.short_types()
        full = short and self.expand_types(short, len(self.operands))
        if short and full and tuple(map(tuple, full)) == (tuple(self.operand_types), tuple(self.result_types)):
            printer.print_list(short, printer.print_attribute)
        else:
            printer.print_operation_type(self)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        properties: Properties = {}
        operands = cls.parse_head(parser, properties)
        attributes = parser.parse_optional_attr_dict()
        inputs, outputs = cls.parse_types(parser, len(operands))
        return cls.assembled(parser.resolve_operands(operands, inputs, parser.pos), outputs, properties | attributes)

    @classmethod
    def assembled(cls, operands: Any, types: Types, entries: Properties, *regions: Region) -> Self:
        properties = {name: entries.pop(name) for name in cls.FIELDS if name in entries}
        return cls.create(
            operands=operands, result_types=types, properties=properties, attributes=entries, regions=regions
        )

    def print_attributes(self, printer: Printer, keyword: bool = False) -> None:
        written = {*self.HEAD, *(name for name, field in self.FIELDS.items() if field.keyword)}
        others = {name: value for name, value in self.properties.items() if name not in written}
        printer.print_op_attributes(others | self.attributes, print_keyword=keyword)

    def print(self, printer: Printer) -> None:
        self.print_head(printer)
        self.print_attributes(printer)
        self.print_types(printer)


class OneTypeOp(PrettyOp):
    """Where the operands have the type of the result, it is written once."""

    def short_types(self) -> Types:
        return self.result_types


class ArrowOp(PrettyOp):
    """`: T, T -> T`, as `chlo` has it."""

    def print_types(self, printer: Printer) -> None:
        printer.print_string(" : ")
        printer.print_list(self.operand_types, printer.print_attribute)
        results = ", ".join(map(str, self.result_types))
        printer.print_string(f" -> {results}" if len(self.results) == 1 else f" -> ({results})")


class PairwiseOp(OneTypeOp):
    """Each result has the type of its operand."""

    @classmethod
    def expand_types(cls, types: Types, count: int) -> tuple[Types, Types]:
        return types, types


class SelectSyntax(PrettyOp):
    @classmethod
    def expand_types(cls, types: Types, count: int) -> tuple[Types, Types] | None:
        return ([*types, types[1]], types[1:]) if len(types) == 2 else None

    def short_types(self) -> Types:
        return self.operand_types[:2]


class PartsOp(OneTypeOp):
    """The operands are the parts of a tuple, or of a complex number."""

    @classmethod
    def expand_types(cls, types: Types, count: int) -> tuple[Types, Types] | None:
        match types:
            case [TupleType() as whole]:
                return whole.types.data, types
            case [TensorType(element_type=ComplexType() as element) as whole]:
                return [TensorType(element.element_type, whole.shape)] * 2, types
        return None


def parse_operands(parser: Parser) -> list[UnresolvedOperand]:
    """With the comma after the last, if a clause follows."""
    operands = []
    while operand := parser.parse_optional_unresolved_operand():
        operands.append(operand)
        if not parser.parse_optional_punctuation(","):
            break
    return operands


def parse_type_list(parser: Parser) -> list[Attribute]:
    return list(parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type))


def flags(values: Sequence[bool]) -> Attribute:
    return DenseArrayBase.from_list(i1, values)


def _parts(names: str, one: Callable[[], Any], many: Callable[[], Any]) -> dict[str, Any]:
    return {name.lstrip("*"): many() if name.startswith("*") else one() for name in names.split()}


def op_definer(dialect: str, module: str) -> Callable[..., None]:
    def define(
        names: str,
        operands: str,
        syntax: type[HloOp] = PrettyOp,
        /,
        *,
        results: str = "result",
        regions: str = "",
        traits: Sequence[OpTrait] | None = None,
        **fields: Property,
    ) -> None:
        """Define each op of `names`. A star marks the operand, result or region of which there are any number."""
        traits = [RecursiveMemoryEffect() if regions else Pure()] if traits is None else traits
        for name in names.split():
            members = {
                "name": f"{dialect}.{name}",
                "__module__": module,
                "__annotations__": {"FIELDS": ClassVar},
                "FIELDS": fields,
                "traits": traits_def(*traits),
                **_parts(operands, operand_def, var_operand_def),
                **_parts(results, result_def, var_result_def),
                **_parts(regions, lambda: region_def("single_block"), lambda: var_region_def("single_block")),
                **{f"{key}_attr": field.definition(key) for key, field in fields.items()},
            }
            add_op(irdl_op_definition(type(f"{name.title().replace('_', '')}Op", (syntax,), members)), module)

    return define
