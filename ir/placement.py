"""How the IR records the kernel of a graph op, and the place of each nest that comes from it."""

from functools import lru_cache

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation

from netwright.runtime.places import NATIVE_TARGETS, Place

PLACE = "nw.place"
"""On a graph op, a linalg op or a call: the place where it runs."""
ALIAS = "nw.alias"
"""On a graph op: which kernel of that place it uses, if not the default one."""

_parse = lru_cache(maxsize=256)(Place.parse)


def place_of(op: Operation) -> Place | None:
    text = op.attributes.get(PLACE)
    return _parse(text.data) if isinstance(text, StringAttr) else None


def set_place(op: Operation, place: Place | None) -> None:
    if place:
        op.attributes[PLACE] = StringAttr(str(place))


def native_target(op: Operation) -> str | None:
    place = place_of(op)
    return place.target if place and place.target in NATIVE_TARGETS else None
