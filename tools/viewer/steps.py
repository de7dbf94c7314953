"""Following a module through passes: its picture after each, and what that pass changed."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from inspect import getdoc
from itertools import count
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from netwright.support.errors import NetwrightError
from netwright.text.diff import LastingNames, snapshot
from netwright.tools.viewer.cards import Card
from netwright.tools.viewer.graph import Box, Frame, graph_of
from netwright.tools.viewer.listing import Listing

Status: TypeAlias = Literal["same", "added", "changed", "removed"]
T = TypeVar("T", bound=Hashable)


@dataclass(frozen=True)
class StepNode:
    id: int
    """The same from step to step."""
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
    status: Status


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
    key: Hashable
    node: StepNode
    content: Hashable
    """Differs if the box has changed."""


_LIKENESSES: list[Callable[[_Seen], Hashable]] = [
    lambda seen: seen.key,
    lambda seen: (seen.node.card.title, seen.node.values) if seen.node.values else seen.key,
    lambda seen: (seen.node.card.title, seen.node.card.name, seen.node.card.details),
    lambda seen: (seen.node.card.title, seen.node.card.name) if seen.node.card.name else seen.key,
]
"""Passes rebuild an op to change it, so a new box takes the place of a lost one that is like it. Best test first."""


def _pairs(before: list[_Seen], after: list[_Seen]) -> dict[int, _Seen]:
    """By the position in `after`."""
    pairs: dict[int, _Seen] = {}
    for likeness in _LIKENESSES:
        taken = {seen.node.id for seen in pairs.values()}
        lost = defaultdict[Hashable, deque[_Seen]](deque)
        for seen in before:
            if seen.node.id not in taken:
                lost[likeness(seen)].append(seen)
        for index, seen in enumerate(after):
            if index not in pairs and (candidates := lost.get(likeness(seen))):
                pairs[index] = candidates.popleft()
    return pairs


def _summary(step: ModulePass) -> str:
    return " ".join((getdoc(type(step)) or "").partition("\n\n")[0].split())


class Recorder:
    """An observer for `run_passes`. The first step is the module as it came."""

    def __init__(self, module: ModuleOp) -> None:
        self._module, self._names, self._ids = module, LastingNames(module), count()
        self._snapshot = snapshot(module)
        self._seen: list[_Seen] = []
        self._links: list[Link] = []
        self._lines: dict[Hashable, str] = {}
        self.steps: list[Step] = []
        self._record("input", "The model before any pass.")

    def __call__(self, step: ModulePass, module: ModuleOp, seconds: float) -> None:
        before, self._snapshot = self._snapshot, snapshot(module)
        if before == self._snapshot:
            self.steps.append(Step(step.name, _summary(step)))
        else:
            self._record(step.name, _summary(step))

    def fail(self, step: ModulePass, error: Exception) -> None:
        cause = str(error) if isinstance(error, NetwrightError) else f"{type(error).__name__}: {error}"
        self.steps.append(Step(step.name, _summary(step), error=cause))

    def _record(self, name: str, summary: str) -> None:
        names = self._names.update()
        listing = Listing(self._module, names)
        if listing.lines == list(self._lines.values()):
            return self.steps.append(Step(name, summary))

        def see(box: Box) -> _Seen:
            numbers = listing.numbers(box.ops)
            node = StepNode(-1, box.card, box.frame, tuple(f"%{names[value]}" for value in box.values), numbers)
            # All inputs share one line, and so do all outputs.
            text = () if box.card.family == "port" else tuple(listing.lines[number].strip() for number in numbers)
            return _Seen(box.key, node, (box.card, text))

        graph = graph_of(self._module)
        seen = self._identified(list(map(see, graph.boxes)))
        ids = {box: each.node.id for box, each in zip(graph.boxes, seen)}
        links = [Link(ids[source], ids[target], kind) for source, target, kind in graph.edges]
        lines = dict(zip(listing.keys(), listing.lines))
        if not self.steps:
            self._seen, self._links, self._lines = seen, links, lines
        self.steps.append(Step(name, summary, *self._changes(seen, links, lines)))
        self._seen, self._links, self._lines = seen, links, lines

    def _identified(self, boxes: list[_Seen]) -> list[_Seen]:
        pairs = _pairs(self._seen, boxes)

        def node(index: int, seen: _Seen) -> StepNode:
            if index not in pairs:
                return replace(seen.node, id=next(self._ids), status="added" if self.steps else "same")
            old = pairs[index]
            return replace(seen.node, id=old.node.id, status="same" if old.content == seen.content else "changed")

        return [seen._replace(node=node(index, seen)) for index, seen in enumerate(boxes)]

    def _changes(self, seen: list[_Seen], links: list[Link], lines: dict[Hashable, str]) -> tuple[Picture, list[Line]]:
        diff, texts = dict(_merged(self._lines, lines)), self._lines | lines
        positions = {key: position for position, key in enumerate(diff)}

        def placed(seen: list[_Seen], keys: list[Hashable]) -> dict[int, StepNode]:
            return {n.id: replace(n, lines=[positions[keys[number]] for number in n.lines]) for _, n, _ in seen}

        before, after = placed(self._seen, list(self._lines)), placed(seen, list(lines))
        nodes = [after.get(id) or replace(before[id], status="removed") for id, _ in _merged(before, after)]
        return Picture(nodes, dict(_merged(self._links, links))), [Line(texts[key], diff[key]) for key in diff]
