"""Reading files, with clear errors."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from io import BufferedReader
from pathlib import Path
from typing import TypeVar

from netwright.support.errors import NetwrightError, file_errors

T = TypeVar("T")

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
        data = file.read()
    note_read(path, None if os.path.isfile(path) else data)
    return data


def _version(path: Path) -> tuple[int, ...] | None:
    """None for what cannot be read twice."""
    with suppress(OSError, ValueError):
        if stat.S_ISREG((status := path.stat()).st_mode):
            return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


def read_one_version(path: Path, read: Callable[[], T], has_digests: bool = True) -> T:
    """`read` takes `path` and the files that it names. If a save replaces them meanwhile, it starts again.

    Where `path` has digests of the others, a mixture of versions is an error, so a result needs no second look."""
    while True:
        version = _version(path)
        try:
            result = read()
        except NetwrightError:
            if _version(path) == version:
                raise
        else:
            if has_digests or _version(path) == version:
                return result


def decode_text(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise NetwrightError(f"the file is not UTF-8 text (byte {error.start}); save it as UTF-8") from None


def check_not_a_pointer(start: bytes, name: str) -> None:
    if start.startswith(b"version https://git-lfs"):
        raise NetwrightError("this is a Git LFS pointer, not the data; run `git lfs pull`", name)
