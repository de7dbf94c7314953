"""What ONNX means by some of its ops, which import and export must read alike."""

from collections.abc import Sequence

import numpy as np

from netwright.dialects import nn
from netwright.ir.sizes import Size, always_less, ceildiv, maximum, minimum

ELEMENTWISE: dict[str, type[nn.ElementwiseOp]] = {
    "Neg": nn.NegOp,
    "Abs": nn.AbsOp,
    "Sqrt": nn.SqrtOp,
    "Exp": nn.ExpOp,
    "Tanh": nn.TanhOp,
    "Erf": nn.ErfOp,
    "Sin": nn.SinOp,
    "Cos": nn.CosOp,
    "Atan": nn.AtanOp,
    "Floor": nn.FloorOp,
    "Ceil": nn.CeilOp,
    "Round": nn.RoundOp,
    "Sigmoid": nn.SigmoidOp,
    "Add": nn.AddOp,
    "Sub": nn.SubOp,
    "Mul": nn.MulOp,
    "Div": nn.DivOp,
}
"""The op types that are just one of our ops, and come back from it."""
REDUCTIONS: dict[str, type[nn.ReduceOp]] = {
    "ReduceSum": nn.ReduceSumOp,
    "ReduceProd": nn.ReduceProdOp,
    "ReduceMax": nn.ReduceMaxOp,
    "ReduceMin": nn.ReduceMinOp,
    "ReduceMean": nn.ReduceMeanOp,
}


ENDLESS = 2**62
"""Exporters write the largest or smallest int64 for "to the end"."""
_EXACT_IN_F32 = 2**24


def _position(index: Size, length: Size, low: Size, high: Size) -> Size:
    """`index`, counted from the end if it is negative, and then clamped."""
    if isinstance(index, int) and abs(index) >= ENDLESS:
        return high if index > 0 else low
    if always_less(index, 0):
        return maximum(index + length, low)
    is_negative = minimum(maximum(-index, 0), 1)
    return minimum(maximum(index + is_negative * length, low), high)


def sliced_range(length: Size, first: Size, end: Size, step: int) -> tuple[Size, Size]:
    """The start and the size of what Slice takes from an axis."""
    if step > 0:
        start, stop = _position(first, length, 0, length), _position(end, length, 0, length)
        # The last few elements, in a form that shows how few.
        is_tail = always_less(first, 0) and stop == length
        # A start past the end gives nothing either way. Naming the length twice would double the form at each Slice.
        skipped = first if isinstance(first, int) and 0 <= first < ENDLESS else start
        size = ceildiv(minimum(length, -first) if is_tail else stop - skipped, step)
    else:
        start, stop = _position(first, length, 0, length - 1), _position(end, length, -1, length - 1)
        size = minimum(ceildiv(start - stop, -step), length)
    return start, maximum(size, 0)


def same_pads(
    mode: str, lengths: Sequence[Size], taps: Sequence[Size], strides: Sequence[int], dilations: Sequence[int]
) -> list[Size]:
    totals = [
        maximum((ceildiv(length, stride) - 1) * stride + (size - 1) * dilation + 1 - length, 0)
        for length, size, stride, dilation in zip(lengths, taps, strides, dilations)
    ]
    small, large = [total // 2 for total in totals], [total - total // 2 for total in totals]
    return small + large if mode == "SAME_UPPER" else large + small


def seed_of(attribute: float) -> int:
    """A small whole number is itself, and any other stands for its bits."""
    is_small = attribute.is_integer() and 0 <= attribute < _EXACT_IN_F32
    return int(attribute) if is_small else int(np.float32(attribute).view(np.uint32))


def seed_attribute(seed: int) -> float:
    """The f32 that imports as `seed`, if there is one."""
    attribute = float(np.uint32(seed % 2**32).view(np.float32))
    return attribute if seed >= _EXACT_IN_F32 and np.isfinite(attribute) else float(seed % _EXACT_IN_F32)
