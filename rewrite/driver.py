"""The one driver of rewrite patterns.

Unlike xDSL's own, it gives new ops the location of the op they replace, refuses a replacement of
another type, removes only the code that a rewrite made dead, counts hits, and stops a pattern that loops.
It also declines a replacement that would cut a path from a control node.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from typing import TypeAlias

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnknownLoc
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.utils.worklist import Worklist

from netwright.dialects import ctrl
from netwright.ir.effects import is_dead
from netwright.ir.locations import where
from netwright.ir.op import detached_ops
from netwright.ir.structure import ops_inside
from netwright.rewrite.patterns import Decline, Pattern, replace_by
from netwright.rewrite.termination import Progress, RewriteStep
from netwright.support.errors import NetwrightError

CUTS_AN_ORDERING = "the replacement would no longer come after a control node"


@dataclass(frozen=True)
class PatternPass(ModulePass):
    """A pass that applies its patterns until none matches."""

    def patterns(self) -> Sequence[RewritePattern]:
        raise NotImplementedError

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        apply_patterns(op, self.patterns())


def pattern_name(pattern: RewritePattern) -> str:
    return getattr(pattern, "name", type(pattern).__name__)


PatternsOf: TypeAlias = Callable[[type[Operation]], Sequence[RewritePattern]]
"""Further patterns for the ops of one class."""


def apply_patterns(
    root: Operation, patterns: Sequence[RewritePattern], patterns_of: PatternsOf = lambda kind: ()
) -> Counter[str]:
    """Rewrite the ops inside `root` to a fixed point, and count each pattern's hits."""
    return _Driver(root, patterns, patterns_of).run()


Attempt: TypeAlias = Callable[[RewritePattern, Operation], bool]
"""Try a pattern on an op, and say whether it rewrote."""


class Watcher:
    """Sees the driver at work, in whichever pass it runs."""

    def attempt(self, proceed: Attempt, pattern: RewritePattern, op: Operation) -> bool:
        return proceed(pattern, op)

    def finished(self, root: Operation, patterns: Sequence[RewritePattern]) -> None:
        """None of `patterns` matches any longer."""

    def declined(self, name: str, op: Operation, reason: str) -> None:
        """Something other than a pattern, such as a target, has left `op` alone."""


_WATCHERS: ContextVar[Sequence[Watcher]] = ContextVar("watchers", default=())


@contextmanager
def watching(*watchers: Watcher) -> Iterator[None]:
    """In the block, these watchers take the place of any others."""
    token = _WATCHERS.set(watchers)
    try:
        yield
    finally:
        _WATCHERS.reset(token)


def report_declined(name: str, op: Operation, reason: str) -> None:
    """For `--explain`."""
    for watcher in _WATCHERS.get():
        watcher.declined(name, op, reason)


class _Orderings:
    """Data edges carry order too: what reads the result of a `ctrl.node` runs after all that the node waits for."""

    def __init__(self, ops: Iterable[Operation]) -> None:
        self.downstream: set[Operation | Block] = set()
        for op in ops:
            self.note(op)

    def note(self, op: Operation) -> None:
        if type(op) is ctrl.NodeOp or (self.downstream and any(x.owner in self.downstream for x in op.operands)):
            self.downstream.add(op)

    def survive(self, old: Operation, new_values: Iterable[SSAValue]) -> bool:
        """Whether every node that `old` depends on is still behind `new_values`."""
        seen = {value.owner for value in new_values}
        pending = [old]
        for op in pending:
            for owner in (operand.owner for operand in op.operands):
                if isinstance(owner, Operation) and owner in self.downstream and owner not in seen:
                    if isinstance(owner, ctrl.NodeOp):
                        return False
                    seen.add(owner)
                    pending.append(owner)
        return True


def _with_inputs(value: SSAValue) -> list[SSAValue]:
    """`value`, and what the new ops that compute it read."""
    return [value, *(operand for op in detached_ops([value]) for operand in op.operands)]


class _CheckedRewriter(PatternRewriter):
    orderings: _Orderings

    def replace(
        self,
        op: Operation,
        new_ops: Operation | Sequence[Operation],
        new_results: Sequence[SSAValue | None] | None = None,
        safe_erase: bool = True,
    ) -> None:
        ops = [new_ops] if isinstance(new_ops, Operation) else new_ops
        if op in self.orderings.downstream and not self._keeps_orderings(op, ops, new_results):
            for new in ops:
                new.drop_all_references()
            raise Decline(CUTS_AN_ORDERING)
        super().replace(op, new_ops, new_results, safe_erase)

    def _keeps_orderings(
        self, op: Operation, ops: Sequence[Operation], new_results: Sequence[SSAValue | None] | None
    ) -> bool:
        values = new_results if new_results is not None else ops[-1].results if ops else ()
        reads = [[*(operand for new in ops for operand in new.operands), *filter(None, values)]]
        # The users of each result came after all that the op reads, not only after their share of it.
        reads += [_with_inputs(new) for old, new in zip(op.results, values) if new and old.first_use]
        return all(self.orderings.survive(op, read) for read in reads)

    def replace_all_uses_with(self, from_value: SSAValue, to_value: SSAValue | None, safe_erase: bool = True) -> None:
        if to_value is not None and to_value.type is not from_value.type and to_value.type != from_value.type:
            raise NetwrightError(f"it replaces a value of type {from_value.type} by one of type {to_value.type}")
        super().replace_all_uses_with(from_value, to_value, safe_erase)


