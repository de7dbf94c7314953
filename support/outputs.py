"""An output is written in a hidden folder beside it, and then renamed. So it is whole, wherever that stops."""

import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from netwright.support.errors import NetwrightError, file_errors
from netwright.support.links import descriptor_of, followed, is_stream

STANDARD_OUTPUT = Path("/dev/fd/1")


def check_writable(path: Path) -> None:
    """What can be told before the work, which may take minutes."""
    if os.path.isdir(path):
        raise NetwrightError("cannot write the file: this is a folder", str(path))
    if not os.path.isdir(followed(path).parent):
        raise NetwrightError("cannot write the file: its folder does not exist", str(path))


def write_text(path: Path, text: str) -> None:
    with replacing(path) as new:
        new.write_text(text, encoding="utf-8", newline="\n")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` only if the block succeeds. A link keeps leading to it."""
    with file_errors(path, "write"):
        check_writable(path)
        target = followed(path)
        with _hidden_folder(None if is_stream(target) else target.parent) as folder:
            yield (new := Path(folder, target.name))
            if is_stream(target):
                _copy_to_stream(new, target)
            else:
                move_into_place(new, target, target)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """As `replacing`, with an empty folder to fill."""
    with file_errors(path, "write"), _hidden_folder((target := Path(os.path.realpath(path))).parent) as folder:
        new, old = Path(folder, "new"), Path(folder, "old")
        new.mkdir()
        yield new
        _prepare_to_replace(new, target)
        if not _exchange(new, target):
            try:
                with suppress(FileNotFoundError):
                    target.replace(old)
                new.replace(target)
            finally:
                if old.exists() and not target.exists():
                    old.replace(target)


def move_into_place(new: Path, target: Path, old: Path) -> None:
    """`old` is the file that `new` supersedes, if it exists."""
    _prepare_to_replace(new, old)
    new.replace(target)


def _prepare_to_replace(new: Path, old: Path) -> None:
    """Flush `new`, or a power cut could keep the rename and lose both versions. Give it the owner and mode of `old`."""
    if old.exists():
        for path in filter(Path.is_file, [new, *new.rglob("*")]):
            with path.open("rb+") as file:
                os.fsync(file)
        status = old.stat()
        with suppress(OSError, AttributeError):  # Few may give a file away.
            os.chown(new, status.st_uid, status.st_gid)
        new.chmod(stat.S_IMODE(status.st_mode))


def _hidden_folder(parent: Path | None) -> TemporaryDirectory[str]:
    return TemporaryDirectory(".tmp", ".netwright-", parent, ignore_cleanup_errors=True)


def _copy_to_stream(source: Path, stream: Path) -> None:
    # Opening /dev/stdout again would empty a file that the shell appends to.
    descriptor = descriptor_of(stream)
    with source.open("rb") as data, open(stream if descriptor is None else os.dup(descriptor), "wb") as sink:
        shutil.copyfileobj(data, sink)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, if the system can. Python has no call for it."""
    import ctypes

    at_fdcwd, rename_exchange = -100, 2
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    return rename is not None and rename(at_fdcwd, bytes(first), at_fdcwd, bytes(second), rename_exchange) == 0
