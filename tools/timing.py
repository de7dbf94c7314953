"""Measuring time and memory."""

import multiprocessing
import re
import statistics
import sys
import time
import tracemalloc
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TypeAlias

from netwright.runtime.arrays import Array
from netwright.tools.progress import progress

ROUNDS, RUNS_PER_TURN = 7, 5
PAUSE = 0.2
"""Seconds before a turn. The threads of whatever ran before spin for a while."""

Action: TypeAlias = Callable[[], object]
Runner: TypeAlias = Callable[[Mapping[str, Array]], object]


def seconds(action: Action, clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    action()
    return clock() - start


def take_turns(*actions: Action, rounds: int = ROUNDS, clock: Callable[[], float] = time.perf_counter) -> list[float]:
    """The median seconds of each action. They take turns, so that a slow spell of the machine hits all."""
    times: list[list[float]] = [[] for _ in actions]
    with progress("timing", rounds * len(actions)) as advance:
        for _ in range(rounds):
            for action, measured in zip(actions, times):
                time.sleep(PAUSE if len(actions) > 1 else 0)
                action()
                measured += [seconds(action, clock) for _ in range(RUNS_PER_TURN)]
                advance()
    return [statistics.median(measured) for measured in times]


def peak_allocated(action: Action) -> int:
    """The most bytes that Python and NumPy held at once for `action`, its result included."""
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def peak_resident(prepare: Callable[[], Runner], inputs: Mapping[str, Array]) -> int | None:
    """The most bytes in memory of a new process that prepares a model and runs it, where the system tells."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_run_alone, prepare, inputs).result()


def _run_alone(prepare: Callable[[], Runner], inputs: Mapping[str, Array]) -> int | None:
    run = prepare()
    for _ in range(2):
        run(inputs)
    if sys.platform == "linux":
        # getrusage would give the parent's peak, which Linux hands down.
        found = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
        return int(found[1]) * 1024 if found else None
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return None
