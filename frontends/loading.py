"""Reading a model in any of the formats that we know."""

import os
import re
from collections.abc import Mapping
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
    if path.suffix.lower() == ".onnx" and os.path.isfile(path):
        from netwright.frontends.onnx import OnnxModel, parse_binary, read_apart

        message, weights = read_apart(path) or (b"", {})
        if weights:
            with errors_at(str(path)):
                return OnnxModel(parse_binary(message), path.parent, str(path), weights=weights)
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


def forget_names_of_fixed_sizes(module: ModuleOp, sizes: Mapping[str, int]) -> None:
    """Bring what an ONNX model declared of its inputs and outputs up to date, once `sizes` are fixed."""
    if "nw.onnx" in module.attributes:
        from netwright.frontends.onnx.origin import state_fixed_sizes

        state_fixed_sizes(module, sizes)


def frozen(source: "ModuleOp | OnnxModel") -> "ModuleOp | OnnxModel":
    """`source`, with each initializer that is also an input as a constant."""
    if isinstance(source, ModuleOp):
        raise NetwrightError("only an ONNX model has initializers to freeze")
    return replace(source, freeze_initializers=True)
