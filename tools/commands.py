"""What the commands share: where input comes from, and how errors end a run."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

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
from netwright.support.errors import NetwrightError, OwnFault, errors_at, file_errors, memory_errors
from netwright.support.inputs import files_read, note_read, read_bytes
from netwright.support.links import is_stream
from netwright.support.outputs import STANDARD_OUTPUT, check_writable
from netwright.tools.reporting import STANDARD_INPUT, report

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


def output_path(argument: str) -> Path:
    """For argparse: `-` is standard output."""
    return STANDARD_OUTPUT if argument == "-" else Path(argument)


def remarks_beside(output: Path | None) -> TextIO:
    """Where to print, so that nothing gets into an output that may itself be standard output."""
    return sys.stderr if output and is_stream(output) and str(output) != os.devnull else sys.stdout


def check_is_not_the_model(output: Path, model: str) -> None:
    """For an output of another kind than the model, which could not stand in for it."""
    with suppress(OSError, ValueError):
        if output.is_file() and output.samefile(model):
            raise NetwrightError("the output would replace the model; choose another name", str(output))


def check_lit_output(output: Path, model: str) -> None:
    """Before the work, which may take minutes."""
    if output.suffix != ".mlir":
        raise NetwrightError("a lit test is a .mlir file", str(output))
    check_writable(output)
    check_is_not_the_model(output, model)


class _CheckedOutput:
    """Standard output, whose failures say that they are its own."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        if self._stream is None:
            raise NetwrightError("cannot write the file: it is closed", "<stdout>")
        with self._errors(self._stream):
            return self._stream.write(text)

    def flush(self) -> None:
        if self._stream:
            with self._errors(self._stream):
                self._stream.flush()

    @contextmanager
    def _errors(self, stream: TextIO) -> Iterator[None]:
        with file_errors(Path("<stdout>"), "write"):
            try:
                yield
            except OSError:
                # Python would complain again as it closes the stream.
                with suppress(OSError), open(os.devnull, "wb") as nowhere:
                    os.dup2(nowhere.fileno(), stream.fileno())
                raise


def exit_status(command: Callable[[], int | None], words: Sequence[str] | None = None) -> int:
    """0 when done, and 1 after a diagnosed problem. Wrong usage gives 2, from argparse.

    `words` are the command line, for a reproducer."""
    token = files_read.set({})
    try:
        with memory_errors(), redirect_stdout(_CheckedOutput(sys.stdout)):
            status = command() or 0
            sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    except Exception as error:
        if os.environ.get("NETWRIGHT_TRACEBACK"):
            raise
        if isinstance(error, NetwrightError) and not isinstance(error, OwnFault):
            report(error)
            return 1
        from netwright.tools.faults import report_fault

        return report_fault(error, words or sys.argv)
    finally:
        files_read.reset(token)
