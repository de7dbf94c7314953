"""How many threads to use. BLAS has one limit for the whole process, so overlapping runs share the lowest."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from netwright.support.cgroups import cgroup_folders
from netwright.support.locks import Lock

_ROOT = "/"
_QUOTA_FILES = {2: ["cpu.max"], 1: ["cpu.cfs_quota_us", "cpu.cfs_period_us"]}

_lock = Lock()
_active_limits: list[int] = []
_original_counts: list[int] = []


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _quota() -> int | None:
    """How many cores' worth of time a container allows, if that is fewer than there are."""
    quotas = []
    with suppress(OSError):
        for version, folder in cgroup_folders(Path(_ROOT), "cpu"):
            with suppress(OSError, ValueError):  # Where there is none, version 2 says "max", and version 1 says -1.
                time, period = (int(x) for name in _QUOTA_FILES[version] for x in (folder / name).read_text().split())
                quotas += [math.ceil(time / period)] * (time > 0)
    return min((quota for quota in quotas if quota < _cores()), default=None)


def default_threads() -> int:
    """`OMP_NUM_THREADS` may list a number for each level of nesting."""
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(filter(None, [_cores(), _quota(), asked.isdecimal() and int(asked)]))


@cache
def _libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _apply_limits() -> None:
    for library, original in zip(_libraries(), _original_counts):
        library.set_num_threads(min([original, *_active_limits]))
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
    """BLAS never gets more than it had. It follows the environment and the affinity by itself, but not the quota."""
    if (limit := min(filter(None, [limit, _quota()]), default=None)) is None:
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
