"""Compare two graphs; the status is 1 if they differ."""

import argparse

import netwright as nw
from netwright.tools.input_file import InputFile
from netwright.tools.options import MODEL_HELP
from netwright.tools.reporting import printable


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", help=MODEL_HELP)
    parser.add_argument("second", metavar="B", help="the graph to compare it with")


def main(args: argparse.Namespace) -> int:
    if args.first == args.second == "-":
        raise nw.NetwrightError("only one of the two graphs can come from standard input")
    difference = nw.difference(InputFile.read(args.first).model(), InputFile.read(args.second).model())
    print("\n".join(map(printable, difference.split("\n"))) if difference else "the graphs are equal")
    return int(difference is not None)
