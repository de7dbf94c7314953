"""Reading a model in any of the formats that we know."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp

from netwright.dialects import new_context
from netwright.ir.parser import parse_module
from netwright.runtime.errors import NetwrightError, errors_at
from netwright.runtime.files import decode_text, read_bytes

if TYPE_CHECKING:
    from netwright.frontends.onnx import OnnxModel

FORMATS = ("mlir", "onnx", "onnxtxt")


def format_of(path: Path) -> str:
    format = path.suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise NetwrightError(f"the file's suffix must be one of .{', .'.join(FORMATS)}", str(path))
    return format


def read_file(path: Path) -> "ModuleOp | OnnxModel":
    data = read_bytes(path)
    return read_bytes_as(data, format_of(path), str(path), path.parent)


def check_has_content(data: bytes, name: str) -> None:
    if re.fullmatch(rb"(?:\xef\xbb\xbf)?\s*", data):
        raise NetwrightError("the file is empty", name)
    if data.startswith(b"version https://git-lfs"):
        raise NetwrightError("this is a Git LFS pointer, not the model; run `git lfs pull`", name)


def read_bytes_as(data: bytes, format: str, name: str, folder: Path) -> "ModuleOp | OnnxModel":
    """A module that is not yet verified, or an ONNX model that is not yet imported.

    Weights that are stored apart are looked for in `folder`."""
    check_has_content(data, name)
    with errors_at(name):
        if format == "mlir":
            return parse_module(new_context(), decode_text(data), name, folder)
        # Importing onnx takes longer than all else that a small .mlir file needs.
        from netwright.frontends.onnx import OnnxModel, parse_binary, parse_text

        model = parse_binary(data) if format == "onnx" else parse_text(decode_text(data), name)
        return OnnxModel(model, folder, name)


def as_module(source: "ModuleOp | OnnxModel", keep_nodes: bool = False) -> ModuleOp:
    return source if isinstance(source, ModuleOp) else replace(source, keep_nodes=keep_nodes).to_module()


def frozen(source: "ModuleOp | OnnxModel") -> "ModuleOp | OnnxModel":
    """`source`, with each initializer that is also an input as a constant."""
    if isinstance(source, ModuleOp):
        raise NetwrightError("only an ONNX model has initializers to freeze")
    return replace(source, freeze_initializers=True)
