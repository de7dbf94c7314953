"""Weights files: safetensors, with each tensor stored under the digest of its contents."""

import hashlib
import json
import mmap
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from netwright.runtime.arrays import Array, DType
from netwright.runtime.errors import NetwrightError
from netwright.runtime.files import file_errors

_METADATA = {"format": "netwright"}


def digest(array: Array) -> str:
    """A name for the element type, shape and bits of a C-contiguous array."""
    state = hashlib.sha256(f"{array.dtype.name}{array.shape}".encode())
    state.update(array.reshape(-1).view(np.uint8).data)
    return state.hexdigest()[:32]


def _storable(array: Array) -> Array:
    """The types of ml_dtypes are stored as their bits. The digest in the name still covers the real type."""
    return array if array.dtype.isbuiltin == 1 else array.view(f"u{array.itemsize}")


def write_weights(path: Path, weights: Mapping[str, Array]) -> None:
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    try:
        save_file({key: _storable(array) for key, array in weights.items()}, path, metadata=_METADATA)
    except SafetensorError as error:
        raise OSError(str(error)) from None


def is_weights_file(path: Path) -> bool:
    """Whether Netwright wrote this file, so that it may replace it."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy") as file:
            return bool(file.metadata() == _METADATA)
    except (SafetensorError, OSError):
        return False


class WeightsFile:
    """A weights file, mapped into memory. The safetensors library would copy each tensor."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with file_errors(path, "read"), path.open("rb") as file:
            if not is_weights_file(path):
                raise NetwrightError("the weights file is cut off, or is not one of Netwright's", str(path))
            self._memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._data_start = 8 + int.from_bytes(self._memory[:8], "little")
        self._entries = json.loads(self._memory[8 : self._data_start])
        del self._entries["__metadata__"]

    def get(self, key: str, dtype: DType, shape: tuple[int, ...]) -> Array:
        if key not in self._entries:
            raise NetwrightError(f"{self.path} has no tensor {key!r}: it was saved with another model")
        start, end = (self._data_start + offset for offset in self._entries[key]["data_offsets"])
        data = np.frombuffer(self._memory, np.uint8, end - start, start)
        if data.size == np.prod(shape) * dtype.itemsize:
            array = data.view(dtype).reshape(shape)
            if digest(array) == key:
                return array
        raise NetwrightError(f"tensor {key!r} in {self.path} has changed, or was saved with another type")
