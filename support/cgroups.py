"""Linux's control groups, by which a container limits a process."""

from collections.abc import Iterator
from pathlib import Path


def cgroup_folders(root: Path, controller: str) -> Iterator[tuple[int, Path]]:
    """The version and folder of this process's group and of each one above it, since the limits of all hold."""
    for line in (root / "proc/self/cgroup").read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            for level in (Path(group), *Path(group).parents):
                yield 1 if controllers else 2, root / "sys/fs/cgroup" / controllers / str(level)[1:]
                if "," in controllers:  # They share a mount, which may have the name of either.
                    yield 1, root / "sys/fs/cgroup" / controller / str(level)[1:]
