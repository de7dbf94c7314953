"""Threads for NumPy's element-wise work, which releases the GIL."""

import contextvars
import os
import threading
from collections.abc import Callable
from functools import cache, partial
from queue import SimpleQueue
from typing import Any

from netwright.runtime.arrays import Array
from netwright.runtime.kernels.parts import WORK_FOR_A_THREAD
from netwright.runtime.threads import default_threads


def _serve(jobs: "SimpleQueue[Callable[[], None]]") -> None:
    while True:
        jobs.get()()


@cache
def _workers(count: int) -> "SimpleQueue[Callable[[], None]]":
    """Their queue, which all models with as many share. A forked child starts its own."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_workers.cache_clear)
    jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
    for _ in range(count):
        threading.Thread(target=_serve, args=[jobs], name="netwright", daemon=True).start()
    return jobs


def in_threads(threads: int, step: Callable[..., object], passes: int, *arrays: Array) -> None:
    """Takes the place of `in_parts`. The caller works too, and never waits for a thread that has not begun."""
    shape = arrays[0].shape
    axis = next((axis for axis, size in enumerate(shape[:-1]) if size > 1), None)
    if axis is None or (count := min(threads, shape[axis], arrays[0].size * passes // WORK_FOR_A_THREAD)) < 2:
        step(*arrays)
        return
    cuts = [slice(shape[axis] * part // count, shape[axis] * (part + 1) // count) for part in range(count)]
    parts = [[x[*[slice(None)] * axis, cut] if x.shape[axis] > 1 else x for x in arrays] for cut in cuts]
    locks, errors = [threading.Lock() for _ in cuts[1:]], list[Exception]()

    def work() -> None:
        while True:
            try:
                part = parts.pop()
            except IndexError:
                return
            step(*part)

    def assist(busy: threading.Lock) -> None:
        with busy:
            try:
                work()
            except Exception as error:
                errors.append(error)

    def wait() -> None:
        for busy in locks:
            with busy:
                pass

    try:
        for busy in locks:
            _workers(threads - 1).put(partial(contextvars.copy_context().run, assist, busy))  # With `np.errstate`.
        work()
        wait()
    except BaseException:  # Also after Ctrl-C, nobody may go on writing to the arrays.
        parts.clear()
        wait()
        raise
    if errors:
        raise errors[0]


def use_threads(code: dict[str, Any], threads: int | None = None) -> None:
    """`code` holds the globals of a generated module."""
    if (threads := threads or default_threads()) > 1:
        code["in_parts"] = partial(in_threads, threads)
