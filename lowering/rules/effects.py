"""Effects are calls of library kernels. Calls stay in program order, which respects every control edge."""

from xdsl.dialects import cf

from netwright.dialects import nn
from netwright.loops.builder import LoopBuilder
from netwright.loops.scalars import LoopTensor
from netwright.lowering.interface import lowering
from netwright.runtime import kernels


@lowering
def lower_assert(b: LoopBuilder, op: nn.AssertOp, *operands: LoopTensor) -> list[LoopTensor]:
    if op.is_guard:
        b.insert(cf.AssertOp(b.element(operands[0]), op.message))
        return []
    return b.call(kernels.effects.check, operands, message=op.message)


@lowering
def lower_print(b: LoopBuilder, op: nn.PrintOp, *values: LoopTensor) -> list[LoopTensor]:
    return b.call(kernels.effects.show, values, message=op.message)
