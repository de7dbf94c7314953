"""The commands' side of plugins. Without `--load`, nothing here imports xDSL, which a compiled folder does not need."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path


def with_plugins(files: Sequence[Path], command: Callable[[], int | None]) -> int | None:
    """Run `command` with `files` loaded, and leave the process as it was."""
    with ExitStack() as loaded:
        for file in files:
            from netwright.transforms.plugins import load_plugin

            loaded.enter_context(load_plugin(file))
        return command()


def list_plugins() -> int:
    """The status is 1 if a plugin is broken."""
    from netwright.transforms.plugins import plugins

    found = plugins()
    for plugin in found:
        state = f"broken: {plugin.error}" if plugin.error else "loaded" if plugin.module else "switched off"
        print(f"{plugin.name} ({plugin.origin}): {state}", *plugin.additions, sep="\n  ")
    if not found:
        print("No plugin is installed.")
    return int(any(plugin.error for plugin in found))
