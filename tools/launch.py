"""The commands' entry points: what concerns the whole process, and so has no place in their `main`."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path
from types import FrameType

from netwright.support.collector import THRESHOLD
from netwright.support.memory import available_memory
from netwright.tools.signals import received

_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def _launch(tool: str) -> None:
    stops = [number for number in _STOPS if signal.getsignal(number) != signal.SIG_IGN]

    def handle_stops(handler: "signal._HANDLER") -> None:
        for number in stops:
            signal.signal(number, handler)

    def unwind(number: int, frame: FrameType | None) -> None:
        handle_stops(signal.SIG_DFL)
        received.append(number)
        raise KeyboardInterrupt

    handle_stops(signal.SIG_DFL)  # There is nothing to clean up yet.
    gc.disable()  # Importing xDSL makes many objects and no garbage.
    main = import_module(f"netwright.tools.{tool}").main
    gc.freeze()
    gc.set_threshold(THRESHOLD)
    gc.enable()
    _limit_memory()
    _prepare_streams()
    try:
        handle_stops(unwind)
        sys.exit(_flushed(main))
    finally:
        handle_stops(signal.SIG_DFL)
        gc.freeze()  # Nor is there any point in a last collection.
        if received:  # A shell leaves its loop only if the signal has ended the command.
            signal.raise_signal(received[0])


def _prepare_streams() -> None:
    """Python gives None for one that is closed."""
    sys.stdin = sys.stdin or Path(os.devnull).open()  # noqa: SIM115
    sys.stderr = sys.stderr or Path(os.devnull).open("w")  # noqa: SIM115
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _flushed(main: Callable[[], int]) -> int | str | None:
    """`--help`, or a command that fails, may leave text for standard output, and writing it may fail too."""
    from netwright.tools.commands import exit_status

    status: int | str | None
    try:
        status = main()
    except SystemExit as exit:
        status = exit.code
    return exit_status(lambda: None) or status


def _limit_memory() -> None:
    """So that any allocation too many raises MemoryError, where the system would grant it and then kill us."""
    if sys.platform == "linux":
        import resource

        # Threads and BLAS reserve memory that they never fill.
        reserve = (256 + 48 * len(os.sched_getaffinity(0))) << 20
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (available_memory() + reserve, hard))


def netwright() -> None:
    _launch("cli")


def netwright_opt() -> None:
    _launch("opt")
