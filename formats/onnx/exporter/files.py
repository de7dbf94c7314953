"""Writing an exported model. The weights go from their arrays straight into the file."""

from pathlib import Path

import numpy as np
import onnx

from netwright.formats.onnx.exporter.element_types import type_code
from netwright.formats.onnx.exporter.model import Exported
from netwright.formats.onnx.protos import parse_text
from netwright.formats.onnx.wire_format import GRAPH, INITIALIZER, RAW_DATA, field_header
from netwright.runtime.arrays import Array, bit_width
from netwright.support.errors import NetwrightError
from netwright.support.outputs import Draft, drafting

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


def _pieces(exported: Exported) -> list[bytes | Array]:
    """The bytes of the whole message."""
    graph: list[bytes | Array] = [exported.model.graph.SerializeToString()]
    for name, array in exported.weights.items():
        data = _raw_data(array)
        start = _without_data(name, array).SerializeToString() + field_header(RAW_DATA, len(data))
        graph += [field_header(INITIALIZER, len(start) + len(data)) + start, data]
    rest = onnx.ModelProto()
    rest.CopyFrom(exported.model)
    rest.ClearField("graph")
    return [rest.SerializeToString(), field_header(GRAPH, sum(map(len, graph))), *graph]


def _location(name: str) -> onnx.StringStringEntryProto:
    return onnx.StringStringEntryProto(key="location", value=name)


def _draft_with_external_data(exported: Exported, draft: Draft) -> None:
    spans: dict[str, dict[str, int]] = {}

    def write_weights(path: Path) -> None:
        with path.open("wb") as file:
            for name, array in exported.weights.items():
                file.write(bytes(-file.tell() % _ALIGNMENT))
                spans[name] = {"offset": file.tell(), "length": file.write(_raw_data(array).data)}

    def message(location: str) -> bytes:
        model = onnx.ModelProto()
        model.CopyFrom(exported.model)
        for name, array in exported.weights.items():
            tensor = _without_data(name, array)
            tensor.data_location = onnx.TensorProto.EXTERNAL
            span = (onnx.StringStringEntryProto(key=key, value=str(number)) for key, number in spans[name].items())
            tensor.external_data.extend([_location(location), *span])
            model.graph.initializer.append(tensor)
        return bytes(model.SerializeToString())

    path = draft.free_name(draft.target.name, ".data", lambda name: _location(name).SerializeToString())
    draft.write_pair(path, write_weights, message)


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


def draft_onnx(exported: Exported, draft: Draft, as_text: bool) -> None:
    pieces = _pieces(exported)
    if sum(map(len, pieces)) <= LARGEST_MESSAGE:
        pieces = [_text(exported.whole()).encode()] if as_text else pieces
        with draft.path.open("wb") as file:
            file.writelines(piece if isinstance(piece, bytes) else piece.data for piece in pieces)
    elif as_text or draft.is_stream:
        kind = "text" if as_text else "a pipe"
        raise NetwrightError(f"the model is too large for {kind}; write a .onnx file", str(draft.target))
    else:
        _draft_with_external_data(exported, draft)


def write_onnx(exported: Exported, path: Path) -> None:
    """Binary or text, by the suffix. Past 2 GB, the weights go to the same name with .data added."""
    with drafting(path) as draft:
        draft_onnx(exported, draft, as_text=path.suffix.lower() == ".onnxtxt")
