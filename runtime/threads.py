"""The limit on BLAS's threads. There is one for the whole process, so overlapping runs share the lowest."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from netwright.runtime.locks import Lock

_lock = Lock()
_active_limits: list[int] = []
_original_counts: list[int] = []


@cache
def _libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _apply_limits() -> None:
    for library, original in zip(_libraries(), _original_counts):
        library.set_num_threads(min(_active_limits, default=original))
        # Newer versions of threadpoolctl obey only one thread at a time, and the last run may end on another.
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread()


def _forget_the_parents_runs() -> None:
    """The threads that were running at a fork do not exist in the child, and would never end their runs."""
    if _active_limits:
        _active_limits.clear()
        _apply_limits()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_the_parents_runs)


@contextmanager
def blas_threads(limit: int | None) -> Iterator[None]:
    if limit is None:
        yield
        return
    with _lock:
        if not _active_limits:
            _original_counts[:] = [library.num_threads for library in _libraries()]
        _active_limits.append(limit)
        _apply_limits()
    try:
        yield
    finally:
        with _lock:
            _active_limits.remove(limit)
            _apply_limits()
