"""Just enough of protobuf's wire format to move weights between files and arrays, past the library's copies."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import SEEK_END, BufferedReader
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from netwright.formats.onnx.protos import NOT_ONNX
from netwright.runtime.arrays import Array
from netwright.support.errors import NetwrightError
from netwright.support.files import check_not_a_pointer, read_span, reading

GRAPH, INITIALIZER, RAW_DATA = 7, 5, 9
"""The numbers of these fields in a model, a graph and a tensor."""
_SIZED = 2
_FIXED_LENGTHS = {1: 8, 5: 4}
_LARGE = 16 * 1024


class _FileBytes:
    """Slices of a file. A map of it would kill the process if the file were cut short meanwhile."""

    def __init__(self, file: BufferedReader) -> None:
        self._file, self.size = file, file.seek(0, SEEK_END)

    def __getitem__(self, part: slice) -> bytes:
        self._file.seek(part.start)
        return self._file.read(part.stop - part.start)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def field_header(number: int, length: int) -> bytes:
    """What comes before the `length` bytes of a string or message."""
    return _varint(number << 3 | _SIZED) + _varint(length)


def _read_varint(data: _FileBytes, position: int) -> tuple[int, int]:
    number = 0
    for index, byte in enumerate(data[position : position + 10]):
        number |= (byte & 127) << 7 * index
        if byte < 128:
            return number, position + index + 1
    raise NetwrightError(NOT_ONNX)


def _fields(data: _FileBytes, position: int, end: int) -> Iterator[tuple[int | None, int, int, int]]:
    """For each field: its number if it is a string or message, and where it starts, its content starts, and it ends."""
    while position < end:
        key, content = _read_varint(data, position)
        if key < 8:  # No field has the number 0. A download that was never filled in is all zeros.
            raise NetwrightError(NOT_ONNX)
        if key & 7 == _SIZED:
            length, content = _read_varint(data, content)
        else:
            length = _FIXED_LENGTHS[key & 7] if key & 7 else _read_varint(data, content)[1] - content
        if content + length > end:
            raise NetwrightError(NOT_ONNX)
        yield key >> 3 if key & 7 == _SIZED else None, position, content, content + length
        position = content + length


def _edited(data: _FileBytes, start: int, end: int, number: int, edit: Callable[[int, int], bytes]) -> bytes:
    """The message, with the content of each field `number` replaced."""
    pieces = []
    for each, first, content, last in _fields(data, start, end):
        new = edit(content, last) if each == number else None
        pieces.append(data[first:last] if new is None else field_header(number, len(new)) + new)
    return b"".join(pieces)


def read_apart(path: Path) -> tuple[bytes, dict[str, Array]] | None:
    """A model's message without the data of its large initializers, and that data by name, read straight into arrays.

    None for a file that is neither plainly well-formed nor plainly broken: the library knows what to say."""
    weights: dict[str, Array] = {}

    def without_data(start: int, end: int) -> bytes:
        raw = [field[1:] for field in _fields(data, start, end) if field[0] == RAW_DATA] if end - start > _LARGE else []
        if len(raw) == 1:
            first, content, last = raw[0]
            tensor = onnx.TensorProto.FromString(rest := data[start:first] + data[last:end])
            dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type)
            # Elements of less than a byte are packed, and so never add up.
            is_plain = not (dtype.hasobject or tensor.data_location) and min(tensor.dims, default=0) > 0
            if is_plain and math.prod(tensor.dims) * dtype.itemsize == last - content:
                array = read_span(file, range(content, last), f"tensor {tensor.name!r}")
                weights[tensor.name] = array.view(dtype).reshape(tensor.dims)
                return rest
        return data[start:end]

    def without_weights(start: int, end: int) -> bytes:
        return _edited(data, start, end, INITIALIZER, without_data)

    with reading(path) as file, suppress(OSError, ValueError, LookupError, DecodeError):
        data = _FileBytes(file)
        check_not_a_pointer(data[0:64], str(path))
        return _edited(data, 0, data.size, GRAPH, without_weights), weights
    return None
