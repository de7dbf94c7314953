"""Reading with clear errors, and writing whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from netwright.runtime.errors import NetwrightError


@contextmanager
def file_errors(path: Path, action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NetwrightError(f"cannot {action} the file: {error.strerror or error}", str(path)) from None


def read_bytes(path: Path) -> bytes:
    with file_errors(path, "read"):
        return path.read_bytes()


def decode_text(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise NetwrightError(f"the file is not UTF-8 text (byte {error.start})") from None


def _draft_of(target: Path) -> Path:
    return target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.tmp")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` only if the block succeeds."""
    with file_errors(path, "write"):
        if path.exists() and not path.is_file():
            # A device or a pipe, such as /dev/null, must not be renamed over.
            yield path
            return
        target = path.resolve()
        draft = _draft_of(target)
        try:
            draft.touch()
            mode = (target if target.exists() else draft).stat().st_mode
            yield draft
            draft.chmod(mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `path` and all in it only if the block succeeds."""
    with file_errors(path, "write"):
        target = path.resolve()
        draft, old = _draft_of(target), _draft_of(target)
        draft.mkdir()
        try:
            yield draft
            if target.exists():
                draft.chmod(target.stat().st_mode)
                target.rename(old)
            draft.rename(target)
        except BaseException:
            if old.exists() and not target.exists():
                old.rename(target)
            shutil.rmtree(draft, ignore_errors=True)
            raise
        shutil.rmtree(old, ignore_errors=True)


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Like `replacing`, for a file that must have its own name meanwhile, and may come with others beside it."""
    with file_errors(path, "write"), TemporaryDirectory(".tmp", ".", path.parent) as folder:
        yield Path(folder, path.name)
        with ExitStack() as drafts:
            for file in sorted(Path(folder).iterdir()):
                draft = drafts.enter_context(replacing(path.with_name(file.name)))
                shutil.move(file, draft) if draft.is_file() else draft.write_bytes(file.read_bytes())


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")