_is_root: Callable[..., bool] = cache(issubclass)
"""Ops are abstract base classes, for which Python's own test is slow."""


class _Driver:
    def __init__(self, root: Operation, patterns: Sequence[RewritePattern], patterns_of: PatternsOf) -> None:
        self.root, self.patterns, self.patterns_of = root, patterns, patterns_of
        self.patterns_by_type: dict[type[Operation], list[RewritePattern]] = {}
        self.pending: Worklist[Operation] = Worklist()
        self.orphans: Worklist[Operation] = Worklist()
        self.hits: Counter[str] = Counter()
        self.looks_back = False

    def run(self) -> Counter[str]:
        ops, watchers = ops_inside(self.root, []), _WATCHERS.get()
        self.orderings, self.progress = _Orderings([self.root, *ops]), Progress(ops)
        attempt: Attempt = self.attempt
        for watcher in watchers:
            attempt = partial(watcher.attempt, attempt)
        # A change can enable a match far from it, so only a round without hits ends the run.
        while self.round(ops, attempt):
            # What is left runs against the order of the ops. It would take a round for each step, were it not followed.
            ops, self.looks_back = ops_inside(self.root, []), True
        for watcher in watchers:
            watcher.finished(self.root, self.patterns)
        return self.hits

    def round(self, ops: Sequence[Operation], attempt: Attempt) -> bool:
        for op in filter(self.candidates, reversed(ops)):
            self.pending.push(op)
        changed = False
        while self.pending:
            op = self.pending.pop()
            for pattern in self.candidates(op):
                if attempt(pattern, op):
                    changed = True
                    break
        return changed

    def candidates(self, op: Operation) -> list[RewritePattern]:
        if (fitting := self.patterns_by_type.get(type(op))) is None:
            fitting = [p for p in self.patterns if not isinstance(p, Pattern) or _is_root(type(op), p.root)]
            fitting += self.patterns_of(type(op))
            self.patterns_by_type[type(op)] = fitting
        return fitting

    def attempt(self, pattern: RewritePattern, op: Operation) -> bool:
        block = op.parent
        try:
            if type(pattern) is Pattern:
                # Most attempts decline, and need no rewriter.
                replacement = pattern.rewrite(op)
                replace_by(rewriter := self.rewriter_at(op), op, replacement)
            else:
                pattern.match_and_rewrite(op, rewriter := self.rewriter_at(op))
            if not rewriter.has_done_action:
                return False
            self.tidy_up(rewriter, op)
            self.progress.record(pattern_name(pattern), op, self.change)
        except Decline:
            return False
        except Exception as error:
            place = where(op) or where(block.parent_op() if block else None)
            if isinstance(error, NetwrightError):
                message = f"pattern '{pattern_name(pattern)}' failed: {error.message}"
                raise NetwrightError(message, error.where or place) from error
            error.add_note(f"in pattern '{pattern_name(pattern)}', on '{op.name}'" + f" at {place}" * bool(place))
            raise
        self.hits[pattern_name(pattern)] += 1
        return True

    def tidy_up(self, rewriter: PatternRewriter, matched: Operation) -> None:
        if matched.parent:
            self.pending.push(matched)
        while self.orphans:
            if is_dead(orphan := self.orphans.pop()):
                rewriter.erase(orphan)
            elif self.looks_back:
                self.pending.push(orphan)

    def rewriter_at(self, matched: Operation) -> PatternRewriter:
        def inserted(op: Operation) -> None:
            for each in ops_inside(op, [op]):
                if isinstance(each.location, UnknownLoc):
                    each.location = matched.location
            self.orderings.note(op)
            for each in filter(self.candidates, ops_inside(op, [])):
                self.pending.push(each)
                self.change.added.append(each)
            self.pending.push(op)
            self.change.added.append(op)
            if op.results:
                self.orphans.push(op)

        self.change = RewriteStep()
        rewriter = _CheckedRewriter(matched)
        rewriter.orderings = self.orderings
        rewriter.operation_insertion_handler.append(inserted)
        rewriter.operation_modification_handler.append(self.modified)
        rewriter.operation_removal_handler.append(self.removed)
        return rewriter

    def modified(self, op: Operation) -> None:
        self.pending.push(op)
        self.change.moved_edges += 1

    def removed(self, op: Operation) -> None:
        self.change.removed.append(op)
        ops = ops_inside(op, [op])
        for producer in _producers(ops):
            self.orphans.push(producer)
        for inner in ops:
            self.pending.remove(inner)
            self.orphans.remove(inner)


def _producers(ops: Iterable[Operation]) -> Iterable[Operation]:
    owners = (operand.owner for op in ops for operand in op.operands)
    return (owner for owner in owners if isinstance(owner, Operation) and owner.parent is not None)
