"""Where a command's model comes from: a file, a pipe or standard input."""

import os
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp

from netwright.formats.loading import (
    folder_of,
    format_by_content,
    format_to_read,
    frozen,
    name_of,
    read_bytes_as,
    read_file,
)
from netwright.support.errors import errors_at, file_errors
from netwright.support.inputs import note_read, read_bytes
from netwright.support.links import is_stream
from netwright.tools.reporting import STANDARD_INPUT

if TYPE_CHECKING:
    from netwright.formats.onnx.importer.model import OnnxModel


@dataclass(frozen=True)
class InputFile:
    name: str
    folder: Path
    path: Path | None = None
    """None for standard input."""
    stated_format: str | None = None

    @staticmethod
    def read(argument: str | None, format: str | None = None) -> "InputFile":
        """No argument, or `-`, is standard input. Without `format` or a suffix, a pipe's contents tell what it is."""
        if argument in (None, "-"):
            return InputFile(str(STANDARD_INPUT), Path(), None, format)
        path = Path(str(argument))
        return InputFile(name_of(path), folder_of(path), path, format or format_to_read(path))

    @cached_property
    def format(self) -> str:
        return self.stated_format or format_by_content(self.data)

    @cached_property
    def data(self) -> bytes:
        if self.path:
            return read_bytes(self.path)
        with file_errors(STANDARD_INPUT, "read"):
            data = sys.stdin.buffer.read() if sys.stdin else b""
        note_read(STANDARD_INPUT, data)
        return data

    @property
    def file(self) -> Path | None:
        """The path, if it can be read more than once."""
        return self.path if self.path and os.path.isfile(self.path) and not is_stream(self.path) else None

    def model(self, freeze_initializers: bool = False) -> "ModuleOp | OnnxModel":
        if self.file:
            model = read_file(self.file, self.format)
        else:
            model = read_bytes_as(self.data, self.format, self.name, self.folder)
        with errors_at(self.name):
            return frozen(model) if freeze_initializers else model
