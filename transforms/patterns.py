"""Writing a rewrite: a function from the matched op to its replacement, which may decline with a reason.

    @pattern
    def double_negation(outer: nn.NegOp) -> Replacement:
        return producer(outer.x, nn.NegOp).x

Build new ops only after the last condition. They need no inserting.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar, get_type_hints

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from netwright.dialects import nn
from netwright.ir.op import Value, as_values, detached_ops
from netwright.runtime.arrays import Array

Replacement: TypeAlias = Value | Sequence[Value]
_Op = TypeVar("_Op", bound=Operation)


class Decline(Exception):
    """Why a pattern does not apply."""


class Pattern(RewritePattern):
    """An xDSL rewrite pattern made from a function. Its first annotation says which ops it is tried on."""

    def __init__(self, rewrite: Callable[[Any], Replacement]) -> None:
        self.name = rewrite.__name__
        self.root = next(iter(get_type_hints(rewrite).values()))
        self.rewrite = rewrite

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not isinstance(op, self.root):
            return
        try:
            replacement = self.rewrite(op)
        except Decline:
            return
        roots = [replacement] if isinstance(replacement, Operation | SSAValue) else replacement
        rewriter.replace(op, detached_ops(roots), as_values(replacement))


def pattern(rewrite: Callable[[Any], Replacement]) -> Pattern:
    return Pattern(rewrite)


def ensure(condition: object, reason: str) -> None:
    if not condition:
        raise Decline(reason)


def producer(value: SSAValue, kind: type[_Op]) -> _Op:
    if not isinstance(value.owner, kind):
        raise Decline(f"an operand does not come from {kind.name}")
    return value.owner


def private_producer(value: SSAValue, kind: type[_Op]) -> _Op:
    """A producer that nothing else uses, so that the rewrite does not double its work."""
    op = producer(value, kind)
    alone = value.has_one_use() and all(other is value or other.first_use is None for other in op.results)
    ensure(alone, f"the result of {op.name} has other users")
    return op


def operand_and_other(op: nn.BinaryOp, kind: type[Operation]) -> tuple[SSAValue, SSAValue]:
    """The operand of a commutative op that comes from `kind`, and then the other one."""
    if isinstance(op.lhs.owner, kind):
        return op.lhs, op.rhs
    ensure(isinstance(op.rhs.owner, kind), f"neither operand comes from {kind.name}")
    return op.rhs, op.lhs


def constant(value: SSAValue, role: str = "an operand") -> Array:
    array = nn.constant_array(value)
    if array is None:
        raise Decline(f"{role} is not a constant")
    return array


def scalar(value: SSAValue, role: str = "an operand") -> float:
    """A constant of one element. It may still have a rank, and so raise the rank of what it meets."""
    array = constant(value, role)
    ensure(array.size == 1, f"{role} has more than one element")
    return float(array.item())
