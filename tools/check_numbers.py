"""`%check-numbers FILE PIPELINE...`: each pipeline must keep the results of every function in FILE."""

import argparse
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import netwright as nw
from netwright.checking import Baseline, NothingCompared, ResultsDiffer
from netwright.ir.functions import entry_points
from netwright.rewrite.pass_manager import run_passes
from netwright.tools.commands import exit_status
from netwright.tools.options import add_load_option
from netwright.tools.plugin_options import with_plugins
from netwright.transforms import parse_pipeline


def _check(args: argparse.Namespace) -> None:
    before = nw.load(args.file)
    baselines = [Baseline(before, entry=function.sym_name.data) for function in entry_points(before)]
    for pipeline in args.pipelines:
        after = before.clone()
        run_passes(after, parse_pipeline(pipeline))
        # Through the text, so that this also shows that the level prints and parses back.
        with tempfile.TemporaryDirectory() as folder:
            nw.save(after, saved := Path(folder) / "after.mlir")
            after = nw.load(saved)
        try:
            for baseline in baselines:
                baseline.check(after)
        except (ResultsDiffer, NothingCompared) as error:
            raise nw.NetwrightError(f"after '{pipeline}': {error}", args.file) from None


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("%check-numbers", description="Check that each pipeline keeps the results.")
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("pipelines", nargs="+", metavar="PIPELINE")
    add_load_option(parser)
    args = parser.parse_args(argv)
    return exit_status(lambda: with_plugins(args.load, lambda: _check(args)))


if __name__ == "__main__":
    sys.exit(main())
