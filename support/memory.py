"""How much memory there is. Linux grants more than it has, and kills the process that goes on to use it."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from netwright.support.cgroups import cgroup_folders

_ROOT = Path("/")
_SMALL = 64 << 20
"""Asking the system would cost more than it is worth for fewer bytes."""
_CGROUP_FILES = {
    2: ("memory.max", "memory.current", "active_file", "inactive_file"),
    1: ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_active_file", "total_inactive_file"),
}
"""For each version: the limit, the use, and the parts of the use that are only caches of files."""


def statistic(path: Path, *names: str) -> int:
    """The sum of some of the numbers in a file such as /proc/meminfo, in bytes."""
    entries = {name: (number, unit) for name, number, unit in re.findall(r"(\w+):?\s+(\d+)( kB)?", path.read_text())}
    return sum(int(entries[name][0]) * (1024 if entries[name][1] else 1) for name in names)


def _room_in_cgroups() -> Iterator[int]:
    for version, folder in cgroup_folders(_ROOT, "memory"):
        limit, used, *caches = _CGROUP_FILES[version]
        with suppress(OSError, ValueError, KeyError):
            room = int((folder / limit).read_text()) - int((folder / used).read_text())
            yield room + statistic(folder / "memory.stat", *caches)


def _room_under_ulimit() -> Iterator[int]:
    limits = (_ROOT / "proc/self/limits").read_text()
    for kind, limit in re.findall(r"Max (address space|data size) +(\d+)", limits):
        yield int(limit) - statistic(_ROOT / "proc/self/status", "VmData" if kind == "data size" else "VmSize")


def free_memory() -> float:
    """The bytes that this process can still fill, within all its limits. Infinite if the system does not say."""
    try:
        available, swap = (statistic(_ROOT / "proc/meminfo", name) for name in ("MemAvailable", "SwapFree"))
        return min([min([available, *_room_in_cgroups()]) + swap, *_room_under_ulimit()])
    except (OSError, KeyError):
        return math.inf


def check_fits(size: int, what: str = "an array") -> None:
    """Call it before allocating `size` bytes. It raises MemoryError, as the allocation should."""
    if size > _SMALL and size > (free := min(free_memory(), 2**62)):
        needed = f"{size / 1e9:,.1f} GB" if size < 10**18 else "more than a billion GB"
        raise MemoryError(f"{what} takes {needed}" + f", and {free / 1e9:,.1f} GB are free" * (free < 2**62))
