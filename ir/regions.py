"""The bases of graph ops that hold regions, and of the ops that end those."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, Self

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, Region
from xdsl.irdl import IRDLOperation, traits_def, var_operand_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, Pure

from netwright.ir.op import GraphOp, Value, parse_defined_values
from netwright.ir.sizes import Size
from netwright.ir.types import TensorSpec
from netwright.ir.values import as_value
from netwright.runtime.arrays import Array


class RunRegion(Protocol):
    def __call__(self, region: Region, *arguments: Array) -> list[Array]:
        """What the region yields for these block arguments."""

    def call(self, function: FuncOp, *arguments: Array) -> list[Array]:
        """What the function returns."""

    def literal(self, spec: TensorSpec) -> TensorSpec:
        """`spec` with the present values of its sizes."""

    def bind(self, size: Size, value: int) -> None:
        """Give a value to a size that the op names."""


class RegionOp(GraphOp):
    """Its regions may read values from outside."""

    if TYPE_CHECKING:

        def evaluate_regions(self, run: RunRegion, *operands: Any, **_: Any) -> Sequence[Array]:
            """The op's meaning, in place of `evaluate`."""


class TerminatorOp(IRDLOperation):
    values = var_operand_def()
    traits = traits_def(IsTerminator(), Pure())

    def __init__(self, *values: Value) -> None:
        Operation.__init__(self, operands=[as_value(value) for value in values])

    def print(self, printer: Printer) -> None:
        if self.values:
            printer.print_string(" ")
            printer.print_list(self.values, printer.print_operand)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cls(*parse_defined_values(parser))
