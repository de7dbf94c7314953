"""Machine code that generated Python calls. Each array is checked against the type that the code was made for.

`MachineCode` is copied, with all that it reads, into the loader of a `NativeCode`. So it can use only NumPy.
"""

import ctypes
import json
import operator
import platform
import sys
import weakref
from array import array
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from functools import partial
from itertools import accumulate, compress, count
from typing import Any

from netwright.codegen.llvm.team import runtime, team
from netwright.runtime.arrays import Array, DType, numpy_dtype
from netwright.runtime.cpu_features import missing_features, this_target
from netwright.runtime.cpus import Cpu
from netwright.runtime.images import Image, Loaded
from netwright.runtime.threads import default_threads
from netwright.support.errors import NetwrightError


@dataclass(frozen=True)
class Parameter:
    dtype: DType
    shape: tuple[int, ...]
    """Negative where any size will do."""
    strides: tuple[int | None, ...] | None
    """In elements, with None where any will do. None in all for the row-major layout."""
    is_written: bool

    @property
    def word_count(self) -> int:
        return 1 + sum(size < 0 for size in self.shape) + (self.strides or ()).count(None)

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
        self._starts = [0, *accumulate(x.word_count if x else 1 for x in entry.parameters)]
        self._last: tuple[list[Callable[[], object]], array[int]]
        self._last = [object] * len(entry.parameters), array("q", [0]) * self._starts[-1]
        """A weak reference to each array of the last call, and all words. Most arrays are weights, and come again."""

    def words(self, arguments: Sequence[Any]) -> bytes:
        if len(arguments) != len(self._parameters):
            raise NetwrightError(f"native code needs {len(self._parameters)} arguments, not {len(arguments)}")
        known, words = self._last
        known, words, starts = known[:], words[:], self._starts  # Another thread may be reading them.
        for index in compress(count(), map(operator.is_not, map(operator.call, known), arguments)):
            if parameter := self._parameters[index]:
                words[starts[index] : starts[index + 1]] = array("q", parameter.words(arguments[index]))
                known[index] = weakref.ref(arguments[index])
            else:
                words[starts[index]] = arguments[index]
        self._last = known, words
        return words.tobytes()


def serialized(
    cpu: Cpu, scheduler: Image, kernels: Image, entries: dict[str, EntryPoint], errors: Sequence[str]
) -> bytes:
    """What `MachineCode` takes: a line of JSON, and then the code of both images."""
    header = {
        "machine": {"name": cpu.name, "target": cpu.target, "features": cpu.features, "system": sys.platform},
        "images": [(len(image.code), image.exports, image.imports) for image in (scheduler, kernels)],
        "entries": {name: astuple(entry) for name, entry in entries.items()},
        "errors": errors,
    }
    text = json.dumps(header, separators=(",", ":"), default=lambda dtype: dtype.name)
    return b"".join([text.encode(), b"\n", scheduler.code, kernels.code])


def _check_machine(name: str, target: str, features: list[str], system: str) -> None:
    if (target, system) != (this_target(), sys.platform):
        cause = f"it is {platform.machine()} with {sys.platform}, and the code is for {target} with {system}"
    elif system not in ("linux", "darwin"):
        cause = "native code runs on Linux and macOS"
    elif missing := missing_features(features):
        cause = f"its CPU lacks {', '.join(missing)}"
    else:
        return
    remedy = "Compile the model for another CPU, or for the numpy back end"
    raise NetwrightError(f"this machine cannot run code for {name}: {cause}. {remedy}")


def _entry_point(symbol: str, parameters: list[Any]) -> EntryPoint:
    def parameter(dtype: str, shape: list[int], strides: list[int | None] | None, is_written: bool) -> Parameter:
        return Parameter(numpy_dtype(dtype), tuple(shape), None if strides is None else tuple(strides), is_written)

    return EntryPoint(symbol, tuple(fields and parameter(*fields) for fields in parameters))


class MachineCode:
    def __init__(self, data: bytes, threads: int | None) -> None:
        line, _, code = data.partition(b"\n")
        header, images = json.loads(line), []
        _check_machine(**header["machine"])
        for size, *tables in header["images"]:
            images.append(Image(code[:size], *(tuple(map(tuple, table)) for table in tables)))
            code = code[size:]
        self._scheduler, self._loaded = images[0], Loaded(images[1])
        self._errors, self._threads = header["errors"], threads or default_threads()
        # Such a function may raise an exception.
        prototype = ctypes.PYFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)
        run = prototype(runtime(self._scheduler).addresses["run"])
        entries = {name: _entry_point(*fields) for name, fields in header["entries"].items()}
        self._functions = {
            name: _Function(x, partial(run, self._loaded.addresses[x.symbol])) for name, x in entries.items()
        }

    def __call__(self, name: str, where: str | None, *arguments: Any) -> None:
        function = self._functions[name]
        try:
            if status := team(self._scheduler, self._threads).call(function.code, function.words(arguments)):
                raise NetwrightError(self._errors[status - 1])
        except NetwrightError as error:  # `errors_at` would take as long as a small kernel.
            error.where = error.where or where
            raise
