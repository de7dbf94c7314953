"""One rewrite by one pattern of a pass, and the way that it took through the pattern's code."""

import sys
from dataclasses import dataclass, field
from functools import cache
from types import CodeType, FrameType
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern

from netwright.dialects import new_context
from netwright.rewrite import matchers
from netwright.rewrite.driver import Attempt, Watcher, pattern_name, watching
from netwright.rewrite.pass_manager import run_passes

_context = cache(new_context)


@dataclass
class Trial(Watcher):
    """Lets only the pattern `name` rewrite, and only once. Without a name, the whole pass counts as one rewrite."""

    name: str | None
    fired: bool = False
    exact: bool | None = None
    """What the pattern states."""
    lines: set[tuple[int, int]] = field(default_factory=set)
    """That ran, in the pattern's file and in the matchers. They tell which guards held, however these are written."""
    functions: dict[CodeType, dict[str, Any]] = field(default_factory=dict)
    """That ran, each with its globals."""
    new_ops: list[Operation] = field(default_factory=list)
    replaced: frozenset[type[Operation]] = frozenset()

    def apply(self, step: ModulePass, module: ModuleOp) -> "Trial":
        """Changes `module`, and does not verify it."""
        old, before = set(module.walk()), module.clone() if self.name is None else None
        with watching(*[self] * (before is None)):
            run_passes(module, [step], context=_context(), check=None)
        if before:
            self.fired, self.exact = not module.is_structurally_equivalent(before), getattr(step, "exact", None)
        if self.fired:
            self.new_ops = [op for op in module.walk() if op not in old]
            self.replaced = frozenset(type(op) for op in old if op.parent is None)
        return self

    def attempt(self, proceed: Attempt, pattern: RewritePattern, op: Operation) -> bool:
        if self.fired or pattern_name(pattern) != self.name:
            return False
        self.exact = getattr(pattern, "exact", None)
        self._modules = getattr(pattern, "function", pattern).__module__, matchers.__name__
        outer = sys.gettrace()
        sys.settrace(self._enter)
        try:
            self.fired = proceed(pattern, op)
        finally:
            sys.settrace(outer)
        return self.fired

    def _enter(self, frame: FrameType, event: str, argument: object) -> Any:
        if frame.f_globals.get("__name__", "").startswith(self._modules):
            self.functions[frame.f_code] = frame.f_globals
            return self._step
        return None

    def _step(self, frame: FrameType, event: str, argument: object) -> Any:
        self.lines.add((id(frame.f_code), frame.f_lineno))
        return self._step
