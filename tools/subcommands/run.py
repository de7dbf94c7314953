"""Run a model, and print or save its outputs."""

import argparse
import sys

import numpy as np

from netwright.runtime.allocators import CountingAllocator
from netwright.runtime.arrays import Array
from netwright.runtime.context import Context
from netwright.support.errors import errors_at
from netwright.support.outputs import check_writable
from netwright.tools.arrays import check_can_hold, flattened, save_arrays
from netwright.tools.commands import check_is_not_the_model, output_path, remarks_beside
from netwright.tools.models import add_run_options, complete_inputs, model_to_run, read_inputs, type_text
from netwright.tools.reporting import printable
from netwright.tools.timing import peak_allocated


def add_options(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser)
    help = "save the outputs, and print only their types; .npy takes a single one, and - is standard output"
    parser.add_argument("-o", "--output", type=output_path, metavar="OUT.npz", help=help)
    parser.add_argument("--peak-memory", action="store_true", help="report the most memory that the run held")


def main(args: argparse.Namespace) -> None:
    if args.output:
        check_writable(args.output)
        check_is_not_the_model(args.output, args.model)
    given, counter = read_inputs(args.input), CountingAllocator()
    with errors_at(args.model):
        model = model_to_run(args, Context.using(counter) if args.peak_memory else None)
        if args.output:
            check_can_hold(args.output, list(model.signature.outputs))
        inputs = complete_inputs(model, given, args)
        outputs: dict[str, Array] = {}
        if args.peak_memory and args.backend == "reference":
            # Its ops take their memory from NumPy, not from the context.
            counter.peak = peak_allocated(lambda: outputs.update(model.run(inputs)))
        else:
            outputs = model.run(inputs)
    if args.peak_memory:
        print(f"note: peak memory {counter.peak} bytes, besides inputs and weights", file=sys.stderr)
    if args.output:
        save_arrays(args.output, flattened(outputs))
    for name, array in outputs.items():
        print(f"{printable(name)}: {type_text(array)}", file=remarks_beside(args.output))
        for tensor in () if args.output else flattened({name: array}).values():
            print(np.array2string(tensor, separator=", ", precision=6, suppress_small=False, threshold=256))
