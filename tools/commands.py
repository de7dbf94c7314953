"""What the commands share: where input comes from, and how errors end a run."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp

from netwright.frontends.loading import format_of, frozen, read_bytes_as, read_file
from netwright.runtime.errors import NetwrightError
from netwright.runtime.files import read_bytes

if TYPE_CHECKING:
    from netwright.frontends.onnx import OnnxModel


@dataclass(frozen=True)
class InputFile:
    format: str
    name: str
    folder: Path
    path: Path | None = None
    """None for standard input."""

    @staticmethod
    def read(argument: str | None, format: str | None = None) -> "InputFile":
        """No argument, or `-`, is standard input, which holds MLIR unless `format` says otherwise."""
        if argument in (None, "-"):
            return InputFile(format or "mlir", "<stdin>", Path())
        path = Path(str(argument))
        if not os.path.exists(path) or os.path.isdir(path):
            read_bytes(path)  # Its error says more than one about the suffix.
        return InputFile(format or format_of(path), str(path), path.parent, path)

    @cached_property
    def data(self) -> bytes:
        return read_bytes(self.path) if self.path else sys.stdin.buffer.read()

    def model(self, freeze_initializers: bool = False) -> "ModuleOp | OnnxModel":
        # The bytes of a large model are never all in memory, unless they come from a pipe.
        if self.path and self.path.is_file() and self.path.suffix.lower() == f".{self.format}":
            model = read_file(self.path)
        else:
            model = read_bytes_as(self.data, self.format, self.name, self.folder)
        return frozen(model) if freeze_initializers else model


def report(error: NetwrightError) -> None:
    print(f"{error.where}: error: {error.message}" if error.where else f"error: {error.message}", file=sys.stderr)


def exit_status(command: Callable[[], int | None]) -> int:
    """0 when done, and 1 after a diagnosed problem. Wrong usage gives 2, from argparse."""
    try:
        status = command() or 0
        sys.stdout.flush()
        return status
    except NetwrightError as error:
        report(error)
        return 1
    except MemoryError:
        report(NetwrightError("out of memory"))
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has gone, and Python would complain again as it closes the stream.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
