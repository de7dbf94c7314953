"""`netwright`: run, optimise and compare models."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import netwright as nw
from netwright.backends import BACKENDS
from netwright.runtime.allocators import CountingAllocator
from netwright.runtime.arrays import Array
from netwright.runtime.context import Context
from netwright.runtime.errors import errors_at
from netwright.runtime.samples import random_inputs
from netwright.tools.arrays import read_array, save_arrays
from netwright.tools.commands import InputFile, add_inference_options, add_places_option, exit_status


def _named_file(text: str) -> tuple[str, Path]:
    name, equals, file = text.partition("=")
    if not (name and equals and file):
        raise argparse.ArgumentTypeError(f"expected NAME=FILE.npy, not {text!r}")
    return name, Path(file)


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"expected a whole number, not {text!r}")
    return int(text)


def _positive(text: str) -> int:
    if _count(text) == 0:
        raise argparse.ArgumentTypeError("expected 1 or more")
    return int(text)


def _named_size(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"expected NAME=N, not {text!r}")
    return name, _count(size)


def _argument_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("netwright", description="Run and optimise neural networks.")
    parser.add_argument("--version", action="version", version=f"netwright {nw.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    model_help = ".onnx, .onnxtxt or .mlir at any level; - is MLIR on standard input"

    run = commands.add_parser("run", help="run a model", description="Run a model, and print or save its outputs.")
    run.set_defaults(command=_run)
    run.add_argument("model", metavar="MODEL", help=model_help)
    run.add_argument(
        "--input",
        type=_named_file,
        action="append",
        default=[],
        metavar="NAME=FILE.npy",
        help="an input; the others get seeded random values",
    )
    run.add_argument(
        "--dim",
        type=_named_size,
        action="append",
        default=[],
        metavar="NAME=N",
        help="a symbolic size, for the random inputs",
    )
    run.add_argument("--backend", choices=BACKENDS, default="numpy")
    run.add_argument("--threads", type=_positive, metavar="N", help="the most threads to use")
    run.add_argument("--entry", metavar="FUNCTION", help="the function to run; default: main, or the only one")
    run.add_argument("--seed", type=_count, default=0, metavar="N", help="for the random inputs")
    run.add_argument(
        "-o", "--output", type=Path, metavar="OUT.npz", help="save the outputs, and print only their types"
    )

    run.add_argument("--peak-memory", action="store_true", help="report the most memory that the run held")
    add_places_option(run)
    add_inference_options(run)

    optimize = commands.add_parser("optimize", help="run the default graph passes")
    optimize.set_defaults(command=_optimize)
    optimize.add_argument("model", metavar="IN", help=model_help)
    optimize.add_argument("-o", "--output", required=True, metavar="OUT.mlir")
    add_inference_options(optimize)

    equal = commands.add_parser("equal", help="compare two graphs; the status is 1 if they differ")
    equal.set_defaults(command=_equal)
    equal.add_argument("first", metavar="A", help=model_help)
    equal.add_argument("second", metavar="B")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = _argument_parser()
    args = parser.parse_args(argv)
    for option in ("input", "dim"):
        names = [name for name, _ in getattr(args, option, ())]
        if len(set(names)) < len(names):
            parser.error(f"--{option} names {max(names, key=names.count)!r} twice")
    return exit_status(lambda: args.command(args))


def _run(args: argparse.Namespace) -> None:
    given = {name: read_array(path, name) for name, path in args.input}
    counter = CountingAllocator()
    with errors_at(args.model):
        model = nw.compile(
            InputFile.read(args.model).model(args.freeze_initializers),
            args.backend,
            args.threads,
            places=args.places,
            inference=args.inference,
            context=Context.using(counter) if args.peak_memory else None,
            entry=args.entry,
        )
        made_up = random_inputs(model.signature, given, dict(args.dim), args.seed)
        for name, array in made_up.items():
            print(f"note: input {name!r} is random: {_type_text(array)}, seed {args.seed}", file=sys.stderr)
        outputs = model.run(given | made_up)
    if args.peak_memory:
        print(f"note: peak memory {counter.peak} bytes, besides inputs and weights", file=sys.stderr)
    if args.output:
        save_arrays(args.output, outputs)
    for name, array in outputs.items():
        print(f"{name}: {_type_text(array)}")
        if not args.output:
            print(np.array2string(array, separator=", ", precision=6, suppress_small=False, threshold=256))


def _type_text(array: Array) -> str:
    return f"{array.dtype.name}{list(array.shape)}"


def _optimize(args: argparse.Namespace) -> None:
    nw.save(
        nw.optimize(InputFile.read(args.model).model(args.freeze_initializers), inference=args.inference), args.output
    )


def _equal(args: argparse.Namespace) -> int:
    difference = nw.difference(InputFile.read(args.first).model(), InputFile.read(args.second).model())
    print(difference or "the graphs are equal")
    return int(difference is not None)
