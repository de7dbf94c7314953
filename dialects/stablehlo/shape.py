"""The ops of MLIR's `shape` dialect with which torch-mlir computes the dynamic sizes of StableHLO."""

from typing import ClassVar, Self

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, IndexType, TensorType
from xdsl.ir import Dialect, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, Pure

from netwright.dialects.stablehlo.attributes import listed, parse_ints
from netwright.dialects.stablehlo.definition import INTS, ArrowOp, OneTypeOp, PrettyOp, Types, op_definer
from netwright.dialects.stablehlo.syntax import ReturnSyntax
from netwright.ir.definition import register_dialect


@irdl_attr_definition
class WitnessType(ParametrizedAttribute, TypeAttribute):
    name = "shape.witness"


class ConstraintSyntax(PrettyOp):
    """Only the operands' types are written."""

    @classmethod
    def expand_types(cls, types: Types, count: int) -> tuple[Types, Types]:
        return types, [WitnessType()]

    def short_types(self) -> Types:
        return self.operand_types


class LiteralShapeSyntax(OneTypeOp):
    """`[3, 1] : tensor<2xindex>`"""

    HEAD: ClassVar[tuple[str, ...]] = ("shape",)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        attributes, sizes = parser.parse_optional_attr_dict(), parse_ints(parser)
        shape = DenseIntOrFPElementsAttr.from_list(TensorType(IndexType(), [len(sizes)]), sizes)
        return cls.assembled((), cls.parse_types(parser, 0)[1], attributes | {"shape": shape})

    def print(self, printer: Printer) -> None:
        self.print_attributes(printer)
        printer.print_string(f" {listed(self.get('shape'))}")
        self.print_types(printer)


class AssumingSyntax(PrettyOp):
    """`%witness -> (T) {...}`"""

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        witness, _ = parser.parse_operand(), parser.parse_punctuation("->")
        types, region = (
            parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_type),
            parser.parse_region(),
        )
        return cls.assembled([witness], types, parser.parse_optional_attr_dict(), region)

    def print(self, printer: Printer) -> None:
        self.print_head(printer)
        printer.print_string(f" -> ({', '.join(map(str, self.result_types))}) ")
        printer.print_region(self.regions[0])
        self.print_attributes(printer)


register_dialect(Dialect("shape", [], [WitnessType]))

define = op_definer("shape", __name__)

define("shape_of num_elements", "operand", ArrowOp)
define("broadcast", "*shapes", ArrowOp)
define("const_shape", "", LiteralShapeSyntax, shape=INTS)
define("cstr_broadcastable", "*shapes", ConstraintSyntax)
define("assuming", "witness", AssumingSyntax, results="*outputs", regions="body")
define("assuming_yield", "*values", ReturnSyntax, results="", traits=[IsTerminator(), Pure()])
