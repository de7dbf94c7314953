"""Messages on standard error."""

import sys
from pathlib import Path

from netwright.support.errors import NetwrightError

STANDARD_INPUT = Path("<stdin>")


def printable(text: str) -> str:
    """Text from a model must not steer the terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def report(error: NetwrightError) -> None:
    place = f"{printable(error.where)}: " if error.where else ""
    print(f"{place}error: " + "\n".join(map(printable, error.message.split("\n"))), file=sys.stderr)
