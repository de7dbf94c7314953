"""Graphviz's text format."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from xdsl.dialects.builtin import ModuleOp

from netwright.text.diff import LastingNames
from netwright.tools.reporting import printable
from netwright.tools.viewer.cards import Card, Family, target_colours
from netwright.tools.viewer.graph import Frame, graph_of

WIDTH = 80

_FILLS: dict[Family, str] = {
    "port": "#e2e8f0",
    "product": "#dbeafe",
    "reduction": "#ede9fe",
    "map": "#d5f5f0",
    "movement": "#f8fafc",
    "control": "#fce7f3",
    "other": "#ffffff",
}
_TARGET_FILLS = ("#fed7aa", "#a5e4f7", "#ddd0fe", "#fbc4e2")
_EDGES = {"data": "", "control": " [style=dashed]", "carried": " [style=dotted, constraint=false]"}


def clusters(frames: Iterable[Frame | None]) -> dict[Frame, str]:
    """Graphviz's name for each of `frames` and of the frames around them, outer ones first."""
    names: dict[Frame, str] = {}

    def add(frame: Frame | None) -> None:
        if frame is not None and frame not in names:
            add(frame.parent)
            names[frame] = f"cluster_{len(names)}"

    for frame in frames:
        add(frame)
    return names


def nested(nodes: Sequence[tuple[Frame | None, str]], attributes: Callable[[Frame], str]) -> Iterator[str]:
    """The statements of nodes, each within the clusters of its frames."""
    names = clusters(frame for frame, _ in nodes)
    members = defaultdict[Frame | None, list[Frame | str]](list)
    for frame, statement in nodes:
        members[frame].append(statement)
    for frame in names:
        members[frame.parent].append(frame)

    def lines(frame: Frame | None, indent: str) -> Iterator[str]:
        for member in members[frame]:
            if isinstance(member, str):
                yield indent + member
            else:
                yield f"{indent}subgraph {names[member]} {{"
                yield f"{indent}  graph [{attributes(member)}]"
                yield from lines(member, indent + "  ")
                yield f"{indent}}}"

    return lines(None, "  ")


def _label(lines: Iterable[str]) -> str:
    """Even in a plain label, Graphviz reads entities, and escapes such as the one for the node's name."""
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return 'label="' + "\\n".join(escaped) + '"'


def _attributes(card: Card, colours: Mapping[str, int]) -> str:
    """Where ops run on more than the host, the fill tells the place and not the family."""
    fill = _FILLS["other" if colours and card.family != "port" else card.family]
    fill = _TARGET_FILLS[colours[card.target]] if card.target in colours else fill
    return f'{_label(text for _, text in card.rows(WIDTH))}, fillcolor="{fill}"'


def _legend(colours: Mapping[str, int]) -> Iterator[tuple[Frame, str]]:
    fills = {"host": _FILLS["other"]} | {target: _TARGET_FILLS[number] for target, number in colours.items()}
    for index, (target, fill) in enumerate(fills.items() if colours else ()):
        yield Frame(None, "places", None), f'legend{index} [{_label([printable(target)])}, fillcolor="{fill}"]'


def dot_text(module: ModuleOp) -> str:
    graph = graph_of(module, LastingNames(module).update())
    names = {box: f"n{index}" for index, box in enumerate(graph.boxes)}
    colours = target_colours(box.card for box in graph.boxes)
    nodes = [(box.frame, f"{name} [{_attributes(box.card, colours)}]") for box, name in names.items()]
    nodes += _legend(colours)
    lines = [
        "digraph {",
        '  graph [fontname=Helvetica, fontsize=11, labeljust=l, style=rounded, color="#94a3b8", ranksep=0.35]',
        '  node [fontname=Helvetica, fontsize=10, shape=box, style="rounded,filled", color="#94a3b8"]',
        '  edge [color="#475569", arrowsize=0.7]',
        *nested(nodes, lambda frame: _label([printable(frame.title)[:WIDTH]])),
        *(f"  {names[source]} -> {names[target]}{_EDGES[kind]}" for source, target, kind in graph.edges),
        "}\n",
    ]
    return "\n".join(lines)
