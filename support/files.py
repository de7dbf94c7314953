"""Reading with clear errors, and writing whole or not at all."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from io import BufferedReader
from pathlib import Path
from typing import TypeVar

from netwright.runtime.allocators import HeapAllocator
from netwright.runtime.arrays import Array
from netwright.support.errors import NetwrightError, file_errors
from netwright.support.memory import check_fits
from netwright.support.outputs import drafting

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
        check_fits(os.fstat(file.fileno()).st_size, "the file")
        data = file.read()
    note_read(path, None if os.path.isfile(path) else data)
    return data


def read_span(file: BufferedReader, span: range, what: str) -> Array:
    """These bytes, starting on a cache line. Unlike a map of the file, they stay as they are whatever happens to it."""
    check_fits(len(span), what)
    data = HeapAllocator().allocate(len(span))
    file.seek(span.start)
    if file.readinto(data.data) != len(span):
        raise NetwrightError("the file was cut off while it was read", os.fsdecode(file.name))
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


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` only if the block succeeds."""
    with drafting(path) as draft:
        yield draft.path


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")
