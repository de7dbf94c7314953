"""Outputs are drafted in a hidden folder, and then renamed. Wherever that stops, there is a whole old or new one."""

import os
import re
import shutil
import stat
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from netwright.support.errors import NetwrightError, file_errors
from netwright.support.model_files import descriptor_of, followed

STANDARD_OUTPUT = Path("/dev/fd/1")


def is_stream(path: Path) -> bool:
    """A pipe, a device or an open file. It cannot be renamed over, and has no folder for weights."""
    is_special = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    return is_special or descriptor_of(followed(path)) is not None


class Draft:
    """The file or folder at `path` will become `target`."""

    def __init__(self, target: Path) -> None:
        self.target, self.is_stream = target, is_stream(target)
        name = os.fsencode(target.name)
        self._prefix = f"{name[:40].decode(errors='ignore')}.{zlib.crc32(name):08x}"
        self._label = f"{self._prefix}{os.urandom(4).hex()}"
        self._folder = (Path(tempfile.gettempdir()) if self.is_stream else target.parent) / f".{self._label}.tmp"
        self.path = self._folder / "new" / target.name
        self._renames: list[tuple[Path, Path]] = []
        self._bridge = target.parent / f"{self._label}.weights"
        self._bridging_model = self._folder / "bridging model"

    def free_name(self, stem: str, suffix: str, mention: Callable[[str], bytes]) -> Path:
        """A place for weights which no other model in the folder uses, as a renamed copy of the target would.

        `mention` gives the bytes by which a model refers to a file."""
        stem = os.fsencode(stem).decode(errors="replace")  # A model can name it only in UTF-8.
        for number in count(1):
            path = self.target.with_name(f"{stem}{f'.{number}' * (number > 1)}{suffix}")
            if not os.path.exists(path) or (path.is_file() and not self._has_other_user(mention(path.name))):
                break
        return path

    def _has_other_user(self, mention: bytes) -> bool:
        suffix = self.target.suffix.lower()
        models = (path for path in self.target.parent.iterdir() if path.suffix.lower() == suffix and path.is_file())
        return any(
            _holds(path, mention) for path in models if not (self.target.exists() and path.samefile(self.target))
        )

    def write_pair(self, weights: Path, write_weights: Callable[[Path], None], model: Callable[[str], bytes]) -> None:
        """`model` gives the file's contents for a name of the weights, which will be at `weights`, beside it.

        No system replaces two files at once. So the new model first goes in with a copy of its weights, the bridge,
        under a name of their own. Then nothing refers to the old weights, and they can be replaced."""
        write_weights(new := self.path.with_name(weights.name))
        self.path.write_bytes(model(weights.name))
        if os.path.lexists(weights) and os.path.lexists(self.target):
            # A hard link would be cheaper, but the onnx package refuses data that has one.
            _take_access(shutil.copyfile(new, copy := self._folder / "bridge"), weights)
            self._bridging_model.write_bytes(model(self._bridge.name))
            self._renames = [(copy, self._bridge), (self._bridging_model, self.target)]
        self._renames.append((new, weights))

    def _commit(self) -> None:
        if self.is_stream:
            return _pour(self.path, self.target)
        renames = [*self._renames, (self.path, self.target)]
        for source, target in renames:
            if self.target.exists():  # Waiting for the disk is worth it only where something can be lost.
                _flush(source)
            _take_access(source, target)
        for source, target in renames:
            _swap(source, target) if source.is_dir() and target.is_dir() else source.replace(target)

    def _discard(self) -> None:
        if self._bridging_model.exists():  # So nothing refers to the bridge.
            self._bridge.unlink(missing_ok=True)
        shutil.rmtree(self._folder, ignore_errors=True)

    def _sweep(self) -> None:
        """Remove the bridge, and whatever processes that were killed have left of earlier drafts."""
        pattern = re.compile(rf"\.?({re.escape(self._prefix)}[0-9a-f]{{8}})\.(?:tmp|weights)")
        home = self._folder.parent
        for label in {found[1] for found in map(pattern.fullmatch, os.listdir(home)) if found}:
            with _locked(folder := home / f".{label}.tmp") as is_abandoned:
                if is_abandoned or not folder.exists():
                    (home / f"{label}.weights").unlink(missing_ok=True)
                    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def drafting(path: Path, is_folder: bool = False) -> Iterator[Draft]:
    """The draft takes the place of `path` only if the block succeeds. A link keeps leading to it."""
    with file_errors(path, "write"):
        if not is_folder:
            check_writable(path)
        draft = Draft(Path(os.path.realpath(path)) if is_folder else followed(path))
        with ExitStack() as stack:
            stack.callback(draft._discard)
            draft._folder.mkdir(0o700)
            stack.enter_context(_locked(draft._folder))
            (draft.path if is_folder else draft.path.parent).mkdir(parents=True)
            yield draft
            draft._commit()
        with suppress(OSError):
            draft._sweep()


def check_writable(path: Path) -> None:
    """What can be told before the work, which may take minutes."""
    if os.path.isdir(path):
        raise NetwrightError("cannot write the file: this is a folder", str(path))
    if not os.path.isdir(followed(path).parent):
        raise NetwrightError("cannot write the file: its folder does not exist", str(path))


@contextmanager
def _locked(folder: Path) -> Iterator[bool]:
    """Whether this process has got the folder's lock, which the system frees however a process ends."""
    with ExitStack() as stack:
        is_ours = False
        with suppress(OSError, ImportError):
            import fcntl

            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY | os.O_DIRECTORY))
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = True
        yield is_ours


def _holds(path: Path, text: bytes) -> bool:
    with suppress(OSError), path.open("rb") as file:
        window = b""
        while piece := file.read(1 << 20):
            if text in (window := window[-len(text) :] + piece):
                return True
    return False


def _flush(path: Path) -> None:
    """Or else the disk may store the rename before the data, and lose both versions with the power."""
    for each in path.rglob("*") if path.is_dir() else [path]:
        if each.is_file() and os.access(each, os.W_OK):
            with each.open("rb+") as file:
                os.fsync(file)


def _take_access(new: Path, old: Path) -> None:
    with suppress(FileNotFoundError):
        status = old.stat()
        with suppress(OSError, AttributeError):  # Few may give a file away.
            os.chown(new, status.st_uid, status.st_gid)
        new.chmod(stat.S_IMODE(status.st_mode))


def _pour(source: Path, stream: Path) -> None:
    # Opening /dev/stdout again would empty a file that the shell appends to.
    descriptor = descriptor_of(stream)
    with source.open("rb") as data, open(stream if descriptor is None else os.dup(descriptor), "wb") as sink:
        shutil.copyfileobj(data, sink)


def _swap(new: Path, old: Path) -> None:
    """Of two folders: in one step if the system can, and else with a moment in which there is none."""
    if _exchange(os.fsencode(new), os.fsencode(old)):
        return
    aside = new.parent.with_name("old")
    try:
        old.replace(aside)
        new.replace(old)
    except BaseException:
        if not old.exists():
            aside.replace(old)
        raise


def _exchange(first: bytes, second: bytes) -> bool:
    import ctypes

    here, swap = -100, 2  # AT_FDCWD; RENAME_EXCHANGE and RENAME_SWAP.
    with suppress(AttributeError):
        if sys.platform == "linux":
            return bool(ctypes.CDLL(None).renameat2(here, first, here, second, swap) == 0)
        if sys.platform == "darwin":
            return bool(ctypes.CDLL(None).renamex_np(first, second, swap) == 0)
    return False
