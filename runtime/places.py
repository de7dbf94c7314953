"""A place says where a kernel runs, in what precision and in what layout: `host/f32/nchw`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from netwright.support.errors import NetwrightError, unknown_name

ANY = "any"
NATIVE_TARGETS = ("x86", "arm")
PRECISIONS = (ANY, "f16", "bf16", "f32", "f64", "i8", "i16", "i32", "i64")
LAYOUTS = (ANY, "nchw", "nhwc")


@dataclass(frozen=True)
class Place:
    target: str = "host"
    precision: str = ANY
    layout: str = ANY

    def __post_init__(self) -> None:
        if self.target == ANY or not self.target.isidentifier():
            raise NetwrightError(f"in the place '{self}': unknown target {self.target!r}")
        for part, choices in (("precision", PRECISIONS), ("layout", LAYOUTS)):
            if getattr(self, part) not in choices:
                raise NetwrightError(f"in the place '{self}': {unknown_name(part, getattr(self, part), choices)}")

    @staticmethod
    def parse(text: str) -> "Place":
        """Parts that are left out are `any`: `host`, `host/f64`, `host/nhwc`."""
        parts = text.strip().lower().split("/")
        if len(parts) > 3:
            raise NetwrightError(f"a place is TARGET/PRECISION/LAYOUT, not {text!r}")
        return Place(parts[0], ANY, parts[1]) if len(parts) == 2 and parts[1] in LAYOUTS else Place(*parts)

    def __str__(self) -> str:
        return f"{self.target}/{self.precision}/{self.layout}"

    def filled_from(self, other: "Place") -> "Place":
        """This place, with the precision and layout of `other` where it has `any`."""
        precision = other.precision if self.precision == ANY else self.precision
        return Place(self.target, precision, other.layout if self.layout == ANY else self.layout)

    def serves(self, asked: "Place") -> bool:
        """Whether a kernel at this place can run where `asked` is valid."""
        return self.filled_from(asked) == asked

    def meet(self, other: "Place") -> "Place | None":
        """The place where work from both can be done together, if there is one."""
        both = self.filled_from(other)
        return both if both == other.filled_from(self) else None


Places: TypeAlias = str | Iterable[str | Place]


def parse_places(places: Places | Place | None) -> list[Place]:
    """From a list, or from text with commas. The first is the most wanted, and the default is `host`."""
    items = [places] if isinstance(places, Place) else places.split(",") if isinstance(places, str) else places
    return [item if isinstance(item, Place) else Place.parse(str(item)) for item in items or [Place()]]
