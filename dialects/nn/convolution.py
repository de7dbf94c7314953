"""Convolution."""

import numpy as np

from netwright.dialects.nn.base import require_shape, require_size
from netwright.dialects.nn.epilogues import EpilogueOp
from netwright.dialects.nn.windows import Window, WindowOp, taps_of
from netwright.ir.definition import define_op
from netwright.ir.op import require
from netwright.ir.params import Int
from netwright.ir.sizes import Size
from netwright.ir.types import TensorSpec
from netwright.runtime.arrays import Array


class ConvolutionOp(WindowOp):
    """The geometry of a convolution, whose first operands are `x` and the weight."""

    groups = Int(default=1)

    @property
    def windows(self) -> list[Window]:
        return self.slide(self.nchw_shape(0)[2:], self.nchw_shape(1)[2:])

    def nhwc_to_nchw(self, index: int, rank: int) -> tuple[int, ...]:
        if index == 0:
            return super().nhwc_to_nchw(0, rank)
        return tuple(range(rank - 1, -1, -1))[:2] + tuple(range(rank - 2))

    def infer_shape(self, x: TensorSpec, weight: TensorSpec) -> list[Size]:
        require(3 <= x.rank <= 5, f"x must have rank 3, 4 or 5, but has rank {x.rank}")
        require(weight.rank == x.rank, f"the weight must have rank {x.rank}, but has rank {weight.rank}")
        groups, (batch, channels), (filters, depth) = self.groups, self.nchw_shape(0)[:2], self.nchw_shape(1)[:2]
        require(groups > 0, "groups must be positive")
        require_size(filters // groups * groups, filters, f"{groups} groups do not divide {filters} filters")
        require_size(channels, depth * groups, f"x has {channels} channels, but the weight reads {depth * groups}")
        return self.in_layout([batch, filters, *(window.count for window in self.windows)])

    def correlate(self, x: Array, weight: Array) -> Array:
        """In the NCHW layout."""
        positions = np.array([window.count for window in self.windows])
        groups, batch, (filters, depth), count = self.groups, len(x), weight.shape[:2], positions.prod()
        y = np.zeros((batch, groups, filters // groups, count), x.dtype)
        for tap, seen in taps_of(x, self.windows):
            taps = weight[:, :, *tap].reshape(groups, filters // groups, depth)
            y += taps @ seen.reshape(batch, groups, depth, count)
        return y.reshape(batch, filters, *positions)


@define_op("nn.conv")
class ConvOp(EpilogueOp, ConvolutionOp):
    """Cross-correlation over 1, 2 or 3 axes, and an epilogue. `x` is N x C x ..., and the weight F x C/groups x ....

    In the NHWC layout, `x` is N x ... x C, and the weight ... x C/groups x F.
    """

    def nhwc_to_nchw(self, index: int, rank: int) -> tuple[int, ...]:
        return super().nhwc_to_nchw(0 if self.has_residual and index == len(self.operands) - 1 else index, rank)

    def infer_plain(self, x: TensorSpec, weight: TensorSpec, bias: TensorSpec | None = None) -> TensorSpec:
        shape = self.infer_shape(x, weight)
        if bias:
            require_shape("the bias", bias, self.nchw_shape(1)[:1])
        return x.with_shape(shape)

    def evaluate_plain(self, *operands: Array) -> Array:
        return WindowOp.evaluate(self, *operands)

    def evaluate_nchw(self, x: Array, weight: Array, bias: Array | None = None) -> Array:
        y = self.correlate(x, weight)
        return y if bias is None else y + bias.reshape(-1, *[1] * (y.ndim - 2))
