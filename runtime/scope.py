"""A tree of name-to-tensor maps. A model's weights live in a parent that all its runs share."""

from __future__ import annotations

from numpy.typing import ArrayLike

from netwright.runtime.tensor import Tensor
from netwright.support.errors import unknown_name


class Scope:
    def __init__(self, parent: Scope | None = None) -> None:
        self.parent = parent
        self.local: dict[str, Tensor] = {}

    def child(self) -> Scope:
        """A scope that sees this one. It lives as long as its user keeps it."""
        return Scope(self)

    def find(self, name: str) -> Tensor | None:
        """The tensor in the nearest scope, from here upwards, that has one of this name."""
        scope: Scope | None = self
        while scope is not None and name not in scope.local:
            scope = scope.parent
        return None if scope is None else scope.local[name]

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.local, *(self.parent.names() if self.parent else ())]))

    def __contains__(self, name: str) -> bool:
        return self.find(name) is not None

    def __getitem__(self, name: str) -> Tensor:
        tensor = self.find(name)
        if tensor is None:
            raise unknown_name("tensor", name, self.names())
        return tensor

    def __setitem__(self, name: str, value: Tensor | ArrayLike) -> None:
        """Set `name` here, hiding any tensor of that name in a parent. An array is not copied."""
        self.local[name] = value if isinstance(value, Tensor) else Tensor.from_numpy(value)
