"""Machine code that generated Python calls. Each array is checked against the type that the code was made for."""

import ctypes
import struct
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from netwright.codegen.llvm.jit import Loaded
from netwright.codegen.llvm.team import runtime, team
from netwright.runtime.arrays import Array, DType
from netwright.runtime.cpus import Cpu, runs_here
from netwright.runtime.threads import default_threads
from netwright.support.errors import NetwrightError, errors_at
from netwright.support.locks import delaying_forks

_RUN = ctypes.PYFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)
"""Such a function may raise an exception."""


@dataclass(frozen=True)
class Parameter:
    dtype: DType
    shape: tuple[int, ...]
    """Negative where any size will do."""
    strides: tuple[int | None, ...] | None
    """In elements, with None where any will do. None in all for the row-major layout."""
    is_written: bool

    def words(self, array: Array) -> list[int]:
        """The address, and the sizes and strides that are open."""
        flags, shape = array.flags, array.shape
        fits = array.dtype == self.dtype and flags.aligned and (flags.writeable or not self.is_written)
        open = []
        if shape != self.shape:
            fits &= len(shape) == len(self.shape) and all(n < 0 or n == size for n, size in zip(self.shape, shape))
            open += [size for n, size in zip(self.shape, shape) if n < 0]
        if self.strides is None:
            fits &= flags.c_contiguous
        else:
            strides = list(zip(self.strides, (stride // array.itemsize for stride in array.strides)))
            fits &= not array.size or all(n in (None, stride) or size == 1 for (n, stride), size in zip(strides, shape))
            open += [stride for n, stride in strides if n is None]
        if not fits:
            wanted = f"{'writable ' * self.is_written}{self.dtype.name} array"
            sizes, given = [n if n >= 0 else "?" for n in self.shape], f"{array.dtype.name}{[*shape]}"
            raise NetwrightError(
                f"native code needs a {wanted} of the shape {sizes} in its own layout, not this {given}"
            )
        return [array.ctypes.data, *open]


@dataclass(frozen=True)
class EntryPoint:
    symbol: str
    parameters: tuple[Parameter | None, ...]
    """None for an index."""


class _Function:
    def __init__(self, entry: EntryPoint, code: Callable[..., int]) -> None:
        self.code, self._parameters = code, entry.parameters
        self._last: list[tuple[Callable[[], Array | None], list[int]] | None] = [None] * len(entry.parameters)
        """Each array of the last call, with its words. Most are weights, and come again."""

    def words(self, arguments: Sequence[Any]) -> bytes:
        words = []
        for index, (parameter, last, x) in enumerate(zip(self._parameters, self._last, arguments, strict=True)):
            if parameter is None:
                words.append(x)
                continue
            if last is None or last[0]() is not x:
                last = self._last[index] = weakref.ref(x), parameter.words(x)
            words += last[1]
        return struct.pack(f"{len(words)}q", *words)


class MachineCode:
    """It can be pickled, and loaded again on a CPU with the same features."""

    @delaying_forks()
    def __init__(
        self, code: bytes, cpu: Cpu, entries: dict[str, EntryPoint], errors: tuple[str, ...], threads: int | None
    ) -> None:
        if not runs_here(cpu):
            raise NetwrightError(f"this machine cannot run code for {cpu.name}")
        run = _RUN(runtime(cpu).addresses["run"])
        self._arguments = code, cpu, entries, errors, threads
        self._loaded = Loaded(code, cpu, (entry.symbol for entry in entries.values()))
        self._cpu, self._errors, self._threads = cpu, errors, threads or default_threads()
        self._functions = {
            name: _Function(x, partial(run, self._loaded.addresses[x.symbol])) for name, x in entries.items()
        }

    def __reduce__(self) -> tuple[type["MachineCode"], tuple[object, ...]]:
        return type(self), self._arguments

    def __call__(self, name: str, where: str | None, *arguments: Any) -> None:
        function = self._functions[name]
        with errors_at(where):
            if status := team(self._cpu, self._threads).call(function.code, function.words(arguments)):
                raise NetwrightError(self._errors[status - 1])
