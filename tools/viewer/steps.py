"""Following a module through passes: its picture after each, and what that pass changed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from inspect import getdoc
from itertools import count
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from netwright.rewrite.driver import watching
from netwright.rewrite.nested_pass import unnested
from netwright.rewrite.pass_manager import run_passes
from netwright.support.errors import NetwrightError
from netwright.text.diff import LastingNames, snapshot
from netwright.tools.viewer.cards import Card
from netwright.tools.viewer.graph import Box, Frame, graph_of
from netwright.tools.viewer.history import Chapter, History
from netwright.tools.viewer.listing import Listing

Status: TypeAlias = Literal["same", "added", "changed", "removed"]
T = TypeVar("T", bound=Hashable)


@dataclass(frozen=True)
class StepNode:
    id: int
    """The same from step to step."""
    op: int
    """Its op's number in the history."""
    card: Card
    frame: Frame | None
    values: tuple[str, ...]
    lines: list[int]
    """Its positions among the lines of its step."""
    status: Status = "same"


class Link(NamedTuple):
    source: int
    target: int
    kind: str


class Line(NamedTuple):
    text: str
    op: int
    status: Status = "same"


@dataclass(frozen=True)
class Picture:
    nodes: list[StepNode]
    links: dict[Link, Status]

    def result(self) -> Picture:
        """Without what was removed."""
        nodes = [node for node in self.nodes if node.status != "removed"]
        return Picture(nodes, {link: status for link, status in self.links.items() if status != "removed"})

    @property
    def is_rebuilt(self) -> bool:
        """Whether the pass left no op, as a lowering does."""
        return {node.status for node in self.nodes if node.card.family != "port"} == {"added", "removed"}


@dataclass(frozen=True)
class Step:
    name: str
    summary: str
    chapter: Chapter = field(default_factory=Chapter)
    picture: Picture | None = None
    """None if the pass changed nothing."""
    lines: list[Line] = field(default_factory=list)
    error: str = ""


def _merged(before: Iterable[T], after: Iterable[T]) -> Iterator[tuple[T, Status]]:
    """All of `after`, and each item that is only in `before` behind the one that it followed there."""
    before, after = dict.fromkeys(before), dict.fromkeys(after)
    removed = defaultdict[T | None, list[tuple[T, Status]]](list)
    kept = None
    for item in before:
        if item in after:
            kept = item
        else:
            removed[kept].append((item, "removed"))
    yield from removed[None]
    for item in after:
        yield item, "same" if item in before else "added"
        yield from removed.get(item, ())


class _Seen(NamedTuple):
    key: tuple[Hashable, ...]
    """That of its box, with a number for the op."""
    node: StepNode
    content: Hashable
    """Differs if the box has changed."""


def _summary(step: ModulePass) -> str:
    return " ".join((getdoc(type(unnested(step)[1])) or "").partition("\n\n")[0].split())


class Recorder:
    """Runs passes on a module. The first step is the module as it came."""

    def __init__(self, module: ModuleOp) -> None:
        self._module, self._names, self._ids = module, LastingNames(module), count()
        self._snapshot = snapshot(module)
        self._seen: list[_Seen] = []
        self._links: list[Link] = []
        self._lines: dict[Hashable, Line] = {}
        self.history = History(module)
        self.steps: list[Step] = []
        self._record(Step("input", "The model before any pass."))

    def run(self, step: ModulePass) -> None:
        """`step` is no pipeline. If it fails, that is recorded too, and raised."""
        try:
            with watching(self.history), self.history.recording():
                run_passes(self._module, [step], observers=[self.history])
        except Exception as error:  # Also the crash of a pass that is being written.
            cause = str(error) if isinstance(error, NetwrightError) else f"{type(error).__name__}: {error}"
            self.steps.append(Step(step.name, _summary(step), error=cause))
            raise
        idle = Step(step.name, _summary(step), self.history.chapters[-1])
        before, self._snapshot = self._snapshot, snapshot(self._module)
        if before == self._snapshot:
            self.steps.append(idle)
        else:
            self._record(idle)

    def _number(self, op: Operation) -> int:
        """Of `op`, or else of the op that it is part of."""
        return self.history.numbers[op] if op in self.history.numbers else self._number(op.parent_op() or self._module)

    def _record(self, step: Step) -> None:
        names = self._names.update()
        listing = Listing(self._module, names)
        lines = dict(zip(listing.keys(), map(Line, listing.lines, map(self._number, listing.owners))))
        if list(lines.values()) == list(self._lines.values()):
            return self.steps.append(step)

        def see(box: Box) -> _Seen:
            numbers, values = listing.numbers(box.ops), tuple(f"%{names[value]}" for value in box.values)
            node = StepNode(-1, self._number(box.ops[0]), box.card, box.frame, values, numbers)
            # All inputs share one line, and so do all outputs.
            text = () if box.card.family == "port" else tuple(listing.lines[number].strip() for number in numbers)
            return _Seen((node.op, *box.key[1:]) if box.key[0] is box.ops[0] else box.key, node, (box.card, text))

        graph = graph_of(self._module, names)
        seen = list(self._identified(map(see, graph.boxes), step.chapter))
        ids = {box: each.node.id for box, each in zip(graph.boxes, seen)}
        links = [Link(ids[source], ids[target], kind) for source, target, kind in graph.edges]
        if not self.steps:
            self._seen, self._links, self._lines = seen, links, lines
        picture, diff = self._changes(seen, links, lines)
        self.steps.append(replace(step, picture=picture, lines=diff))
        self._seen, self._links, self._lines = seen, links, lines

    def _identified(self, boxes: Iterable[_Seen], chapter: Chapter) -> Iterator[_Seen]:
        """Passes rebuild an op to change it, so an heir of the same kind takes over its box."""
        earlier: dict[Hashable, _Seen] = {(seen.key, seen.node.card.title): seen for seen in self._seen}
        forebears: dict[Hashable, int] = {n: o for n, o in chapter.origins.items() if chapter.events[o].heir == n}
        for seen in boxes:
            head, *port = seen.key
            if old := earlier.get(((forebears.get(head, head), *port), seen.node.card.title)):
                node = replace(seen.node, id=old.node.id, status="same" if old.content == seen.content else "changed")
            else:
                node = replace(seen.node, id=next(self._ids), status="added" if self.steps else "same")
            yield seen._replace(node=node)

    def _changes(self, seen: list[_Seen], links: list[Link], lines: dict[Hashable, Line]) -> tuple[Picture, list[Line]]:
        diff, known = dict(_merged(self._lines, lines)), self._lines | lines
        positions = {key: position for position, key in enumerate(diff)}

        def placed(seen: list[_Seen], keys: list[Hashable]) -> dict[int, StepNode]:
            return {n.id: replace(n, lines=[positions[keys[number]] for number in n.lines]) for _, n, _ in seen}

        before, after = placed(self._seen, list(self._lines)), placed(seen, list(lines))
        nodes = [after.get(id) or replace(before[id], status="removed") for id, _ in _merged(before, after)]
        marked = [known[key]._replace(status=status) for key, status in diff.items()]
        return Picture(nodes, dict(_merged(self._links, links))), marked
