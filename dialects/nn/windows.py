"""The arithmetic of a window that slides over 1, 2 or 3 axes, for convolution and pooling."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from netwright.dialects.nn.base import TensorOp, require_length
from netwright.ir.op import require
from netwright.ir.params import Choice, Ints, Sizes
from netwright.ir.sizes import Shape, Size, always_less, ceildiv, maximum, minimum
from netwright.ir.types import spec_of
from netwright.runtime.arrays import Array

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Window:
    """A window on one axis of size `length`, padded by `before` and `after`."""

    length: Size
    taps: Size
    stride: int = 1
    dilation: int = 1
    before: Size = 0
    after: Size = 0
    ceil_mode: bool = False

    @property
    def span(self) -> Size:
        return (self.taps - 1) * self.dilation + 1

    @property
    def count(self) -> Size:
        """How many positions the window takes. The last never starts in the padding after the data."""
        room = self.before + self.length + self.after - self.span
        if self.ceil_mode:
            return minimum(ceildiv(room, self.stride) + 1, ceildiv(self.before + self.length, self.stride))
        return room // self.stride + 1

    @property
    def overhang(self) -> Size:
        """How far the last position reaches past the padding, which only `ceil_mode` allows."""
        reach = (self.count - 1) * self.stride + self.span
        return maximum(reach - (self.before + self.length + self.after), 0) if self.ceil_mode else 0


class WindowOp(TensorOp):
    """`pads` lists the padding before each axis, then after each. Empty lists mean the defaults: 1 and 0.

    Whatever the rank, `layout` says whether channels come before the spatial axes (NCHW) or after them (NHWC).
    """

    strides = Ints(default=())
    dilations = Ints(default=())
    pads = Sizes(default=())
    layout = Choice("NCHW", "NHWC", default="NCHW")

    def nchw_order(self, index: int = 0) -> tuple[int, ...]:
        """The transposition that brings operand `index` into the NCHW layout."""
        rank = spec_of(self.operands[index]).rank
        return tuple(range(rank)) if self.layout == "NCHW" else self.nhwc_to_nchw(index, rank)

    def nhwc_to_nchw(self, index: int, rank: int) -> tuple[int, ...]:
        return (0, rank - 1, *range(1, rank - 1))

    def nchw_shape(self, index: int = 0) -> Shape:
        return tuple(spec_of(self.operands[index]).shape[axis] for axis in self.nchw_order(index))

    def in_layout(self, items: Sequence[_Item], index: int = 0) -> list[_Item]:
        """One item for each axis, from NCHW order into that of operand `index`. The result is ordered like `x`."""
        order = self.nchw_order(index)
        return [items[order.index(axis)] for axis in range(len(order))]

    def permutations_to_other_layout(self) -> list[tuple[int, ...]]:
        """For each operand, and then the result."""
        perms = [self.nhwc_to_nchw(index, spec_of(operand).rank) for index, operand in enumerate(self.operands)]
        if self.layout == "NCHW":
            perms = [tuple(map(perm.index, range(len(perm)))) for perm in perms]
        return [*perms, perms[0]]

    def evaluate(self, *operands: Array) -> Array:
        y = self.evaluate_nchw(*(x.transpose(self.nchw_order(index)) for index, x in enumerate(operands)))
        return np.transpose(y, self.in_layout(range(y.ndim)))

    def evaluate_nchw(self, *operands: Any, **_: Any) -> Array:
        raise NotImplementedError

    def slide(self, lengths: Shape, taps: Shape, ceil_mode: bool = False) -> list[Window]:
        return slide(lengths, taps, ceil_mode, self.strides, self.dilations, self.pads)


def slide(
    lengths: Shape,
    taps: Shape,
    ceil_mode: bool,
    strides: tuple[int, ...] = (),
    dilations: tuple[int, ...] = (),
    pads: Shape = (),
) -> list[Window]:
    rank = len(lengths)
    strides, dilations = strides or (1,) * rank, dilations or (1,) * rank
    pads = pads or (0,) * (2 * rank)
    require_length("pads", pads, 2 * rank)
    require(not any(always_less(pad, 0) for pad in pads), "pads must not be negative")
    for name, values in (("strides", strides), ("dilations", dilations), ("the window's sizes", taps)):
        require_length(name, values, rank)
        require(not any(always_less(value, 1) for value in values), f"{name} must be positive")
    windows = [
        Window(lengths[i], taps[i], strides[i], dilations[i], pads[i], pads[rank + i], ceil_mode) for i in range(rank)
    ]
    for window in windows:
        message = f"a window of {window.span} does not fit an axis of {window.length} and its padding"
        require(not always_less(window.count, 1), message)
    return windows


def taps_of(x: Array, windows: list[Window], fill: float = 0) -> Iterator[tuple[Any, Array]]:
    """For each tap, the elements that it meets on the last axes of `x` at every position of the window."""
    padding = [(0, 0)] * (x.ndim - len(windows)) + [(w.before, w.after + w.overhang) for w in windows]
    padded = np.pad(x, np.array(padding), constant_values=x.dtype.type(fill))
    for tap in np.ndindex(*np.array([window.taps for window in windows])):
        starts = [index * window.dilation for index, window in zip(tap, windows)]
        spans: list[Any] = [slice(s, s + w.count * w.stride, w.stride) for s, w in zip(starts, windows)]
        yield tap, padded[..., *spans]
