"""The search: from seeds to variants on which a pattern fires, each of which is run and then put to the solver."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from random import Random

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from netwright.checking.blame import replayed
from netwright.checking.prove.claims import Claim
from netwright.checking.prove.counter_examples import crash, oddness, wrong_result
from netwright.checking.prove.neighbourhood import Neighbourhood
from netwright.checking.prove.referee import Discrepancy, Referee, Standard
from netwright.checking.prove.reports import PatternReport
from netwright.checking.prove.seeds import Seed, cut_down, is_large, seeds_in, with_later_states
from netwright.checking.prove.sketches import Sketch
from netwright.checking.prove.trials import Trial
from netwright.checking.prove.values import Point, Points
from netwright.ir.functions import entry_function
from netwright.ir.op import require
from netwright.ir.semantics import meaning, region_meaning
from netwright.ir.types import TensorSpec
from netwright.rewrite.driver import PatternPass, pattern_name
from netwright.rewrite.pass_manager import flatten
from netwright.runtime.arrays import Array
from netwright.support.errors import NetwrightError, unknown_name

VARIANTS = 1000
_TRIES_PER_VARIANT = 6
_SOLVER_BUDGET_PER_VARIANT = 10
_SIMPLIFICATIONS = 500
_PATIENCE = 200
"""Variants after an error, in the hope of a wrong result, which says more."""


class NothingFires(NetwrightError):
    """So nothing was shown."""


class Campaign:
    """For one pattern. `seeds` are those on which it fires, and `others` those on which it declines."""

    def __init__(self, claim: Claim, seeds: Sequence[Seed], others: Sequence[Seed], random_seed: int) -> None:
        self.seeds, sketches = [*seeds, *others], [seed.sketch for seed in seeds]
        self.claim = claim.settled(sketches)
        self.neighbourhood, self.rng = Neighbourhood(sketches, Random(random_seed)), np.random.default_rng(random_seed)
        self.seen: set[object] = set()
        self.passed: list[tuple[Sketch, ModuleOp, ModuleOp, Referee]] = []
        self.wrong: tuple[Sketch, Discrepancy] | None = None
        self.crashed: tuple[Sketch, Exception] | None = None

    def run(self, variants: int, on_progress: Callable[[str], None]) -> PatternReport:
        report = PatternReport(self.claim.name or self.claim.step.name, self.claim.standard)
        for count in self.search(variants):
            on_progress(f"{report.name}: ran {count} variants")
        for count in () if self.wrong or self.crashed else self.solve(report, max(variants, 100)):
            on_progress(f"{report.name}: proved {count} of {len(self.passed)} variants")
        if self.wrong or self.crashed:
            on_progress(f"{report.name}: simplifying a counter-example")
            self.simplify()
        if self.wrong:
            report.counter_example = wrong_result(self.claim, *self.wrong)
        elif self.crashed:
            report.counter_example = crash(self.claim, *self.crashed)
        return report

    def search(self, variants: int) -> Iterator[int]:
        for seed in self.seeds:
            if not self.wrong:
                self.visit(seed.sketch, thoroughly=True, defaults=seed.defaults)
        for sketch in self.neighbourhood.variants(variants * _TRIES_PER_VARIANT):
            variants = min(variants, len(self.passed) + _PATIENCE) if self.crashed else variants
            if self.wrong or len(self.passed) >= variants:
                return
            self.visit(sketch)
            yield len(self.passed)

    def visit(self, sketch: Sketch, thoroughly: bool = False, defaults: Sequence[Array] | None = None) -> None:
        if sketch.key in self.seen:
            return
        self.seen.add(sketch.key)
        trial, error = self.claim.outcome(after := sketch.module())
        if error and not sketch.is_valid():
            return
        if error:
            self.note_crash(sketch, error)
        elif trial.fired and not self.agrees(sketch, after, trial, thoroughly, defaults):
            return
        self.neighbourhood.keep(sketch, trial, has_fired=trial.fired or error is not None)

    def note_crash(self, sketch: Sketch, error: Exception) -> None:
        if not self.crashed or oddness(sketch) < oddness(self.crashed[0]):
            function = entry_function(sketch.module())
            runs = Referee(function, function, Standard())
            if any(runs.at(point) is None for point in Points(function, self.rng).every_kind()):
                self.crashed = sketch, error

    def agrees(
        self, sketch: Sketch, after: ModuleOp, trial: Trial, thoroughly: bool, defaults: Sequence[Array] | None
    ) -> bool:
        """Whether the graphs ran, with the same results."""
        _check_is_graph(trial)
        referee = self.claim.referee(before := sketch.module(), after, trial)
        points, given = Points(referee.before, self.rng), [Point(list(defaults), {}, True)] if defaults else []
        for point in (*given, *(points.every_kind() if thoroughly else points.some())):
            if isinstance(found := referee.at(point), Discrepancy):
                # A fault that ordinary numbers show is worth a larger graph.
                is_subtler = self.wrong and self.wrong[1].point.is_moderate > point.is_moderate
                self.wrong = (sketch, found) if sketch.is_valid() and not is_subtler else self.wrong
                return False
        self.passed += [(sketch, before, after, referee)] * bool(referee.agreed)
        return bool(referee.agreed)

    def solve(self, report: PatternReport, variants: int) -> Iterator[int]:
        for *_, referee in self.passed:
            report.inputs += len(referee.agreed)
            report.excuses.update(sorted(referee.excuses, key=str))
        if find_spec("z3") is None:
            report.tested.update(['there is no solver; pip install "netwright[prove]"'] * len(self.passed))
            return
        from netwright.checking.prove.solver import Prover

        # The budget goes furthest on small graphs.
        prover = Prover(_SOLVER_BUDGET_PER_VARIANT * variants)
        for sketch, before, after, referee in sorted(self.passed, key=lambda each: max(each[0].most_elements, 8)):
            like = max(referee.agreed, key=lambda point: sum(size in (2, 3) for size in point.sizes.values()))
            if (unproved := prover.prove(before, after, like)) is None:
                report.proved += 1
                report.proved_specs.update(map(TensorSpec.of_array, like.arrays))
            elif unproved.point and isinstance(found := referee.at(unproved.point), Discrepancy):
                self.wrong = sketch, found
                return
            else:
                report.tested[unproved.reason] += 1
            yield report.proved

    def simplify(self) -> None:
        """The reducer cuts ops and sizes. Lower ranks and plainer constants take edits."""
        for _ in range(_SIMPLIFICATIONS):
            best = self.wrong or self.crashed
            assert best
            if (sketch := self.neighbourhood.editor.neighbour(best[0])) and oddness(sketch) < oddness(best[0]):
                self.visit(sketch, thoroughly=True)


def _check_is_graph(trial: Trial) -> None:
    for op in (op for op in trial.new_ops if op.results and not (meaning.of(op) or region_meaning.of(op))):
        raise NothingFires(f"only a rewrite from graph to graph can be proved, and this one makes '{op.name}'")


def campaigns(
    module: ModuleOp, step: ModulePass, random_seed: int
) -> Iterator[tuple[str, Callable[[], Campaign | None]]]:
    """For each pattern its name, and how to make its campaign. There is none if it fires on no seed."""
    states, fired = with_later_states(list(seeds_in(module)), step)

    def campaign(claim: Claim) -> Campaign | None:
        outcomes = ((seed, *claim.outcome(seed.sketch.module())) for seed in states)
        firing = [seed for seed, trial, error in outcomes if trial.fired or error]
        small = [seed for seed in states if not is_large(seed.sketch)]
        seeds = [seed for seed in firing if seed in small] or [cut_down(seed, claim) for seed in firing[:1]]
        return Campaign(claim, seeds, [seed for seed in small if seed not in firing], random_seed) if seeds else None

    listed = map(pattern_name, step.patterns()) if isinstance(step, PatternPass) else ()
    for name in dict.fromkeys([*listed, *fired]) or [None]:
        yield name or step.name, partial(campaign, Claim(step, name))


def prove(
    module: ModuleOp,
    passes: Iterable[ModulePass],
    *,
    variants: int = VARIANTS,
    seed: int = 0,
    only: str | None = None,
    on_progress: Callable[[str], None] = lambda text: None,
) -> Iterator[PatternReport]:
    """A report for each pattern of `passes`, or `only` for one. Each pass starts from what the one before it left."""
    require(variants >= 0 and seed >= 0, "the number of variants and the seed must not be negative")
    has_shown, is_refuted, names = False, False, []
    for step in flatten(passes):
        require(not getattr(step, "CHANGES_RESULTS", False), f"'{step.name}' is meant to change the results")
        for name, make_campaign in campaigns(module, step, seed):
            names.append(name)
            if only in (None, name):
                with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                    campaign = make_campaign()
                    report = campaign.run(variants, on_progress) if campaign else PatternReport(name)
                has_shown |= bool(report.variants or report.counter_example)
                is_refuted |= bool(report.counter_example)
                yield report
        if is_refuted:
            return
        module = replayed(module, [step])  # Each rewrite may be right, and yet the pass never end.
    if only not in (None, *names):
        raise unknown_name("pattern", str(only), names)
    if not has_shown:
        raise NothingFires("nothing fires on the seed, or it runs on no input; --explain of netwright-opt says why")
