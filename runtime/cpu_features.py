"""Which instructions this machine has, by LLVM's names. A compiled folder must know that without llvmlite.

The processor or the kernel is asked, and not /proc/cpuinfo, which under an emulator describes the host.
"""

import ctypes
import platform
import sys
from collections.abc import Iterable
from functools import cache

from netwright.runtime.images import Image, Loaded, c_function

_EAX, _EBX, _ECX, _EDX = range(4)
X86_FEATURES = {
    "avx": (1, 0, _ECX, 28),
    "fma": (1, 0, _ECX, 12),
    "f16c": (1, 0, _ECX, 29),
    "bmi": (7, 0, _EBX, 3),
    "bmi2": (7, 0, _EBX, 8),
    "avx2": (7, 0, _EBX, 5),
    "avxvnni": (7, 1, _EAX, 4),
    "avxvnniint8": (7, 1, _EDX, 4),
    "avx512f": (7, 0, _EBX, 16),
    "avx512dq": (7, 0, _EBX, 17),
    "avx512bw": (7, 0, _EBX, 30),
    "avx512vl": (7, 0, _EBX, 31),
    "avx512vbmi": (7, 0, _ECX, 1),
    "avx512vnni": (7, 0, _ECX, 11),
    "avx512fp16": (7, 0, _EDX, 23),
    "avx512bf16": (7, 1, _EAX, 5),
}
"""CPUID's leaf, subleaf, register and bit."""
_OSXSAVE = 1, 0, _ECX, 27
_YMM_STATE, _ZMM_STATE = 0x06, 0xE6

_CPUID = "53 8b07 8b4f08 0fa2 8907 895f04 894f08 89570c 5b c3"
"""push rbx; load eax and ecx from the four words at rdi; cpuid; store eax, ebx, ecx and edx there; pop rbx; ret"""
_XGETBV = "31c9 0f01d0 c3"
"""xor ecx, ecx; xgetbv; ret"""

_HWCAP, _HWCAP2 = 16, 26
ARM_FEATURES = {
    "neon": (_HWCAP, 1, b"hw.optional.neon"),
    "fullfp16": (_HWCAP, 10, b"hw.optional.arm.FEAT_FP16"),
    "dotprod": (_HWCAP, 20, b"hw.optional.arm.FEAT_DotProd"),
    "i8mm": (_HWCAP2, 13, b"hw.optional.arm.FEAT_I8MM"),
    "bf16": (_HWCAP2, 14, b"hw.optional.arm.FEAT_BF16"),
}
"""Linux's word and bit, and the name in macOS."""


def this_target() -> str | None:
    machines = {"x86_64": "x86", "amd64": "x86", "aarch64": "arm", "arm64": "arm"}
    return machines.get(platform.machine().lower()) if sys.maxsize > 2**32 else None


def _x86_features() -> set[str]:
    first, second = bytes.fromhex(_CPUID), bytes.fromhex(_XGETBV)
    code = Loaded(Image(first + second, (("cpuid", 0), ("xgetbv", len(first)))))

    def cpuid(leaf: int, subleaf: int) -> list[int]:
        registers = (ctypes.c_uint32 * 4)(leaf, 0, subleaf, 0)
        ctypes.CFUNCTYPE(None, ctypes.c_void_p)(code.addresses["cpuid"])(registers)
        return list(registers)

    def has(leaf: int, subleaf: int, register: int, bit: int) -> bool:
        return leaf <= last_leaf and bool(cpuid(leaf, subleaf)[register] >> bit & 1)

    last_leaf = cpuid(0, 0)[_EAX]
    # Vector registers are of use only if the system saves them when it switches threads.
    saved = ctypes.CFUNCTYPE(ctypes.c_uint32)(code.addresses["xgetbv"])() if has(*_OSXSAVE) else 0
    needs = {name: _ZMM_STATE if name.startswith("avx512") else _YMM_STATE for name in X86_FEATURES}
    return {name for name, place in X86_FEATURES.items() if has(*place) and saved & needs[name] == needs[name]}


def _has_arm_feature(word: int, bit: int, key: bytes) -> bool:
    if sys.platform == "linux":
        return bool(c_function("getauxval", ctypes.c_ulong, ctypes.c_ulong)(word) >> bit & 1)
    value, size = ctypes.c_int32(), ctypes.c_size_t(4)
    read = c_function("sysctlbyname", ctypes.c_int, *[ctypes.c_void_p] * 5)
    return not read(key, ctypes.byref(value), ctypes.byref(size), None, None) and bool(value.value)


@cache
def _these_features() -> frozenset[str]:
    if sys.platform not in ("linux", "darwin") or this_target() is None:
        return frozenset()
    if this_target() == "x86":
        return frozenset(_x86_features())
    return frozenset(name for name, place in ARM_FEATURES.items() if _has_arm_feature(*place))


def missing_features(features: Iterable[str]) -> list[str]:
    """One that the tables here do not know counts as missing."""
    return [name for name in features if name not in _these_features()]
