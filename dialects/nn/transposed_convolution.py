"""Transposed convolution: every input element adds a whole window to the result."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from netwright.dialects.nn.base import NUMBERS, TensorOp, require_length, require_shape, require_size
from netwright.dialects.nn.movement import PadOp, SliceOp
from netwright.dialects.nn.terms import Term
from netwright.dialects.nn.windows import Window
from netwright.ir.definition import define_op, operand
from netwright.ir.op import Value, require
from netwright.ir.params import Int, Ints, Sizes
from netwright.ir.sizes import Size, always_less, maximum, product
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import Array
from netwright.support import limits


@define_op("nn.conv_transpose")
class ConvTransposeOp(TensorOp):
    """The transpose of `nn.conv` with the same parameters. `x` is N x C x ..., and the weight C x F/groups x ....

    `pads` is what is cut from the start of each axis of the result, and then from each end. A negative one adds zeros.
    """

    WIDENS = True
    x = operand()
    weight = operand()
    bias = operand(optional=True)
    strides = Ints(default=())
    dilations = Ints(default=())
    pads = Sizes(default=())
    groups = Int(default=1)

    @property
    def windows(self) -> list[Window]:
        """They slide over the result, and take one position for each element of `x`."""
        counts, taps = spec_of(self.x).shape[2:], spec_of(self.weight).shape[2:]
        rank = len(counts)
        strides, dilations = self.strides or (1,) * rank, self.dilations or (1,) * rank
        pads = self.pads or (0,) * (2 * rank)
        require_length("pads", pads, 2 * rank)
        for name, values in (("strides", strides), ("dilations", dilations), ("the window's sizes", taps)):
            require_length(name, values, rank)
            require(all(isinstance(value, int) and value > 0 for value in values), f"{name} must be positive numbers")
        return [
            Window((count - 1) * stride + (size - 1) * dilation + 1 - a - b, size, stride, dilation, a, b)
            for count, size, stride, dilation, a, b in zip(counts, taps, strides, dilations, pads, pads[rank:])
        ]

    def infer(self, x: TensorSpec, weight: TensorSpec, bias: TensorSpec | None = None) -> TensorSpec:
        NUMBERS.check(x, weight, bias)
        require(3 <= x.rank <= 5, f"x must have rank 3, 4 or 5, but has rank {x.rank}")
        require(weight.rank == x.rank, f"the weight must have rank {x.rank}, but has rank {weight.rank}")
        groups, (batch, channels), (depth, filters) = self.groups, x.shape[:2], weight.shape[:2]
        require(groups > 0, "groups must be positive")
        require_size(depth // groups * groups, depth, f"{groups} groups do not divide {depth} channels")
        require_size(channels, depth, f"x has {channels} channels, but the weight reads {depth}")
        if bias:
            require_shape("the bias", bias, (filters * groups,))
        lengths = [window.length for window in self.windows]
        require(not any(always_less(length, 0) for length in lengths), "the pads cut more than there is")
        return x.with_shape((batch, filters * groups, *lengths))

    def evaluate(self, x: Array, weight: Array, bias: Array | None = None) -> Array:
        groups, depth, filters = self.groups, len(weight) // self.groups, weight.shape[1]
        y = np.zeros(spec_of(self).static_shape, x.dtype)
        pixels = x.reshape(len(x), groups, depth, np.prod(x.shape[2:]))
        for tap in np.ndindex(weight.shape[2:]):
            terms = weight[:, :, *tap].reshape(groups, depth, filters).swapaxes(1, 2) @ pixels
            terms = terms.reshape(*y.shape[:2], *x.shape[2:])
            targets: list[Any] = []
            windows: list[Any] = self.windows
            for axis, (index, w) in enumerate(zip(tap, windows), 2):
                target = np.arange(x.shape[axis]) * w.stride + index * w.dilation - w.before
                inside = (target >= 0) & (target < w.length)
                terms = terms.compress(inside, axis)
                targets.append(target[inside])
            y[:, :, *np.ix_(*targets)] += terms
        return y if bias is None else y + np.expand_dims(bias, tuple(range(1, x.ndim - 1)))

    def decompose(self) -> Value:
        (batch, channels, *counts), (depth, filters, *taps) = spec_of(self.x).shape, spec_of(self.weight).shape
        groups = self.groups
        weight = Term(self.weight).reshape(groups, depth // groups, filters * product(taps))
        blocks = weight.mT @ Term(self.x).reshape(batch, groups, channels // groups, product(counts))
        y = overlap_add(blocks.reshape(batch, groups * filters, *taps, *counts), self.windows)
        return y + Term(self.bias).reshape(groups * filters, *[1] * len(taps)) if self.bias else y


def zero_padded(x: Value, amounts: Mapping[int, tuple[Size, Size]]) -> Term:
    """`amounts` says, by axis, how many zeros come before and after."""
    before, after = zip(*(amounts.get(axis, (0, 0)) for axis in range(spec_of(x).rank)))
    return Term(x) if set(before + after) == {0} else Term(x).apply(PadOp, 0, low=before, high=after)


def overlap_add(blocks: Term, windows: Sequence[Window]) -> Term:
    """The N x C x lengths image to which each of the N x C x taps x positions `blocks` is added where it lies."""
    rank = len(windows)
    for axis, window in enumerate(windows, 2):
        blocks = _sum_by_phase(blocks, axis, axis + rank, window)
    interleaved = blocks.transpose(0, 1, *(axis + i for axis in range(2, 2 + rank) for i in (rank, 0)))
    shape = interleaved.shape
    lengths = [steps * phases for steps, phases in zip(shape[2::2], shape[3::2])]
    margins = [(maximum(-w.before, 0), maximum(w.before + w.length - n, 0)) for w, n in zip(windows, lengths)]
    image = zero_padded(interleaved.reshape(*shape[:2], *lengths), dict(enumerate(margins, 2)))
    starts, sizes = (0, 0, *(maximum(w.before, 0) for w in windows)), (*shape[:2], *(w.length for w in windows))
    return image if image.shape == sizes else image.apply(SliceOp, starts=starts, sizes=sizes)


def _sum_by_phase(blocks: Term, tap_axis: int, position_axis: int, window: Window) -> Term:
    """Element `step * stride + phase` of the image, with the phase on `tap_axis` and the step on `position_axis`."""
    taps, stride = window.taps, window.stride
    assert isinstance(taps, int)
    # Adjacent taps fall on different phases of one step, and so move together.
    run, last_step = stride if window.dilation == 1 else 1, (window.span - 1) // stride
    limits.PARTS.check(-(-taps // run))
    parts = []
    for first in range(0, taps, run):
        count, (step, phase) = min(run, taps - first), divmod(first * window.dilation, stride)
        amounts = {tap_axis: (phase, stride - phase - count), position_axis: (step, last_step - step)}
        parts.append(zero_padded(blocks.slice(tap_axis, first, count), amounts))
    return sum(parts[1:], parts[0])
