"""Writing a rewrite: a function from the matched op to its replacement, which may decline with a reason.

    @pattern
    def double_negation(outer: nn.NegOp) -> Replacement:
        return producer(outer.x, nn.NegOp).x

Build new ops only after the last condition. They need no inserting.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from inspect import signature
from typing import Any, Protocol, TypeAlias, TypeVar, get_type_hints, overload

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from netwright.dialects import nn
from netwright.ir.interface import class_name
from netwright.ir.op import Value, as_values, detached_ops, require
from netwright.ir.traits import CommutativeButForZeros, commutes
from netwright.ir.values import as_value
from netwright.runtime.arrays import Array
from netwright.support.errors import NetwrightError
from netwright.support.registry import is_ours

Replacement: TypeAlias = Value | Sequence[Value]
_Op = TypeVar("_Op", bound=Operation)


class Decline(Exception):
    """Raised by a pattern that does not apply, with the reason."""


class NoSuchProducer(Decline):
    """The graph has another shape than the pattern."""


class Probe(Protocol):
    """How `--explain` follows a pattern's progress."""

    def found(self, value: SSAValue) -> None:
        """`value` comes from the kind of op that the pattern looks for."""

    def overlooks(self, holds: bool, reason: str) -> bool:
        """Sees each condition, and says whether the pattern shall go on although it does not hold."""


PROBE: ContextVar[Probe | None] = ContextVar("probe", default=None)


class _NeedsOrders(NetwrightError):
    """How a pattern learns that it uses `either_order`. The others pay nothing for it."""


@dataclass
class _Attempt:
    """One run of a pattern that uses `either_order`. As a probe, it measures how far the run gets."""

    swaps: list[bool]
    """For each call of `either_order`. It grows as the run gets to further ones."""
    calls: int = 0
    progress: int = 0

    def found(self, value: SSAValue) -> None:
        self.progress += 1

    def overlooks(self, holds: bool, reason: str) -> bool:
        self.progress += holds
        return False

    def run(self, function: Callable[[Any], Replacement], op: Operation, probe: Probe | None) -> Replacement:
        tokens = _ATTEMPT.set(self), PROBE.set(probe)
        try:
            return function(op)
        finally:
            _ATTEMPT.reset(tokens[0])
            PROBE.reset(tokens[1])


_ATTEMPT: ContextVar[_Attempt | None] = ContextVar("attempt", default=None)


def _in_every_order(function: Callable[[Any], Replacement], op: Operation) -> Replacement:
    failures: list[tuple[_Attempt, Decline]] = []
    swaps: list[bool] = []
    while True:
        attempt = _Attempt(swaps)
        try:
            return attempt.run(function, op, attempt)
        except Decline as decline:
            failures.append((attempt, decline))
        if all(swaps):
            break
        last = max(index for index, swap in enumerate(swaps) if not swap)
        swaps = [*swaps[:last], True]
    # The order that got furthest has the best reason.
    furthest, reason = max(failures, key=lambda failure: failure[0].progress)
    if probe := PROBE.get():
        return _Attempt(furthest.swaps).run(function, op, probe)
    raise reason


class Pattern(RewritePattern):
    """An xDSL rewrite pattern made from a function. Its first annotation says which ops it is tried on."""

    def __init__(self, rewrite: Callable[[Any], Replacement], exact: bool | None = None) -> None:
        self.name, self.exact = rewrite.__name__, exact
        self.root: Any = get_type_hints(rewrite).get(next(iter(signature(rewrite).parameters), ""))
        require(self.root, f"the pattern {self.name} needs a parameter that is annotated with the op that it matches")
        self.function, self._tries_orders = rewrite, False

    def rewrite(self, op: Operation) -> Replacement:
        try:
            replacement = _in_every_order(self.function, op) if self._tries_orders else self.function(op)
        except _NeedsOrders:
            self._tries_orders = True
            return self.rewrite(op)
        require(replacement is not None, "it gave None; decline with `ensure` or `raise Decline(reason)`")
        return replacement

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not isinstance(op, self.root):
            return
        try:
            replacement = self.rewrite(op)
        except Decline:
            return
        replace_by(rewriter, op, replacement)


