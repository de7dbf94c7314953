"""Reading with clear errors, and writing whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from io import BufferedReader
from pathlib import Path

from netwright.runtime.drafts import drafting
from netwright.runtime.errors import NetwrightError, file_errors
from netwright.runtime.memory import check_fits

files_read: ContextVar[dict[Path, bytes | None]] = ContextVar("files_read")
"""Where it is set, it gathers what a reproducer needs: each path, with the data if that cannot be read again."""


def note_read(path: Path, data: bytes | None = None) -> None:
    files_read.get({})[path] = data


@contextmanager
def reading(path: Path) -> Iterator[BufferedReader]:
    with file_errors(path, "read"), path.open("rb") as file:
        note_read(path)
        yield file


def read_bytes(path: Path) -> bytes:
    with reading(path) as file:
        check_fits(os.fstat(file.fileno()).st_size, "the file")
        data = file.read()
    note_read(path, None if os.path.isfile(path) else data)
    return data


def decode_text(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise NetwrightError(f"the file is not UTF-8 text (byte {error.start}); save it as UTF-8") from None


def check_not_a_pointer(start: bytes, name: str) -> None:
    if start.startswith(b"version https://git-lfs"):
        raise NetwrightError("this is a Git LFS pointer, not the data; run `git lfs pull`", name)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` only if the block succeeds."""
    with drafting(path) as draft:
        yield draft.path


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")
