"""concat(concat(a, b), c) = concat(a, b, c), concat(x[a:b], x[b:c]) = x[a:c], and pad(pad(x)) is one padding."""

from collections.abc import Sequence

from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.movement import with_size
from netwright.ir.op import Value
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.facts import uniform
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, ensure, pattern, producer
from netwright.rewrite.replacements import sliced, typed_like


def _joined(op: nn.ConcatOp, parts: Sequence[Value]) -> Value:
    return typed_like(op, parts[0] if len(parts) == 1 else op.rebuilt(*parts))


@pattern(exact=True)
def empty_parts_add_nothing(op: nn.ConcatOp) -> Replacement:
    parts = [part for part in op.operands if spec_of(part).shape[op.axis] != 0] or [op.first]
    ensure(len(parts) < len(op.operands), "no part is empty")
    return _joined(op, parts)


def _is_inner(part: SSAValue, outer: nn.ConcatOp) -> bool:
    return isinstance(part.owner, nn.ConcatOp) and part.owner.axis == outer.axis and part.has_one_use()


@pattern(exact=True)
def concatenation_is_associative(op: nn.ConcatOp) -> Replacement:
    ensure(any(_is_inner(part, op) for part in op.operands), "no part is a private concatenation along this axis")
    # Only the outermost of a chain is rebuilt, so that a long chain takes linear time.
    user = op.result.get_user_of_unique_use()
    ensure(not (isinstance(user, nn.ConcatOp) and _is_inner(op.result, user)), "the op is itself such a part")
    parts, pending = [], list(op.operands)
    while pending:
        if _is_inner(part := pending.pop(), op):
            pending += producer(part, nn.ConcatOp).operands
        else:
            parts.append(part)
    return _joined(op, parts[::-1])


def _continues(before: SSAValue, after: SSAValue, axis: int) -> bool:
    a, b = before.owner, after.owner
    if not (isinstance(a, nn.SliceOp) and isinstance(b, nn.SliceOp) and a.x is b.x):
        return False
    start, size, step = a.ranges[axis]
    return b.ranges == [(start + size * step, b.sizes[i], step) if i == axis else r for i, r in enumerate(a.ranges)]


@pattern(exact=True)
def adjacent_slices_are_one(op: nn.ConcatOp) -> Replacement:
    runs = [[op.first]]
    for part in op.others:
        runs[-1].append(part) if _continues(runs[-1][-1], part, op.axis) else runs.append([part])
    is_gain = [len(run) > 1 and (len(runs) == 1 or any(part.has_one_use() for part in run)) for run in runs]
    ensure(any(is_gain), "no part continues the slice before it, or both slices have other users")
    parts: list[Value] = []
    for run, merges in zip(runs, is_gain):
        if merges:
            first, length = producer(run[0], nn.SliceOp), sum(spec_of(part).shape[op.axis] for part in run)
            parts.append(sliced(first.x, first.starts, with_size(first.sizes, op.axis, length), first.steps))
        else:
            parts += run
    return _joined(op, parts)


@pattern(exact=True)
def paddings_of_one_value_add_up(outer: nn.PadOp) -> Replacement:
    inner = producer(outer.x, nn.PadOp)
    if inner.value is not outer.value:
        ensure(uniform(inner.value).tobytes() == uniform(outer.value).tobytes(), "the values differ")
    low, high = ([a + b for a, b in zip(*sides)] for sides in ((inner.low, outer.low), (inner.high, outer.high)))
    return outer.rebuilt(inner.x, outer.value, low=low, high=high)


@define_pass("eliminate-concats")
class EliminateConcats(PatternPass):
    """Merge nested concatenations, nested paddings and adjacent slices, and drop empty parts."""

    def patterns(self) -> list[Pattern]:
        return [
            empty_parts_add_nothing,
            concatenation_is_associative,
            adjacent_slices_are_one,
            paddings_of_one_value_add_up,
        ]