def replace_by(rewriter: PatternRewriter, op: Operation, replacement: Replacement) -> None:
    rewriter.replace(op, detached_ops(replacement), as_values(replacement))


@overload
def pattern(rewrite: Callable[[Any], Replacement], /) -> Pattern: ...
@overload
def pattern(*, exact: bool) -> Callable[[Callable[[Any], Replacement]], Pattern]: ...
def pattern(rewrite: Callable[[Any], Replacement] | None = None, *, exact: bool | None = None) -> Any:
    """Make a rewrite pattern from a function that takes an op and returns its replacement.

    `@pattern(exact=True)` states that it changes no number, and `exact=False` that it may round differently.
    `netwright prove` holds it to that.
    """
    return Pattern(rewrite, exact) if rewrite else partial(Pattern, exact=exact)


def ensure(condition: object, reason: str) -> None:
    """Decline the match for `reason`, unless `condition` holds."""
    if (probe := PROBE.get()) and probe.overlooks(bool(condition), reason):
        return
    if not condition:
        raise Decline(reason)


def producer(value: Value, kind: type[_Op]) -> _Op:
    """The op that defines `value`. Declines if it is not a `kind`."""
    value = as_value(value)
    if not isinstance(value.owner, kind):
        raise NoSuchProducer(f"an operand does not come from {class_name(kind)}")
    if probe := PROBE.get():
        probe.found(value)
    return value.owner


def private_producer(value: Value, kind: type[_Op]) -> _Op:
    """Like `producer`, but also declines if the op has other users, since the rewrite would then double its work."""
    op, value = producer(value, kind), as_value(value)
    alone = value.has_one_use() and all(other is value or other.first_use is None for other in op.results)
    ensure(alone, f"the result of {op.name} has other users")
    return op


def either_order(op: Operation) -> tuple[SSAValue, SSAValue]:
    """The operands of a commutative op. If the pattern then declines, it is tried again with them swapped."""
    may_swap = commutes(op) or op.has_trait(CommutativeButForZeros, value_if_unregistered=False)
    # Whoever wrote another dialect knows best whether its op commutes.
    is_for_its_author = len(op.operands) == 2 and not is_ours(type(op).__module__)
    require(may_swap or is_for_its_author, f"the operands of {op.name} do not commute")
    if (attempt := _ATTEMPT.get()) is None:
        raise _NeedsOrders("either_order works only inside a pattern")
    if attempt.calls == len(attempt.swaps):
        attempt.swaps.append(False)
    attempt.calls += 1
    lhs, rhs = op.operands
    return (rhs, lhs) if attempt.swaps[attempt.calls - 1] else (lhs, rhs)


def operand_and_other(op: nn.BinaryOp, kind: type[Operation]) -> tuple[SSAValue, SSAValue]:
    """The operand of a commutative op that comes from `kind`, and then the other one."""
    for operand, other in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
        if isinstance(operand.owner, kind):
            producer(operand, kind)
            return operand, other
    raise NoSuchProducer(f"neither operand comes from {class_name(kind)}")


def constant(value: Value, role: str = "an operand") -> Array:
    """The array of a constant. Declines for any other value."""
    array = nn.constant_array(value)
    if array is None:
        raise Decline(f"{role} is not a constant")
    if probe := PROBE.get():
        probe.found(as_value(value))
    return array


def scalar(value: Value, role: str = "an operand") -> float:
    """A constant of one element. It may still have a rank, and so raise the rank of what it meets."""
    array = constant(value, role)
    ensure(array.size == 1, f"{role} has more than one element")
    return float(array.item())
