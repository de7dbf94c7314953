"""Random numbers."""

from netwright.dialects.nn.base import FLOATS
from netwright.dialects.nn.kernel_ops import KernelOp
from netwright.ir.definition import define_op, operand, result
from netwright.ir.params import Choice, Flag, Int
from netwright.ir.types import TensorSpec
from netwright.runtime.kernels import random


@define_op("nn.random")
class RandomOp(KernelOp):
    """Standard normal numbers, or uniform ones in [0, 1), in the type of `like`. A `seed` fixes them.

    They come from NumPy's default generator, or from its Mersenne `twister`, whose seeds have 32 bits.
    It is not pure, so passes neither fold it nor merge two of them.
    """

    KERNEL = random.draw
    like = operand()
    distribution = Choice("normal", "uniform")
    seed = Int(default=-1)
    twister = Flag(default=False)
    result = result()

    def infer(self, like: TensorSpec) -> TensorSpec:
        FLOATS.check(like)
        return like
