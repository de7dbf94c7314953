"""Telling a long cascade of rewrites from an endless one, after work that hardly depends on the size of the graph.

Each op has an effort: the work that went into making it, which is 0 for the ops that a run starts with. A rewrite
adds its own work to the least effort among the ops that it uses up. A cascade uses up old ops as it goes, so its
efforts stay low. A loop feeds on its own ops, and their efforts grow without end.
"""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field

from xdsl.ir import Operation

from netwright.support.errors import NetwrightError
from netwright.support.limits import REGION_NESTING

WORK_OF_A_REWRITE = 100
"""In moved edges."""
PATIENCE = 2000
"""How many rewrites may follow from one another without using up an older op, even in the smallest graph."""
WORK_PER_OP = 10
"""A larger graph allows more, since one rewrite may move all its edges."""
REWRITES_PER_OP = 100
"""For rewrites that branch out, and so multiply long before any line of them is long."""


@dataclass
class RewriteStep:
    """What one rewrite did. A matched op that stays is in neither list."""

    removed: list[Operation] = field(default_factory=list)
    added: list[Operation] = field(default_factory=list)
    moved_edges: int = 0


class Progress:
    def __init__(self, ops: Collection[Operation]) -> None:
        self._most_effort = PATIENCE * WORK_OF_A_REWRITE + WORK_PER_OP * len(ops)
        self._most_rewrites = REWRITES_PER_OP * len(ops) + 10 * PATIENCE
        self._efforts: dict[Operation, int] = {}
        self._rewrites, self._recent = 0, deque[str](maxlen=100)

    def record(self, pattern: str, matched: Operation, change: RewriteStep) -> None:
        """Raise if the run seems endless."""
        used_up = {matched, *change.removed}.difference(change.added) or {matched}
        work = WORK_OF_A_REWRITE + change.moved_edges + sum(len(op.operands) for op in change.added)
        effort = work + min([self._efforts.pop(op, 0) for op in used_up])
        self._efforts.update((op, effort) for op in (matched, *change.added) if op.parent)
        self._rewrites += 1
        self._recent.append(pattern)
        is_deep = any(op.regions and _depth(op) > REGION_NESTING.most for op in change.added)
        if is_deep or effort > self._most_effort or self._rewrites > self._most_rewrites:
            others = " and ".join(map(repr, sorted(set(self._recent) - {pattern})))
            turns = f", in turn with {others}" * bool(others)
            raise NetwrightError(f"it still matches after {self._rewrites} rewrites{turns}, and seems never to end")


def _depth(op: Operation) -> int:
    depth = 0
    while parent := op.parent_op():
        op, depth = parent, depth + 1
    return depth
