"""Weights files: safetensors, with each tensor stored under the digest of its contents.

The safetensors library would copy each tensor, cannot align them, and is not there for a compiled folder.
"""

import hashlib
import json
import math
import mmap
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from netwright.runtime.arrays import BOOL, Array, DType
from netwright.runtime.errors import NetwrightError
from netwright.runtime.files import check_not_a_pointer, reading

ALIGNMENT = 64
_METADATA = {"format": "netwright"}


def _bytes_of(array: Array) -> Array:
    return array.reshape(-1).view(np.uint8)


def digest(array: Array) -> str:
    """A name for the element type, shape and bits of a C-contiguous array."""
    state = hashlib.sha256(f"{array.dtype.name}{array.shape}".encode())
    state.update(_bytes_of(array).data)
    return state.hexdigest()[:32]


def _type_code(dtype: DType) -> str:
    """The types of ml_dtypes are stored as their bits. The digest in the name still covers the real type."""
    return "BOOL" if dtype == BOOL else f"{dtype.kind.upper() if dtype.isbuiltin == 1 else 'U'}{dtype.itemsize * 8}"


def write_weights(path: Path, weights: Mapping[str, Array]) -> None:
    """Each tensor starts on a cache line. The format allows no gaps, so tensors of padding fill them."""
    tensors: dict[str, Array] = {}
    entries: dict[str, object] = {"__metadata__": _METADATA}
    end = 0
    for key, weight in weights.items():
        padding = {f"padding before {key}": np.zeros(-end % ALIGNMENT, np.uint8)} if end % ALIGNMENT else {}
        for name, array in (padding | {key: weight}).items():
            start, end, tensors[name] = end, end + array.nbytes, array
            entries[name] = {"dtype": _type_code(array.dtype), "shape": array.shape, "data_offsets": [start, end]}
    header = json.dumps(entries, separators=(",", ":")).encode()
    header += b" " * (-(8 + len(header)) % ALIGNMENT)
    with path.open("wb") as file:
        file.write(len(header).to_bytes(8, "little") + header)
        file.writelines(_bytes_of(array).data for array in tensors.values())


def is_weights_file(path: Path) -> bool:
    """Whether Netwright wrote this file, so that it may replace it."""
    try:
        return path.is_file() and bool(WeightsFile(path))
    except NetwrightError:
        return False


class WeightsFile:
    """A weights file, mapped into memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with reading(path) as file:
                check_not_a_pointer(file.read(64), str(path))
                self._memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            self._spans = self._read_header()
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise NetwrightError("the weights file is cut off, or is not one of Netwright's", str(path)) from None

    def _read_header(self) -> dict[str, range]:
        start = 8 + int.from_bytes(self._memory[:8], "little")
        entries = json.loads(self._memory[8:start]) if start <= len(self._memory) else {}
        if entries.pop("__metadata__") != _METADATA:
            raise ValueError
        spans = {key: range(*(start + offset for offset in entry["data_offsets"])) for key, entry in entries.items()}
        ends = [start, *(end for span in spans.values() for end in (span.start, span.stop))]
        if (min(ends), max(ends)) != (start, len(self._memory)):
            raise ValueError
        return spans

    def get(self, key: str, dtype: DType, shape: tuple[int, ...], verify: bool = True) -> Array:
        """To `verify` the contents against the name is to read them all."""
        if key not in self._spans:
            raise NetwrightError(f"{self.path} has no tensor {key!r}: it was saved with another model")
        span = self._spans[key]
        if len(span) == math.prod(shape) * dtype.itemsize:
            array = np.frombuffer(self._memory, np.uint8, len(span), span.start).view(dtype).reshape(shape)
            if not verify or digest(array) == key:
                return array
        raise NetwrightError(f"tensor {key!r} in {self.path} has changed, or was saved with another type")
