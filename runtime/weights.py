"""Weights files: safetensors, with each tensor stored under the digest of its contents.

The safetensors library cannot align tensors, and is not there for a compiled folder.
"""

import hashlib
import json
import math
from collections.abc import Mapping
from contextlib import suppress
from io import SEEK_END, BufferedReader
from pathlib import Path

import numpy as np

from netwright.runtime.arrays import BOOL, Array, DType, is_numpy_type, read_only
from netwright.support.errors import NetwrightError
from netwright.support.files import check_not_a_pointer, read_span, reading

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
    return "BOOL" if dtype == BOOL else f"{dtype.kind.upper() if is_numpy_type(dtype) else 'U'}{dtype.itemsize * 8}"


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
    if not path.is_file():
        return False
    try:
        with reading(path) as file:
            _read_header(file, path)
    except NetwrightError:
        return False
    return True


def _read_header(file: BufferedReader, path: Path) -> dict[str, range]:
    """Where each tensor is."""
    check_not_a_pointer(first := file.read(64), str(path))
    start, size = 8 + int.from_bytes(first[:8], "little"), file.seek(0, SEEK_END)
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        entries = json.loads(read_span(file, range(8, start), "the header").tobytes()) if start <= size else {}
        metadata = entries.pop("__metadata__")
        spans = {key: range(*(start + offset for offset in entry["data_offsets"])) for key, entry in entries.items()}
        ends = [start, *(end for span in spans.values() for end in (span.start, span.stop))]
        if (metadata, min(ends), max(ends), sum(map(len, spans.values()))) == (_METADATA, start, size, size - start):
            return spans
    raise NetwrightError("the weights file is cut off, or is not one of Netwright's", str(path))


def verify_weights(weights: Mapping[str, Array], path: Path) -> None:
    for key, array in weights.items():
        if digest(array) != key:
            raise _changed(key, path)


def _changed(key: str, path: Path) -> NetwrightError:
    return NetwrightError(f"tensor {key!r} in {path} has changed, or was saved with another type")


class WeightsFile:
    """What a weights file held when it was read. Each tensor has memory of its own, and can be freed alone."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with reading(path) as file:
            spans = _read_header(file, path)
            self._data = {key: read_only(read_span(file, span, f"tensor {key!r}")) for key, span in spans.items()}

    def get(self, key: str, dtype: DType, shape: tuple[int, ...]) -> Array:
        """Its bits are for `verify_weights` to check."""
        if key not in self._data:
            raise NetwrightError(f"{self.path} has no tensor {key!r}: it was saved with another model")
        if self._data[key].size != math.prod(shape) * dtype.itemsize:
            raise _changed(key, self.path)
        return self._data[key].view(dtype).reshape(shape)
