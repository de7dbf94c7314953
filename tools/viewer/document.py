"""The page: one HTML file with its style, its script and the steps as JSON."""

import json
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from hashlib import sha256
from html import escape
from importlib.resources import files
from typing import Any, Generic, TypeVar

from netwright.tools.reporting import printable
from netwright.tools.viewer.cards import Card, target_colours
from netwright.tools.viewer.history import Event
from netwright.tools.viewer.layout import COLUMNS, Engine, frame_title
from netwright.tools.viewer.steps import Picture, Step

_SCRIPTS = (
    "dom.js",
    "model.js",
    "trail.js",
    "search.js",
    "camera.js",
    "graph.js",
    "minimap.js",
    "listing.js",
    "panels.js",
    "main.js",
)
"""They become one module, in this order."""

T = TypeVar("T", bound=Hashable)


class _Table(dict[T, int], Generic[T]):
    """Numbers its keys, so that the page holds once what many steps share."""

    def __missing__(self, key: T) -> int:
        self[key] = len(self)
        return self[key]


def _asset(name: str) -> str:
    return (files(__package__) / "page" / name).read_text(encoding="utf-8")


def _source(text: str) -> str:
    """How a content security policy allows this inline text and no other."""
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def _runs(numbers: Iterable[int]) -> list[list[int]]:
    """As pairs of a start and an end."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number:
            runs[-1][1] += 1
        else:
            runs.append([number, number + 1])
    return runs


def _card(card: Card, colours: Mapping[str, int]) -> dict[str, Any]:
    texts = {"title": card.title, "name": card.name, "place": card.place}
    lists = {"details": card.details, "constants": card.constants, "shapes": card.shapes, "flow": card.flow}
    return {
        "family": card.family,
        "target": printable(card.target),
        "colour": f"placed colour{colours[card.target]}" if card.target in colours else "",
        "rows": card.rows(COLUMNS),
        "facts": dict(card.facts),
        **{key: printable(text) for key, text in texts.items()},
        **{key: [printable(text)[:1000] for text in items] for key, items in lists.items()},
    }


class Document:
    """model.js reads what this writes."""

    def __init__(self, title: str, pipeline: str, ops: Iterable[tuple[str, str]], engine: Engine) -> None:
        self._title, self._pipeline, self._engine = printable(title), pipeline, engine
        self._cards, self._texts = _Table[Card](), _Table[str]()
        self._ops = [[self._text(title), self._text(name)] for title, name in ops]
        self._steps: list[dict[str, Any]] = []
        self.notes: list[str] = []
        """About the steps that Graphviz could not lay out."""

    def add(self, step: Step) -> None:
        entry: dict[str, Any] = {"name": step.name, "summary": step.summary, "error": step.error}
        entry |= {
            "firstNew": step.chapter.first_new,
            "events": {op: self._event(event) for op, event in step.chapter.events.items()},
            "origins": step.chapter.origins,
            "remarks": {op: list(map(self._text, remarks)) for op, remarks in step.chapter.remarks.items()},
        }
        if picture := step.picture:
            result = picture.result()
            entry |= {
                "counts": Counter(node.status for node in picture.nodes),
                "nodes": [
                    [node.id, node.op, self._cards[node.card], node.status, node.values, _runs(node.lines)]
                    for node in picture.nodes
                ],
                "lines": [self._texts[line.text] for line in step.lines],
                "owners": [line.op for line in step.lines],
                "marks": "".join(line.status[0] for line in step.lines),
                "result": self._drawing(result),
                # Two whole graphs side by side would say less than the new one alone.
                "changes": None if picture == result or picture.is_rebuilt else self._drawing(picture),
            }
            notes = (drawing["note"] for drawing in (entry["result"], entry["changes"]) if drawing and drawing["note"])
            self.notes += [f"{step.name}: {note}" for note in notes][:1]
        self._steps.append(entry)

    def _text(self, text: str) -> int:
        return self._texts[printable(text)]

    def _event(self, event: Event) -> list[Any]:
        parts = {printable(kind): self._event(part) for kind, part in event.parts.items()}
        return [list(map(self._text, event.notes)), event.heir, event.made, event.giver, parts]

    def _drawing(self, picture: Picture) -> dict[str, Any]:
        layout = self._engine.lay_out(picture)
        return {
            "nodes": [[node.id, *place] for node, place in zip(picture.nodes, layout.nodes)],
            "links": [[*link, status, points] for (link, status), points in zip(picture.links.items(), layout.links)],
            "frames": [[frame_title(frame), *place] for frame, place in layout.frames],
            "note": layout.note,
        }

    def html(self) -> str:
        colours = target_colours(self._cards)
        cards = [_card(card, colours) for card in self._cards]
        data = {"steps": self._steps, "ops": self._ops, "cards": cards, "texts": list(self._texts)}
        style, script = _asset("style.css"), "\n".join(map(_asset, _SCRIPTS))
        parts = {
            "policy": f"default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
            f"style-src {_source(style)}; script-src {_source(script)}",
            "title": escape(self._title),
            "pipeline": escape(printable(self._pipeline)),
            "style": style,
            "script": script,
            # Without "<", no text can end the element or open a comment.
            "data": json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        }
        return re.sub(r"\{\{(\w+)\}\}", lambda field: parts[field[1]], _asset("index.html"))
