"""Slices, alone or as the parts of one Split."""

from collections.abc import Iterator
from itertools import pairwise, product

from netwright.dialects import nn
from netwright.formats.onnx.conventions import sliced_range
from netwright.formats.onnx.exporter.element_types import allows
from netwright.formats.onnx.exporter.graph import Wire
from netwright.formats.onnx.exporter.writer import GraphWriter, Results
from netwright.formats.onnx.interfaces import onnx_export
from netwright.ir.sizes import Size, SizeExpr, always_at_least, always_less, minimum
from netwright.ir.types import spec_of
from netwright.rewrite.matchers.facts import has_many_users

_LAST = 2**63 - 1
_MOST_GUESSES = 12


def _cut_axes(op: nn.SliceOp) -> list[int]:
    return [axis for axis, length in enumerate(spec_of(op.x).shape) if op.ranges[axis] != (0, length, 1)]


def _pieces(size: Size) -> Iterator[Size]:
    """The numbers and arguments in `size`."""
    if isinstance(size, SizeExpr):
        for factors, scale in size.terms.items():
            if not factors:
                yield from (scale, -scale)
            for argument in (argument for factor in factors for argument in factor.args):
                yield from _pieces(argument)
    yield size


def _bounds(length: Size, start: Size, size: Size, step: int) -> tuple[Size, Size]:
    """ONNX's start and end. It clamps them itself, so simpler ones than ours often give the same range."""
    end = start + size * step
    if isinstance(start, int) and isinstance(end, int) and min(start, end) >= 0:
        return (start, end) if size else (0, 0)
    guesses = dict.fromkeys([0, -1, _LAST, -_LAST, *_pieces(start), *_pieces(size), *_pieces(end)])
    usable = [x for x in guesses if isinstance(x, int) or always_at_least(x, 0)]
    usable = sorted(usable, key=lambda x: 0 if isinstance(x, int) else len(str(x)))[:_MOST_GUESSES]
    firsts = [first for first in usable if sliced_range(length, first, _LAST, step)[0] == start]
    for first, last in product(firsts, usable):
        if sliced_range(length, first, last, step) == (start, size):
            return first, last
    if step > 0:
        return start, end
    # Counted from the end, since -1 is not the place before the first element.
    is_filled = 1 if always_less(0, size) else minimum(size, 1)
    return (start - length) * is_filled, (end - length) * is_filled


def _part(op: nn.SliceOp) -> tuple[int, int, int] | None:
    """The axis, start and end of a slice that a Split could give."""
    match [(axis, *op.ranges[axis]) for axis in _cut_axes(op)]:
        case [(axis, int(start), int(size), 1)] if size:
            return axis, start, start + size
    return None


def _part_of_split(w: GraphWriter, op: nn.SliceOp) -> Wire | None:
    x = spec_of(op.x)
    if op.parent is None or (part := _part(op)) is None or not allows("Split", w.opset, x.dtype):
        return None
    if has_many_users(op.x):
        return None
    axis, users = part[0], (use.operation for use in op.x.uses)
    siblings = (_part(user) for user in users if isinstance(user, nn.SliceOp) and user.parent is op.parent)
    parts = sorted({each[1:] for each in siblings if each and each[0] == axis})
    length = x.shape[axis]
    if len(parts) < 2 or not isinstance(length, int) or any(a[1] > b[0] for a, b in pairwise(parts)):
        return None
    cuts = sorted({0, length, *(cut for each in parts for cut in each)})
    # A Split copies the gaps too.
    if 2 * sum(end - start for start, end in parts) < length:
        return None
    sizes = [b - a for a, b in pairwise(cuts)]
    return w.nodes("Split", [op.x, w.ints(sizes)], [x.dtype] * len(sizes), axis=axis)[cuts.index(part[1])]


@onnx_export
def slice_(w: GraphWriter, op: nn.SliceOp) -> Results:
    if part := _part_of_split(w, op):
        return part
    if not (axes := _cut_axes(op)):
        return op.x
    starts, ends = zip(*(_bounds(spec_of(op.x).shape[axis], *op.ranges[axis]) for axis in axes))
    steps = [op.ranges[axis][2] for axis in axes]
    return w.compute("Slice", op.x, *map(w.ints, (starts, ends, axes)), w.ints(steps) if set(steps) != {1} else None)
