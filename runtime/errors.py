"""The error that bad input causes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class NetwrightError(Exception):
    """A problem in what the user gave us: `where` names the place, `message` the cause."""

    def __init__(self, message: str, where: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.where = where

    def __str__(self) -> str:
        return f"{self.where}: {self.message}" if self.where else self.message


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
def memory_errors() -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise NetwrightError(f"the model needs more memory than there is: {error}") from None
