"""Tables that Netwright and its plugins fill in the same way: dialects, passes, interfaces and library kernels.

Each entry knows the module that made it. So a name is taken only once, and a plugin can be taken out again.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeVar

from netwright.support.errors import NetwrightError

_Key = TypeVar("_Key", bound=Hashable)
_Value = TypeVar("_Value")

_DEFERRED: Any = object()


@dataclass(eq=False)
class Entry:
    registry: Registry[Any, Any]
    key: Hashable
    value: Any
    module: str

    def __str__(self) -> str:
        return self.registry.describe(self.key)

    def resolve(self) -> Any:
        if self.value is _DEFERRED:
            import_module(self.module)
            if self.value is _DEFERRED:
                raise NetwrightError(f"{self.module} does not define {self}")
        return self.value


ENTRIES: dict[Entry, None] = {}
"""Of all registries, the oldest first."""

LOADING: list[set[Entry]] = []
"""For each plugin that is being loaded, what was there before it."""

ABSENT: list[str] = []
"""The installed plugins that are broken or switched off, each with the word for it."""


class Registry(Mapping[_Key, _Value]):
    plugin_changes = 0
    """How often a plugin's entry in any registry has come, changed or gone. What was compiled before may be stale."""

    def __init__(self, describe: Callable[[_Key], str], *, overridable: bool = False) -> None:
        """`describe(key)` is like "the pass 'cse'". If `overridable`, one plugin may stand before Netwright's entry."""
        self.describe, self._overridable = describe, overridable
        self._entries: dict[_Key, list[Entry]] = {}

    def add(self, key: _Key, value: _Value, module: str) -> None:
        """Only the module that holds a key may set it again, as a notebook does, and not in one load of a plugin."""
        entries = self._entries.setdefault(key, [])
        rivals = (each for each in entries if not self._overridable or is_ours(each.module) == is_ours(module))
        earlier = next(rivals, None)
        if earlier is None:
            entry = Entry(self, key, value, module)
            entries.insert(len(entries) if is_ours(module) else 0, entry)
            ENTRIES[entry] = None
        elif earlier.value is not value:
            if earlier.module != module:
                raise taken(str(earlier), "Netwright" if is_ours(earlier.module) else earlier.module.strip("<>"))
            if earlier.value is not _DEFERRED and LOADING and earlier not in LOADING[-1]:
                raise NetwrightError(f"{earlier} is defined twice")
            earlier.value = value
        Registry.plugin_changes += not is_ours(module)
        self._changed()

    def defer(self, key: _Key, module: str) -> None:
        """Importing `module` adds `key`. That waits until the key is asked for, so that commands start quickly."""
        if key not in self:
            self.add(key, _DEFERRED, module)

    def remove(self, entry: Entry) -> None:
        del ENTRIES[entry]
        self._entries[entry.key].remove(entry)  # type: ignore[index]
        Registry.plugin_changes += 1
        self._changed()

    def all(self, key: _Key) -> list[_Value]:
        """A plugin's first."""
        return [entry.resolve() for entry in self._entries.get(key, ())]

    def module_of(self, key: _Key) -> str:
        return self._entries[key][0].module

    def _changed(self) -> None:
        pass

    def __getitem__(self, key: _Key) -> _Value:
        if key not in self:
            raise KeyError(key)
        return self.all(key)[0]

    def __contains__(self, key: object) -> bool:
        return bool(self._entries.get(key))  # type: ignore[arg-type]

    def __iter__(self) -> Iterator[_Key]:
        return iter([key for key, entries in self._entries.items() if entries])

    def __len__(self) -> int:
        return sum(map(bool, self._entries.values()))


def taken(what: str, holder: str) -> NetwrightError:
    return NetwrightError(f"{holder} has {what} already")


def package_of(module: str) -> str:
    """A plugin that is a file has a name like <path>, and is a package of its own."""
    return module if module.startswith("<") else module.partition(".")[0]


def is_ours(module: str) -> bool:
    return package_of(module) == "netwright"


def plugin_hint() -> str:
    """For the error about a name that only a plugin could define."""
    return "if a plugin defines it, install that, or load it with --load" + absent_plugins()


def absent_plugins() -> str:
    return f" (of the installed plugins, {', '.join(ABSENT)})" if ABSENT else ""
