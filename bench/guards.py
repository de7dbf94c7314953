"""The power of `netwright prove`: each `ensure` of our graph patterns is taken out in turn.

Run `python -m bench.guards`. A search for each guard would take hours. So each pattern is searched once, as it is, and
a variant on which a guard fails is tried again without that guard. `guards.txt` lists the guards that the results do
not need. Any other that is not refuted gets a whole search of its own, and if that fails too, it counts as missed.
"""

import argparse
import ast
import gc
import sys
import warnings
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import numpy as np

from netwright.checking.prove.campaign import NothingFires, campaigns
from netwright.rewrite import patterns
from tests.proofs import candidates, seeds_of

HARMLESS = Path(__file__).with_suffix(".txt")
REPLAYS = 100
"""For one guard in one pattern."""


@cache
def guards_in(file):
    """By line. A guard is named by its file, its function and its reason."""
    functions = (node for node in ast.walk(ast.parse(Path(file).read_text())) if isinstance(node, ast.FunctionDef))
    return {
        node.lineno: f"{Path(file).stem}.{function.name}: {ast.unparse(node.args[1]).removeprefix('f')[1:-1]}"
        for function in functions
        for node in ast.walk(function)
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "ensure"
    }


class Switchable:
    """Stands in for `ensure`."""

    def __init__(self):
        self.ensure, self.removed, self.failed, self.reached = patterns.ensure, None, set(), set()
        for module in [module for name, module in sys.modules.items() if name.startswith("netwright.")]:
            if vars(module).get("ensure") is self.ensure:
                module.ensure = self

    def __call__(self, condition, reason):
        caller = sys._getframe(1)
        self.reached.add(guard := guards_in(caller.f_code.co_filename)[caller.f_lineno])
        if not condition:
            self.failed.add(guard)
        if guard != self.removed:
            self.ensure(condition, reason)


def verdict(campaign):
    return "a wrong result" if campaign.wrong else "an error" if campaign.crashed else None


def survey(campaign, guards, refuted, variants):
    """Runs no graph that the intact pattern gives, since `make prove` does. Gives how often each guard failed."""
    visit, replays = campaign.visit, Counter()
    judge = type(campaign)(campaign.claim, campaign.seeds[:1], [], 0)

    def agrees(*_):
        campaign.passed.append(None)
        return True

    def visit_without_guards(sketch, **options):
        guards.failed.clear()
        visit(sketch, **options)
        for guard in sorted(guards.failed - refuted.keys()):
            if replays[guard] < REPLAYS * variants // 100:
                guards.removed, judge.seen, judge.passed, judge.wrong, judge.crashed = guard, set(), [], None, None
                judge.visit(sketch, **options)
                guards.removed = None
                replays[guard] += 1 + 3 * len(judge.passed)
                refuted.update({guard: verdict(judge)} if verdict(judge) else {})

    campaign.agrees, campaign.visit = agrees, visit_without_guards
    for _ in campaign.search(variants):
        pass
    return replays


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("passes", nargs="*", default=candidates())
    parser.add_argument("--survey", type=int, default=100, help="variants of each pattern")
    parser.add_argument("--search", type=int, default=300, help="variants for a guard that is left")
    args = parser.parse_args()
    gc.set_threshold(100_000)
    np.seterr(all="ignore")
    warnings.simplefilter("ignore")
    seeds = [seed for name in args.passes for seed in seeds_of(name)]
    guards, refuted, users = Switchable(), {}, defaultdict(list)
    for module, step in seeds:
        for _, make in campaigns(module, step, 0):
            guards.reached = set()
            try:
                if campaign := make():
                    failures = survey(campaign, guards, refuted, args.survey)
                    for guard in guards.reached:
                        users[guard].append((failures[guard], make))
            except NothingFires:
                break
        print(f"{step.name}: {len(refuted)} of {len(users)} guards so far", file=sys.stderr, flush=True)
    lines = (line for line in HARMLESS.read_text().splitlines() if line and not line.startswith("#"))
    harmless = {guard: why for why, guard in (line.split(maxsplit=1) for line in lines)}
    for guard in sorted(users.keys() - refuted.keys() - harmless.keys()) if args.search else ():
        guards.removed = guard
        campaign = max(users[guard], key=lambda user: user[0])[1]()
        for _ in campaign.search(args.search):
            if campaign.crashed:
                break
        refuted.update({guard: verdict(campaign)} if verdict(campaign) else {})
        print(f"{guard}: {verdict(campaign) or 'missed'}", file=sys.stderr, flush=True)
    outcomes = {guard: refuted.get(guard) or harmless.get(guard, "MISSED") for guard in sorted(users)}
    print(*(f"{outcome:15} {guard}" for guard, outcome in outcomes.items()), sep="\n")
    counts = Counter(outcomes.values())
    print(f"{len(users)} guards: {', '.join(f'{count} {outcome}' for outcome, count in counts.most_common())}")
    unsound = len(refuted) + counts["MISSED"]
    print(f"refuted {len(refuted)} of {unsound} unsound removals, or of {unsound + counts['accuracy']} with accuracy")


if __name__ == "__main__":
    main()
