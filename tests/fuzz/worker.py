"""A process that does one call at a time, so that a crash or a hang names its graph and the run goes on."""

import gc
import signal
import time
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context

MOST_SECONDS = 120
"""Of CPU, for one call."""


class Died(Exception):
    pass


class Worker:
    def __init__(self, separate=True):
        self.pool = _pool() if separate else None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.pool:
            self.pool.shutdown()

    def call(self, function, *arguments):
        """The result, and the seconds of CPU that it took."""
        if self.pool is None:
            return _timed(function, *arguments)
        try:
            return self.pool.submit(_limited, function, *arguments).result()
        except BrokenProcessPool:
            self.pool = _pool()
            raise Died(f"the process died, or took over {MOST_SECONDS} s") from None


def _pool():
    return ProcessPoolExecutor(1, get_context("spawn"), _prepare)


def _prepare():
    gc.set_threshold(100_000)
    for number in (signal.SIGINT, signal.SIGTERM):  # The campaign decides when to stop.
        signal.signal(number, signal.SIG_IGN)


def _limited(function, *arguments):
    signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
    return _timed(function, *arguments)


def _timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start
