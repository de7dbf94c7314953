"""One quick look at a text, for what a recursive parser must not be given."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from netwright.support import limits

_BRACKET = r"[(\[{<>}\])]"
_TEXT = r'"0x[^"]*+(?<!\\)"|"(?:[^"\\\n]++|\\.)*+"?|//.*'
"""A string or a comment. The first form is several times as fast, and is that of weights."""
# Strings, comments and arrows are matched so that their brackets do not count.
_MLIR = re.compile(rf"{_TEXT}|->|[#!][\w$.-]+|{_BRACKET}")
_ONNX = re.compile(rf'"(?:[^"\\]++|\\[\s\S])*+"?|#.*|=>|{_BRACKET}')
_LOCATION_ALIAS = re.compile(rf"{_TEXT}|(#[\w$.-]++)\s*+=\s*+loc\b")
_METADATA = re.compile(rf"{_TEXT}|(\{{-#)")
_OPENING = frozenset("([{<")
_CLOSING = frozenset(")]}")


class Extent(NamedTuple):
    """Of a text, with each alias in it written out."""

    depth: int
    length: int


def screen_onnx_text(text: str, name: str) -> None:
    _measure(_ONNX, text, name, range(len(text)), {})


def screen_mlir(text: str, name: str, aliases: Mapping[str, Extent], span: range | None = None) -> Extent:
    return _measure(_MLIR, text, name, span or range(len(text)), aliases)


def location_aliases(text: str) -> dict[str, int]:
    """Where each is defined."""
    return {match[1]: match.start() for match in _LOCATION_ALIAS.finditer(text) if match[1]}


def metadata_starts(text: str) -> list[int]:
    """Where each `{-# ... #-}` is."""
    return [match.start() for match in _METADATA.finditer(text) if match[1]]


def count_graph_ops(text: str, name: str, dialects: Iterable[str]) -> None:
    op = rf'=\s*+"?(?:{"|".join(map(re.escape, dialects))})\.'
    for count, match in enumerate(re.finditer(op, text), 1):
        if count > limits.OPS.most:
            raise limits.OPS.exceeded(_place(text, name, match.start()))


def _measure(tokens: re.Pattern[str], text: str, name: str, span: range, aliases: Mapping[str, Extent]) -> Extent:
    opened = [("", 0)]
    deepest, length = 0, len(span)
    for match in tokens.finditer(text, span.start, span.stop):
        token, (last, depth) = match[0], opened[-1]
        if token in _OPENING:
            # The `({` around a region of a generic op counts once.
            depth += not text.startswith("({", match.start())
            opened.append((token, depth))
        elif token in _CLOSING:
            # A `<` that is still open was a comparison.
            while len(opened) > 1 and opened.pop()[0] == "<":
                pass
        elif token == ">" and last == "<":
            opened.pop()
        elif token in aliases:
            depth, length = depth + aliases[token].depth, length + aliases[token].length
        if depth > deepest and (deepest := depth) > limits.BRACKET_NESTING.most:
            raise limits.BRACKET_NESTING.exceeded(_place(text, name, match.start()))
    return Extent(deepest, length)


def _place(text: str, name: str, offset: int) -> str:
    line, column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
    return f"{name}:{line}:{column}"
