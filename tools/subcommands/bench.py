"""Measure a model's latency and memory, beside ONNX Runtime where that is installed."""

import argparse
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import netwright as nw
from netwright.compiler.model import OpProfile
from netwright.runtime.arrays import Array
from netwright.runtime.context import Context
from netwright.support.errors import errors_at
from netwright.support.links import is_stream
from netwright.tools import peer, timing
from netwright.tools.models import add_run_options, complete_inputs, model_to_run, read_inputs
from netwright.tools.options import positive
from netwright.tools.progress import progress
from netwright.tools.reporting import printable


def add_options(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser)
    help = f"how many turns of {timing.RUNS_PER_TURN} timed runs; default: %(default)s"
    parser.add_argument("--rounds", type=positive, default=timing.ROUNDS, metavar="N", help=help)
    parser.add_argument("--profile", action="store_true", help="give time and GFLOP/s for each op instead")


def main(args: argparse.Namespace) -> None:
    given = read_inputs(args.input)
    with errors_at(args.model):
        model = model_to_run(args)
        inputs = complete_inputs(model, given, args)
        if args.profile:
            with progress("profiling"):
                ops = model.profile(inputs, args.rounds * timing.RUNS_PER_TURN)
            _print_profile(ops)
        else:
            _compare(model, inputs, args)


def _runner(args: argparse.Namespace) -> timing.Runner:
    return model_to_run(args).run


def _compare(model: nw.CompiledModel, inputs: dict[str, Array], args: argparse.Namespace) -> None:
    with progress("warming up"):
        model.run(inputs)
    arrays = dict(zip((input.name for input in model.signature.inputs), model.signature.bind(inputs)[0]))
    inputs = {name: arrays[name] for name in inputs}  # ONNX Runtime converts no element types.
    runners: dict[str, timing.Runner] = {"Netwright": model.run}
    makers: list[Callable[[], timing.Runner]] = [partial(_runner, args)]
    if Path(args.model).suffix.lower() == ".onnx" and not is_stream(Path(args.model)) and peer.is_installed():
        makers.append(partial(peer.runner, args.model, args.threads))
        try:
            with progress("loading into ONNX Runtime"):
                (run := makers[-1]())(inputs)
            runners["ONNX Runtime"] = run
        except Exception as error:  # Its errors have no common base.
            print(f"note: ONNX Runtime cannot run this model: {error}", file=sys.stderr)
    times = timing.take_turns(*(partial(run, inputs) for run in runners.values()), rounds=args.rounds)
    with progress("measuring memory"):
        model.context.device = Context().device  # So that the arena is allocated again, and counts.
        allocated = timing.peak_allocated(partial(model.run, inputs))
        can_load_again = args.model != "-" and not is_stream(Path(args.model))
        resident = [timing.peak_resident(make, inputs) if can_load_again else None for make in makers[: len(runners)]]
    rows = [
        ["median latency, ms", *(f"{seconds * 1e3:.3f}" for seconds in times)],
        ["peak memory of the process, MB", *map(_megabytes, resident)],
        ["peak memory of one run, MB", *map(_megabytes, [allocated, None][: len(runners)])],
    ]
    _print_table([["", *runners], *rows])
    if len(times) > 1:
        print(f"\nNetwright takes {times[0] / times[1]:.2f} times as long as ONNX Runtime.")


def _megabytes(count: int | None) -> str:
    return "-" if count is None else f"{count / 1e6:.1f}"


def _print_profile(ops: Sequence[OpProfile]) -> None:
    total = sum(op.seconds for op in ops)

    def cells(group: Sequence[OpProfile]) -> list[str]:
        seconds, operations = sum(op.seconds for op in group), sum(op.operations for op in group)
        rate = f"{operations / seconds / 1e9:.1f}" if operations and seconds else "-"
        return [f"{seconds * 1e3:.3f}", f"{seconds / total if total else 0:.1%}", rate]

    headings, ops = ["ms", "share", "GFLOP/s"], sorted(ops, key=lambda op: -op.seconds)
    by_node = [[printable(op.node), op.kind, *cells([op])] for op in ops]
    _print_table([["node", "work", *headings], *by_node], texts=2)
    kinds = [[op for op in ops if op.kind == kind] for kind in dict.fromkeys(op.kind for op in ops)]
    kinds.sort(key=lambda group: -sum(op.seconds for op in group))
    print()
    _print_table([["work", *headings], *([group[0].kind, *cells(group)] for group in kinds), ["all", *cells(ops)]])


def _print_table(rows: Sequence[Sequence[str]], texts: int = 1) -> None:
    """The first `texts` columns are text, and the others numbers."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        print(*(cell.ljust(widths[i]) if i < texts else cell.rjust(widths[i]) for i, cell in enumerate(row)), sep="  ")
