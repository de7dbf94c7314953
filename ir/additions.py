"""What plugins have put in our registries, so that a name is taken only once and a plugin can be taken out again."""

import os
import sys
from collections.abc import Hashable, MutableMapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from netwright.runtime.errors import NetwrightError

GROUP = "netwright.plugins"
"""Of the entry points that name plugins."""


@dataclass(frozen=True, eq=False)
class Addition:
    what: str
    """Such as "the pass 'fuse-rope'"."""
    module: str
    table: MutableMapping[Any, Any]
    key: Hashable

    def undo(self) -> None:
        self.table.pop(self.key, None)
        ADDITIONS.remove(self)


ADDITIONS: list[Addition] = []
"""The oldest first."""

LOADING: list[set[Addition]] = []
"""For each plugin that is being loaded, what was there before it."""

ABSENT: list[str] = []
"""The installed plugins that are broken or switched off, each with the word for it."""


def add(table: MutableMapping[Any, Any], key: Hashable, value: object, what: str, module: str) -> None:
    """Only the module that holds a key may set it again, as a notebook does, and not within one load of a plugin."""
    earlier = next((each for each in ADDITIONS if each.table is table and each.key == key), None)
    if earlier and earlier.module == module:
        if LOADING and earlier not in LOADING[-1] and table[key] is not value:
            raise NetwrightError(f"{what} is defined twice")
        earlier.undo()
    elif key in table:
        raise taken(what, earlier.module.strip("<>") if earlier else "Netwright")
    table[key] = value
    ADDITIONS.append(Addition(what, module, table, key))


def taken(what: str, holder: str) -> NetwrightError:
    return NetwrightError(f"{holder} has {what} already")


def package_of(module: str) -> str:
    """A plugin that is a file has a name like <path>, and is a package of its own."""
    return module if module.startswith("<") else module.partition(".")[0]


def plugin_hint() -> str:
    """For the error about a name that only a plugin could define."""
    return "if a plugin defines it, install that, or load it with --load" + absent_plugins()


def absent_plugins() -> str:
    return f" (of the installed plugins, {', '.join(ABSENT)})" if ABSENT else ""


def find_plugins() -> None:
    """Load the installed plugins, once. Whatever reads a registry that they add to calls this first."""
    if may_have_plugins():
        # By name, since plugins stand above every layer.
        import_module("netwright.transforms.plugins").load_installed()


@cache
def may_have_plugins() -> bool:
    """A quick look, because asking `importlib.metadata` would add a twentieth to the start of every command."""
    if any(finder is not PathFinder and hasattr(finder, "find_distributions") for finder in sys.meta_path):
        return True
    return any(map(_mentions_group, sys.path))


def _mentions_group(folder: str) -> bool:
    try:
        names = os.listdir(folder or ".")
    except OSError:
        return os.path.isfile(folder)  # An archive.
    files = (Path(folder, name, "entry_points.txt") for name in names if name.lower().endswith("-info"))
    return any(os.access(file, os.R_OK) and GROUP.encode() in file.read_bytes() for file in files)
