"""f(T x, T y) = T f(x, y): a transpose sinks through the ops after it, where that leaves fewer transposes in all.

One step seldom gains anything, so the ops after a transpose are explored breadth first, and moved as a group.
"""

from collections.abc import Iterator
from itertools import chain, islice
from typing import TypeAlias

import numpy as np
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.op import GraphOp, Value, as_values, detached_ops
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.constant_growth import is_replaceable
from netwright.rewrite.matchers.facts import is_single, users
from netwright.rewrite.matchers.transposed_ops import Passage, passage
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, constant, ensure
from netwright.rewrite.replacements import (
    Perm,
    Steps,
    composed,
    inverse,
    is_identity,
    moved,
    stepwise,
    transposed,
)

_Group: TypeAlias = dict[GraphOp, Passage]
_GROUP_SIZES = (*range(1, 9), 12, 16, 24, 32, 64, 128)
"""The groups that are tried. There are few, so that the pass stays linear."""


def _leading_to(value: SSAValue, perm: Perm, depth: int = 4) -> list[GraphOp] | None:
    """The element-wise ops by which `value` comes from another transpose with this `perm`, if it does."""
    if isinstance(op := value.owner, nn.TransposeOp):
        return [] if op.perm == perm else None
    if not depth or not isinstance(op, nn.ElementwiseOp) or not passage(op, perm):
        return None
    paths = [path for x in op.operands if (path := _leading_to(x, perm, depth - 1)) is not None]
    return [*chain(*paths), op] if paths else None


def _reachable(start: nn.TransposeOp) -> Iterator[tuple[GraphOp, Passage]]:
    front, seen = [(start.results[0], start.perm)], set()
    for value, perm in front:
        for user in users(value) if not is_identity(perm) else ():
            if user in seen or not isinstance(user, GraphOp) or not passage(user, perm):
                continue
            tributaries = (_leading_to(x, perm) or () for x in user.operands if x.owner not in seen)
            for op in [*chain(*tributaries), user]:
                if op not in seen and op.parent is start.parent and (way := passage(op, perm)):
                    seen.add(op)
                    front.append((op.results[0], way.after))
                    yield op, way


def _pending(value: SSAValue, group: _Group) -> Perm:
    """The transposition that will give `value`, once the group has moved."""
    op, perm = value.owner, tuple(range(spec_of(value).rank))
    if isinstance(op, nn.TransposeOp):
        perm, op = op.perm, op.x.owner
    return composed(group[op].after, perm) if isinstance(op, GraphOp) and op in group else perm


def _other_users(value: SSAValue, group: _Group) -> list[Operation]:
    """The users that will still read `value` in its present layout, such as those that broadcast it to more axes."""
    rank = spec_of(value).rank
    return [u for u in users(value) if not (isinstance(u, GraphOp) and u in group and len(group[u].before) == rank)]


def _gain(group: _Group) -> int:
    """By how many ops the graph shrinks if the group moves."""
    around = [*(x.owner for op in group for x in op.operands), *(u for op in group for u in users(op.results[0]))]
    transposes = {op for op in around if isinstance(op, nn.TransposeOp)}
    gain = len(transposes)
    for transpose in transposes:
        cancels = transpose.x.owner in group and is_identity(_pending(transpose.result, group))
        gain -= not cancels and bool(_other_users(transpose.result, group))
    for op, way in group.items():
        gain -= not is_identity(way.after) and not transposes.issuperset(_other_users(op.results[0], group))
        for x in {x for x in op.operands if not is_single(x) and not is_replaceable(x)}:
            gain -= 2 if spec_of(x).rank < len(way.before) else _pending(x, group) != way.before
    return gain


def _untransposed(x: SSAValue, perm: Perm) -> Value:
    if is_single(x):
        return inner.x if isinstance(inner := x.owner, nn.TransposeOp) else x
    shape = (1,) * (len(perm) - spec_of(x).rank) + spec_of(x).shape
    if is_replaceable(x):
        return nn.constant(np.transpose(constant(x).reshape(spec_of(x).with_shape(shape).static_shape), inverse(perm)))
    return transposed(Term(x).reshape(*shape).value, inverse(perm))


def _replace(op: Operation, new: Value, rewriter: PatternRewriter) -> None:
    ops = detached_ops([new])
    for built in ops:
        built.location = op.location
    rewriter.replace(op, ops, as_values(new))


def _move(op: GraphOp, way: Passage, rewriter: PatternRewriter) -> None:
    operands = {x: _untransposed(x, way.before) for x in dict.fromkeys(op.operands)}
    result: SSAValue = moved(op, *map(operands.get, op.operands), **way.changes).results[0]
    result = result if is_single(result) else transposed(result, way.after).value
    _replace(op, result, rewriter)
    for user in users(result):
        if isinstance(user, nn.TransposeOp):
            _replace(user, transposed(result, user.perm), rewriter)


@stepwise(exact=False)
def transposes_meet_after_sinking(start: nn.TransposeOp) -> Steps:
    ensure(not is_identity(start.perm), "the axes do not move")
    group: _Group = {}
    reachable, gain = _reachable(start), 0
    for size in _GROUP_SIZES:
        if gain > 0 or not (more := list(islice(reachable, size - len(group)))):
            break
        group.update(more)
        gain = _gain(group)
    ensure(group, "no user lets a transpose pass")
    ensure(gain > 0, "sinking would not leave fewer transposes")

    def move_all(rewriter: PatternRewriter) -> None:
        for op, way in group.items():
            _move(op, way, rewriter)

    return move_all


@define_pass("sink-transposes")
class SinkTransposes(PatternPass):
    """Sink transposes through element-wise ops, reductions, concat, softmax, pad and slice, where some then cancel."""

    def patterns(self) -> list[Pattern]:
        return [transposes_meet_after_sinking]
