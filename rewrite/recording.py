"""Keeping a journal of any pass, also of one that knows only xDSL.

xDSL has no listener for its plain `Rewriter`, for values or for cloning. So the first recording wraps these few
methods, and a process that records nothing runs xDSL as it is.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial, wraps
from inspect import getattr_static
from typing import Any

from xdsl.ir import ErasedSSAValue, Operation, Region, SSAValue
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriter, PatternRewriteWalker, RewritePattern
from xdsl.rewriter import Rewriter

from netwright.ir.journal import JOURNAL, Journal
from netwright.rewrite.driver import pattern_name


@contextmanager
def recording(journal: Journal | None) -> Iterator[None]:
    """What happens to any IR in the block goes into `journal`, or nowhere."""
    _tap_xdsl()
    token = JOURNAL.set(journal)
    try:
        yield
    finally:
        JOURNAL.reset(token)


def recorded_attempt(attempt: Callable[[], bool], pattern: RewritePattern, op: Operation) -> bool:
    """`attempt` tries `pattern` on `op`, and says whether it rewrote."""
    if (journal := JOURNAL.get()) is None:
        return attempt()
    with journal.scope(pattern_name(pattern)):
        if hit := attempt():
            journal.claim(op, replaces=op.parent is None)
    return hit


@dataclass
class _Recorded(RewritePattern):
    """A pattern under xDSL's own driver."""

    pattern: RewritePattern

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        def attempt() -> bool:
            self.pattern.match_and_rewrite(op, rewriter)
            return rewriter.has_done_action

        recorded_attempt(attempt, self.pattern, op)


def _recorded(pattern: RewritePattern) -> RewritePattern:
    if type(pattern) is GreedyRewritePatternApplier:
        return replace(pattern, rewrite_patterns=list(map(_recorded, pattern.rewrite_patterns)))
    return _Recorded(pattern)


def _tap(owner: type, name: str, hook: Callable[..., Any]) -> None:
    """During a recording, `hook` gets the journal, the call that it must make, and the call's arguments."""
    method = getattr(owner, name)

    @wraps(method)
    def tapped(*args: Any, **keywords: Any) -> Any:
        if (journal := JOURNAL.get()) is None:
            return method(*args, **keywords)
        return hook(journal, partial(method, *args, **keywords), *args, **keywords)

    setattr(owner, name, staticmethod(tapped) if isinstance(getattr_static(owner, name), staticmethod) else tapped)


def _build(journal: Journal, call: Callable[[], None], op: Operation, /, **_: Any) -> None:
    call()
    journal.built(op)


def _clone(journal: Journal, call: Callable[[], Operation], op: Operation, /, *_: Any, **__: Any) -> Operation:
    journal.copied(op, copy := call())
    return copy


def _replace_value(journal: Journal, call: Callable[[], None], old: SSAValue, /, value: SSAValue) -> None:
    if not isinstance(value, ErasedSSAValue):
        journal.replaced(old, value)
    call()


def _replace_op(
    journal: Journal,
    call: Callable[[], None],
    /,
    op: Operation,
    new_ops: Operation | Sequence[Operation],
    *_: Any,
    **__: Any,
) -> None:
    call()
    journal.claim(op, [new_ops] if isinstance(new_ops, Operation) else new_ops)


def _walk(journal: Journal, call: Callable[[], bool], walker: PatternRewriteWalker, /, region: Region) -> bool:
    pattern, walker.pattern = walker.pattern, _recorded(walker.pattern)
    try:
        return call()
    finally:
        walker.pattern = pattern


@cache
def _tap_xdsl() -> None:
    _tap(Operation, "__init__", _build)
    _tap(Operation, "clone_without_regions", _clone)
    _tap(SSAValue, "replace_all_uses_with", _replace_value)
    _tap(Rewriter, "replace_op", _replace_op)
    _tap(PatternRewriteWalker, "rewrite_region", _walk)
