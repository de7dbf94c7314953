"""From a pass that changed a result to the pattern, or at least the op, by running it again and bisecting."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern

from netwright.checking.baseline import Baseline, Mismatch
from netwright.checking.cases import Case
from netwright.checking.differences import Tolerances
from netwright.compiler.factory import isolate
from netwright.dialects import nn
from netwright.ir.calls import called_by, callee_of
from netwright.ir.locations import where
from netwright.lowering.interface import lowering_of
from netwright.rewrite.driver import Attempt, Watcher, pattern_name, watching
from netwright.rewrite.pass_manager import run_passes
from netwright.support.errors import NetwrightError


@dataclass(frozen=True)
class Culprit:
    op: str
    where: str | None
    pattern: str | None = None
    rule: str | None = None
    """The function that lowers the op."""

    def __str__(self) -> str:
        if self.pattern:
            return f"when pattern '{self.pattern}' rewrote '{self.op}'"
        return f"first at '{self.op}'" + f", which '{self.rule}' lowers" * bool(self.rule)


class Rewrites(Watcher):
    """Notes the rewrites, and lets only the first `limit` of them happen."""

    def __init__(self, limit: float = math.inf) -> None:
        self.limit, self.done = limit, list[Culprit]()

    def attempt(self, proceed: Attempt, pattern: RewritePattern, op: Operation) -> bool:
        if len(self.done) >= self.limit:
            return False
        place = where(op)
        if hit := proceed(pattern, op):
            self.done.append(Culprit(op.name, place, pattern_name(pattern)))
        return hit


def replayed(module: ModuleOp, steps: Sequence[ModulePass], *watchers: Watcher) -> ModuleOp:
    copy = module.clone()
    with watching(*watchers):
        run_passes(copy, steps, check=None)
    return copy


def guilty_rewrite(
    before: ModuleOp, step: ModulePass, check: Callable[[ModuleOp], Mismatch | None]
) -> tuple[Culprit, Mismatch] | None:
    """The first rewrite after which `check` fails, and how it then does. None if the fault lies elsewhere."""
    replayed(before, [step], everything := Rewrites())
    found: dict[int, Mismatch | None] = {}

    def is_wrong(limit: int) -> bool:
        found[limit] = check(replayed(before, [step], Rewrites(limit)))
        return found[limit] is not None

    try:
        if not everything.done or is_wrong(0):
            return None
        first = bisect_left(range(len(everything.done) + 1), True, lo=1, key=is_wrong)
    except NetwrightError:
        return None  # The pass needs all of its rewrites, as a lowering does.
    mismatch = found.get(first)
    return (everything.done[first - 1], mismatch) if mismatch else None


def guilty_op(case: Case, steps: Sequence[ModulePass], tolerances: Tolerances) -> Culprit | None:
    """The last op of the shortest start of the graph that `steps` get wrong."""
    ops = [op for op in case.ops if op.parent is case.function.body.block and not isinstance(op, nn.ConstantOp)]

    def is_wrong(last: int) -> bool:
        try:
            start = case.without(ops[last + 1 :]) if ops[last + 1 :] else case
            baseline = Baseline(start.module, start.inputs, tolerances=tolerances)
            return baseline.mismatch(replayed(start.module, steps)) is not None
        except NetwrightError:
            return False

    if (last := bisect_left(range(len(ops)), True, key=is_wrong)) == len(ops):
        return None
    op = ops[last]
    if (callee := callee_of(op)) and callee not in called_by(callee):
        inner = Case(isolate(case.module, callee.sym_name.data), [case.trace[0][x] for x in op.operands])
        with suppress(NetwrightError):
            if culprit := guilty_op(inner, steps, tolerances):
                return culprit
    return Culprit(op.name, where(op), rule=_rule_of(op) if steps[-1].name == "convert-nn-to-linalg" else None)


def _rule_of(op: Operation) -> str | None:
    rule = lowering_of(op) or getattr(type(op), "decompose", None)
    rule = rule.func if isinstance(rule, partial) else rule
    return getattr(rule, "__qualname__", "").replace(".<locals>", "") or None
