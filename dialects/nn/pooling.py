"""Pooling over 1, 2 or 3 axes."""

from functools import reduce
from typing import ClassVar

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.irdl import irdl_op_definition, operand_def

from netwright.dialects.nn.base import FLOATS, NUMBERS
from netwright.dialects.nn.reductions import mean
from netwright.dialects.nn.windows import Window, WindowOp, taps_of
from netwright.ir.op import require
from netwright.ir.params import Choice, Flag, Ints
from netwright.ir.sizes import always_at_least
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import Array, extremes


class PoolOp(WindowOp):
    """The maximum or the average of each window of `ksize`, or with `global_pooling` of all positions.

    Padding never wins a maximum. An average counts it only when `exclusive` is false.
    """

    SPATIAL_RANK: ClassVar[int]
    WIDENS: ClassVar[bool] = True
    x = operand_def(TensorType)
    kind = Choice("max", "avg")
    ksize = Ints(default=())
    ceil_mode = Flag(default=False)
    exclusive = Flag(default=True)
    global_pooling = Flag(default=False)

    @property
    def spatial_axes(self) -> tuple[int, ...]:
        return tuple(range(2, 2 + self.SPATIAL_RANK))

    @property
    def windows(self) -> list[Window]:
        return self.slide(spec_of(self.x).shape[2:], self.ksize, self.ceil_mode)

    def counted_windows(self) -> list[Window]:
        """The windows over just the elements that an average divides by."""
        if self.exclusive:
            return self.windows
        return [
            Window(w.before + w.length + w.after, w.taps, w.stride, w.dilation, after=w.overhang) for w in self.windows
        ]

    def infer(self, x: TensorSpec) -> TensorSpec:
        (FLOATS if self.kind == "avg" else NUMBERS).check(x)
        rank = self.SPATIAL_RANK + 2
        require(x.rank == rank, f"x must have rank {rank}, but has rank {x.rank}")
        if self.global_pooling:
            return x.with_shape(x.shape[:2] + (1,) * self.SPATIAL_RANK)
        for window in self.windows:
            too_wide = any(always_at_least(pad, window.span) for pad in (window.before, window.after))
            require(not too_wide, "the padding must be smaller than the window")
        return x.with_shape((*x.shape[:2], *(window.count for window in self.windows)))

    def evaluate(self, x: Array) -> object:
        lowest = extremes(x.dtype)[0]
        if self.global_pooling:
            axes = self.spatial_axes
            return mean(x, axes) if self.kind == "avg" else x.max(axes, keepdims=True, initial=lowest)
        if self.kind == "max":
            return reduce(np.maximum, (seen for _, seen in taps_of(x, self.windows, lowest)))
        counted = self.counted_windows()
        ones = np.ones(np.array([window.length for window in counted]), x.dtype)
        return sum(seen for _, seen in taps_of(x, self.windows)) / sum(seen for _, seen in taps_of(ones, counted))


@irdl_op_definition
class Pool1dOp(PoolOp):
    """Pooling of N x C x L."""

    name = "nn.pool1d"
    SPATIAL_RANK: ClassVar[int] = 1


@irdl_op_definition
class Pool2dOp(PoolOp):
    """Pooling of N x C x H x W."""

    name = "nn.pool2d"
    SPATIAL_RANK: ClassVar[int] = 2


@irdl_op_definition
class Pool3dOp(PoolOp):
    """Pooling of N x C x D x H x W."""

    name = "nn.pool3d"
    SPATIAL_RANK: ClassVar[int] = 3
