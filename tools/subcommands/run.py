"""Run a model, and print or save its outputs."""

import argparse
import sys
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
from netwright.tools.commands import InputFile
from netwright.tools.options import MODEL_HELP, add_inference_options, add_input_options, add_places_option, positive


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    add_input_options(parser)
    parser.add_argument("--backend", choices=BACKENDS, default="numpy")
    parser.add_argument("--threads", type=positive, metavar="N", help="the most threads to use")
    parser.add_argument("--entry", metavar="FUNCTION", help="the function to run; default: main, or the only one")
    help = "save the outputs, and print only their types"
    parser.add_argument("-o", "--output", type=Path, metavar="OUT.npz", help=help)
    parser.add_argument("--peak-memory", action="store_true", help="report the most memory that the run held")
    add_places_option(parser)
    add_inference_options(parser)


def main(args: argparse.Namespace) -> None:
    given = {name: read_array(path, name) for name, path in args.input.items()}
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
        made_up = random_inputs(model.signature, given, args.dim, args.seed)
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
