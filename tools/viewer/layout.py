"""Where boxes, edges and frames go. Graphviz decides, and is told only their sizes and no text from the model."""

import json
import subprocess
import sys
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import accumulate
from typing import Any, TypeAlias

from netwright.support.errors import NetwrightError
from netwright.tools.reporting import printable
from netwright.tools.viewer.cards import Card
from netwright.tools.viewer.dot import clusters, nested
from netwright.tools.viewer.graph import Frame
from netwright.tools.viewer.steps import Link, Picture

Rectangle: TypeAlias = tuple[int, int, int, int]
"""Left, top, width and height, in pixels."""

# The page draws text of these sizes; see graph.js and style.css.
COLUMNS = 42
_TITLE_CHARACTER, _CHARACTER, _ROW, _PADDING = 7.9, 6.65, 15, 11

MOST_NODES, MOST_CELLS = 5000, 100_000
"""Graphviz is not even asked about more. It would take minutes, and gigabytes."""

# A process of its own can be stopped, and may crash.
_ENGINE = """
import sys, pygraphviz
sys.stdout.buffer.write(pygraphviz.AGraph(string=sys.stdin.read()).draw(format="json0", prog="dot"))
"""


@dataclass(frozen=True)
class Layout:
    nodes: list[Rectangle]
    links: list[list[int]]
    """The x and y of the points of a cubic spline, and last those of the arrow's tip."""
    frames: list[tuple[Frame, Rectangle]]
    note: str = ""


def check_engine() -> None:
    if find_spec("pygraphviz") is None:
        raise NetwrightError(
            'the page needs Graphviz for its layout: run `pip install ".[view]"` in Netwright\'s folder, or '
            '`pip install "pygraphviz>=2"`. `netwright-opt -t dot` works without it'
        )


def frame_title(frame: Frame) -> str:
    return printable(frame.title)[:COLUMNS]


def _size(card: Card) -> tuple[int, int]:
    (_, title), *rows = card.rows(COLUMNS)
    width = max([(len(title) + 2) * _TITLE_CHARACTER, *(len(text) * _CHARACTER for _, text in rows)])
    return round(width) + 2 * _PADDING + 4, (len(rows) + 2) * _ROW


def _cells(picture: Picture) -> int:
    """About how many things Graphviz has to place: each node, and each edge in every row that it passes."""
    rows = Counter[int]()
    links = [link for link in picture.links if link.kind != "carried"]
    for link in links:
        rows[link.target] = max(rows[link.target], rows[link.source] + 1)
    # A node sinks to its first user, so that an input is not counted from the top.
    lowest: dict[int, int] = {}
    for link in reversed(links):
        above = lowest.get(link.target, rows[link.target]) - 1
        lowest[link.source] = min(lowest.get(link.source, above), above)
    spans = (lowest.get(link.target, rows[link.target]) - lowest[link.source] for link in links)
    return len(picture.nodes) + sum(abs(span) - 1 for span in spans)


def _effort(cells: int) -> str:
    """A large graph gets fewer rounds of improvement, and a larger one straight edges."""
    if cells < 4000:
        return "nslimit=10"
    return "nslimit=1, mclimit=0.3" if cells < 15_000 else "nslimit=0.5, mclimit=0.2, splines=line"


def _question(picture: Picture) -> str:
    def statement(id: int, width: int, height: int) -> str:
        return f"{id} [width={width / 72:.4f}, height={height / 72:.4f}]"

    def attributes(frame: Frame) -> str:
        room = f'<table border="0"><tr><td width="{len(frame_title(frame)) * 7 + 8}" height="14"></td></tr></table>'
        return f"margin=14, label=<{room}>"

    users, inputs = Counter(link.source for link in picture.links), Counter(link.target for link in picture.links)

    def pull(link: Link) -> str:
        """Chains are kept straight and short."""
        weight = 1 + 4 * (users[link.source] == 1) + 4 * (inputs[link.target] == 1)
        return "constraint=false" if link.kind == "carried" else f"weight={weight}"

    nodes = [(node.frame, statement(node.id, *_size(node.card))) for node in picture.nodes]
    links = (f"{link.source} -> {link.target} [{pull(link)}]" for link in picture.links)
    lines = [
        "digraph {",
        f"graph [ranksep=0.4, nodesep=0.35, newrank=true, {_effort(_cells(picture))}]",
        'node [shape=box, fixedsize=true, label=""]',
        "edge [arrowsize=0.7]",
        *nested(nodes, attributes),
        *links,
        "}",
    ]
    return "\n".join(lines)


