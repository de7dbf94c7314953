"""`--stats`: how often each pattern was tried, how often it rewrote, and how long that took."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern

from netwright.rewrite.driver import Attempt, Watcher, pattern_name


@dataclass
class Tally:
    tries: int = 0
    hits: int = 0
    seconds: float = 0


@dataclass
class Statistics(Watcher):
    """Both a watcher of the driver and an observer of passes."""

    passes: list[tuple[str, float, dict[str, Tally]]] = field(default_factory=list)
    """Each pass that ran, its seconds, and its patterns."""
    _tallies: defaultdict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))

    def attempt(self, proceed: Attempt, pattern: RewritePattern, op: Operation) -> bool:
        tally, start = self._tallies[pattern_name(pattern)], time.perf_counter()
        hit = proceed(pattern, op)
        tally.seconds += time.perf_counter() - start
        tally.tries += 1
        tally.hits += hit
        return hit

    def finished(self, root: Operation, patterns: Sequence[RewritePattern]) -> None:
        for pattern in patterns:
            self._tallies.setdefault(pattern_name(pattern), Tally())

    def __call__(self, step: ModulePass, module: ModuleOp, seconds: float) -> None:
        self.passes.append((step.name, seconds, dict(self._tallies)))
        self._tallies.clear()

    def __str__(self) -> str:
        rows = [("pass and pattern", "tries", "hits", "ms")]
        for name, seconds, tallies in self.passes:
            rows.append((name, "", "", f"{seconds * 1e3:.1f}"))
            ranked = sorted(tallies.items(), key=lambda item: (-item[1].hits, item[0]))
            rows += [(f"  {name}", str(t.tries), str(t.hits), f"{t.seconds * 1e3:.1f}") for name, t in ranked]
        width = max(len(row[0]) for row in rows)
        return "\n".join(f"{name:<{width}} {tries:>7} {hits:>7} {time:>9}" for name, tries, hits, time in rows)
