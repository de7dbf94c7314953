"""What the commands share: where output goes, and how errors end a run."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any, TextIO

from netwright.support.errors import NetwrightError, OwnFault, file_errors, memory_errors
from netwright.support.inputs import files_read
from netwright.support.links import is_stream
from netwright.support.outputs import STANDARD_OUTPUT, check_writable
from netwright.tools.reporting import report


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
