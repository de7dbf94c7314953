"""Random numbers."""

from collections.abc import Callable
from typing import Any, ClassVar

from xdsl.dialects.builtin import TensorType
from xdsl.irdl import irdl_op_definition, operand_def, result_def

from netwright.dialects.nn.base import FLOATS
from netwright.dialects.nn.library import KernelOp
from netwright.ir.params import Choice, Flag, Int
from netwright.ir.types import TensorSpec
from netwright.runtime.kernels import random


@irdl_op_definition
class RandomOp(KernelOp):
    """Standard normal numbers, or uniform ones in [0, 1), in the type of `like`. A `seed` fixes them.

    They come from NumPy's default generator, or from its Mersenne `twister`, whose seeds have 32 bits.
    It is not pure, so passes neither fold it nor merge two of them.
    """

    name = "nn.random"
    KERNEL: ClassVar[Callable[..., Any]] = random.draw
    like = operand_def(TensorType)
    distribution = Choice("normal", "uniform")
    seed = Int(default=-1)
    twister = Flag(default=False)
    result = result_def(TensorType)

    def infer(self, like: TensorSpec) -> TensorSpec:
        FLOATS.check(like)
        return like
