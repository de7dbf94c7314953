"""What is known during import about the tensors in a sequence or an optional, whose type gives no shapes."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import reduce

from xdsl.ir import SSAValue

from netwright.ir.sizes import Size, symbols_in
from netwright.ir.types import spec_of


@dataclass(frozen=True)
class Contents:
    """By default nothing is known."""

    shape: tuple[Size | None, ...] | None = None
    """Of each tensor, if all have one rank. None stands for a size in which they may differ."""
    is_empty: bool = False
    items: tuple[SSAValue, ...] | None = None
    """The tensors themselves. A sequence that is read only through these is not needed at run time."""

    @staticmethod
    def of(items: Iterable[SSAValue]) -> Contents:
        items = tuple(items)
        joined = reduce(Contents.joined, (Contents(spec_of(x).shape) for x in items), Contents(is_empty=True))
        return Contents(joined.shape, joined.is_empty, items)

    def joined(self, other: Contents) -> Contents:
        """What holds for both."""
        if self.is_empty or other.is_empty:
            return Contents(other.shape if self.is_empty else self.shape, self.is_empty and other.is_empty)
        if self.shape is None or other.shape is None or len(self.shape) != len(other.shape):
            return Contents()
        return Contents(tuple(a if a == b else None for a, b in zip(self.shape, other.shape)))

    def outside(self, inner_symbols: Collection[str]) -> Contents:
        """What is still known beyond the region that defines these symbols."""
        sizes = (None if size is None or symbols_in(size) & set(inner_symbols) else size for size in self.shape or ())
        return Contents(self.shape and tuple(sizes), self.is_empty)
