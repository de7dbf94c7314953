"""Pooling over 1, 2 or 3 axes."""

from functools import reduce
from typing import Any, ClassVar

import numpy as np

from netwright.dialects.nn.base import FLOATS, NUMBERS, require_length
from netwright.dialects.nn.reductions import mean
from netwright.dialects.nn.windows import Window, WindowOp, taps_of
from netwright.ir.definition import define_op, operand
from netwright.ir.op import require
from netwright.ir.params import Choice, Flag, Ints
from netwright.ir.sizes import Shape, always_at_least
from netwright.ir.types import TensorSpec
from netwright.runtime.arrays import Array, extremes


class PoolOp(WindowOp):
    """The maximum or the average of each window of `ksize`, or with `global_pooling` of all positions.

    Padding never wins a maximum. An average counts it only when `exclusive` is false.
    With `adaptive`, `ksize` is the size of the output: for an input of length L and an output of length O,
    cell i covers [floor(i*L/O), ceil((i+1)*L/O)). Global and adaptive pools have no strides, pads or dilations.
    """

    SPATIAL_RANK: ClassVar[int]
    WIDENS = True
    x = operand()
    kind = Choice("max", "avg")
    ksize = Ints(default=())
    ceil_mode = Flag(default=False)
    exclusive = Flag(default=True)
    adaptive = Flag(default=False)
    global_pooling = Flag(default=False)

    @property
    def windows(self) -> list[Window]:
        """Of a pool that is neither global nor adaptive."""
        return self.slide(self.nchw_shape()[2:], self.ksize, self.ceil_mode)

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
        return x.with_shape(self.in_layout([*self.nchw_shape()[:2], *self._output_sizes()]))

    def _output_sizes(self) -> Shape:
        if self.global_pooling or self.adaptive:
            is_plain = set(self.strides + self.dilations) <= {1} and set(self.pads) <= {0}
            require(is_plain, "a global or adaptive pool takes no strides, pads or dilations")
        if self.global_pooling:
            return (1,) * self.SPATIAL_RANK
        if self.adaptive:
            require_length("ksize", self.ksize, self.SPATIAL_RANK)
            require(min(self.ksize) > 0, "the output's sizes must be positive")
            require(0 not in self.nchw_shape()[2:], "an adaptive pool needs elements on every axis")
            return self.ksize
        for window in self.windows:
            too_wide = any(always_at_least(pad, window.span) for pad in (window.before, window.after))
            require(not too_wide, "the padding must be smaller than the window")
        return tuple(window.count for window in self.windows)

    def _combine(self, x: Array, axes: tuple[int, ...]) -> Array:
        if self.kind == "avg":
            return mean(x, axes)
        return np.asarray(x.max(axes, keepdims=True, initial=extremes(x.dtype)[0]))

    def evaluate_nchw(self, x: Array) -> Any:
        if self.global_pooling:
            return self._combine(x, tuple(range(2, x.ndim)))
        if self.adaptive:
            for axis, cells in enumerate(self.ksize, 2):
                spans = (range(i * x.shape[axis] // cells, -(-(i + 1) * x.shape[axis] // cells)) for i in range(cells))
                x = np.concatenate([self._combine(x.take(np.array(s, int), axis), (axis,)) for s in spans], axis)
            return x
        if self.kind == "max":
            return reduce(np.maximum, (seen for _, seen in taps_of(x, self.windows, extremes(x.dtype)[0])))
        counted = self.counted_windows()
        ones = np.ones(np.array([window.length for window in counted]), x.dtype)
        return sum(seen for _, seen in taps_of(x, self.windows)) / sum(seen for _, seen in taps_of(ones, counted))


@define_op("nn.pool1d")
class Pool1dOp(PoolOp):
    """Pooling of N x C x L."""

    SPATIAL_RANK = 1


@define_op("nn.pool2d")
class Pool2dOp(PoolOp):
    """Pooling of N x C x H x W."""

    SPATIAL_RANK = 2


@define_op("nn.pool3d")
class Pool3dOp(PoolOp):
    """Pooling of N x C x D x H x W."""

    SPATIAL_RANK = 3
