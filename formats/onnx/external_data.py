"""The data of a tensor that is in a file beside the model.

The onnx package refuses symbolic and hard links, and so each model in a Hugging Face cache, and ignores checksums.
"""

import hashlib
import math
import os
from collections.abc import Iterable
from functools import partial
from io import BufferedReader
from pathlib import Path

import numpy as np
import onnx

from netwright.runtime.arrays import Array, DType, bit_width, read_only
from netwright.support.errors import NetwrightError
from netwright.support.inputs import check_not_a_pointer, reading
from netwright.support.links import file_inside

_sha1 = partial(hashlib.sha1, usedforsecurity=False)


def _is_packed(dtype: DType) -> bool:
    return 1 < bit_width(dtype) < 8


def _length(tensor: onnx.TensorProto, dtype: DType) -> int:
    bits = bit_width(dtype) if _is_packed(dtype) else 8 * dtype.itemsize
    return int(math.prod(tensor.dims) * bits + 7) // 8


def _check_length(tensor: onnx.TensorProto, dtype: DType, length: int) -> None:
    if length != (needed := _length(tensor, dtype)):
        raise NetwrightError(f"it has {length} bytes, but {dtype.name}{list(tensor.dims)} takes {needed}")


def raw_array(tensor: onnx.TensorProto, dtype: DType, data: bytes) -> Array:
    """The tensor whose raw data this is. Unless its elements are packed, it is a read-only view."""
    _check_length(tensor, dtype, len(data))
    if _is_packed(dtype):
        return onnx.numpy_helper.to_array(onnx.TensorProto(data_type=tensor.data_type, dims=tensor.dims, raw_data=data))
    return np.frombuffer(data, dtype).reshape(tensor.dims)


def _key(tensor: onnx.TensorProto) -> tuple[object, ...]:
    return tensor.data_type, *tensor.dims, *((entry.key, entry.value) for entry in tensor.external_data)


class DataFolder:
    """The external data of `tensors`. All is read at once, since the files may change before a model is imported."""

    def __init__(self, path: Path, tensors: Iterable[tuple[onnx.TensorProto, DType]]) -> None:
        self.path = path
        self._arrays: dict[tuple[object, ...], Array] = {}
        self._errors: dict[tuple[object, ...], str] = {}
        """Only a tensor that is used must be there."""
        self._checksums: dict[Path, str] = {}
        for tensor, dtype in tensors:
            try:
                if _key(tensor) not in self._arrays:
                    self._arrays[_key(tensor)] = read_only(self._read(tensor, dtype))
            except (NetwrightError, ValueError) as error:
                self._errors[_key(tensor)] = str(error)

    def array(self, tensor: onnx.TensorProto) -> Array:
        if _key(tensor) not in self._arrays:
            raise NetwrightError(self._errors.get(_key(tensor), "it was not in the model when that was read"))
        return self._arrays[_key(tensor)]

    def _read(self, tensor: onnx.TensorProto, dtype: DType) -> Array:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        path = file_inside(self.path, os.fsdecode(entries.get("location", "")))
        with reading(path) as file:
            check_not_a_pointer(file.read(64), str(path))
            size, offset = file.seek(0, os.SEEK_END), _number(entries, "offset", 0)
            _check_length(tensor, dtype, length := _number(entries, "length", _length(tensor, dtype)))
            if offset + length > size:
                raise NetwrightError(f"the file is cut off: it has {size} bytes, not {offset + length}", str(path))
            file.seek(offset)
            data = file.read(length)
            if (checksum := entries.get("checksum")) and not self._matches(checksum.lower(), path, file, data):
                raise NetwrightError(f"the file has changed: its SHA-1 is not the checksum {checksum!r}", str(path))
        return raw_array(tensor, dtype, data)

    def _matches(self, checksum: str, path: Path, file: BufferedReader, data: bytes) -> bool:
        """ONNX defines it over the whole file. One over the tensor's own bytes vouches for them just as well."""
        if path not in self._checksums:
            file.seek(0)
            self._checksums[path] = hashlib.file_digest(file, _sha1).hexdigest()
        return checksum == self._checksums[path] or checksum == _sha1(data).hexdigest()


def _number(entries: dict[str, str], key: str, default: int) -> int:
    text = entries.get(key, str(default))
    if not (text.isascii() and text.isdigit()):
        raise NetwrightError(f"its {key} is {text!r}, which is not a whole number")
    return int(text)
