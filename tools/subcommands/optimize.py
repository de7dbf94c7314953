"""Run the default graph passes."""

import argparse

import netwright as nw
from netwright.tools.commands import InputFile
from netwright.tools.options import MODEL_HELP, add_inference_options


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="IN", help=MODEL_HELP)
    parser.add_argument("-o", "--output", required=True, metavar="OUT.mlir")
    add_inference_options(parser)


def main(args: argparse.Namespace) -> None:
    nw.save(
        nw.optimize(InputFile.read(args.model).model(args.freeze_initializers), inference=args.inference), args.output
    )
