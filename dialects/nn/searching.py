"""Ops that find elements. They give i64 indices, and a gather gives the elements."""

import numpy as np

from netwright.dialects.nn.base import (
    COMPARABLE,
    FLOATS,
    INTEGERS,
    NUMBERS,
    TensorOp,
    require_length,
    require_rank,
    require_shape,
)
from netwright.dialects.nn.kernel_ops import LibraryOp
from netwright.dialects.nn.movement import with_size
from netwright.ir.definition import define_op, operand, result
from netwright.ir.op import require
from netwright.ir.params import Axis, Flag, NewSizes, Sizes
from netwright.ir.sizes import always_less
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import I64, Array
from netwright.runtime.kernels import searching


@define_op("nn.top_k")
class TopKOp(TensorOp):
    """The indices of the `k` largest or smallest elements along `axis`, best first.

    Of equal elements the earlier is better. NaN is larger than any number.
    """

    WIDENS = True
    x = operand()
    k = Sizes()
    axis = Axis()
    largest = Flag(default=True)

    def infer(self, x: TensorSpec) -> TensorSpec:
        NUMBERS.check(x)
        require_length("k", self.k, 1)
        (k,), length = self.k, x.shape[self.axis]
        require(not always_less(length, k), f"cannot take {k} of the {length} elements along axis {self.axis}")
        return TensorSpec(I64, with_size(x.shape, self.axis, k))

    def evaluate(self, x: Array) -> Array:
        indices = np.empty(spec_of(self).static_shape, I64)
        searching.top_k(x, indices, axis=self.axis, largest=self.largest)
        return indices


@define_op("nn.non_zero")
class NonZeroOp(LibraryOp):
    """The coordinates of the `count` elements that are not zero, in row-major order. Each axis has a row."""

    KERNEL = searching.non_zero
    WIDENS = True
    x = operand()
    count = NewSizes()
    result = result()

    def infer(self, x: TensorSpec) -> TensorSpec:
        COMPARABLE.check(x)
        require_length("count", self.count, 1)
        return TensorSpec(I64, (x.rank, *self.count))


@define_op("nn.unique")
class UniqueOp(LibraryOp):
    """Sort the entries along the first axis into `count` groups of equal ones. All NaNs are equal, and largest.

    The results are each group's first entry, each entry's group, and each group's number of entries. The groups are
    in `ascending` order, or else in that of their first entries.
    """

    KERNEL = searching.unique
    WIDENS = True
    x = operand()
    count = NewSizes()
    ascending = Flag(default=True)
    firsts = result()
    groups = result()
    populations = result()

    def infer(self, x: TensorSpec) -> list[TensorSpec]:
        COMPARABLE.check(x)
        require_rank("x", x, 1)
        require_length("count", self.count, 1)
        return [TensorSpec(I64, shape) for shape in (self.count, x.shape[:1], self.count)]


@define_op("nn.non_max_suppression")
class NonMaxSuppressionOp(LibraryOp):
    """`count` rows of (batch, class, box): for each batch and class, up to `limit` boxes by falling score.

    A box is left out unless its score exceeds `score_threshold`, or if its intersection over union with a chosen box
    exceeds `iou_threshold`. `boxes` is B x N x 4, and `scores` B x C x N. A box is two opposite corners or, if
    `centered`, its centre and its sides.
    """

    KERNEL = searching.non_max_suppression
    WIDENS = True
    boxes = operand()
    scores = operand()
    limit = operand()
    iou_threshold = operand()
    score_threshold = operand(optional=True)
    count = NewSizes()
    centered = Flag(default=False)
    result = result()

    def infer(self, boxes: TensorSpec, scores: TensorSpec, limit: TensorSpec, *thresholds: TensorSpec) -> TensorSpec:
        FLOATS.check(boxes, scores, *thresholds)
        INTEGERS.check(limit)
        require(scores.rank == 3, f"the scores must have rank 3, but have rank {scores.rank}")
        require_shape("the boxes", boxes, (scores.shape[0], scores.shape[2], 4))
        require(all(spec.rank == 0 for spec in (limit, *thresholds)), "the limit and the thresholds must be scalars")
        require_length("count", self.count, 1)
        return TensorSpec(I64, (*self.count, 3))
