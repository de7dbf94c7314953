"""A transposed convolution of stride s is a plain one for each phase p: y[q s + p] = sum of x[q - t] w[t s + p].

Phases with equally many taps share a convolution, as further filters. No tap is padded with zeros, which would waste
work and make NaN of an infinite input.
"""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.dialects.nn.windows import Window
from netwright.ir.placement import place_of
from netwright.ir.sizes import always_less, static_shape
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Decline, Pattern, Replacement, constant, ensure, pattern
from netwright.rewrite.replacements import sliced
from netwright.runtime.arrays import Array, is_float


@dataclass(frozen=True)
class _PhaseSets:
    taps: list[Array]
    """For each set of phases, the taps that it reads, as taps x phases."""
    skipped: int
    """The steps at the start that the pads cut off."""
    added: int
    """The steps after the last input."""

    @staticmethod
    def of(window: Window) -> "_PhaseSets":
        if (numbers := static_shape([window.taps, window.stride, window.before, window.after])) is None:
            raise Decline("the pads are not known")
        taps, stride, before, after = numbers
        ensure(window.dilation == 1 and taps >= stride and before >= 0, "the windows leave gaps")
        fewest, longer = divmod(taps, stride)
        sets = [(fewest + 1, range(longer)), (fewest, range(longer, stride))]
        read = [np.add.outer(np.arange(count)[::-1] * stride, phases) for count, phases in sets if phases]
        return _PhaseSets(read, min(before // stride, fewest - 1), max((taps - after - 1) // stride, 0))


def _phases(op: nn.ConvTransposeOp, x: Term, axes: list[_PhaseSets], chosen: list[Array]) -> Term:
    """N x steps x phases x F. Along the first axes, it has only the phases that read the taps `chosen`."""
    rank = len(axes)
    if len(chosen) < rank:
        first, *others = (_phases(op, x, axes, [*chosen, taps]) for taps in axes[len(chosen)].taps)
        return first.apply(nn.ConcatOp, *others, axis=1 + rank + len(chosen)) if others else first
    weight = constant(op.weight)
    for axis, taps in reversed(list(enumerate(chosen, 2))):
        weight = weight.take(taps, axis)
    weight = weight.transpose(*range(2, weight.ndim, 2), 0, *range(3, weight.ndim, 2), 1)
    features = weight.shape[rank + 1 :]
    bias = [np.broadcast_to(constant(op.bias), features).flatten()] if op.bias else []
    pads = [*(len(taps) - 1 - axis.skipped for taps, axis in zip(chosen, axes)), *(axis.added for axis in axes)]
    y = x.apply(nn.ConvOp, weight.reshape(*weight.shape[: rank + 1], -1), *bias, pads=pads, layout="NHWC")
    return y.reshape(*y.shape[:-1], *features)


@pattern
def transposed_convolution_is_its_phases(op: nn.ConvTransposeOp) -> Replacement:
    ensure(place_of(op) is None, "the op has its kernel already")
    ensure(op.groups == 1 and is_float(spec_of(op).dtype), "the convolution has groups, or is on integers")
    weight, *_ = (constant(operand, "the weight or the bias") for operand in op.operands[1:])
    ensure(np.isfinite(weight).all(), "a weight would make NaN of the padding")
    ensure(not any(always_less(size, 1) for x in (op.x, op) for size in spec_of(x).shape), "a tensor is empty")
    windows, rank = op.windows, weight.ndim - 2
    axes, space = list(map(_PhaseSets.of, windows)), range(1, rank + 1)
    fits = (isinstance(size, int) or x.added >= x.skipped for size, x in zip(spec_of(op.x).shape[2:], axes))
    ensure(all(fits), "the pads may cut off all of a short input, and leave a phase no window")

    y = _phases(op, Term(op.x).transpose(0, *range(2, rank + 2), 1), axes, [])
    batch, *sizes, filters = y.shape
    y = y.transpose(0, *chain(*((axis, axis + rank) for axis in space)), 2 * rank + 1)
    y = y.reshape(batch, *(steps * phases for steps, phases in zip(sizes, sizes[rank:])), filters)
    starts = (window.before - axis.skipped * window.stride for window, axis in zip(windows, axes))
    image = sliced(y.value, (0, *starts, 0), (batch, *(window.length for window in windows), filters))
    return Term(image).transpose(0, rank + 1, *space)


@define_pass("convolve-phases")
class ConvolvePhases(PatternPass):
    """Turn a transposed convolution with constant weights into plain convolutions, whose results are interleaved."""

    def patterns(self) -> list[Pattern]:
        return [transposed_convolution_is_its_phases]
