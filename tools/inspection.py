"""The options of `netwright-opt` that watch passes at work. They write to standard error."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any, TextIO

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from netwright.rewrite.driver import watching
from netwright.rewrite.nested_pass import unnested
from netwright.rewrite.pass_manager import Observer, Pipeline, flatten
from netwright.support.errors import NetwrightError, unknown_name
from netwright.text.printer import PrintOptions
from netwright.tools.ir_dumps import IrDumps, add_dump_options
from netwright.tools.options import add_input_options, add_tolerance_option

if TYPE_CHECKING:
    from netwright.checking import NumericsVerifier
    from netwright.rewrite.explain import Explainer
    from netwright.rewrite.statistics import Statistics
    from netwright.tools.viewer.history import Stories


class _Stream(argparse.Action):
    """Where a report goes: MLIR's tools write theirs to standard error, and xDSL's to standard output."""

    def __call__(self, parser: argparse.ArgumentParser, args: argparse.Namespace, _: Any, flag: Any = None) -> None:
        setattr(args, self.dest, sys.stderr if flag.startswith("--mlir") else sys.stdout)


def add_inspection_options(parser: argparse.ArgumentParser) -> None:
    help = "run the program after every pass, and name the first pass and pattern that change a result"
    parser.add_argument("--verify-numerics", action="store_true", help=help)
    add_input_options(parser)
    add_tolerance_option(parser)
    help = "say why the patterns of a pass, or of a pipeline, declined the ops that they nearly match"
    parser.add_argument("--explain", action="append", default=[], metavar="PASS", help=help)
    help = "say what each pass makes of an op, given by its node's name, its line, its %%value or its kind"
    parser.add_argument("--history", action="append", default=[], metavar="OP", help=help)
    parser.add_argument("--stats", action="store_true", help="give the tries, hits and time of each pattern")
    parser.add_argument("--print-ir-after-change", action="store_true", help="print what each pass changed, as a diff")
    add_dump_options(parser)
    help = "say how long each pass takes; under the first name on standard output, as xdsl-opt does"
    parser.add_argument("--time-passes", "--mlir-timing", action=_Stream, nargs=0, help=help)


def check_inspection_options(parser: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    for option in ("input", "dim", "seed", "tolerance"):
        if getattr(args, option) and not args.verify_numerics:
            parser.error(f"--{option} does nothing without --verify-numerics")
    if args.explain and not args.passes:
        parser.error(f"--explain needs a pipeline to run, as in -p optimize or -p {args.explain[0]}")
    if args.history and not args.passes:
        parser.error("--history needs a pipeline to run, as in -p optimize")


def _say(*lines: object) -> None:
    for line in lines:
        print(line, file=sys.stderr)


def _leaves(passes: Sequence[ModulePass]) -> dict[str, list[str]]:
    """For each pass and pipeline, at any depth, the passes that it stands for."""
    found = {step.name: [leaf.name for leaf in flatten([step])] for step in passes}
    for _, step in map(unnested, passes):
        found |= _leaves(step.passes()) if isinstance(step, Pipeline) else {}
    return found


def _leaves_named(passes: Sequence[ModulePass], flag: str, names: Sequence[str]) -> list[str]:
    leaves = _leaves(passes) if names else {}
    for name in names:
        if name not in leaves:
            raise NetwrightError(f"{flag} needs a pass of the pipeline: {unknown_name('pass', name, leaves)}")
    return list(dict.fromkeys(leaf for name in names for leaf in leaves[name]))


def _explainer(passes: Sequence[ModulePass], names: Sequence[str]) -> "Explainer":
    from netwright.rewrite.explain import Explainer

    return Explainer(list(flatten(passes)), _leaves_named(passes, "--explain", names))


class _Timing(list[tuple[str, float]]):
    def __call__(self, step: ModulePass, module: ModuleOp, seconds: float) -> None:
        self.append((step.name, seconds))

    def report(self, stream: TextIO) -> None:
        total = sum(seconds for _, seconds in self)
        print(f"// Execution time report\n// Total Execution Time: {total:.4f} seconds", file=stream)
        for name, seconds in self:
            print(f"// Pass {name} took {seconds:.4f} seconds ({seconds / total:.1%})", file=stream)


def _differ(module: ModuleOp) -> Observer:
    from netwright.text.diff import TextHistory

    history = TextHistory(module)

    def show(step: ModulePass, module: ModuleOp, seconds: float) -> None:
        if lines := list(history.diff()):
            _say(f"// IR changed by {step.name}:", *lines)

    return show


def _verifier(module: ModuleOp, args: argparse.Namespace) -> "NumericsVerifier":
    from netwright.checking import NumericsVerifier, Tolerances
    from netwright.tools.models import read_inputs

    tolerances = Tolerances(args.tolerance)
    return NumericsVerifier(module, read_inputs(args.input), dims=args.dim, seed=args.seed, tolerances=tolerances)


def _statistics() -> "Statistics":
    from netwright.rewrite.statistics import Statistics

    return Statistics()


def _stories(module: ModuleOp, names: Sequence[str]) -> "Stories":
    from netwright.tools.viewer.history import Stories

    return Stories(module, names)


@contextmanager
def inspection(
    args: argparse.Namespace, options: PrintOptions, module: ModuleOp, passes: Sequence[ModulePass]
) -> Iterator[list[Observer]]:
    """Gives the observers for a run of `passes` in the block, and reports after it."""
    explainer = _explainer(passes, args.explain) if args.explain else None
    statistics = _statistics() if args.stats else None
    stories = _stories(module, args.history) if args.history else None
    differ = _differ(module) if args.print_ir_after_change else None
    verifier = _verifier(module, args) if args.verify_numerics else None
    timing, dumps = _Timing(), IrDumps(args, options, module, list(flatten(passes)), partial(_leaves_named, passes))
    try:
        with (
            watching(*filter(None, [statistics, explainer, stories])),
            stories.recording() if stories else nullcontext(),
        ):
            yield [timing, *filter(None, [stories, explainer, statistics, differ, verifier]), dumps]
    except Exception:
        dumps.failed()
        raise
    finally:
        if stories:
            _say(*stories.lines())
    if args.time_passes:
        timing.report(args.time_passes)
    if explainer:
        _say(*explainer.lines())
    if statistics:
        _say(statistics)
    if verifier:
        _say(f"note: {verifier.summary()}")
