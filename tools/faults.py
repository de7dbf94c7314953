"""An exception that nothing expected: whose fault it is, and what to tell the user."""

import inspect
import sys
import traceback
from collections.abc import Sequence
from types import FrameType

from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern

from netwright.support.errors import NetwrightError, OwnFault
from netwright.tools.reporting import printable, report
from netwright.tools.reproducer import LIBRARIES, write_reproducer
from netwright.tools.signals import received

OUR_FAULT = 70
"""The exit status after a fault in Netwright: EX_SOFTWARE of sysexits.h."""

_OURS = {"netwright", *sys.stdlib_module_names, *LIBRARIES.values()}


def _is_ours(module: str) -> bool:
    """Netwright answers for the libraries that it calls."""
    return module.partition(".")[0] in _OURS


def report_fault(error: Exception, words: Sequence[str]) -> int:
    """Gives the exit status."""
    if received:
        return 130  # The command is stopping, and an import has turned the interrupt into an error of its own.
    if isinstance(error, OwnFault):
        report(error)
        _note(f"this is a fault in Netwright, not in your input; {_reproducer(error, words)}")
        return 1
    what = ", ".join([f"{type(error).__name__}: {error}".removesuffix(": "), *getattr(error, "__notes__", ())])
    if places := foreign_places(error):
        report(NetwrightError(what, places[-1]))
        for place in reversed(list(dict.fromkeys(places))):
            if place != places[-1]:
                _note(f"called from {place}")
        _note("this is a fault in a plugin or a loaded file, not in Netwright; NETWRIGHT_TRACEBACK=1 shows all calls")
        return 1
    report(NetwrightError(f"this is a fault in Netwright, not in your input: {what}"))
    _note(_reproducer(error, words))
    return OUR_FAULT


def _note(text: str) -> None:
    print(f"note: {printable(text)}", file=sys.stderr)


def _reproducer(error: Exception, words: Sequence[str]) -> str:
    try:
        return f"please report it with {write_reproducer(error, words)}, which reproduces it and may hold your model"
    except (OSError, MemoryError) as failure:
        return f"no reproducer could be written ({failure}); NETWRIGHT_TRACEBACK=1 shows the traceback"


def foreign_places(error: Exception) -> list[str]:
    """The calls in code that is not ours, from the outermost. Without any, a foreign pass or pattern at work."""
    frames = list(traceback.walk_tb(error.__traceback__))
    calls = [f"{frame.f_code.co_filename}:{line}" for frame, line in frames if _is_foreign(frame)]
    if calls:
        return calls
    for frame, _ in reversed(frames):
        for value in frame.f_locals.values():
            if isinstance(value, ModulePass | RewritePattern) and not _is_ours(type(value).__module__):
                return [_definition(type(value))]
    return []


def _is_foreign(frame: FrameType) -> bool:
    is_generated = frame.f_code.co_filename.startswith("<")
    return not is_generated and not _is_ours(frame.f_globals.get("__package__") or frame.f_globals.get("__name__", ""))


def _definition(cls: type) -> str:
    """By its first method: `inspect` would need its module, which may have been unloaded by now."""
    codes = (inspect.unwrap(each).__code__ for each in vars(cls).values() if inspect.isfunction(each))
    places = (f"{code.co_filename}:{code.co_firstlineno}" for code in codes if not code.co_filename.startswith("<"))
    return next(places, f"{cls.__module__}.{cls.__name__}")
