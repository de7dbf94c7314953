"""Machine code that runs at any address, and mapping it into this process. That needs no linker and no llvmlite."""

import ctypes
import mmap
import os
import weakref
from dataclasses import dataclass
from typing import Any

from netwright.support.errors import NetwrightError


@dataclass(frozen=True)
class Image:
    code: bytes
    """Instructions and constants, which find each other by relative addresses. It must start on a page."""
    exports: tuple[tuple[str, int], ...]
    """The name and offset of each function to call."""
    imports: tuple[tuple[str, int], ...] = ()
    """The name of each function of libc or Python that it calls, and the offset of the word for its address."""


def address_of(name: str) -> int:
    try:
        return ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value or 0
    except AttributeError:
        raise NetwrightError(f"native code calls {name!r}, which this system lacks") from None


def c_function(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *parameters, use_errno=True)(address_of(name))


class Loaded:
    """An image in this process. It is freed with this object."""

    def __init__(self, image: Image) -> None:
        word, integer, size = ctypes.c_ssize_t, ctypes.c_int, len(image.code)
        allocate = c_function("mmap", word, word, word, integer, integer, integer, word)
        start = allocate(0, size, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | mmap.MAP_ANON, -1, 0)
        if start == -1:
            raise MemoryError
        # At exit, threads may still be in the code, so an `mmap` object would free it too soon.
        weakref.finalize(self, c_function("munmap", integer, word, word), start, size).atexit = False
        ctypes.memmove(start, image.code, size)
        for name, offset in image.imports:
            ctypes.c_void_p.from_address(start + offset).value = address_of(name)
        if c_function("mprotect", integer, word, word, integer)(start, size, mmap.PROT_READ | mmap.PROT_EXEC):
            raise NetwrightError(f"this system does not let machine code run: {os.strerror(ctypes.get_errno())}")
        if hasattr(ctypes.pythonapi, "sys_icache_invalidate"):  # Linux does this for pages that become executable.
            c_function("sys_icache_invalidate", None, word, word)(start, size)
        self.addresses: dict[str, int] = {name: start + offset for name, offset in image.exports}
