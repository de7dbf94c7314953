"""The commands' entry points. Importing xDSL makes many objects and no garbage, so the collector waits."""

import gc
import sys
from importlib import import_module


def _launch(tool: str) -> None:
    gc.disable()
    main = import_module(f"netwright.tools.{tool}").main
    gc.freeze()
    gc.enable()
    sys.exit(main())


def netwright() -> None:
    _launch("cli")


def netwright_opt() -> None:
    _launch("opt")
