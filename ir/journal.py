"""A record of which ops took the place of which. It is kept only for the viewer and for `--history`."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import count

from xdsl.ir import Operation, OpResult, SSAValue


@dataclass(eq=False)
class Rewrite:
    op: Operation
    pattern: str = ""
    made: list[Operation] = field(default_factory=list)
    """The new ops that stand for `op`."""
    value: SSAValue | None = None
    """What the users of its first replaced result read instead."""
    replaces: bool = True
    """Not so if `op` was changed in place, or copied."""
    is_copy: bool = False


@dataclass
class _Episode:
    """One attempt of a pattern, the conversion of one op, or else all the rest of a pass."""

    pattern: str = ""
    built: dict[Operation, int] = field(default_factory=dict)
    """With numbers that give their order."""
    rewrites: dict[Operation, Rewrite] = field(default_factory=dict)


class Journal:
    """Of one pass."""

    def __init__(self) -> None:
        self.rewrites: list[Rewrite] = []
        """In the order in which they happened."""
        self._scope, self._clock = _Episode(), count()

    @property
    def unclaimed(self) -> Iterable[Operation]:
        """The new ops that stand for no old one."""
        return self._scope.built

    def built(self, op: Operation) -> None:
        self._scope.built[op] = next(self._clock)

    def copied(self, op: Operation, copy: Operation) -> None:
        self.rewrites.append(Rewrite(op, self._scope.pattern, [copy], replaces=False, is_copy=True))

    def replaced(self, old: SSAValue, new: SSAValue) -> None:
        """The new ops that compute `new` stand for the op that gave `old`."""
        if not isinstance(old, OpResult) or old.op is new.owner:
            return
        rewrite, built = self._rewrite_of(old.op), self._scope.built
        rewrite.value = rewrite.value or new
        made, pending = set[Operation](), [new]
        for value in pending:
            if isinstance(op := value.owner, Operation) and op in built and op not in made and op is not old.op:
                made.add(op)
                pending += [operand for inner in op.walk() for operand in inner.operands]
        rewrite.made += sorted(made, key=built.__getitem__)
        # The ops that one pattern replaces may share new ones, as layers do that it merges.
        for op in made & {new.owner} if self._scope.pattern else made:
            del built[op]

    def claim(self, op: Operation, made: Iterable[Operation] | None = None, replaces: bool = True) -> None:
        """`made` stands for `op`. By default, that is all that this scope has built for no other op."""
        taken = {each for rewrite in self._scope.rewrites.values() for each in rewrite.made} if made is None else ()
        rewrite = self._rewrite_of(op)
        made = [each for each in (self._scope.built if made is None else made) if each not in taken]
        rewrite.made = list(dict.fromkeys([*made, *rewrite.made]))
        rewrite.replaces = replaces or rewrite.value is not None

    @contextmanager
    def scope(self, pattern: str = "") -> Iterator[None]:
        outer, self._scope = self._scope, _Episode(pattern)
        try:
            yield
        finally:
            self._scope = outer

    @contextmanager
    def converting(self, ops: Iterable[Operation]) -> Iterator[None]:
        with self.scope(self._scope.pattern):
            yield
            for op in ops:
                self.claim(op, self._scope.built)

    def _rewrite_of(self, op: Operation) -> Rewrite:
        if op not in self._scope.rewrites:
            self._scope.rewrites[op] = Rewrite(op, self._scope.pattern)
            self.rewrites.append(self._scope.rewrites[op])
        return self._scope.rewrites[op]


JOURNAL: ContextVar[Journal | None] = ContextVar("journal", default=None)


def converting(*ops: Operation) -> AbstractContextManager[None]:
    """The ops that are built in this block stand for `ops`, in the viewer and in `--history`.

    Only a pass that builds new IR beside the old needs it. One that replaces ops or values is followed without it.
    """
    journal = JOURNAL.get()
    return journal.converting(ops) if journal else nullcontext()


def note_results(op: Operation, values: Iterable[object]) -> None:
    """While `converting(op)`: those of `values` that are SSA values take the place of its results."""
    if journal := JOURNAL.get():
        for old, new in zip(op.results, values):
            if isinstance(new, SSAValue):
                journal.replaced(old, new)
