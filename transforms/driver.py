"""The one driver of rewrite patterns.

Unlike xDSL's own, it gives new ops the location of the op they replace, refuses a replacement of
another type, removes only the code that a rewrite made dead, counts hits, and stops a pattern that loops.
It also declines a replacement that would cut a path from a control node.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnknownLoc
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.utils.worklist import Worklist

from netwright.ir.effects import is_dead
from netwright.ir.locations import where
from netwright.ir.op import detached_ops
from netwright.runtime.errors import NetwrightError
from netwright.transforms.patterns import Decline, Pattern

REWRITES_PER_OP = 100
"""The budget of one run, for each op that it starts with."""


@dataclass(frozen=True)
class PatternPass(ModulePass):
    """A pass that applies its patterns until none matches."""

    def patterns(self) -> Sequence[RewritePattern]:
        raise NotImplementedError

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        apply_patterns(op, self.patterns())


def pattern_name(pattern: RewritePattern) -> str:
    return pattern.name if isinstance(pattern, Pattern) else type(pattern).__name__


def apply_patterns(root: Operation, patterns: Sequence[RewritePattern]) -> Counter[str]:
    """Rewrite the ops inside `root` to a fixed point, and count each pattern's hits."""
    return _Driver(root, patterns).run()


class _Orderings:
    """Data edges carry order too: what reads the result of a `ctrl.node` runs after all that the node waits for."""

    def __init__(self, root: Operation) -> None:
        self.downstream: set[Operation | Block] = set()
        for op in root.walk():
            self.note(op)

    def note(self, op: Operation) -> None:
        if op.name == "ctrl.node" or (self.downstream and any(x.owner in self.downstream for x in op.operands)):
            self.downstream.add(op)

    def survive(self, old: Operation, new_values: Iterable[SSAValue]) -> bool:
        """Whether every node that `old` depends on is still behind `new_values`."""
        seen = {value.owner for value in new_values}
        pending = [old]
        for op in pending:
            for owner in (operand.owner for operand in op.operands):
                if isinstance(owner, Operation) and owner in self.downstream and owner not in seen:
                    if owner.name == "ctrl.node":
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
            raise Decline("the replacement would no longer come after a control node")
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


class _Driver:
    def __init__(self, root: Operation, patterns: Sequence[RewritePattern]) -> None:
        self.root, self.patterns = root, patterns
        self.patterns_by_type: dict[type[Operation], list[RewritePattern]] = {}
        self.pending: Worklist[Operation] = Worklist()
        self.orphans: Worklist[Operation] = Worklist()
        self.hits: Counter[str] = Counter()
        self.orderings = _Orderings(root)

    def run(self) -> Counter[str]:
        self.budget = REWRITES_PER_OP * sum(1 for _ in self.root.walk())
        # A change can enable a match far from it, so only a round without hits ends the run.
        while True:
            hits_before = self.hits.total()
            for op in self.root.walk(reverse=True, region_first=True):
                if op is not self.root and self.candidates(op):
                    self.pending.push(op)
            while self.pending:
                self.visit(self.pending.pop())
            if self.hits.total() == hits_before:
                return self.hits

    def candidates(self, op: Operation) -> list[RewritePattern]:
        if type(op) not in self.patterns_by_type:
            fitting = [p for p in self.patterns if not isinstance(p, Pattern) or isinstance(op, p.root)]
            self.patterns_by_type[type(op)] = fitting
        return self.patterns_by_type[type(op)]

    def visit(self, op: Operation) -> None:
        if not (patterns := self.candidates(op)):
            return
        rewriter, place = self.rewriter_at(op), where(op)
        for pattern in patterns:
            try:
                pattern.match_and_rewrite(op, rewriter)
                if rewriter.has_done_action and self.hits.total() >= self.budget:
                    raise NetwrightError(f"it still matches after {self.budget} rewrites, and seems never to end")
            except Decline:
                continue
            except NetwrightError as error:
                message = f"pattern '{pattern_name(pattern)}' failed: {error.message}"
                raise NetwrightError(message, error.where or place) from error
            if rewriter.has_done_action:
                self.hits[pattern_name(pattern)] += 1
                while self.orphans:
                    if is_dead(orphan := self.orphans.pop()):
                        rewriter.erase(orphan)
                return

    def rewriter_at(self, matched: Operation) -> PatternRewriter:
        def inserted(op: Operation) -> None:
            if isinstance(op.location, UnknownLoc):
                op.location = matched.location
            self.orderings.note(op)
            self.pending.push(op)
            if op.results:
                self.orphans.push(op)

        rewriter = _CheckedRewriter(matched)
        rewriter.orderings = self.orderings
        rewriter.operation_insertion_handler.append(inserted)
        rewriter.operation_modification_handler.append(self.pending.push)
        rewriter.operation_removal_handler.append(self.removed)
        return rewriter

    def removed(self, op: Operation) -> None:
        for producer in _producers(op.walk()):
            self.orphans.push(producer)
        for inner in op.walk():
            self.pending.remove(inner)
            self.orphans.remove(inner)


def _producers(ops: Iterable[Operation]) -> Iterable[Operation]:
    owners = (operand.owner for op in ops for operand in op.operands)
    return (owner for owner in owners if isinstance(owner, Operation) and owner.parent is not None)
