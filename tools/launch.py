"""The commands' entry points. Importing xDSL makes many objects and no garbage, so the collector waits."""

import gc
import sys
from importlib import import_module


def _launch(tool: str) -> None:
    gc.disable()
    main = import_module(f"netwright.tools.{tool}").main
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    status = main()
    gc.freeze()  # Nor is there any point in a last collection.
    sys.exit(status)


def netwright() -> None:
    _launch("cli")


def netwright_opt() -> None:
    _launch("opt")
