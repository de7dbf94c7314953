"""Reading a large .onnx file piece by piece. Parsed whole, its weights would be in memory twice.

A message is a list of fields, and parsing them one by one gives the same. Only the way to the initializers' raw data is
walked here, and protobuf parses all else.
"""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import onnx
from google.protobuf.message import DecodeError, Message

from netwright.formats.onnx.external_data import raw_array
from netwright.formats.onnx.protos import LARGE, dtype_of_code
from netwright.runtime.arrays import Array
from netwright.support.errors import NetwrightError

_VARINT, _BYTES = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


def _varint(file: BinaryIO) -> int:
    number = 0
    for shift in range(0, 70, 7):
        if not (byte := file.read(1)):
            break
        number |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return number
    raise DecodeError


def _fields(file: BinaryIO, end: int, message: Message, name: str) -> Iterator[int]:
    """Stop at the contents of each field `name`, and give where they end. The other fields go into `message`."""
    wanted, others = message.DESCRIPTOR.fields_by_name[name].number << 3 | _BYTES, bytearray()
    while (start := file.tell()) < end:
        kind = (tag := _varint(file)) & 7
        if kind not in (_VARINT, _BYTES, *_FIXED_SIZES):
            raise DecodeError
        length = _FIXED_SIZES.get(kind) or _varint(file) * (kind == _BYTES)
        if (stop := file.tell() + length) > end:
            raise DecodeError
        if tag == wanted:
            yield stop
        else:
            file.seek(start)
            others += file.read(stop - start)
        if file.tell() != stop:  # The file was cut short meanwhile.
            raise DecodeError
    message.MergeFromString(bytes(others))


def _read_tensor(file: BinaryIO, end: int, tensor: onnx.TensorProto) -> Array | None:
    """Its data, unless that is left in `tensor`."""
    for data in [file.read(stop - file.tell()) for stop in _fields(file, end, tensor, "raw_data")][-1:]:
        if math.prod(tensor.dims) >= LARGE and min(tensor.dims) > 0 and not tensor.data_location:
            with suppress(NetwrightError, ValueError):  # The importer says so, if the tensor is used.
                return raw_array(tensor, dtype_of_code(tensor.data_type), data)
        tensor.raw_data = data
    return None


def read_with_weights_apart(file: BinaryIO) -> tuple[onnx.ModelProto, dict[str, Array]] | None:
    """As `split_weights` gives them. None for an odd or damaged file, of which a whole parse can say more."""
    model, weights = onnx.ModelProto(), {}
    with suppress(DecodeError):
        for graph_end in _fields(file, os.fstat(file.fileno()).st_size, model, "graph"):
            for end in _fields(file, graph_end, model.graph, "initializer"):
                if (array := _read_tensor(file, end, tensor := model.graph.initializer.add())) is not None:
                    weights[tensor.name] = array
        return model, weights
    return None
