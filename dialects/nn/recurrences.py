"""Arithmetic in which each step needs the one before, so that it is not a loop nest."""

from collections.abc import Callable
from typing import Any, ClassVar

from xdsl.dialects.builtin import TensorType
from xdsl.irdl import irdl_op_definition, operand_def, result_def

from netwright.dialects.nn.base import FLOATS, NUMBERS, require_rank, require_size
from netwright.dialects.nn.library import LibraryOp
from netwright.ir.params import Axis, Choice
from netwright.ir.types import TensorSpec
from netwright.runtime.kernels import recurrences


@irdl_op_definition
class CumulativeOp(LibraryOp):
    """The sum or product of each element and all before it along `axis`."""

    name = "nn.cumulative"
    KERNEL: ClassVar[Callable[..., Any]] = recurrences.cumulative
    WIDENS: ClassVar[bool] = True
    x = operand_def(TensorType)
    axis = Axis()
    reduction = Choice("add", "mul", default="add")
    result = result_def(TensorType)

    def infer(self, x: TensorSpec) -> TensorSpec:
        NUMBERS.check(x)
        return x


@irdl_op_definition
class DeterminantOp(LibraryOp):
    """The determinants of the square matrices in the last two axes."""

    name = "nn.determinant"
    KERNEL: ClassVar[Callable[..., Any]] = recurrences.determinant
    WIDENS: ClassVar[bool] = True
    x = operand_def(TensorType)
    result = result_def(TensorType)

    def infer(self, x: TensorSpec) -> TensorSpec:
        FLOATS.check(x)
        require_rank("x", x, 2)
        rows, columns = x.shape[-2:]
        require_size(rows, columns, f"the matrices must be square, but are {rows} x {columns}")
        return x.with_shape(x.shape[:-2])
