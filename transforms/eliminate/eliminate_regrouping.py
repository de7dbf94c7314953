"""A reshape that only merges axes, or only splits them, commutes with a transpose that moves them together.

So of three ops that alternate between the two kinds, two can meet and become one.
"""

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.op import Value
from netwright.ir.sizes import Shape, Size
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Decline, Pattern, Replacement, ensure, pattern, private_producer
from netwright.rewrite.replacements import Perm, composed, inverse, transposed


def _groups(fine: Shape, coarse: Shape) -> list[range]:
    """For each axis of `coarse`, the axes of `fine` that it merges."""
    groups, end = [], 0
    for index, wanted in enumerate(coarse):
        start = end
        size: Size = 1
        takes_ones = coarse[index + 1 : index + 2] != (1,)
        while end < len(fine) and (size != wanted or (fine[end] == 1 and (takes_ones or end == start))):
            size, end = size * fine[end], end + 1
        ensure(size == wanted and end > start, "the reshape does not keep whole axes together")
        groups.append(range(start, end))
    ensure(end == len(fine), "the reshape does not keep whole axes together")
    return groups


def _on_fine_axes(perm: Perm, fine: Shape, coarse: Shape) -> Perm:
    groups = _groups(fine, coarse)
    return tuple(axis for group in perm for axis in groups[group])


def _before_merge(transpose: nn.TransposeOp, merge: nn.ReshapeOp) -> Value:
    """transpose(merge(x)), but for a last reshape."""
    return transposed(merge.x, _on_fine_axes(transpose.perm, spec_of(merge.x).shape, spec_of(merge).shape))


def _after_split(split: nn.ReshapeOp, transpose: nn.TransposeOp) -> tuple[Shape, Perm]:
    """split(transpose(x)) as a reshape of x, and then a transpose."""
    shape = spec_of(split).shape
    back = _on_fine_axes(inverse(transpose.perm), shape, spec_of(transpose).shape)
    return tuple(shape[axis] for axis in back), inverse(back)


@pattern(exact=True)
def reshapes_meet_across_a_transpose(last: nn.ReshapeOp) -> Replacement:
    middle = private_producer(last.x, nn.TransposeOp)
    first = private_producer(middle.x, nn.ReshapeOp)
    try:
        return Term(_before_merge(middle, first)).reshape(*spec_of(last).shape)
    except Decline:
        shape, perm = _after_split(last, middle)
        return Term(first.x).reshape(*shape).transpose(*perm)


@pattern(exact=True)
def transposes_meet_across_a_reshape(last: nn.TransposeOp) -> Replacement:
    middle = private_producer(last.x, nn.ReshapeOp)
    first = private_producer(middle.x, nn.TransposeOp)
    try:
        return Term(_before_merge(last, middle)).reshape(*spec_of(last).shape)
    except Decline:
        shape, perm = _after_split(middle, first)
        return Term(first.x).reshape(*shape).transpose(*composed(perm, last.perm))


@define_pass("eliminate-regrouping")
class EliminateRegrouping(PatternPass):
    """Shorten chains of reshapes and transposes where a reshape only merges axes, or only splits them."""

    def patterns(self) -> list[Pattern]:
        return [reshapes_meet_across_a_transpose, transposes_meet_across_a_reshape]
