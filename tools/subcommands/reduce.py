"""Shrink a model that a pipeline miscompiles or crashes on, and write it as a lit test."""

import argparse
from pathlib import Path

import netwright as nw
from netwright.support.errors import errors_at
from netwright.tools.commands import check_lit_output
from netwright.tools.input_file import InputFile
from netwright.tools.models import read_inputs
from netwright.tools.options import add_input_options, add_tolerance_option
from netwright.tools.progress import progress


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=".onnx, .onnxtxt or a graph in .mlir; - is standard input")
    help = "the passes that go wrong; default: %(default)s"
    parser.add_argument("-p", "--passes", default="optimize,lower", metavar="PIPELINE", help=help)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="TEST.mlir", help="the test to write")
    parser.add_argument("--entry", metavar="FUNCTION", help="the function to reduce; default: main, or the only one")
    add_input_options(parser)
    add_tolerance_option(parser)


def main(args: argparse.Namespace) -> None:
    from netwright.checking import Tolerances
    from netwright.checking.cases import ops_of
    from netwright.checking.reducer import reduce
    from netwright.ir.functions import entry_function
    from netwright.tools.lit_tests import LitTest
    from netwright.transforms import parse_pipeline

    check_lit_output(args.output, args.model)
    steps, inputs, tolerances = parse_pipeline(args.passes), read_inputs(args.input), Tolerances(args.tolerance)
    with errors_at(args.model), progress("reducing") as advance:
        module = nw.load(InputFile.read(args.model).model(), keep_nodes=False)
        reduced = reduce(
            module,
            steps,
            inputs,
            dims=args.dim,
            seed=args.seed,
            tolerances=tolerances,
            entry=args.entry,
            on_progress=lambda case: advance(f"{len(case.ops)} ops"),
        )
        test = LitTest.of(reduced, tolerances)
    test.save(args.output, args.load, tolerances)
    count = len(ops_of(entry_function(module, args.entry)))
    print(test.symptom)
    print(f"{args.output}: {len(reduced.case.ops)} of {count} ops, with the pipeline {test.pipeline}")
