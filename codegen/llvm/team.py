"""The threads that share the tasks of parallel loops. Python wakes them once for a call; see `scheduler`."""

import ctypes
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from queue import SimpleQueue

from netwright.codegen.llvm.scheduler import TEAM_WORDS, Field
from netwright.runtime.images import Image, Loaded


@cache
def runtime(scheduler: Image) -> Loaded:
    """It stays loaded until the process ends."""
    return Loaded(scheduler)


class Team:
    def __init__(self, scheduler: Image, threads: int) -> None:
        self._runtime = runtime(scheduler).addresses
        self._together = self._words(threads)
        self._lock, self._alarms = threading.Lock(), SimpleQueue[None]()
        self._sleepers: list[None] = [None] * (threads - 1)
        for _ in range(threads - 1):
            threading.Thread(target=self._work, name="netwright", daemon=True).start()

    def _words(self, threads: int) -> "ctypes.Array[ctypes.c_int64]":
        words = (ctypes.c_int64 * TEAM_WORDS)()
        words[Field.PARALLEL], words[Field.THREADS] = self._runtime["parallel"], threads
        return words

    def _work(self) -> None:
        work = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(self._runtime["work"])
        while True:
            self._alarms.get()
            work(self._together)
            self._sleepers.append(None)
            # A call may have begun while this thread waited for the GIL, and found nobody asleep.
            if self._together[Field.IS_IN_A_CALL]:
                self._wake()

    def _wake(self) -> None:
        while self._sleepers:
            with suppress(IndexError):
                self._alarms.put(self._sleepers.pop())

    def call(self, entry: Callable[..., int], words: object) -> int:
        """A caller that finds the team at work for another does its tasks alone."""
        poll = self._runtime["poll"] if threading.get_ident() == threading.main_thread().ident else 0
        if not self._lock.acquire(blocking=False):
            alone = self._words(1)
            alone[Field.POLL] = poll
            return entry(alone, words)
        try:
            self._together[Field.POLL] = poll
            self._together[Field.IS_IN_A_CALL] = 1
            self._wake()
            return entry(self._together, words)
        finally:
            self._together[Field.IS_IN_A_CALL] = 0
            self._lock.release()


@cache
def team(scheduler: Image, threads: int) -> Team:
    """All models with the same number of threads share them. A forked child starts its own."""
    os.register_at_fork(after_in_child=team.cache_clear)
    return Team(scheduler, threads)
