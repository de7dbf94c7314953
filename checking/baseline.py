"""A model's results on a few inputs, against which changed models are checked."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache, partial
from itertools import takewhile

from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp

from netwright.checking.budget import Budget, TooCostly
from netwright.checking.differences import Tolerances, arrays_in, form_text
from netwright.checking.discontinuities import Steered, Steps
from netwright.checking.inputs import Attempt, InputMaker
from netwright.checking.programs import Bounded, CheckedProgram, Results
from netwright.checking.search import elsewhere, far, near
from netwright.checking.stand_ins import Call, MadeUp, Unmatched
from netwright.checking.verdicts import Judge
from netwright.formats.loading import raised_copy
from netwright.ir.functions import entry_points
from netwright.runtime.arrays import Array
from netwright.runtime.program import GuardFailed
from netwright.runtime.samples import converted
from netwright.runtime.signature import declared_name
from netwright.support.errors import NetwrightError, Unsupported

SIZES = (1, 2, 5)
_MOST_OVERRUNS = 2
_MOST_SEARCH = 2**31
"""How long to search for inputs, in elements."""
_DRAWING = 16
"""The time to make one element of an input."""
_SLACK = 8
"""How many times the original's budget a changed model may spend."""


@dataclass(eq=False)
class Sample:
    inputs: dict[str, Array]
    sizes: dict[str, int]
    label: str
    expected: Results
    judge: Judge
    calls: Sequence[Call] = ()
    """Of the ops that were stood in for."""
    regions: Set[int] = frozenset()
    """The branches and loop bodies that ran, by their numbers."""

    @property
    def all_nan(self) -> list[bool]:
        arrays = ([x for x in arrays_in(value) if x.size] for value in self.expected.values)
        return [bool(each) and all((x != x).all() for x in each) for each in arrays]


@dataclass(frozen=True)
class Mismatch:
    message: str
    sample: Sample
    output: str | None = None
    """None if the run failed, or printed other things."""
    index: tuple[int, ...] | None = None
    error: float = math.inf

    def __str__(self) -> str:
        return f"{self.message} ({self.sample.label})"


class ResultsDiffer(NetwrightError):
    """The changed model gives other results. `mismatch` says where."""

    def __init__(self, mismatch: Mismatch) -> None:
        super().__init__(f"the results differ: {mismatch}")
        self.mismatch = mismatch


class NothingCompared(NetwrightError):
    """The check has no verdict: the model cannot run, runs on none of the inputs, or gives only NaNs."""


