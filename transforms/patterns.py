"""Writing a rewrite: a function from the matched op to its replacement, which may decline with a reason.

    @pattern
    def double_negation(outer: nn.NegOp) -> Replacement:
        return producer(outer.x, nn.NegOp).x

Build new ops only after the last condition. They need no inserting.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, Protocol, TypeAlias, TypeVar, get_type_hints

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from netwright.dialects import nn
from netwright.ir.op import Value, as_values, detached_ops
from netwright.runtime.arrays import Array

Replacement: TypeAlias = Value | Sequence[Value]
_Op = TypeVar("_Op", bound=Operation)


class Decline(Exception):
    """Why a pattern does not apply."""


class NoSuchProducer(Decline):
    """The graph has another shape than the pattern."""


class Probe(Protocol):
    """How `--explain` follows a pattern's progress."""

    def found(self, value: SSAValue) -> None:
        """`value` comes from the kind of op that the pattern looks for."""

    def overlooks(self, holds: bool, reason: str) -> bool:
        """Sees each condition, and says whether the pattern shall go on although it does not hold."""


PROBE: ContextVar[Probe | None] = ContextVar("probe", default=None)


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
        replace_by(rewriter, op, replacement)


def replace_by(rewriter: PatternRewriter, op: Operation, replacement: Replacement) -> None:
    roots = [replacement] if isinstance(replacement, Operation | SSAValue) else replacement
    rewriter.replace(op, detached_ops(roots), as_values(replacement))


def pattern(rewrite: Callable[[Any], Replacement]) -> Pattern:
    return Pattern(rewrite)


def ensure(condition: object, reason: str) -> None:
    if (probe := PROBE.get()) and probe.overlooks(bool(condition), reason):
        return
    if not condition:
        raise Decline(reason)


def producer(value: SSAValue, kind: type[_Op]) -> _Op:
    if not isinstance(value.owner, kind):
        raise NoSuchProducer(f"an operand does not come from {kind.name}")
    if probe := PROBE.get():
        probe.found(value)
    return value.owner


def private_producer(value: SSAValue, kind: type[_Op]) -> _Op:
    """A producer that nothing else uses, so that the rewrite does not double its work."""
    op = producer(value, kind)
    alone = value.has_one_use() and all(other is value or other.first_use is None for other in op.results)
    ensure(alone, f"the result of {op.name} has other users")
    return op


def operand_and_other(op: nn.BinaryOp, kind: type[Operation]) -> tuple[SSAValue, SSAValue]:
    """The operand of a commutative op that comes from `kind`, and then the other one."""
    for operand, other in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
        if isinstance(operand.owner, kind):
            producer(operand, kind)
            return operand, other
    raise NoSuchProducer(f"neither operand comes from {kind.name}")


def constant(value: SSAValue, role: str = "an operand") -> Array:
    array = nn.constant_array(value)
    if array is None:
        raise Decline(f"{role} is not a constant")
    if probe := PROBE.get():
        probe.found(value)
    return array


def scalar(value: SSAValue, role: str = "an operand") -> float:
    """A constant of one element. It may still have a rank, and so raise the rank of what it meets."""
    array = constant(value, role)
    ensure(array.size == 1, f"{role} has more than one element")
    return float(array.item())
