"""Reading a model in any of the formats that we know."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp

from netwright.dialects import new_context
from netwright.ir.verify import verify
from netwright.rewrite.pass_manager import run_passes
from netwright.runtime.arrays import Array
from netwright.support.errors import NetwrightError, errors_at, memory_errors
from netwright.support.inputs import check_not_a_pointer, decode_text, read_bytes, read_one_version, reading
from netwright.support.links import followed, is_stream
from netwright.text.parser import parse_module
from netwright.transforms import pass_named

if TYPE_CHECKING:
    from onnx import ModelProto

    from netwright.formats.onnx.importer.model import OnnxModel

FORMATS = ("mlir", "onnx", "onnxtxt")
LARGE_FILE = 16 << 20
RAISING = "convert-stablehlo-to-nn"


def format_of(path: Path) -> str:
    format = path.suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise NetwrightError(f"the file's suffix must be one of .{', .'.join(FORMATS)}", str(path))
    return format


def format_by_content(data: bytes) -> str:
    """For a pipe. Only a binary message has control characters, and only ONNX's text starts with `<`."""
    if re.search(rb"[\x00-\x08\x0e-\x1a]", data[:1024]):
        return "onnx"
    return "onnxtxt" if re.match(rb"(?:\xef\xbb\xbf)?(?:\s|#.*)*+<", data) else "mlir"


def format_to_read(path: Path) -> str | None:
    """None where the contents must tell, as for the pipe of `<(zcat model.onnx.gz)`."""
    if not os.path.exists(path) or os.path.isdir(path):
        read_bytes(path)  # Its error says more than one about the suffix.
    return None if is_stream(path) and not path.suffix else format_of(path)


def folder_of(path: Path) -> Path:
    """Where the weights of the model at `path` are."""
    return Path() if is_stream(path) else followed(path).parent


def read_file(path: Path, format: str | None = None) -> "ModuleOp | OnnxModel":
    format, name = format or format_to_read(path), name_of(path)
    with errors_at(name), memory_errors():
        return read_one_version(path, lambda: _read_file(path, format, name), has_digests=format == "mlir")


def _read_file(path: Path, format: str | None, name: str) -> "ModuleOp | OnnxModel":
    if format == "onnx" and os.path.isfile(path) and not is_stream(path) and os.path.getsize(path) >= LARGE_FILE:
        from netwright.formats.onnx.large_files import read_with_weights_apart

        with reading(path) as file:
            if parts := read_with_weights_apart(file):
                return _onnx_model(*parts, name, folder_of(path))
    return read_bytes_as(read_bytes(path), format, name, folder_of(path))


def name_of(path: Path) -> str:
    """As locations can hold it: the name of a file need not be UTF-8."""
    return os.fsencode(path).decode(errors="replace")


def check_has_content(data: bytes, name: str) -> None:
    if re.fullmatch(rb"(?:\xef\xbb\xbf)?\s*", data):
        raise NetwrightError("the file is empty", name)
    check_not_a_pointer(data, name)


def read_bytes_as(data: bytes, format: str | None, name: str, folder: Path) -> "ModuleOp | OnnxModel":
    """A module that is not yet verified, or an ONNX model that is not yet imported.

    Weights that are stored apart are looked for in `folder`."""
    check_has_content(data, name)
    format = format or format_by_content(data)
    with errors_at(name):
        if format == "mlir":
            return raised(parse_module(new_context(), decode_text(data), name, folder))
        # Importing onnx takes longer than all else that a small .mlir file needs.
        from netwright.formats.onnx.protos import parse_binary, parse_text, split_weights

        model = parse_binary(data) if format == "onnx" else parse_text(decode_text(data), name)
        del data  # Or there would be three copies of the weights.
        model, weights = split_weights(model)
        return _onnx_model(model, weights, name, folder)


def _onnx_model(model: "ModelProto", weights: dict[str, Array], name: str, folder: Path) -> "OnnxModel":
    from netwright.formats.onnx.importer.model import OnnxModel
    from netwright.formats.onnx.protos import read_external_data

    return OnnxModel(model, read_external_data(model, folder), name, weights=weights)


def raised(module: ModuleOp) -> ModuleOp:
    """`module`, whose StableHLO has been converted in place. That is a format to import, as ONNX is."""
    if _has_stablehlo(module):
        verify(module)
        run_passes(module, [pass_named(RAISING)()])
    return module


def raised_copy(module: ModuleOp) -> ModuleOp:
    """`module` itself, if it has no StableHLO."""
    return raised(module.clone()) if _has_stablehlo(module) else module


def _has_stablehlo(module: ModuleOp) -> bool:
    return any(op.dialect_name() in ("stablehlo", "chlo", "sdy") for op in module.walk())


def as_module(source: "ModuleOp | OnnxModel", keep_nodes: bool = False) -> ModuleOp:
    return source if isinstance(source, ModuleOp) else replace(source, keep_nodes=keep_nodes).to_module()


def forget_names_of_fixed_sizes(module: ModuleOp, sizes: Mapping[str, int]) -> None:
    """Bring what an ONNX model declared of its inputs and outputs up to date, once `sizes` are fixed."""
    if "nw.onnx" in module.attributes:
        from netwright.formats.onnx.metadata import state_fixed_sizes

        state_fixed_sizes(module, sizes)


def frozen(source: "ModuleOp | OnnxModel") -> "ModuleOp | OnnxModel":
    """`source`, with each initializer that is also an input as a constant."""
    if isinstance(source, ModuleOp):
        raise NetwrightError("only an ONNX model has initializers to freeze")
    return replace(source, freeze_initializers=True)


def with_standard_ops(source: "ModuleOp | OnnxModel") -> "ModuleOp | OnnxModel":
    """`source`, of which an import will preserve only the nodes that ONNX defines."""
    return source if isinstance(source, ModuleOp) else replace(source, only_standard=True)


def with_functions(source: "ModuleOp | OnnxModel") -> "ModuleOp | OnnxModel":
    """`source`, whose functions an import will not inline."""
    return source if isinstance(source, ModuleOp) else replace(source, keep_functions=True)
