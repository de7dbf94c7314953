"""Locks that a fork cannot leave held. A child has only the thread that forked, so the others' work never ends there.

A fork waits until no other thread holds a `Lock` or is inside `delaying_forks`.
"""

import os
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

_STALL_SECONDS = 1.0

_locks: "weakref.WeakSet[Lock]" = weakref.WeakSet()
_foreign_locks: set[AbstractContextManager[Any]] = set()
_held_for_fork = ExitStack()


class ForkGate:
    """A fork waits until no other thread is inside. Threads may overlap in it."""

    def __init__(self) -> None:
        self._gate = threading.RLock()
        """Closed from when a fork begins to wait, so that it need not wait for work that starts later."""
        self._depths: dict[int, int] = {}
        """For each thread that is inside, how often it has entered."""
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._close, after_in_parent=self._gate.release, after_in_child=self._reset)

    def __enter__(self) -> None:
        if (thread := threading.get_ident()) in self._depths:
            self._depths[thread] += 1
        else:
            with self._gate:
                self._depths[thread] = 1

    def __exit__(self, *_: object) -> None:
        if self._depths[thread := threading.get_ident()] > 1:
            self._depths[thread] -= 1
        else:
            del self._depths[thread]

    def _close(self) -> None:
        """It does not wait for threads that have stalled: they may be waiting for this one, or for its child."""
        self._gate.acquire()
        work, since = _work_of_other_threads(), time.monotonic()
        while self._depths.copy().keys() - {threading.get_ident()} and time.monotonic() < since + _STALL_SECONDS:
            time.sleep(0.001)
            if _work_of_other_threads() > work + _STALL_SECONDS / 50:
                work, since = _work_of_other_threads(), time.monotonic()

    def _reset(self) -> None:
        for thread in self._depths.keys() - {threading.get_ident()}:
            del self._depths[thread]
        self._gate.release()


def _work_of_other_threads() -> float:
    return time.process_time() - time.thread_time()


@contextmanager
def delaying_forks() -> Iterator[None]:
    """For work that takes others' locks: imports, `cached_property`, and BLAS's threads. Threads may overlap in it."""
    with _gate:
        yield


class Lock:
    """It is reentrant, and a pickle of it gives a new one."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        _locks.add(self)

    def __reduce__(self) -> tuple[type["Lock"], tuple[()]]:
        return Lock, ()

    def __enter__(self) -> None:
        _gate.__enter__()
        try:
            self._lock.acquire()
        except BaseException:
            _gate.__exit__()
            raise

    def __exit__(self, *_: object) -> None:
        try:
            self._lock.release()
        finally:
            _gate.__exit__()


def hold_during_forks(lock: AbstractContextManager[Any]) -> None:
    """For a library's lock, which is also taken where we cannot see it, as in a destructor."""
    _foreign_locks.add(lock)


def _before_fork() -> None:
    for lock in [*_foreign_locks]:
        _held_for_fork.enter_context(lock)


def _after_fork() -> None:
    _held_for_fork.pop_all().close()


def _after_fork_in_child() -> None:
    for lock in _locks:
        if lock._lock.acquire(blocking=False):
            lock._lock.release()
        else:
            lock._lock = threading.RLock()
    _after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork_in_child)
_gate = ForkGate()  # Being registered last, it closes before the locks are taken and opens after they are released.
