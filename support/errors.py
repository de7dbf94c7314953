"""The error that bad input causes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from os import PathLike


class NetwrightError(Exception):
    """The error for bad input. `where` is its location, and `message` its cause."""

    def __init__(self, message: str, where: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.where = where

    def __str__(self) -> str:
        return f"{self.where}: {self.message}" if self.where else self.message


class Unsupported(NetwrightError):
    """The input may well be valid, but Netwright cannot compute it."""


class OwnFault(NetwrightError):
    """A check of Netwright's own work has failed, on input in which it found nothing wrong."""


@contextmanager
def errors_at(where: str | None) -> Iterator[None]:
    """Give `where` to the errors raised inside that name no place yet."""
    try:
        yield
    except NetwrightError as error:
        error.where = error.where or where
        raise


def unknown_name(kind: str, name: str, known: Iterable[str]) -> NetwrightError:
    """The error for a name that is not among `known`, with the likeliest alternatives."""
    names = list(known)
    message = f"unknown {kind} {name!r}"
    if len(names) <= 8:
        return NetwrightError(f"{message}; the choices are: {', '.join(map(repr, names)) or 'none'}")
    if close := get_close_matches(name, names, n=1):
        return NetwrightError(f"{message}; did you mean {close[0]!r}?")
    return NetwrightError(message)


@contextmanager
def file_errors(path: PathLike[str], action: str) -> Iterator[None]:
    if "\0" in str(path):
        raise NetwrightError(f"{str(path)!r} is not the name of a file")
    try:
        yield
    except BrokenPipeError:  # The reader has had enough, which is no fault of the file.
        raise
    except OSError as error:
        raise NetwrightError(f"cannot {action} the file: {error.strerror or error}", str(path)) from None


@contextmanager
def memory_errors() -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        cause = f": {error}" if str(error) else ""
        raise NetwrightError(f"the model needs more memory than there is{cause}") from None
