"""Docstrings and help as Markdown."""

import re
from inspect import cleandoc, getfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIT = ROOT / "tests/lit"


def escaped(text):
    """Code in backticks stays as it is."""
    return re.sub(r"(`[^`]*`)|([*<\\]|(?<=\])\()", lambda match: match[1] or f"\\{match[2]}", text)


def prose(documented):
    """An object's own docstring. An indented paragraph is code."""
    paragraphs = cleandoc(documented.__doc__ or "").split("\n\n")
    return "\n\n".join(text if text.startswith("    ") else escaped(text) for text in paragraphs)


def summary(documented):
    return " ".join(prose(documented).partition("\n\n")[0].split())


def table(header, rows):
    """Nothing, if there are no rows."""
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]]) if lines[1:] else ""


def fenced(language, lines):
    return "\n".join([f"```{language}", *lines, "```"])


def anchor(heading):
    """As GitHub makes it."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def entry_link(name):
    return f"[`{name}`](#{anchor(name)})"


def file_link(path):
    relative = Path(path).resolve().relative_to(ROOT).as_posix()
    return f"[{relative}](../../{relative})"


def source_link(defined):
    return file_link(getfile(defined))
