"""Ops that are run for their effect. No pass removes or merges them unless it is asked to.

The exception is an assert whose condition is a true constant, since it has no effect.
"""

from netwright.ir.definition import define_op, operand
from netwright.ir.op import GraphOp, require
from netwright.ir.params import Flag, Text
from netwright.ir.types import TensorSpec, element_type
from netwright.runtime import kernels
from netwright.runtime.arrays import BOOL, Array


@define_op("nn.assert")
class AssertOp(GraphOp):
    """Stop the run with `message`, and the values of `details`, unless all of `condition` is true.

    One that `is_guard` checks what a pass assumed, and so a model compiles again when it fails.
    """

    condition = operand()
    details = operand(variadic=True)
    message = Text(default="")
    is_guard = Flag(default=False)

    def infer(self, condition: TensorSpec, *details: TensorSpec) -> list[TensorSpec]:
        require(condition.dtype == BOOL, f"the condition must be i1, but is {element_type(condition.dtype)}")
        require(not (self.is_guard and condition.rank), "a guard's condition must be a scalar")
        return []

    def evaluate(self, *operands: Array) -> tuple[()]:
        kernels.effects.check(*operands, message=self.message)
        return ()


@define_op("nn.print")
class PrintOp(GraphOp):
    """Write `message` and the operands to standard output."""

    values = operand(variadic=True)
    message = Text(default="")

    def infer(self, *values: TensorSpec) -> list[TensorSpec]:
        # A bare `nn.print` would not parse back: the next op's result would read as its operand.
        require(values or self.message, "there is neither a message nor a value")
        return []

    def evaluate(self, *values: Array) -> tuple[()]:
        kernels.effects.show(*values, message=self.message)
        return ()
