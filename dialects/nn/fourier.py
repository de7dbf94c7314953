"""The discrete Fourier transform."""

from netwright.dialects.nn.base import FLOATS
from netwright.dialects.nn.kernel_ops import LibraryOp
from netwright.ir.definition import define_op, operand, result
from netwright.ir.op import require
from netwright.ir.params import Axis, Flag
from netwright.ir.types import TensorSpec
from netwright.runtime.kernels import layers


@define_op("nn.dft")
class DftOp(LibraryOp):
    """The discrete Fourier transform along `axis`. The inverse divides by the length.

    The last axis holds the real and imaginary parts. `x` may have only the real one.
    """

    KERNEL = layers.dft
    x = operand()
    axis = Axis()
    inverse = Flag(default=False)
    result = result()

    def infer(self, x: TensorSpec) -> TensorSpec:
        FLOATS.check(x)
        require(self.axis < x.rank - 1, "the last axis holds the parts of a number, and cannot be transformed")
        require(x.shape[-1] in (1, 2), f"the last axis must have size 1 or 2, but has {x.shape[-1]}")
        return x.with_shape((*x.shape[:-1], 2))
