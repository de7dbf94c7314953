"""The data of a tensor that is in a file beside the model.

The onnx package refuses every link, and so each model in a Hugging Face cache.
"""

import math
import os
from pathlib import Path

import numpy as np
import onnx

from netwright.runtime.arrays import Array, DType, bit_width
from netwright.runtime.errors import NetwrightError
from netwright.runtime.files import check_not_a_pointer, reading
from netwright.runtime.memory import check_fits
from netwright.runtime.paths import file_inside


def _is_packed(dtype: DType) -> bool:
    return 1 < bit_width(dtype) < 8


def check_length(tensor: onnx.TensorProto, dtype: DType, length: int) -> None:
    bits = bit_width(dtype) if _is_packed(dtype) else 8 * dtype.itemsize
    if length != (needed := (math.prod(tensor.dims) * bits + 7) // 8):
        raise NetwrightError(f"it has {length} bytes, but {dtype.name}{list(tensor.dims)} takes {needed}")


def read_external(tensor: onnx.TensorProto, dtype: DType, folder: Path) -> Array:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    path = file_inside(folder, os.fsdecode(entries.get("location", "")))
    with reading(path) as file:
        check_not_a_pointer(file.read(64), str(path))
        size, offset = file.seek(0, os.SEEK_END), _number(entries, "offset", 0)
        length = _number(entries, "length", max(size - offset, 0))
        check_length(tensor, dtype, length)
        if offset + length > size:
            raise NetwrightError(f"the file is cut off: it has {size} bytes, not {offset + length}", str(path))
        check_fits(length, f"tensor {tensor.name!r}")
        file.seek(offset)
        data = np.empty(length, np.uint8)
        if file.readinto(data.data) != length:
            raise NetwrightError("the file was cut off while it was read", str(path))
    if _is_packed(dtype):
        packed = onnx.TensorProto(data_type=tensor.data_type, dims=tensor.dims, raw_data=data.tobytes())
        return onnx.numpy_helper.to_array(packed)
    return data.view(dtype).reshape(tensor.dims)


def _number(entries: dict[str, str], key: str, default: int) -> int:
    text = entries.get(key, str(default))
    if not (text.isascii() and text.isdigit()):
        raise NetwrightError(f"its {key} is {text!r}, which is not a whole number")
    return int(text)
