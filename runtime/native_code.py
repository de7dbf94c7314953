"""The machine code of a model, with the Python that loads it.

The two belong together, as the code depends on how it is called and how its threads share work. So a folder or a pickle
keeps both, and a later release is free to change either.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from netwright.support.errors import NetwrightError


def native_digest(loader: str, data: bytes) -> str:
    return hashlib.sha256(loader.encode() + data).hexdigest()[:32]


def run_loader(loader: str) -> Any:
    """Its class `MachineCode`, which raises our own kind of error."""
    names: dict[str, Any] = {}
    exec(compile(loader, "<the loader of native code>", "exec"), names)
    names["NetwrightError"] = NetwrightError
    return names["MachineCode"]


_shared_loader = cache(run_loader)
"""So that models share their threads."""


@dataclass(frozen=True)
class NativeCode:
    """It can be saved on any machine, since it is loaded only when it is needed."""

    loader: str
    """Defines `MachineCode(data, threads)`, which generated Python calls as `native`."""
    data: bytes
    threads: int | None = None

    @cached_property
    def loaded(self) -> Callable[..., None]:
        """An error if this machine cannot run it."""
        return _shared_loader(self.loader)(self.data, self.threads)  # type: ignore[no-any-return]

    def __call__(self, *arguments: Any) -> Any:
        return self.loaded(*arguments)

    def __reduce__(self) -> tuple[Callable[..., "NativeCode"], tuple[object, ...]]:
        return _unpickled, (self.loader, self.data, self.threads, native_digest(self.loader, self.data))


def check_digest(loader: str, data: bytes, digest: str, where: str | None = None) -> None:
    if native_digest(loader, data) != digest:
        raise NetwrightError("the machine code or its loader is damaged, or belongs to another model", where)


def _unpickled(loader: str, data: bytes, threads: int | None, digest: str) -> NativeCode:
    check_digest(loader, data, digest)
    return NativeCode(loader, data, threads)
