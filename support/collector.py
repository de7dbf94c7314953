"""Python's garbage collector, which by default would take a seventh of the time to compile a large model."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

THRESHOLD = 100_000
"""New objects between two collections. IR is many small objects, and most of them stay."""


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Of uses that overlap, the first sets the threshold and puts it back. A threshold of 0 turns the collector off."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < THRESHOLD:
        yield
        return
    gc.set_threshold(THRESHOLD)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
