"""A folder in which a failed command runs again, on copies of all that it read, and changes nothing outside."""

import os
import platform
import re
import shlex
import shutil
import tempfile
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from netwright import __version__
from netwright.support.inputs import files_read
from netwright.support.links import is_stream
from netwright.tools.reporting import STANDARD_INPUT

MOST_BYTES = 100 << 20
"""Larger inputs stay where they are."""
LIBRARIES = {
    **{name: name for name in ("xdsl", "numpy", "onnx", "ml_dtypes", "llvmlite", "threadpoolctl", "rich")},
    **{name: name.replace("-", "_") for name in ("immutabledict", "ordered-set", "typing-extensions", "pygments")},
    "protobuf": "google",
    "safetensors": "safetensors",
}
"""Each with the name that it is imported by."""


def write_reproducer(error: Exception, words: Sequence[str]) -> Path:
    """`files/` in it mirrors the root of the file system, so that relative paths keep their meaning."""
    folder = Path(tempfile.mkdtemp(prefix="netwright-fault-"))
    read, mirror = files_read.get({}), folder / "files"
    remarks = list(_mirror_files([path for path, data in read.items() if data is None], mirror))
    command = [shlex.quote(Path(words[0]).name), *(_argument(word, mirror, read) for word in words[1:])]
    for path, data in read.items():
        if data is not None and len(data) > MOST_BYTES:
            remarks.append(f"{path} was a pipe, and too large to keep: its data must be given again.")
        elif data is not None:
            _made(_within(mirror, path)).write_bytes(data)
            command += ["<", _argument(str(path), mirror, read)] if path == STANDARD_INPUT else []
    (here := _within(mirror, Path())).mkdir(parents=True, exist_ok=True)
    script = [
        "#!/bin/sh",
        'root="$(cd "$(dirname "$0")" && pwd)/files"',
        f'cd "$root"/{shlex.quote(str(here.relative_to(mirror)))} || exit',
        *(f"export {key}={shlex.quote(text)}" for key, text in os.environ.items() if key.startswith("NETWRIGHT_")),
        f"NETWRIGHT_TRACEBACK=1 {' '.join(command)}",
    ]
    report = [shlex.join(words), "", *_versions(), "", *remarks, "", "".join(traceback.format_exception(error))]
    (folder / "report.txt").write_text("\n".join(report), "utf-8", "backslashreplace")
    (folder / "reproduce.sh").write_bytes(os.fsencode("\n".join(script) + "\n"))
    (folder / "reproduce.sh").chmod(0o755)
    return folder


def _versions() -> Iterator[str]:
    yield f"netwright {__version__}, Python {platform.python_version()}, {platform.platform()}"
    plugins = (each.name for each in metadata.distributions() if any("netwright" in x.group for x in each.entry_points))
    for name in (*LIBRARIES, *plugins):
        with suppress(metadata.PackageNotFoundError):
            yield f"{name} {metadata.version(name)}"


def _within(mirror: Path, path: Path) -> Path:
    return mirror.joinpath(*Path(os.path.abspath(path)).parts[1:])


def _made(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _mirror_files(paths: Sequence[Path], mirror: Path) -> Iterator[str]:
    """All are copied or all are linked, since a model's weights must be where it really is."""
    real = {path: path.resolve() for path in paths if path.is_file()}
    is_small = sum(file.stat().st_size for file in set(real.values())) <= MOST_BYTES
    for file in set(real.values()):
        if is_small:
            shutil.copyfile(file, _made(_within(mirror, file)))
        else:
            _made(_within(mirror, file)).symlink_to(file)
            yield f"{file} ({file.stat().st_size} bytes) is linked, not copied."
    for path, file in real.items():
        if not os.path.lexists(link := _made(_within(mirror, path))):
            link.symlink_to(os.path.relpath(_within(mirror, file), link.parent))


def _argument(word: str, mirror: Path, read: Mapping[Path, bytes | None]) -> str:
    """For the shell, with an absolute path in it led into the mirror. The folder of an output is made there."""
    # A path is the word, or follows -o or a `=`. The NAME of NAME=FILE may look like a path too.
    starts = [0, *(found.end() for found in re.finditer(r"^-\w|=", word))]
    start = next((each for each in starts if Path(word[each:]) in read), None)
    if start is None:
        start = starts[min(1, len(starts) - 1)] if word.startswith("-") else 0
        if re.search(r"=\d+$", word):  # A size.
            return shlex.quote(word)
    path = Path(word[start:])
    if os.path.isdir(path.parent):
        _within(mirror, path.parent).mkdir(parents=True, exist_ok=True)
    if not path.is_absolute() or (is_stream(path) and path not in read):
        return shlex.quote(word)
    return f'{shlex.quote(word[:start]) * bool(start)}"$root"{shlex.quote(os.path.abspath(path))}'
