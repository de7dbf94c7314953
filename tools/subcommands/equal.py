"""Compare two graphs; the status is 1 if they differ."""

import argparse

import netwright as nw
from netwright.tools.commands import InputFile
from netwright.tools.options import MODEL_HELP


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", help=MODEL_HELP)
    parser.add_argument("second", metavar="B")


def main(args: argparse.Namespace) -> int:
    difference = nw.difference(InputFile.read(args.first).model(), InputFile.read(args.second).model())
    print(difference or "the graphs are equal")
    return int(difference is not None)
