"""The processors that native code is made for. Vector width and register tile come from here."""

import platform
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec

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
    """Of the second level, for one core."""


CPUS = {
    cpu.name: cpu
    for cpu in (
        Cpu("avx512", "x86", ("avx512f", "avx512vl", "avx512dq", "avx512bw", "avx2", "fma"), 8, 32, 1 << 20),
        Cpu("avx2", "x86", ("avx2", "fma"), 6, 16, 1 << 19),
        Cpu("neon", "arm", ("neon",), 6, 16, 1 << 19),
    )
}
"""For each target, the best comes first."""


def this_target() -> str | None:
    machines = {"x86_64": "x86", "amd64": "x86", "aarch64": "arm", "arm64": "arm"}
    return machines.get(platform.machine().lower())


@cache
def _these_features() -> frozenset[str]:
    from llvmlite import binding

    features = binding.get_host_cpu_features()
    return frozenset(name for name in features if features[name]) | {"neon"}  # Every 64-bit ARM has it.


def runs_here(cpu: Cpu) -> bool:
    """False without llvmlite, which is what knows the features."""
    return cpu.target == this_target() and find_spec("llvmlite") is not None and _these_features() >= {*cpu.features}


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


def native_places(name: str = "") -> tuple[str, str]:
    """The target of the CPU of this name, or of this machine, and then `host`."""
    target = cpu_named(name).target if name else this_target()
    if target is None:
        raise NetwrightError(f"there is no native code for this {platform.machine()} machine; name a CPU")
    return target, "host"
