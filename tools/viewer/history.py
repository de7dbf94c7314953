"""The history of every op through a pipeline: what each pass made of it, and which patterns nearly matched it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import NamedTuple

from xdsl.dialects.builtin import FileLineColLoc, ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern

from netwright.dialects import nn
from netwright.ir.journal import JOURNAL, Journal
from netwright.ir.locations import where
from netwright.rewrite.driver import Attempt, Watcher
from netwright.rewrite.explain import declined
from netwright.rewrite.recording import recorded_attempt, recording
from netwright.support.errors import unknown_name
from netwright.tools.reporting import printable
from netwright.tools.viewer.cards import node_name, op_title
from netwright.tools.viewer.fates import Fate, Fates, State
from netwright.tools.viewer.graph import is_kernel, is_minor


class Event(NamedTuple):
    """A `Fate`, with numbers for ops, so that erased ones and their weights can be freed."""

    notes: tuple[str, ...]
    heir: int | None
    made: list[int]
    giver: int | None
    parts: dict[str, "Event"]

    @classmethod
    def of(cls, fate: Fate, numbers: Mapping[Operation, int]) -> "Event":
        heir, giver = (None if op is None else numbers[op] for op in (fate.heir, fate.giver))
        parts = {kind: cls.of(part, numbers) for kind, part in fate.parts.items() if part.heir is not fate.heir}
        return cls(fate.notes, heir, [numbers[op] for op in fate.made], giver, parts)


@dataclass
class Chapter:
    """One pass."""

    name: str = ""
    first_new: int = 0
    """The ops that it added have the numbers from this one on."""
    events: dict[int, Event] = field(default_factory=dict)
    origins: dict[int, int] = field(default_factory=dict)
    """The op that each new one comes from, where there is one."""
    remarks: dict[int, list[str]] = field(default_factory=dict)
    """Why patterns declined."""


def _followed(op: Operation) -> Iterator[Operation]:
    """The body of a linalg op is part of that op, and a kernel is part of its calls."""
    yield op
    if op.dialect_name() != "linalg" and not (isinstance(op, FuncOp) and is_kernel(op)):
        for child in (child for region in op.regions for block in region.blocks for child in block.ops):
            yield from _followed(child)


class History(Watcher):
    """Both a watcher of the driver and an observer of passes. The passes must run within `recording()`."""

    def __init__(self, module: ModuleOp) -> None:
        self.ops: list[tuple[str, str]] = []
        """The kind and the name of each op that there ever was, by its number."""
        self.numbers: dict[Operation, int] = {}
        """Of the ops that there are now."""
        self.chapters: list[Chapter] = []
        self._remarks = defaultdict[Operation, dict[str, None]](dict)
        self._look_at(module)

    def recording(self) -> AbstractContextManager[None]:
        return recording(Journal())

    def attempt(self, proceed: Attempt, pattern: RewritePattern, op: Operation) -> bool:
        return recorded_attempt(partial(proceed, pattern, op), pattern, op)

    def finished(self, root: Operation, patterns: Sequence[RewritePattern]) -> None:
        with recording(None):
            for each in declined(root, patterns):
                for op in each.matched if each.is_near and each.op != nn.ConstantOp.name else ():
                    self._remarks[op][f"'{each.pattern}' declined {each.op}: {each.reason}"] = None

    def declined(self, name: str, op: Operation, reason: str) -> None:
        self._remarks[op][f"'{name}' declined {op.name}: {reason}"] = None

    def __call__(self, step: ModulePass, module: ModuleOp, seconds: float) -> None:
        journal, before, old = JOURNAL.get(), self._states, self.numbers
        assert journal, "the pass was not recorded"
        JOURNAL.set(Journal())
        self.chapters.append(chapter := Chapter(step.name, len(self.ops)))
        self._look_at(module)
        fates, new = Fates(journal.rewrites, before, self._states), self.numbers
        known = [(op, fate) for op, fate in fates.items() if op in old]
        chapter.events = {old[op]: Event.of(fate, new) for op, fate in known}
        # Of several ops that became one, the origin is one of its kind, or else the one whose value it gives.
        likenesses = [
            ((not is_minor(op), each is fate.heir and each.name == op.name, fate.giver is not None), old[op], new[each])
            for op, fate in known
            for each in fate.made
            if each not in old
        ]
        chapter.origins = {made: origin for _, origin, made in sorted(likenesses)}
        chapter.remarks = {new[op]: list(remarks) for op, remarks in self._remarks.items() if op in new}
        self._remarks.clear()

    def _look_at(self, module: ModuleOp) -> None:
        self._states = {op: State.of(op) for op in _followed(module)}
        new = dict(zip((op for op in self._states if op not in self.numbers), count(len(self.ops))))
        self.ops += [(op_title(op), node_name(op)) for op in new]
        self.numbers = {op: new[op] if op in new else self.numbers[op] for op in self._states}

    def story(self, number: int) -> Iterator[str]:
        """Of an op that was there from the start. page/trail.js follows an op in the same way."""
        said, kinds = set[str](), list[str]()
        for chapter in self.chapters:
            kinds.append(self.ops[number][0])
            event = chapter.events.get(number, Event((), number, [], None, {}))
            event = next((event.parts[kind] for kind in kinds if kind in event.parts), event)
            yield from (f"{chapter.name}: {note}" for note in event.notes)
            if event.heir is None:
                return
            number = event.heir
            remarks = [remark for remark in chapter.remarks.get(number, ()) if remark not in said]
            said.update(remarks)
            yield from (f"{chapter.name}: {remark}" for remark in remarks)


class Stories(History):
    """`--history`: the ops that `names` stand for."""

    def __init__(self, module: ModuleOp, names: Sequence[str]) -> None:
        super().__init__(module)
        named = defaultdict[str, list[Operation]](list)
        for op in self.numbers:
            line = str(op.location.line.data) if isinstance(op.location, FileLineColLoc) else ""
            values = (f"%{value.name_hint}" for value in op.results if value.name_hint)
            for name in filter(None, {node_name(op), op_title(op), line, *values}):
                named[name].append(op)
        self._headings: dict[int, str] = {}
        for name in names:
            if name not in named:
                raise unknown_name("op", name, sorted(named))
            for op in [op for op in named[name] if not is_minor(op)] or named[name]:
                self._headings[self.numbers[op]] = f"{where(op) or name}: history of {op_title(op)}"

    def lines(self) -> Iterator[str]:
        for number, heading in self._headings.items():
            yield printable(heading)
            yield from (f"  {printable(line)}" for line in list(self.story(number)) or ["no pass touched it"])
