"""One rewrite by one pattern of a pass, and the guards that it met on the way."""

from dataclasses import dataclass, field
from functools import cache

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern

from netwright.dialects import new_context
from netwright.rewrite.driver import Attempt, Watcher, pattern_name, watching
from netwright.rewrite.pass_manager import run_passes
from netwright.rewrite.patterns import PROBE

_context = cache(new_context)


@dataclass
class Rewrite(Watcher):
    """Lets only the pattern `name` rewrite, and only once. Without a name, the whole pass counts as one rewrite."""

    name: str | None
    fired: bool = False
    exact: bool | None = None
    """What the pattern states."""
    guards: set[tuple[str, bool]] = field(default_factory=set)
    """The reason of each condition that was reached, and whether it held."""
    new_ops: list[Operation] = field(default_factory=list)

    def apply(self, step: ModulePass, module: ModuleOp) -> "Rewrite":
        """Changes `module`, and does not verify it."""
        old, before = set(module.walk()), module.clone() if self.name is None else None
        with watching(*[self] * (before is None)):
            run_passes(module, [step], context=_context(), check=None)
        self.fired = not module.is_structurally_equivalent(before) if before else self.fired
        self.new_ops = [op for op in module.walk() if op not in old]
        return self

    def attempt(self, proceed: Attempt, pattern: RewritePattern, op: Operation) -> bool:
        if self.fired or pattern_name(pattern) != self.name:
            return False
        token = PROBE.set(self)
        try:
            self.fired, self.exact = proceed(pattern, op), getattr(pattern, "exact", None)
        finally:
            PROBE.reset(token)
        return self.fired

    def found(self, value: SSAValue) -> None:
        self.guards.add((f"from {getattr(value.owner, 'name', '')}", True))

    def overlooks(self, holds: bool, reason: str) -> bool:
        self.guards.add((reason, holds))
        return False
