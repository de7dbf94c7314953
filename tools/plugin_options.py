"""The commands' side of plugins."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from netwright.compiler.plugins import load_installed, load_plugin, plugins


def with_plugins(files: Sequence[Path], command: Callable[[], int | None]) -> int | None:
    """Run `command` with the installed plugins and `files` loaded, and leave the process as it was."""
    load_installed()
    with ExitStack() as loaded:
        for file in files:
            loaded.enter_context(load_plugin(file))
        return command()


def list_plugins() -> int:
    """The status is 1 if a plugin is broken."""
    found = plugins()
    for plugin in found:
        state = f"broken: {plugin.error}" if plugin.error else "loaded" if plugin.module else "switched off"
        print(f"{plugin.name} ({plugin.origin}): {state}", *plugin.additions, sep="\n  ")
    if not found:
        print("No plugin is installed.")
    return int(any(plugin.error for plugin in found))
