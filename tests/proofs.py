"""`make prove`: `netwright prove` on every pass from graph to graph, with its lit file as the seed.

It records the counts for the pass reference. `--planted` tests the prover instead, on patterns that lose a guard.
"""

import argparse
import gc
import json
import sys
from contextlib import suppress
from pathlib import Path

from netwright.checking.prove.campaign import NothingFires, prove
from netwright.ir.functions import defined_functions
from netwright.rewrite.driver import PatternPass, pattern_name
from netwright.rewrite.pass_manager import run_passes
from netwright.text.printer import module_text
from netwright.transforms import PASSES, pass_named
from tests.checking.planted import SEEDS, is_refuted, planted_passes
from tests.helpers import parse
from tests.transforms.test_completeness import checked_pipelines, lit_file, load

RECORD = Path(__file__).parents[1] / "docs/generators/proofs.json"


def candidates():
    """`prove` itself finds out which of them rewrite graphs."""
    kinds = (pass_named(name) for name in PASSES if PASSES.module_of(name).startswith("netwright."))
    return [kind.name for kind in kinds if issubclass(kind, PatternPass) and not hasattr(kind, "CHANGES_RESULTS")]


def seeds_of(name):
    """The graphs as the pass gets them in its lit file, and the pass: once more for options that add a pattern."""
    known = set()
    for *preparation, step in checked_pipelines(name):
        if not known.issuperset(names := list(map(pattern_name, step.patterns()))):
            known.update(names)
            run_passes(module := load(lit_file(name)).clone(), preparation)
            yield module, step


def reports(name, functions=None, **options):
    """With `functions`, only so many of the file's are seeds."""
    found = {}
    for module, step in seeds_of(name):
        for function in list(defined_functions(module))[functions:] if functions else ():
            function.detach()
        with suppress(NothingFires):
            found |= {report.name: report for report in prove(module, [step], **options)}
    return found.values()


def wrong_among_ours(names, **options):
    record = json.loads(RECORD.read_text())
    for name in names:
        record[name] = {}
        for report in reports(name, **options):
            print(f"{name}:", "\n".join(report.lines()), flush=True)
            record[name][report.name] = f"{report.proved}/{report.variants}"
            if report.counter_example:
                print(module_text(report.counter_example.case.module))
                yield report.name
        RECORD.write_text(json.dumps({name: record[name] for name in sorted(record) if record[name]}, indent=1) + "\n")


def misjudged_among_planted(names, **options):
    planted = planted_passes()
    for name in names:
        (report,) = prove(parse(SEEDS[name]), [planted(name, guarded=True)], **options)
        refuted = is_refuted(name, planted(name, guarded=False), options["seed"])
        print(*report.lines(), f"  without its guard: {'refuted' if refuted else 'MISSED'}", sep="\n", flush=True)
        if report.counter_example:
            print(module_text(report.counter_example.case.module))
        if report.counter_example or not refuted:
            yield name


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="of passes, or of planted patterns; default: all")
    parser.add_argument("--planted", action="store_true")
    parser.add_argument("--variants", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    gc.set_threshold(100_000)
    check, every = (misjudged_among_planted, SEEDS) if args.planted else (wrong_among_ours, candidates())
    failed = list(check(args.names or every, variants=args.variants, seed=args.seed))
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
