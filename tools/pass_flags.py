"""`mlir-opt`'s ways with flags: one dash does for two, and each pass is a flag."""

import argparse
from collections.abc import Iterator, Sequence

from netwright.rewrite.pass_registry import PASSES, stock_passes
from netwright.support.errors import unknown_name
from netwright.support.registry import absent_plugins


def in_long_form(parser: argparse.ArgumentParser, words: Sequence[str]) -> Iterator[str]:
    """`-stats` becomes `--stats`, and `--differentiate=of=y` becomes `--passes=differentiate{of=y}`."""
    flags = [flag for action in parser._actions for flag in action.option_strings]
    for index, word in enumerate(words):
        flag, equals, value = word.partition("=")
        name = flag.lstrip("-")
        if word == "--":
            yield from words[index:]
            return
        if name == flag or flag in flags or not name[:1].isalpha():
            yield word
        elif f"--{name}" in flags:
            yield f"--{name}{equals}{value}"
        elif name in PASSES or name in stock_passes():
            yield f"--passes={name}" + f"{{{value}}}" * bool(value)
        elif flag[:2] in flags and "-" not in name:
            yield word  # A short flag with its value, as in -oout.mlir.
        else:
            choices = [*flags, *(f"--{each}" for each in (*PASSES, *stock_passes()))]
            parser.error(unknown_name("flag or pass", flag, choices).message + absent_plugins())
