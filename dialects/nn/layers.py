"""Layers that a library kernel computes."""

from collections.abc import Callable
from typing import Any, ClassVar

from xdsl.dialects.builtin import TensorType
from xdsl.irdl import irdl_op_definition, operand_def, result_def

from netwright.dialects.nn.base import FLOATS, INTEGERS, require_length, require_shape
from netwright.dialects.nn.library import LibraryOp
from netwright.ir.op import require
from netwright.ir.params import Axis, Choice, Flag, Int, Ints
from netwright.ir.types import TensorSpec
from netwright.runtime.kernels import layers


@irdl_op_definition
class DftOp(LibraryOp):
    """The discrete Fourier transform along `axis`. The inverse divides by the length.

    The last axis holds the real and imaginary parts. `x` may have only the real one.
    """

    name = "nn.dft"
    KERNEL: ClassVar[Callable[..., Any]] = layers.dft
    x = operand_def(TensorType)
    axis = Axis()
    inverse = Flag(default=False)
    result = result_def(TensorType)

    def infer(self, x: TensorSpec) -> TensorSpec:
        FLOATS.check(x)
        require(self.axis < x.rank - 1, "the last axis holds the parts of a number, and cannot be transformed")
        require(x.shape[-1] in (1, 2), f"the last axis must have size 1 or 2, but has {x.shape[-1]}")
        return x.with_shape((*x.shape[:-1], 2))


@irdl_op_definition
class RoiAlignOp(LibraryOp):
    """Each box (left, top, right, bottom) of the image of `x` that `images` names, pooled into `bins`.

    A bin has `samples` bilinear samples along each axis, or with 0 about one for each pixel. As in ONNX,
    "max" is the largest of the weighted pixels that the samples are the sums of.
    """

    name = "nn.roi_align"
    KERNEL: ClassVar[Callable[..., Any]] = layers.roi_align
    WIDENS: ClassVar[bool] = True
    x = operand_def(TensorType)
    boxes = operand_def(TensorType)
    images = operand_def(TensorType)
    kind = Choice("max", "avg")
    bins = Ints()
    samples = Int(default=0)
    result = result_def(TensorType)

    def infer(self, x: TensorSpec, boxes: TensorSpec, images: TensorSpec) -> TensorSpec:
        FLOATS.check(x, boxes)
        INTEGERS.check(images)
        require((x.rank, images.rank) == (4, 1), "x must have rank 4, and the images rank 1")
        require_shape("the boxes", boxes, (*images.shape, 4))
        require_length("bins", self.bins, 2)
        require(min(self.bins) > 0 and self.samples >= 0, "bins must be positive, and samples not negative")
        return x.with_shape((boxes.shape[0], x.shape[1], *self.bins))
