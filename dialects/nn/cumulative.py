"""Running totals. Each step needs the one before, so they are not a loop nest."""

from netwright.dialects.nn.base import NUMBERS
from netwright.dialects.nn.kernel_ops import LibraryOp
from netwright.ir.definition import define_op, operand, result
from netwright.ir.params import Axis, Choice
from netwright.ir.types import TensorSpec
from netwright.runtime.kernels import recurrences


@define_op("nn.cumulative")
class CumulativeOp(LibraryOp):
    """The sum or product of each element and all before it along `axis`."""

    KERNEL = recurrences.cumulative
    WIDENS = True
    x = operand()
    axis = Axis()
    reduction = Choice("add", "mul", default="add")
    result = result()

    def infer(self, x: TensorSpec) -> TensorSpec:
        NUMBERS.check(x)
        return x
