"""Writing an exported model. The weights go from their arrays straight into the file."""

from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import numpy as np
import onnx

from netwright.frontends.onnx.export.elements import type_code
from netwright.frontends.onnx.export.model import Exported
from netwright.frontends.onnx.protos import parse_text
from netwright.frontends.onnx.wire_format import GRAPH, INITIALIZER, RAW_DATA, field_header
from netwright.runtime.arrays import Array, bit_width
from netwright.runtime.errors import NetwrightError
from netwright.runtime.files import replacing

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


def _with_external_data(exported: Exported, file: BinaryIO, location: str) -> onnx.ModelProto:
    model = onnx.ModelProto()
    model.CopyFrom(exported.model)
    for name, array in exported.weights.items():
        file.write(bytes(-file.tell() % _ALIGNMENT))
        tensor, offset = _without_data(name, array), file.tell()
        entries = {"location": location, "offset": offset, "length": file.write(_raw_data(array).data)}
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.extend(onnx.StringStringEntryProto(key=k, value=str(v)) for k, v in entries.items())
        model.graph.initializer.append(tensor)
    return model


def _text(model: onnx.ModelProto) -> str:
    """ONNX's printer leaves out what it has no syntax for, such as the data of 4-bit tensors."""
    text = str(onnx.printer.to_text(model))
    try:
        parse_text(text, "")
    except NetwrightError as error:
        raise NetwrightError(f"ONNX's text form cannot hold this model; write a .onnx file: {error.message}") from None
    return text + "\n"


def write_onnx(exported: Exported, path: Path) -> None:
    """Binary or text, by the suffix. Past 2 GB, the weights go to the same name with .data added."""
    pieces = _pieces(exported)
    is_too_large = sum(map(len, pieces)) > LARGEST_MESSAGE
    # Both drafts are complete before either file is replaced.
    with ExitStack() as drafts:
        draft = drafts.enter_context(replacing(path))
        if path.suffix.lower() == ".onnxtxt":
            if is_too_large:
                raise NetwrightError("the model is too large for text; write a .onnx file", str(path))
            pieces = [_text(exported.whole()).encode()]
        elif is_too_large:
            data_path = path.with_name(f"{path.name}.data")
            with drafts.enter_context(replacing(data_path)).open("wb") as data:
                pieces = [_with_external_data(exported, data, data_path.name).SerializeToString()]
        with draft.open("wb") as file:
            file.writelines(piece if isinstance(piece, bytes) else piece.data for piece in pieces)
