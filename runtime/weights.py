"""Weights files: safetensors, with each tensor stored under the digest of its contents."""

import hashlib
import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from netwright.runtime.allocators import HeapAllocator
from netwright.runtime.arrays import Array, DType, is_numpy_type, read_only
from netwright.support.errors import NetwrightError
from netwright.support.inputs import check_not_a_pointer, reading

_METADATA = {"format": "netwright"}


def digest(array: Array) -> str:
    """A name for the element type, shape and bits of a C-contiguous array."""
    state = hashlib.sha256(f"{array.dtype.name}{array.shape}".encode())
    state.update(array.reshape(-1).view(np.uint8).data)
    return state.hexdigest()[:32]


def parity(array: Array) -> str:
    """Finds damage in a C-contiguous array several times as fast as its digest does, which a quick start needs.

    It sums the rows and the columns of a table of the words, so changes would have to cancel in both directions.
    """
    data, row = array.reshape(-1).view(np.uint8), 4096
    table = data[: data.size // row * row].view("<u8").reshape(-1, row // 8)
    state = hashlib.sha256(data[table.nbytes :].data)
    for start in range(0, len(table), 128):  # The second sum finds these in the cache.
        rows = table[start : start + 128]
        state.update(rows.sum(1).tobytes() + rows.sum(0).tobytes())
    return state.hexdigest()[:16]


def write_weights(path: Path, weights: Mapping[str, Array]) -> None:
    """The types of ml_dtypes are stored as their bits. The digest in the name still covers the real type."""
    tensors = {key: x if is_numpy_type(x.dtype) else x.view(f"u{x.itemsize}") for key, x in weights.items()}
    path.touch()
    mode = path.stat().st_mode  # The library ignores the umask.
    try:
        save_file({key: np.require(x, requirements="C") for key, x in tensors.items()}, path, _METADATA)
    except SafetensorError as error:
        raise OSError(str(error).rpartition("I/O error: ")[2]) from None
    path.chmod(mode)


def _open(path: Path) -> safe_open:
    with reading(path) as start, suppress(SafetensorError):
        check_not_a_pointer(start.read(64), str(path))
        # With a map, a file that is cut short meanwhile would kill the process.
        if (file := safe_open(path, "numpy", backend="pread")).metadata() == _METADATA:
            return file
    raise _damaged(path)


def is_weights_file(path: Path) -> bool:
    """Whether Netwright wrote this file, so that it may replace it."""
    with suppress(NetwrightError):
        return path.is_file() and _open(path) is not None
    return False


def _damaged(path: Path) -> NetwrightError:
    return NetwrightError("the weights file is cut off, or is not one of Netwright's", str(path))


def _aligned_bytes(array: Array) -> Array:
    """On a cache line, where native code reads it fastest."""
    block = HeapAllocator().allocate(array.nbytes)
    block[:] = array.reshape(-1).view(np.uint8)
    return read_only(block)


def verify_weights(weights: Mapping[str, Array], path: Path) -> None:
    for key, array in weights.items():
        if digest(array) != key:
            raise _changed(key, path)


def verify_parities(weights: Mapping[str, Array], entries: Mapping[str, Any], path: Path) -> None:
    """`entries` are the `tensors` of a folder's manifest."""
    for key, array in weights.items():
        if parity(array) != entries[key]["parity"]:
            raise _changed(key, path)


def _changed(key: str, path: Path) -> NetwrightError:
    return NetwrightError(f"tensor {key!r} in {path} has changed, or was saved with another type")


class WeightsFile:
    """What a weights file held when it was read. Each tensor has memory of its own, and can be freed alone."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with _open(path) as file:
            try:
                self._data = {key: _aligned_bytes(file.get_tensor(key)) for key in file.offset_keys()}
            except (SafetensorError, TypeError, AttributeError, ValueError):  # The header may name what NumPy lacks.
                raise _damaged(path) from None

    def get(self, key: str, dtype: DType, shape: tuple[int, ...]) -> Array:
        """Its bits are for `verify_weights` to check."""
        if key not in self._data:
            raise NetwrightError(f"{self.path} has no tensor {key!r}: it was saved with another model")
        if self._data[key].size != math.prod(shape) * dtype.itemsize:
            raise _changed(key, self.path)
        return self._data[key].view(dtype).reshape(shape)
