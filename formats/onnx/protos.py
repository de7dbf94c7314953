"""ONNX's messages as Python values, with clear errors for broken ones."""

import copy
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError, Message

from netwright.formats.onnx.external_data import DataFolder, raw_array
from netwright.ir.types import element_type
from netwright.runtime.arrays import Array, Container, DType, bit_width
from netwright.support import limits
from netwright.support.errors import NetwrightError, Unsupported
from netwright.text.prescan import screen_onnx_text

LARGE = 4096
"""Shape inference reads the values of tensors with fewer elements, so those stay in the message."""


def parse_binary(data: bytes) -> onnx.ModelProto:
    try:
        return onnx.ModelProto.FromString(data)
    except DecodeError as error:
        if "alloc" in str(error).lower():
            raise MemoryError from None
        if "depth" in str(error).lower():
            raise limits.CONTROL_NESTING.exceeded() from None
        raise NetwrightError("the file is cut off, or is not an ONNX model") from None


def parse_text(text: str, name: str) -> onnx.ModelProto:
    screen_onnx_text(text, name)
    try:
        return onnx.parser.parse_model(text)
    except DecodeError:
        raise limits.CONTROL_NESTING.exceeded(name) from None
    except (onnx.parser.ParseError, ValueError, IndexError, RuntimeError) as error:
        report = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        position = re.search(r"line: (\d+) column: (\d+)", report)
        where = f"{name}:{position[1]}:{position[2]}" if position else name
        raise NetwrightError(report.strip().splitlines()[-1], where) from None


def dtype_of_code(code: int) -> DType:
    """The NumPy type of a `TensorProto.DataType`."""
    try:
        dtype = onnx.helper.tensor_dtype_to_np_dtype(code)
        element_type(dtype)
    except (KeyError, NetwrightError):
        known = code in onnx.TensorProto.DataType.values()
        name = onnx.TensorProto.DataType.Name(code) if known else code
        raise (Unsupported if code and known else NetwrightError)(f"the element type {name} is not supported") from None
    return dtype


def _check_count(tensor: onnx.TensorProto, dtype: DType) -> None:
    count = len(getattr(tensor, onnx.helper.tensor_dtype_to_field(tensor.data_type)))
    needed = math.prod(tensor.dims)
    if count != needed and bit_width(dtype) not in (2, 4):  # Those are packed.
        raise NetwrightError(f"it has {count} elements, but the shape {list(tensor.dims)} has {needed}")


_HOLDERS_OF_TENSORS = {
    "ModelProto": ("graph", "functions"),
    "GraphProto": ("initializer", "sparse_initializer", "node"),
    "FunctionProto": ("node", "attribute_proto"),
    "NodeProto": ("attribute",),
    "AttributeProto": ("t", "tensors", "g", "graphs", "sparse_tensor", "sparse_tensors"),
    "SparseTensorProto": ("values", "indices"),
}


def external_tensors(message: Message) -> Iterator[onnx.TensorProto]:
    """Those in a model or a part of one, at any depth, whose data is in another file."""
    if isinstance(message, onnx.TensorProto):
        yield from [message] if onnx.external_data_helper.uses_external_data(message) else []
        return
    holders = _HOLDERS_OF_TENSORS[message.DESCRIPTOR.name]
    for field, value in message.ListFields():
        if field.name in holders:
            for part in [value] if isinstance(value, Message) else value:
                yield from external_tensors(part)


def split_weights(model: onnx.ModelProto) -> tuple[onnx.ModelProto, dict[str, Array]]:
    """Take the data out of the large initializers. The model that is returned is new: a message never frees memory."""
    weights = {}
    for tensor in model.graph.initializer:
        if tensor.HasField("raw_data") and math.prod(tensor.dims) >= LARGE:
            with suppress(NetwrightError):  # It is raised again if the tensor is used.
                weights[tensor.name] = tensor_array(tensor, None)
                tensor.ClearField("raw_data")
    return copy.deepcopy(model), weights


def read_external_data(model: onnx.ModelProto, folder: Path) -> DataFolder:
    tensors = []
    for tensor in external_tensors(model):
        with suppress(NetwrightError):  # `tensor_array` says so, if the tensor is used.
            tensors.append((tensor, dtype_of_code(tensor.data_type)))
    return DataFolder(folder, tensors)


def held_type(type: onnx.TypeProto) -> tuple[Container, onnx.TypeProto.Tensor]:
    """What holds the tensors of a value, and their type."""
    container = Container.TENSOR
    if type.HasField("optional_type"):
        container, type = Container.OPTIONAL, type.optional_type.elem_type
    if type.HasField("sequence_type"):
        container, type = container | Container.SEQUENCE, type.sequence_type.elem_type
    if not type.HasField("tensor_type"):
        raise Unsupported(f"values of {type.WhichOneof('value') or 'no stated type'} are not supported")
    return container, type.tensor_type


def declared_type(dtype: DType, shape: Sequence[int | str | None] | None, container: Container) -> onnx.TypeProto:
    """The shape of a container's tensors is left open."""
    type = onnx.helper.make_tensor_type_proto(onnx.helper.np_dtype_to_tensor_dtype(dtype), None if container else shape)
    type = onnx.helper.make_sequence_type_proto(type) if Container.SEQUENCE in container else type
    return onnx.helper.make_optional_type_proto(type) if Container.OPTIONAL in container else type


def initializers(graph: onnx.GraphProto) -> list[onnx.TensorProto]:
    return [*graph.initializer, *map(dense, graph.sparse_initializer)]


def dense(sparse: onnx.SparseTensorProto) -> onnx.TensorProto:
    values, indices, shape = tensor_array(sparse.values, None), tensor_array(sparse.indices, None), tuple(sparse.dims)
    limits.FILLED_BYTES.check(math.prod(shape) * values.itemsize)
    try:
        array = np.zeros(shape, values.dtype)
        array.reshape(-1)[indices if indices.ndim == 1 else np.ravel_multi_index(tuple(indices.T), shape)] = values
    except (ValueError, IndexError, TypeError) as error:
        raise NetwrightError(f"cannot read the data of sparse tensor {sparse.values.name!r}: {error}") from None
    return onnx.numpy_helper.from_array(array, sparse.values.name)


def tensor_array(
    tensor: onnx.TensorProto, folder: DataFolder | None, read_apart: Mapping[str, Array] | None = None
) -> Array:
    """The tensor's contents."""
    dtype = dtype_of_code(tensor.data_type)
    if read_apart and tensor.name in read_apart:
        return read_apart[tensor.name]
    try:
        if any(size < 0 for size in tensor.dims):
            raise ValueError(f"its shape is {list(tensor.dims)}")
        if not onnx.external_data_helper.uses_external_data(tensor):
            if tensor.HasField("raw_data"):
                return raw_array(tensor, dtype, tensor.raw_data)
            _check_count(tensor, dtype)
            return onnx.numpy_helper.to_array(tensor)
        if folder is None:
            raise ValueError("it is in another file, so load the model by its path")
        return folder.array(tensor)
    except (NetwrightError, ValueError, TypeError) as error:
        raise NetwrightError(f"cannot read the data of tensor {tensor.name!r}: {error}") from None
