"""Where a path really leads: through links, to a stream, or out of a model's folder."""

import os
import re
from pathlib import Path

from netwright.support.errors import NetwrightError


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _blob_folders(folder: Path) -> list[Path]:
    """In a Hugging Face cache, each file of a snapshot is a link to a blob of its repository, or of the whole cache."""
    repositories = [parent.parent for parent in _real(folder).parents if parent.name == "snapshots"]
    return [home / "blobs" for repository in repositories for home in (repository, repository.parent)]


def _is_within(path: Path, folders: list[Path]) -> bool:
    return any(map(_real(path).is_relative_to, folders))


def descriptor_of(path: Path) -> int | None:
    """The number of the open file that a path such as /dev/fd/1 stands for."""
    found = re.fullmatch(rf"/(?:dev|proc/{os.getpid()})/fd/(\d+)", str(_real(path.parent) / path.name))
    return int(found[1]) if found else None


def followed(path: Path) -> Path:
    """The file that a link leads to, beside which its weights are. A link to a cache's blob counts as the file."""
    for _ in range(40):  # Links may go in a circle.
        if not os.path.islink(path) or descriptor_of(path) is not None or _is_within(path, _blob_folders(path.parent)):
            break
        path = path.parent / path.readlink()
    return path


def is_stream(path: Path) -> bool:
    """A pipe, a device or an open file. It cannot be renamed over, and has no folder for weights."""
    is_special = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    return is_special or descriptor_of(followed(path)) is not None


def file_inside(folder: Path, name: str) -> Path:
    """The file that a model in `folder` calls `name`."""
    if not name or "\0" in name:
        raise NetwrightError(f"{name!r} is not the name of a file")
    path = folder / name
    if Path(name).anchor or not _is_within(path, [_real(folder), *_blob_folders(folder)]):
        raise NetwrightError(f"{name!r} leads out of the model's folder, and weights must be inside it")
    if os.path.exists(path) and not os.path.isfile(path):  # Opening a pipe would wait for ever.
        raise NetwrightError(f"{name!r} is not a regular file")
    return path