def _read(picture: Picture, answer: dict[str, Any]) -> Layout:
    top = float(answer["bb"].split(",")[3])

    def point(text: str) -> tuple[int, int]:
        x, y = map(float, text.split(",")[-2:])
        return round(x), round(top - y)

    def around(centre: tuple[int, int], width: int, height: int) -> Rectangle:
        return centre[0] - width // 2, centre[1] - height // 2, width, height

    def bounds(text: str) -> Rectangle:
        left, low, right, high = map(float, text.split(","))
        return round(left), round(top - high), round(right - left), round(high - low)

    objects = {each["name"]: each for each in answer["objects"]}
    names = {each["_gvid"]: name for name, each in objects.items()}
    splines = defaultdict[tuple[str, str], deque[list[int]]](deque)
    for edge in answer.get("edges", ()):
        tip, *points = edge["pos"].split()
        splines[names[edge["tail"]], names[edge["head"]]].append([n for each in (*points, tip) for n in point(each)])
    return Layout(
        [around(point(objects[str(node.id)]["pos"]), *_size(node.card)) for node in picture.nodes],
        [splines[str(link.source), str(link.target)].popleft() for link in picture.links],
        [
            (frame, bounds(objects[name]["bb"]))
            for frame, name in clusters(node.frame for node in picture.nodes).items()
        ],
    )


def _column(picture: Picture, note: str) -> Layout:
    """The boxes in the order of the IR, with edges as arcs beside them."""
    sizes = [_size(node.card) for node in picture.nodes]
    right = max((width for width, _ in sizes), default=0)
    tops = accumulate((height + 24 for _, height in sizes), initial=0)
    boxes = {node.id: (0, top, right, height) for node, top, (_, height) in zip(picture.nodes, tops, sizes)}

    def arc(source: Rectangle, target: Rectangle) -> list[int]:
        if source[1] + source[3] + 24 == target[1]:
            x, y = right // 2, target[1]
            return [x, y - 24, x, y - 24, x, y - 7, x, y - 7, x, y]
        start, end = (top + height // 2 for _, top, _, height in (source, target))
        reach = right + 24 + min(300, 3 * round(abs(end - start) ** 0.5))
        return [right, start, reach, start, reach, end, right + 7, end, right, end]

    return Layout(
        list(boxes.values()), [arc(boxes[link.source], boxes[link.target]) for link in picture.links], [], note
    )


class Engine:
    """Gives each picture `seconds`. Once one has run out of them, those of about its size are not tried."""

    def __init__(self, seconds: float) -> None:
        self._seconds = min(seconds, 1e6)  # The system cannot wait for much longer.
        self._most_cells = MOST_CELLS
        self._answers: dict[str, dict[str, Any]] = {}

    def lay_out(self, picture: Picture) -> Layout:
        if not picture.nodes:
            return Layout([], [], [])
        try:
            if len(picture.nodes) <= MOST_NODES and _cells(picture) <= self._most_cells:
                return _read(picture, self._answer(_question(picture)))
            reason = "This graph is too large for Graphviz"
        except subprocess.TimeoutExpired:
            self._most_cells = _cells(picture) * 3 // 4
            reason = f"Graphviz did not finish this graph in {self._seconds:g} s"
        except subprocess.CalledProcessError as error:
            cause = error.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"status {error.returncode}"
            reason = f"Graphviz failed on this graph ({cause})"
        except (KeyError, IndexError):
            reason = "Graphviz found no place for a part of this graph"
        return _column(picture, f"{reason}, so its ops are in one column, in the order of the IR.")

    def _answer(self, question: str) -> dict[str, Any]:
        if question not in self._answers:
            command = [sys.executable, "-P", "-c", _ENGINE]
            done = subprocess.run(
                command, input=question.encode(), capture_output=True, timeout=self._seconds, check=True
            )
            self._answers[question] = json.loads(done.stdout)
        return self._answers[question]
