"""Pooling over regions of interest."""

from netwright.dialects.nn.base import FLOATS, INTEGERS, require_length, require_shape
from netwright.dialects.nn.kernel_ops import LibraryOp
from netwright.ir.definition import define_op, operand, result
from netwright.ir.op import require
from netwright.ir.params import Choice, Int, Ints
from netwright.ir.types import TensorSpec
from netwright.runtime.kernels import layers


@define_op("nn.roi_align")
class RoiAlignOp(LibraryOp):
    """Each box (left, top, right, bottom) of the image of `x` that `images` names, pooled into `bins`.

    A bin has `samples` bilinear samples along each axis, or with 0 about one for each pixel. As in ONNX,
    "max" is the largest of the weighted pixels that the samples are the sums of.
    """

    KERNEL = layers.roi_align
    WIDENS = True
    x = operand()
    boxes = operand()
    images = operand()
    kind = Choice("max", "avg")
    bins = Ints()
    samples = Int(default=0)
    result = result()

    def infer(self, x: TensorSpec, boxes: TensorSpec, images: TensorSpec) -> TensorSpec:
        FLOATS.check(x, boxes)
        INTEGERS.check(images)
        require((x.rank, images.rank) == (4, 1), "x must have rank 4, and the images rank 1")
        require_shape("the boxes", boxes, (*images.shape, 4))
        require_length("bins", self.bins, 2)
        require(min(self.bins) > 0 and self.samples >= 0, "bins must be positive, and samples not negative")
        return x.with_shape((boxes.shape[0], x.shape[1], *self.bins))
