"""The processors that native code is made for. Vector width and register tile come from here."""

import platform
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from netwright.runtime.cpu_features import missing_features
from netwright.runtime.cpu_features import this_target as this_target
from netwright.support.errors import NetwrightError, unknown_name


@dataclass(frozen=True)
class Cpu:
    name: str
    target: str
    """That of its places."""
    features: tuple[str, ...]
    """As LLVM calls them."""
    tile_rows: int
    tile_lanes: int
    """A matrix product keeps `tile_rows` x `tile_lanes` f32 sums in registers. The lanes are a power of two."""
    cache_bytes: int
    """Of the second level, for one core, as is usual. `cache_bytes()` knows this machine's."""


_AVX2 = ("avx2", "fma", "f16c")
_AVX512 = ("avx512f", "avx512vl", "avx512dq", "avx512bw", *_AVX2)
CPUS = {
    cpu.name: cpu
    for cpu in (
        Cpu("avx512-vnni", "x86", (*_AVX512, "avx512vnni"), 8, 32, 1 << 20),
        Cpu("avx512", "x86", _AVX512, 8, 32, 1 << 20),
        Cpu("avx2-vnni", "x86", (*_AVX2, "avxvnni"), 6, 16, 1 << 19),
        Cpu("avx2", "x86", _AVX2, 6, 16, 1 << 19),
        Cpu("neon-dot", "arm", ("neon", "dotprod"), 6, 16, 1 << 19),
        Cpu("neon", "arm", ("neon",), 6, 16, 1 << 19),
    )
}
"""For each target, the best comes first."""


def runs_here(cpu: Cpu) -> bool:
    return cpu.target == this_target() and not missing_features(cpu.features)


def cpu_named(name: str) -> Cpu:
    if name not in CPUS:
        raise unknown_name("CPU", name, CPUS)
    return CPUS[name]


def cpu_for(target: str, name: str = "") -> Cpu:
    """The CPU of this name. Without one, the best of `target` that runs here, or else its plainest."""
    if name and cpu_named(name).target != target:
        raise NetwrightError(f"the CPU {name!r} cannot run what is placed on {target}")
    choices = [cpu for cpu in CPUS.values() if cpu.target == target and name in ("", cpu.name)]
    return next(filter(runs_here, choices), choices[-1])


def cache_bytes(cpu: Cpu) -> int:
    return (cpu == cpu_for(cpu.target) and runs_here(cpu) and _this_cache()) or cpu.cache_bytes


@cache
def _this_cache() -> int:
    """0 unless Linux tells."""
    caches = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
    second = (size for size in caches if size.with_name("level").read_text().strip() == "2")
    return next((int(size.read_text().rstrip("K\n")) << 10 for size in second), 0)


def native_places(name: str = "") -> tuple[str, str]:
    """The target of the CPU of this name, or of this machine, and then `host`."""
    target = cpu_named(name).target if name else this_target()
    if target is None:
        raise NetwrightError(f"there is no native code for this {platform.machine()} machine; name a CPU")
    return target, "host"
