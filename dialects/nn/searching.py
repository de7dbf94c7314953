"""Ops that find elements. They give i64 indices, and a gather gives the elements."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.irdl import irdl_op_definition, operand_def, opt_operand_def, result_def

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
from netwright.dialects.nn.library import LibraryOp
from netwright.dialects.nn.movement import with_size
from netwright.ir.op import require
from netwright.ir.params import Axis, Flag, NewSizes, Sizes
from netwright.ir.sizes import always_less
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import I64, Array
from netwright.runtime.kernels import searching


@irdl_op_definition
class TopKOp(TensorOp):
    """The indices of the `k` largest or smallest elements along `axis`, best first.

    Of equal elements the earlier is better. NaN is larger than any number.
    """

    name = "nn.top_k"
    WIDENS: ClassVar[bool] = True
    x = operand_def(TensorType)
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


@irdl_op_definition
class NonZeroOp(LibraryOp):
    """The coordinates of the `count` elements that are not zero, in row-major order. Each axis has a row."""

    name = "nn.non_zero"
    KERNEL: ClassVar[Callable[..., Any]] = searching.non_zero
    WIDENS: ClassVar[bool] = True
    x = operand_def(TensorType)
    count = NewSizes()
    result = result_def(TensorType)

    def infer(self, x: TensorSpec) -> TensorSpec:
        COMPARABLE.check(x)
        require_length("count", self.count, 1)
        return TensorSpec(I64, (x.rank, *self.count))


@irdl_op_definition
class UniqueOp(LibraryOp):
    """Sort the entries along the first axis into `count` groups of equal ones. All NaNs are equal, and largest.

    The results are each group's first entry, each entry's group, and each group's number of entries. The groups are
    in `ascending` order, or else in that of their first entries.
    """

    name = "nn.unique"
    KERNEL: ClassVar[Callable[..., Any]] = searching.unique
    WIDENS: ClassVar[bool] = True
    x = operand_def(TensorType)
    count = NewSizes()
    ascending = Flag(default=True)
    firsts = result_def(TensorType)
    groups = result_def(TensorType)
    populations = result_def(TensorType)

    def infer(self, x: TensorSpec) -> list[TensorSpec]:
        COMPARABLE.check(x)
        require_rank("x", x, 1)
        require_length("count", self.count, 1)
        return [TensorSpec(I64, shape) for shape in (self.count, x.shape[:1], self.count)]


@irdl_op_definition
class NonMaxSuppressionOp(LibraryOp):
    """`count` rows of (batch, class, box): for each batch and class, up to `limit` boxes by falling score.

    A box is left out unless its score exceeds `score_threshold`, or if its intersection over union with a chosen box
    exceeds `iou_threshold`. `boxes` is B x N x 4, and `scores` B x C x N. A box is two opposite corners or, if
    `centered`, its centre and its sides.
    """

    name = "nn.non_max_suppression"
    KERNEL: ClassVar[Callable[..., Any]] = searching.non_max_suppression
    WIDENS: ClassVar[bool] = True
    boxes = operand_def(TensorType)
    scores = operand_def(TensorType)
    limit = operand_def(TensorType)
    iou_threshold = operand_def(TensorType)
    score_threshold = opt_operand_def(TensorType)
    count = NewSizes()
    centered = Flag(default=False)
    result = result_def(TensorType)

    def infer(self, boxes: TensorSpec, scores: TensorSpec, limit: TensorSpec, *thresholds: TensorSpec) -> TensorSpec:
        FLOATS.check(boxes, scores, *thresholds)
        INTEGERS.check(limit)
        require(scores.rank == 3, f"the scores must have rank 3, but have rank {scores.rank}")
        require_shape("the boxes", boxes, (scores.shape[0], scores.shape[2], 4))
        require(all(spec.rank == 0 for spec in (limit, *thresholds)), "the limit and the thresholds must be scalars")
        require_length("count", self.count, 1)
        return TensorSpec(I64, (*self.count, 3))
