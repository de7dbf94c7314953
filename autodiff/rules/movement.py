"""Gradients of ops that move elements: each goes back to where its element came from."""

from itertools import accumulate

from xdsl.dialects.builtin import UnrealizedConversionCastOp

from netwright.autodiff.gradient import Gradients, Term, gradient
from netwright.dialects import nn
from netwright.dialects.nn.movement import with_size
from netwright.dialects.nn.transposed_convolution import zero_padded
from netwright.ir.sizes import maximum, minimum
from netwright.rewrite.patterns import ensure
from netwright.rewrite.replacements import inverse
from netwright.runtime.arrays import BOOL, I64


@gradient
def reshape(op: nn.ReshapeOp, dy: Term, x: Term) -> Gradients:
    return dy.reshape(*x.shape)


@gradient
def transpose(op: nn.TransposeOp, dy: Term, x: Term) -> Gradients:
    return dy.transpose(*inverse(op.perm))


@gradient
def broadcast(op: nn.BroadcastOp | UnrealizedConversionCastOp, dy: Term, x: Term) -> Gradients:
    return dy


def _spread(dy: Term, axis: int, step: int) -> Term:
    """With `step - 1` zeros between neighbours."""
    shape, size = dy.shape, dy.shape[axis]
    columns = dy.reshape(*shape[: axis + 1], 1, *shape[axis + 1 :])
    spread = zero_padded(columns, {axis + 1: (0, step - 1)}).reshape(*with_size(shape, axis, size * step))
    return spread.slice(axis, 0, maximum((size - 1) * step + 1, 0))


@gradient
def take_slice(op: nn.SliceOp, dy: Term, x: Term) -> Gradients:
    if 0 in x.shape:
        return x.zeros()  # A loop of no trips may read a row of nothing.
    margins = {}
    for axis, (start, size, step) in enumerate(op.ranges):
        if step < 0:
            dy, start = dy.reversed(axis), start + (size - 1) * step
        if abs(step) > 1:
            dy = _spread(dy, axis, abs(step))
        room = x.shape[axis] - dy.shape[axis]
        # An empty slice may start anywhere.
        before = start if start == 0 else minimum(maximum(start, 0), room)
        margins[axis] = (before, room - before)
    return zero_padded(dy, margins)


@gradient
def concat(op: nn.ConcatOp, dy: Term, *parts: Term) -> Gradients:
    sizes = [part.shape[op.axis] for part in parts]
    return [dy.slice(op.axis, start, size) for start, size in zip(accumulate(sizes, initial=0), sizes)]


@gradient
def pad(op: nn.PadOp, dy: Term, x: Term, value: Term) -> Gradients:
    is_border = Term.of(False, BOOL).broadcast(*x.shape).apply(nn.PadOp, True, **op.params)
    return dy.apply(nn.SliceOp, starts=op.low, sizes=x.shape), dy.where(is_border, 0)


@gradient
def gather(op: nn.GatherOp, dy: Term, table: Term, indices: Term) -> Gradients:
    """An entry that was read several times gets the sum."""
    axis, end, rank = op.axis, op.axis + len(indices.shape), len(table.shape)
    rows = dy.transpose(*range(axis, end), *range(axis), *range(end, len(dy.shape)))
    order = (axis, *range(axis), *range(axis + 1, rank))
    zeros = Term.of(0, dy.dtype).broadcast(*(table.shape[each] for each in order))
    return zeros.apply(nn.ScatterNdOp, rows, indices, reduction="add").transpose(*inverse(order)), None


@gradient
def gather_nd(op: nn.GatherNdOp, dy: Term, table: Term, *indices: Term) -> Gradients:
    return table.zeros().apply(nn.ScatterNdOp, dy, *indices, reduction="add"), *(None for _ in indices)


@gradient
def scatter_nd(op: nn.ScatterNdOp, dy: Term, x: Term, updates: Term, *indices: Term) -> Gradients:
    ensure(op.reduction in ("none", "add"), f"its reduction is '{op.reduction}'")
    dx, dupdates = dy, dy.apply(nn.GatherNdOp, *indices)
    if op.reduction == "none":
        # Of several updates for one place, only the one that stayed counts.
        numbers = Term.iota(*updates.shape)
        stayed = Term.of(-1, I64).broadcast(*x.shape).apply(nn.ScatterNdOp, numbers, *indices)
        dx, dupdates = dy.where(stayed < 0, 0), dupdates.where(stayed.apply(nn.GatherNdOp, *indices) == numbers, 0)
    return dx, dupdates, *(None for _ in indices)
