"""Building the replacement of an op from the ops that it had before it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.op import GraphOp, Value, detached_ops
from netwright.ir.sizes import Shape
from netwright.ir.types import spec_of
from netwright.rewrite.patterns import Decline, Pattern

Plan: TypeAlias = Callable[[], Value]
"""Builds new ops when it is called. A recursive match returns one, so that it can still decline."""

Steps: TypeAlias = Callable[[PatternRewriter], None]
Perm: TypeAlias = tuple[int, ...]


class StepwisePattern(Pattern):
    """For a rewrite that is more than one replacement. Its function changes nothing, and gives the steps to take."""

    def __init__(self, rewrite: Callable[[Any], Steps], exact: bool | None = None) -> None:
        super().__init__(rewrite, exact)  # type: ignore[arg-type]
        self.steps = rewrite

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if isinstance(op, self.root):
            self.steps(op)(rewriter)


def stepwise(*, exact: bool) -> Callable[[Callable[[Any], Steps]], StepwisePattern]:
    return partial(StepwisePattern, exact=exact)


def insert_before(op: Operation, value: Value) -> None:
    """Put the new ops that compute `value` before `op`, with its location. A pattern's driver does so by itself."""
    for new in detached_ops(value):
        new.location = op.location
        Rewriter.insert_op(new, InsertPoint.before(op))


def moved(op: GraphOp, *operands: Value | None, **changes: Any) -> GraphOp:
    """`op.rebuilt`, at the location of `op` and not at that of the matched op."""
    new = op.rebuilt(*operands, **changes)
    new.location = op.location
    return new


def typed_like(old: Value, new: Value) -> Value:
    """`new`, unless its type is another. Sizes that agree in every valid run may still be written differently."""
    if spec_of(new) != spec_of(old):
        for op in detached_ops([new]):
            op.drop_all_references()
        raise Decline(f"the result would be {spec_of(new)}, not {spec_of(old)}")
    return new


def inverse(perm: Sequence[int]) -> Perm:
    return tuple(map(perm.index, range(len(perm))))


def composed(first: Sequence[int], second: Sequence[int]) -> Perm:
    return tuple(first[axis] for axis in second)


def is_identity(perm: Sequence[int]) -> bool:
    return list(perm) == sorted(perm)


def transposed(x: SSAValue, perm: Sequence[int]) -> Term:
    """`x` transposed, with one op or none even if `x` comes from a transpose."""
    if isinstance(inner := x.owner, nn.TransposeOp):
        x, perm = inner.x, composed(inner.perm, perm)
    return Term(x).transpose(*perm)


def sliced(x: SSAValue, starts: Shape, sizes: Shape, steps: tuple[int, ...] = ()) -> Value:
    """A slice, with no op if it is all of `x`."""
    steps = () if set(steps) <= {1} else steps
    is_whole = not steps and set(starts) <= {0} and sizes == spec_of(x).shape
    return x if is_whole else nn.SliceOp(x, starts=starts, sizes=sizes, steps=steps)
