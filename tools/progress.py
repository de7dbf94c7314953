"""Progress of long steps, on standard error if that is a terminal. Elsewhere nothing is shown or imported.

with progress("optimising", total=len(passes)) as advance:
    for each in passes:
        ...
        advance(each.name)
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from rich.progress import Progress

_displays: list["Progress"] = []


class Advance(Protocol):
    def __call__(self, detail: str = "") -> None:
        """Count one more part of the step as done, and show `detail` beside it."""


@contextmanager
def _new_display() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    # Without markup, since details hold text from the model.
    title, detail = (TextColumn(field, markup=False) for field in ("{task.description}", "{task.fields[detail]}"))
    display = Progress(
        title,
        BarColumn(20),
        TimeElapsedColumn(),
        detail,
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    _displays.append(display)
    try:
        with display:
            yield
    finally:
        _displays.pop()


@contextmanager
def progress(title: str, total: int | None = None) -> Iterator[Advance]:
    """A line that is there while the block runs. Steps may nest. Print results after the block."""
    if not sys.stderr.isatty():
        yield lambda detail="": None
        return
    with ExitStack() as stack:
        if not _displays:
            stack.enter_context(_new_display())
        display = _displays[0]
        task = display.add_task(title, total=total, detail="")
        stack.callback(display.remove_task, task)
        yield lambda detail="": display.update(task, advance=1, detail=detail if detail.isprintable() else repr(detail))
