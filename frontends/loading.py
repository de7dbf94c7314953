"""Reading a model in any of the formats that we know."""

from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from netwright.dialects import new_context
from netwright.ir.parser import parse_module
from netwright.runtime.errors import NetwrightError, errors_at
from netwright.runtime.files import decode_text, read_bytes

FORMATS = ("mlir", "onnx", "onnxtxt")


def format_of(path: Path) -> str:
    format = path.suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise NetwrightError(f"the file's suffix must be one of .{', .'.join(FORMATS)}", str(path))
    return format


def load_file(path: Path) -> ModuleOp:
    data = read_bytes(path)
    return load_bytes(data, format_of(path), str(path), path.parent)


def check_has_content(data: bytes, name: str) -> None:
    if not data.removeprefix(b"\xef\xbb\xbf").strip():
        raise NetwrightError("the file is empty", name)
    if data.startswith(b"version https://git-lfs"):
        raise NetwrightError("this is a Git LFS pointer, not the model; run `git lfs pull`", name)


def load_bytes(data: bytes, format: str, name: str, folder: Path, context: Context | None = None) -> ModuleOp:
    """The module, not yet verified. Weights that are stored apart are looked for in `folder`."""
    check_has_content(data, name)
    with errors_at(name):
        if format == "mlir":
            return parse_module(context or new_context(), decode_text(data), name, folder)
        # Importing onnx takes longer than all else that a small .mlir file needs.
        from netwright.frontends.onnx import import_model, parse_binary, parse_text

        model = parse_binary(data) if format == "onnx" else parse_text(decode_text(data), name)
        return import_model(model, folder, name)
