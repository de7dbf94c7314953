"""Effects are calls of library kernels. Calls stay in program order, which respects every control edge."""

from netwright.dialects import nn
from netwright.runtime import kernels
from netwright.transforms.lower.builder import LoopBuilder, lowering
from netwright.transforms.lower.scalars import Tensor


@lowering
def lower_assert(b: LoopBuilder, op: nn.AssertOp, *operands: Tensor) -> list[Tensor]:
    return b.call(kernels.effects.check, operands, message=op.message)


@lowering
def lower_print(b: LoopBuilder, op: nn.PrintOp, *values: Tensor) -> list[Tensor]:
    return b.call(kernels.effects.show, values, message=op.message)
