"""Compile a model to a folder that needs only NumPy."""

import argparse
from pathlib import Path

from netwright.compiler.folder_writer import check_replaceable
from netwright.support.errors import errors_at
from netwright.tools.models import add_compile_options, compile_model, read_inputs
from netwright.tools.options import MODEL_HELP, Collect, named_file, named_size
from netwright.tools.progress import progress


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    help = "the folder to write; an earlier compiled folder is replaced"
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help=help)
    help = "fix a symbolic size; the others stay free"
    parser.add_argument("--dim", type=named_size, action=Collect, default={}, metavar="NAME=N", help=help)
    help = "fix the value of an ONNX model's input, and remove that input"
    parser.add_argument("--constant", type=named_file, action=Collect, default={}, metavar="NAME=FILE.npy", help=help)
    help = "let Netwright compile again for sizes that fail a guard; default: where that adds little to the folder"
    parser.add_argument("--keep-graph", action=argparse.BooleanOptionalAction, help=help)
    help = "numpy, the default; or native, for machine code that needs this machine's kind of CPU, or that of --cpu"
    parser.add_argument("--backend", choices=("numpy", "native"), default="numpy", help=help)
    add_compile_options(parser)


def main(args: argparse.Namespace) -> None:
    check_replaceable(args.output)
    constants = read_inputs(args.constant)
    with errors_at(args.model):
        model = compile_model(args, backend=args.backend, cross_compile=True, dims=args.dim, constants=constants)
        with progress("writing"):
            model.save(args.output, args.keep_graph)
