"""Linux grants more memory than it has, and kills the process that goes on to use it. An error is better."""

import re
from contextlib import suppress
from pathlib import Path

from netwright.support.cgroups import cgroup_folders

_ROOT = Path("/")
_SMALL = 64 << 20
"""Asking the system would cost more than it is worth for fewer bytes."""


def available_memory() -> int:
    """In bytes: what the machine has free, or the limit of the container if that is less."""
    sizes = [2**62]
    with suppress(OSError):
        free = re.findall(r"(?:MemAvailable|SwapFree): *(\d+) kB", (_ROOT / "proc/meminfo").read_text())
        sizes += [1024 * sum(map(int, free))] if len(free) == 2 else []
        for version, folder in cgroup_folders(_ROOT, "memory"):
            with suppress(OSError, ValueError):
                sizes.append(int((folder / ("memory.max" if version == 2 else "memory.limit_in_bytes")).read_text()))
    return min(sizes)


def check_fits(size: int, what: str) -> None:
    """Raise MemoryError, as an allocation of `size` bytes should."""
    if size > _SMALL and size > available_memory():
        raise MemoryError(f"{what} takes " + (f"{size / 1e9:,.1f} GB" if size < 10**18 else "over a billion GB"))
