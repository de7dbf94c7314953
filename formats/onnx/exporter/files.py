"""Writing an exported model.

The weights go from their arrays straight into the file, since `onnx.save` would hold three more copies of them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx

from netwright.formats.onnx.exporter.element_types import type_code
from netwright.formats.onnx.exporter.model import Exported
from netwright.formats.onnx.protos import external_tensors, parse_text
from netwright.runtime.arrays import Array, bit_width
from netwright.support.errors import NetwrightError
from netwright.support.links import followed, is_stream
from netwright.support.sidecars import Sidecar

LARGEST_MESSAGE = 2**31 - 1
"""Protobuf's limit, in bytes. The weights of a larger model are written beside it."""
_ALIGNMENT = 4096
"""Of external data, so that a runtime can map it."""


def _raw_data(array: Array) -> Array:
    if 1 < bit_width(array.dtype) < 8:
        return np.frombuffer(onnx.numpy_helper.from_array(array).raw_data, np.uint8)
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def _without_data(name: str, array: Array) -> onnx.TensorProto:
    return onnx.TensorProto(name=name, data_type=type_code(array.dtype), dims=array.shape)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _field(number: int, pieces: list[bytes | Array]) -> list[bytes | Array]:
    """A string or a message, as a field in protobuf's encoding."""
    return [_varint(number << 3 | 2) + _varint(sum(map(len, pieces))), *pieces]


def _pieces(exported: Exported) -> list[bytes | Array]:
    """The bytes of the whole message."""
    graph: list[bytes | Array] = [exported.model.graph.SerializeToString()]
    for name, array in exported.weights.items():
        data = _field(onnx.TensorProto.RAW_DATA_FIELD_NUMBER, [_raw_data(array)])
        tensor = [_without_data(name, array).SerializeToString(), *data]
        graph += _field(onnx.GraphProto.INITIALIZER_FIELD_NUMBER, tensor)
    rest = onnx.ModelProto()
    rest.CopyFrom(exported.model)
    rest.ClearField("graph")
    return [rest.SerializeToString(), *_field(onnx.ModelProto.GRAPH_FIELD_NUMBER, graph)]


def _reference(name: str) -> bytes:
    return onnx.StringStringEntryProto(key="location", value=name).SerializeToString()


def _relinked(message: bytes, old: str, new: str) -> bytes:
    model = onnx.ModelProto.FromString(message)
    for entry in (entry for tensor in external_tensors(model) for entry in tensor.external_data):
        if (entry.key, entry.value) == ("location", old):
            entry.value = new
    return model.SerializeToString()


_SIDECAR = Sidecar(".onnx", ".data", _reference, _relinked)


def _write_with_external_data(exported: Exported, path: Path, location: str) -> None:
    model = onnx.ModelProto()
    model.CopyFrom(exported.model)
    with path.with_name(location).open("wb") as file:
        for name, array in exported.weights.items():
            file.write(bytes(-file.tell() % _ALIGNMENT))
            entries = {"location": location, "offset": file.tell(), "length": file.write(_raw_data(array).data)}
            tensor = _without_data(name, array)
            tensor.data_location = onnx.TensorProto.EXTERNAL
            for key, value in entries.items():
                tensor.external_data.add(key=key, value=str(value))
            model.graph.initializer.append(tensor)
    path.write_bytes(model.SerializeToString())


def _text(model: onnx.ModelProto) -> str:
    """ONNX's printer leaves out what it has no syntax for, such as the data of 4-bit tensors."""
    text = str(onnx.printer.to_text(model))
    try:
        if "\r" in text:
            raise NetwrightError("a carriage return in a name would be read as the end of a line")
        parse_text(text, "")
    except NetwrightError as error:
        raise NetwrightError(f"ONNX's text form cannot hold this model; write a .onnx file: {error.message}") from None
    return text + "\n"


def _write(exported: Exported, new: Path, path: Path, as_text: bool) -> None:
    pieces = _pieces(exported)
    if sum(map(len, pieces)) <= LARGEST_MESSAGE:
        pieces = [_text(exported.whole()).encode()] if as_text else pieces
        with new.open("wb") as file:
            file.writelines(piece if isinstance(piece, bytes) else piece.data for piece in pieces)
    elif as_text or is_stream(path):
        kind = "text" if as_text else "a pipe"
        raise NetwrightError(f"the model is too large for {kind}; write a .onnx file", str(path))
    else:
        _write_with_external_data(exported, new, _SIDECAR.path_for(followed(path), new.name).name)


@contextmanager
def writing_onnx(exported: Exported, path: Path, as_text: bool) -> Iterator[Path]:
    """Yield the written model for a check. It takes the place of `path` only if the block succeeds."""
    with _SIDECAR.replacing(path) as new:
        _write(exported, new, path, as_text)
        del exported  # The check needs the memory.
        yield new


def write_onnx(exported: Exported, path: Path, as_text: bool | None = None) -> None:
    """By default, the suffix tells binary from text. Past 2 GB, the weights go to the same name with .data added."""
    with writing_onnx(exported, path, path.suffix.lower() == ".onnxtxt" if as_text is None else as_text):
        pass
