"""The search: from seeds to variants on which a pattern fires, each of which is run and then put to the solver."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from random import Random

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from netwright.checking.blame import Rewrites, replayed
from netwright.checking.cases import Case
from netwright.checking.failures import Crash, Failure, WrongResult
from netwright.checking.noise import rounds
from netwright.checking.prove.edits import Editor, with_reciprocals
from netwright.checking.prove.referee import Discrepancy, Referee, Standard
from netwright.checking.prove.reports import CounterExample, PatternReport
from netwright.checking.prove.rewrites import Rewrite
from netwright.checking.prove.sketches import Sketch
from netwright.checking.prove.values import Point, Points
from netwright.checking.reducer import Reduced, shrunk
from netwright.dialects import nn
from netwright.ir import functions
from netwright.ir.functions import entry_function
from netwright.ir.levels import needs_lowering
from netwright.ir.types import TensorSpec, symbols_of
from netwright.ir.verify import verify
from netwright.rewrite.driver import PatternPass, pattern_name
from netwright.rewrite.pass_manager import flatten
from netwright.runtime.arrays import F32, Array, is_integer
from netwright.support.errors import NetwrightError

VARIANTS = 1000
_TRIES_PER_VARIANT = 6
_SOLVER_BUDGET_PER_VARIANT = 120
_SIMPLIFICATIONS = 400
_MOST_NEW_NODES = 6
_MOST_ELEMENTS = 600
_MOST_RANK = 6
_MOST_STATES = 8
"""Of the graphs that a seed goes through, one rewrite after another."""


@dataclass(frozen=True, eq=False)
class _Seed:
    sketch: Sketch
    defaults: Sequence[Array] | None = None


def _error_text(error: Exception) -> str:
    return error.message if isinstance(error, NetwrightError) else f"it raises {type(error).__name__}: {error}"


def _size_of(sketch: Sketch) -> int:
    counts = (np.prod([n if isinstance(n, int) else 3 for n in spec.shape]) for spec in sketch.specs.values())
    return int(max(counts, default=0))


def _is_degenerate(sketch: Sketch) -> bool:
    """Worth a check, but its neighbours would show little."""
    arrays = (leaf.array.astype(np.float64) for leaf in sketch.leaves.values() if leaf.array is not None)
    return any(0 in spec.shape for spec in sketch.specs.values()) or not all((abs(x) < 1e8).all() for x in arrays)


def _oddness(sketch: Sketch) -> tuple[bool, int, int, int]:
    """What makes a counter-example hard to read."""
    specs = sketch.specs.values()
    constants = (x for leaf in sketch.leaves.values() if leaf.array is not None for x in leaf.array.flat)
    sizes = sum(n if isinstance(n, int) else 9 for spec in specs for n in spec.shape)
    rare_types = sum(spec.dtype != F32 for spec in specs)
    return _is_degenerate(sketch), len(sketch.live), sizes + rare_types, sum(len(str(x)) for x in constants)


@dataclass(frozen=True)
class _Claim(Failure):
    """That the pattern `name` of `step` meets `standard`. As a failure, it is shown by the cases that refute it."""

    step: ModulePass
    name: str | None
    standard: Standard
    is_moderate: bool = False
    also: Failure | None = None

    def referee(self, before: ModuleOp, after: ModuleOp, rewrite: Rewrite) -> Referee:
        standard = self.standard
        if rewrite.exact is None and any(rounds(op) for op in rewrite.new_ops):
            standard = replace(standard, zero_signs_count=False)  # New arithmetic may round a zero either way.
        return Referee(entry_function(before), entry_function(after), standard)

    def fault_in(self, case: Case) -> Discrepancy | None:
        rewrite = Rewrite(self.name).apply(self.step, after := case.module.clone())
        point = Point(list(case.arrays or ()), {}, self.is_moderate)
        found = self.referee(case.module, after, rewrite).at(point) if rewrite.fired else None
        return found if isinstance(found, Discrepancy) else None

    def _shown(self, case: Case, before: ModuleOp, steps: Sequence[ModulePass]) -> bool:
        return self.fault_in(case) is not None and (self.also is None or self.also.shown_by(case, steps))


class _Campaign:
    """For one pattern."""

    def __init__(self, step: ModulePass, name: str | None, seed: int, on_progress: Callable[[str], None]) -> None:
        self.claim, self.report = _Claim(step, name, Standard()), PatternReport(name or step.name)
        self.rng, self.numbers, self.on_progress = Random(seed), np.random.default_rng(seed), on_progress
        self.seen: set[object] = set()
        self.niches: dict[bool, dict[object, list[Sketch]]] = {True: {}, False: {}}
        """Variants to go on from, by whether the pattern fired, and then by how it got there."""
        self.passed: list[tuple[Sketch, ModuleOp, Referee]] = []
        self.wrong: tuple[Sketch, Discrepancy] | None = None
        self.crashed: tuple[ModuleOp, Exception] | None = None

    def run(self, seeds: Sequence[_Seed], variants: int) -> PatternReport:
        fired = [seed for seed in seeds if self.fires(seed.sketch)]
        if not fired:
            return self.report
        self.settle_standard([seed.sketch for seed in fired])
        for seed in seeds:
            if not self.wrong:
                self.visit(seed.sketch, thoroughly=True, defaults=seed.defaults)
        self.search([seed.sketch for seed in fired], variants)
        if not self.wrong and not self.crashed:
            self.solve(_SOLVER_BUDGET_PER_VARIANT * max(variants, 100))
        self.simplify()
        self.report.counter_example = self.counter_example()
        return self.report

    def fires(self, sketch: Sketch) -> bool:
        try:
            return Rewrite(self.claim.name).apply(self.claim.step, sketch.module()).fired
        except Exception:
            return True

    def settle_standard(self, seeds: Sequence[Sketch]) -> None:
        """A pattern that states nothing is held to what its seeds show that its author had in mind."""
        with suppress(Exception):  # The search meets the same error, and reports it.
            exact = Rewrite(self.claim.name).apply(self.claim.step, seeds[0].module()).exact
            self.report.exact = bool(exact)
            if exact is not None:
                self.claim = replace(self.claim, standard=Standard(exact))
                return
            computed = (spec for seed in seeds for ref, spec in seed.specs.items() if ref[0] in seed.ops)
            wrapping_counts = any(is_integer(spec.dtype) for spec in computed)
            self.claim = replace(self.claim, standard=Standard(False, wrapping_counts))
            if any(map(self.changes_zero_signs, seeds)):
                self.claim = replace(self.claim, standard=Standard(False, wrapping_counts, zero_signs_count=False))

    def changes_zero_signs(self, seed: Sketch) -> bool:
        before, after = with_reciprocals(seed).module(), with_reciprocals(seed).module()
        referee = self.claim.referee(before, after, Rewrite(self.claim.name).apply(self.claim.step, after))
        points = Points(referee.before, np.random.default_rng(0))
        return any(isinstance(referee.at(points.draw(points.zeros)), Discrepancy) for _ in range(8))

    def search(self, seeds: Sequence[Sketch], variants: int) -> None:
        editor = Editor(self.rng)
        most_nodes = max(len(seed.live) for seed in seeds) + _MOST_NEW_NODES
        most_elements = max(_MOST_ELEMENTS, 2 * min(map(_size_of, seeds)))
        for _ in range(variants * _TRIES_PER_VARIANT):
            # After an error the search goes on, since a wrong result says more.
            if self.wrong or len(self.passed) >= variants:
                return
            sketch = editor.neighbour(self.parent(seeds))
            if not sketch or len(sketch.live) > most_nodes or _size_of(sketch) > most_elements:
                continue
            if all(spec.rank <= _MOST_RANK for spec in sketch.specs.values()):
                self.visit(sketch)

    def parent(self, seeds: Sequence[Sketch]) -> Sketch:
        """Each way through the guards is as likely as any other, however few variants have taken it."""
        niches = self.rng.choices([{}, self.niches[True], self.niches[False]], [3, 5, 2])[0]
        if not niches:
            return self.rng.choice(seeds)
        members = self.rng.choice(list(niches.values()))
        return members[min(self.rng.randrange(len(members)) for _ in range(2))]  # Early ones are near a seed.

    def visit(self, sketch: Sketch, thoroughly: bool = False, defaults: Sequence[Array] | None = None) -> None:
        if sketch.key in self.seen:
            return
        self.seen.add(sketch.key)
        after, rewrite, error = sketch.module(), Rewrite(self.claim.name), None
        try:
            if rewrite.apply(self.claim.step, after).fired:
                verify(after)
        except Exception as raised:
            error = raised
        if rewrite.fired or error:
            if not _is_valid(before := sketch.module()):
                return
            if error:
                self.note_crash(before, error)
            elif not self.test(sketch, after, self.claim.referee(before, after, rewrite), thoroughly, defaults):
                return
        if rewrite.guards | self.report.guards != self.report.guards or not _is_degenerate(sketch):
            self.keep(sketch, rewrite, has_fired=rewrite.fired or error is not None)

    def keep(self, sketch: Sketch, rewrite: Rewrite, has_fired: bool) -> None:
        self.report.guards |= rewrite.guards
        if has_fired or rewrite.guards:
            shapes = [leaf.spec.shape for leaf in sketch.leaves.values()]
            form = max(map(len, shapes), default=0), len({size for shape in shapes for size in shape} - {1}) > 1
            reasons = frozenset((" ".join(reason.split()[-3:]), holds) for reason, holds in rewrite.guards)
            self.niches[has_fired].setdefault((reasons, form), []).append(sketch)

    def note_crash(self, before: ModuleOp, error: Exception) -> None:
        if self.crashed is None:
            function = entry_function(before)
            runs = Referee(function, function, Standard())
            if any(runs.at(point) is None for point in Points(function, self.numbers).every_kind()):
                self.crashed = before, error

    def test(
        self,
        sketch: Sketch,
        after: ModuleOp,
        referee: Referee,
        thoroughly: bool,
        defaults: Sequence[Array] | None,
    ) -> bool:
        """Whether the graphs ran, and agreed."""
        points = Points(referee.before, self.numbers)
        given = [Point(list(defaults), {}, is_moderate=True)] if defaults else []
        for point in (*given, *(points.every_kind() if thoroughly else points.some())):
            if isinstance(found := referee.at(point), Discrepancy):
                self.wrong = sketch, found
                return False
        if referee.agreed:
            self.passed.append((sketch, after, referee))
            self.on_progress(f"{self.report.name}: ran {len(self.passed)} variants")
        return bool(referee.agreed)

    def solve(self, budget: int) -> None:
        report = self.report
        for _, _, referee in self.passed:
            report.inputs += len(referee.agreed)
            report.excuses.update(sorted(referee.excuses, key=str))
        if find_spec("z3") is None:
            report.tested['there is no solver; pip install "netwright[prove]"'] = len(self.passed)
            return
        from netwright.checking.prove.solver import Prover

        prover = Prover(budget)
        for sketch, after, referee in self.passed:
            like = max(referee.agreed, key=lambda point: sum(size in (2, 3) for size in point.sizes.values()))
            if (unproved := prover.prove(sketch.module(), after, like)) is None:
                report.proved += 1
                report.proved_specs.update(map(TensorSpec.of_array, like.arrays))
            elif unproved.point and isinstance(found := referee.at(unproved.point), Discrepancy):
                self.wrong = sketch, found
                return
            else:
                report.tested[unproved.reason] += 1
            self.on_progress(f"{report.name}: proved {report.proved} of {len(self.passed)} variants")

    def simplify(self) -> None:
        """The reducer cuts ops and sizes. Lower ranks and plainer constants take edits."""
        editor = Editor(self.rng)
        for _ in range(_SIMPLIFICATIONS):
            if (
                self.wrong
                and (sketch := editor.neighbour(self.wrong[0]))
                and _oddness(sketch) < _oddness(self.wrong[0])
            ):
                self.visit(sketch, thoroughly=True)

    def counter_example(self) -> CounterExample | None:
        steps = [self.claim.step]
        if self.wrong:
            sketch, found = self.wrong
            case = Case(sketch.module(), found.point.arrays)
            claim = replace(self.claim, is_moderate=found.point.is_moderate)
            # If `--verify-numerics` sees the fault, it shall see it in the smaller case too.
            plain = WrongResult(claim.name, fails_to_run=found.after is None)
            claim = replace(claim, also=plain if plain.shown_by(case, steps) else None)
            case = shrunk(Reduced(case, steps, claim)).case
            return CounterExample(case, claim.step, claim.fault_in(case) or found)
        if self.crashed:
            module, error = self.crashed
            case = Case(module)
            if (crash := Crash.of(error)).shown_by(case, steps):
                case = shrunk(Reduced(case, steps, crash)).case
            try:
                Rewrite(self.claim.name).apply(self.claim.step, after := case.module.clone())
                verify(after)
            except Exception as again:
                error = again
            return CounterExample(case, self.claim.step, _error_text(error))
        return None


def _is_valid(module: ModuleOp) -> bool:
    try:
        verify(module)
    except NetwrightError:
        return False
    function = entry_function(module)
    named = symbols_of(function.function_type.inputs)
    return all(op.symbols <= named or op.new_symbols for op in function.body.ops if isinstance(op, nn.TensorOp))


def _seeds_in(module: ModuleOp) -> Iterator[_Seed]:
    """Each function that is a graph on tensors, and calls no other."""
    for function in filter(needs_lowering, functions.defined_functions(module)):
        with suppress(NetwrightError, ValueError):
            sketch = Sketch.of(function)
            inputs = [number for number, leaf in sketch.leaves.items() if leaf.array is None]
            if sketch.misfit is None and not any(sketch.leaves[number].spec.container for number in inputs):
                tags = functions.argument_tags(function)
                defaults = [x for n in inputs if (x := functions.tagged_data(tags[n], functions.DEFAULT)) is not None]
                if _is_valid(sketch.module()):
                    yield _Seed(sketch, defaults if len(defaults) == len(inputs) else None)


def _with_later_states(seeds: Iterable[_Seed], step: ModulePass) -> tuple[list[_Seed], list[str]]:
    """A pattern may fire only after another has. Also gives the names of those that fired."""
    states, names = list(seeds), dict[str, None]()
    for seed in list(states):
        module, rewrites = seed.sketch.module(), Rewrites()
        with suppress(Exception):  # The campaign of the pattern reports it.
            replayed(module, [step], rewrites)
            fired = [str(done.pattern) for done in rewrites.done]
            for count in [n for n, name in enumerate(fired) if n and name not in fired[:n]][:_MOST_STATES]:
                states += _seeds_in(replayed(module, [step], Rewrites(count)))
        names |= dict.fromkeys(str(done.pattern) for done in rewrites.done)
    return states, list(names)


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
    has_shown, steps = False, list(flatten(passes))
    for index, step in enumerate(steps):
        seeds, fired = _with_later_states(_seeds_in(module), step)
        listed = list(map(pattern_name, step.patterns())) if isinstance(step, PatternPass) else []
        names: list[str | None] = [*dict.fromkeys([*listed, *fired])] or [None]
        for name in (name for name in names if only in (None, name)):
            report = _Campaign(step, name, seed, on_progress).run(seeds, variants)
            has_shown |= bool(report.variants or report.counter_example)
            yield report
        if steps[index + 1 :]:
            module = replayed(module, [step])
    if not has_shown:
        raise NetwrightError("nothing fires on the seed, or it runs on no input; --explain of netwright-opt says why")