class Baseline:
    """Runs `module` on `inputs`. Missing ones are seeded, with each of `sizes` for the sizes not fixed by `dims`.

    The module may then be changed. To tell a fault from rounding noise it may have to run again, so a copy is kept,
    which shares its weights. `reload`, a function that loads the original again, avoids that copy.
    With `stands_in`, an op that cannot run gives seeded results, and its operands are compared instead.
    """

    def __init__(
        self,
        module: ModuleOp | CheckedProgram,
        inputs: Mapping[str, ArrayLike] | None = None,
        *,
        dims: Mapping[str, int] | None = None,
        seed: int = 0,
        sizes: Sequence[int] = SIZES,
        tolerances: Tolerances | None = None,
        entry: str | None = None,
        reload: Callable[[], ModuleOp | CheckedProgram] | None = None,
        stands_in: bool = False,
    ) -> None:
        try:
            program = _program(module, entry, stands_in)
        except NetwrightError as error:
            raise NothingCompared(f"nothing was compared: {error.message}", error.where) from None
        self.name, self.signature = program.function.sym_name.data, program.signature
        self.borrowed = program.borrowed
        self.tolerances, self._stands_in = tolerances or Tolerances(), stands_in
        original = cache(lambda: _program(reload(), entry, stands_in)) if reload else lambda: program
        self._original: Callable[[], CheckedProgram] | None = original if program.is_graph else None
        maker = InputMaker(program.function, converted(self.signature, inputs or {}), dims or {})
        self._is_bounded = maker.makes_values or not maker.given
        self._overruns, self._spent, self._region_count = 0, 0, program.region_count
        self._refusal: NetwrightError | None = None
        self.samples: list[Sample] = []
        self._gather(program, maker, sizes, seed)
        if not self.samples:
            raise self._ran_on_nothing(self._refusal)
        self._refusal = None  # Its traceback holds the model.
        nans = zip(self.signature.outputs, zip(*(sample.all_nan for sample in self.samples)))
        self.unchecked = [name for name, each in nans if all(each)]
        """The outputs that were NaN throughout."""
        if self.signature.inputs and self.unchecked and len(self.unchecked) == len(self.signature.outputs):
            raise NothingCompared(f"nothing was compared: @{self.name} gives only NaNs on the inputs that were tried")

    def _gather(self, program: CheckedProgram, maker: InputMaker, sizes: Sequence[int], seed: int) -> None:
        def add(attempts: Iterable[Attempt]) -> None:
            if sample := self._sample(program, maker, attempts):
                self.samples.append(sample)

        is_costly = False
        for turn, choice in enumerate(maker.plan(sizes)):
            # A large model runs once more, on a batch of 2 and not of 5.
            is_costly = (
                program.is_graph and bool(maker.free and self.samples) and maker.is_costly(self.samples[0].sizes)
            )
            add(near(maker, maker.sizes([2]) if is_costly else choice, seed + turn))
            if is_costly:
                break
        if not program.is_graph:
            return
        if not self.samples:
            add(self._while_affordable(far(maker, seed), _MOST_SEARCH))
        for choice in maker.apart(self.samples[-1].sizes)[: 1 if is_costly else None] if self.samples else ():
            add([Attempt(choice, seed + len(self.samples))])
        self._cover_branches(program, maker, seed + len(self.samples))

    def _cover_branches(self, program: CheckedProgram, maker: InputMaker, seed: int) -> None:
        attempts = elsewhere(maker, self.samples[-1].sizes, seed) if self.samples else ()
        for attempt in self._while_affordable(attempts, _MOST_SEARCH // 4):
            if not self._not_run():
                break
            if (sample := self._try(program, maker, attempt)) and sample.regions & self._not_run():
                self.samples.append(sample)

    def _not_run(self) -> set[int]:
        return set(range(self._region_count)).difference(*(sample.regions for sample in self.samples))

    def _while_affordable(self, attempts: Iterable[Attempt], time: int) -> Iterator[Attempt]:
        end = self._spent + time
        return takewhile(lambda _: self._spent <= end and self._overruns < _MOST_OVERRUNS, attempts)

    def _interpreter(self, program: CheckedProgram, inputs: Mapping[str, Array], slack: int = 1) -> Bounded:
        interpreter = Bounded()
        if self._is_bounded:
            interpreter.budget = Budget.of(program.function, inputs, slack)
        else:
            interpreter.limit = math.inf
        return interpreter

    def _ran_on_nothing(self, cause: NetwrightError | None) -> NothingCompared:
        return NothingCompared(f"nothing was compared: @{self.name} ran on none of the inputs: {cause}")

    def _sample(self, program: CheckedProgram, maker: InputMaker, attempts: Iterable[Attempt]) -> Sample | None:
        """The first without an output of NaNs, or else the one with the fewest."""
        best = None
        for attempt in attempts if self._overruns < _MOST_OVERRUNS else ():
            if sample := self._try(program, maker, attempt):
                best = sample if best is None or sum(sample.all_nan) < sum(best.all_nan) else best
            if (best and not any(best.all_nan)) or self._overruns == _MOST_OVERRUNS:
                break
        return best

    def _try(self, program: CheckedProgram, maker: InputMaker, attempt: Attempt) -> Sample | None:
        inputs = {**maker.given, **maker.draw(attempt)}
        interpreter = self._interpreter(program, inputs)
        interpreter.stand_ins = made_up = MadeUp(maker.stand_ins(attempt))
        try:
            results = program.run(inputs, interpreter)
        except NetwrightError as error:
            self._overruns += isinstance(error, TooCostly)
            self._refusal = self._refusal or error
            return None
        finally:
            self._spent += (
                interpreter.budget.time + _DRAWING * maker.elements(attempt.sizes) if interpreter.budget else 0
            )
        sizes, calls, original = attempt.sizes, made_up.calls, self._original
        label = [
            f"{name}={n}"
            for name, n in sizes.items()
            if name == (first := declared_name(name)) or n != sizes.get(first)
        ]
        others = "the given inputs" if inputs else "the default inputs" if self.signature.inputs else "no inputs"
        label.append(f"seed {attempt.seed}" if maker.makes_values else others)
        again = (lambda: original().replaying(calls)) if original else None
        judge = Judge(inputs, results.outputs, self.tolerances, again)
        return Sample(inputs, sizes, ", ".join(label), results, judge, calls, program.regions_run(interpreter))

    @property
    def noise(self) -> float:
        """The largest relative error that was put down to the model's own rounding noise. 0 if there was no need."""
        return max(sample.judge.excused for sample in self.samples)

    def summary(self) -> str:
        """A sentence that says what the check has covered."""
        return summary([self])

    def check(self, changed: ModuleOp | CheckedProgram) -> None:
        """Raise `ResultsDiffer` if there is a `mismatch`."""
        if mismatch := self.mismatch(changed):
            raise ResultsDiffer(mismatch)

    def mismatch(self, changed: ModuleOp | CheckedProgram, samples: Sequence[Sample] | None = None) -> Mismatch | None:
        """The first way in which `changed`, at any level, differs. Inputs and outputs correspond by position."""
        samples = samples or self.samples
        try:
            has_several = isinstance(changed, ModuleOp) and len(entry_points(changed)) > 1
            program = _program(changed, self.name if has_several else None, self._stands_in)
        except NetwrightError as error:
            return Mismatch(f"@{self.name} can no longer run: {error}", samples[0])
        for kind in ("inputs", "outputs"):
            if (count := len(getattr(program.signature, kind))) != (wanted := len(getattr(self.signature, kind))):
                return Mismatch(f"@{self.name} has {count} {kind}, not {wanted}", samples[0])
        guards = []
        for sample in samples:
            pairs = zip(self.signature.inputs, program.signature.inputs)
            inputs = {new.name: sample.inputs[old.name] for old, new in pairs if old.name in sample.inputs}
            replaying = program.replaying(sample.calls) if program.is_graph else program
            try:
                actual = replaying.run(inputs, self._interpreter(program, inputs, _SLACK))
            except (TooCostly, Unmatched, Unsupported) as error:
                raise NothingCompared(f"nothing was compared: {error}") from None
            except GuardFailed as error:
                guards.append(error)  # A compiled model would compile again for these sizes.
                continue
            except NetwrightError as error:
                return Mismatch(f"@{self.name} now fails: {error}", sample)
            if mismatch := self._compare(sample, actual, replaying, inputs):
                return mismatch
        if len(guards) == len(samples):
            raise self._ran_on_nothing(guards[0])
        return None

    def _compare(
        self, sample: Sample, actual: Results, program: CheckedProgram, inputs: dict[str, Array]
    ) -> Mismatch | None:
        wanted = sample.expected.printed
        for message in (actual.printed - wanted) + (wanted - actual.printed):
            counts = f"{actual.printed[message]} times, not {wanted[message]}"
            return Mismatch(f"@{self.name} prints {message!r} {counts}", sample)
        names = [f"output {name!r} of @{self.name}" for name in self.signature.outputs]
        names += [f"operand {index} of {call}" for call in sample.calls for index in range(len(call.operands))]
        for name, got, expected in zip(names, actual.values, sample.expected.values):
            if form_text(got) != form_text(expected):
                return Mismatch(f"{name} is {form_text(got)}, not {form_text(expected)}", sample)
        rerun = partial(_run_steered, program, inputs) if program.is_graph else None
        if not (finding := sample.judge.allowing(program.tolerance).fault(actual.outputs, rerun)):
            return None
        (position, item), found = sample.expected.places[finding[0]], finding[1]
        output = dict(enumerate(self.signature.outputs)).get(position)
        return Mismatch(f"{item}{names[position]} {found.text}", sample, output, found.index, found.error)


def summary(baselines: Sequence[Baseline]) -> str:
    """For the baselines of one model."""
    samples = [sample for baseline in baselines for sample in baseline.samples]
    text = f"the results agree on {len(samples)} set{'s' * (len(samples) > 1)} of inputs"
    if noise := max(baseline.noise for baseline in baselines):
        text += f", within the model's own rounding noise ({noise:.1g} of their size)"
    if stated := max((tolerance for sample in samples for tolerance in sample.judge.lenient), default=0):
        text += f", within the tolerance {stated:g} that a target states"
    if kinds := sorted({call.kind for sample in samples for call in sample.calls if not call.follows_unknown}):
        text += f", with stand-in results for {', '.join(kinds)}"
    if missed := min(len(baseline._not_run()) for baseline in baselines):
        text += f"; no inputs were found that reach {missed} of {baselines[0]._region_count} branches and loop bodies"
    unchecked = (name for name in baselines[0].unchecked if all(name in each.unchecked for each in baselines))
    return text + "".join(f"; output {name!r} was all NaN, which shows nothing" for name in unchecked)


def _program(model: ModuleOp | CheckedProgram, entry: str | None, stands_in: bool) -> CheckedProgram:
    if isinstance(model, CheckedProgram):
        return model
    return CheckedProgram(raised_copy(model), entry, stands_in)


def _run_steered(program: CheckedProgram, inputs: dict[str, Array], steps: Steps) -> tuple[Sequence[Array], Steered]:
    interpreter = Steered(program.function, steps)
    return program.run(inputs, interpreter).outputs, interpreter
