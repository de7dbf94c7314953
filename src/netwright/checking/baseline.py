"""A model's results on a few inputs, against which changed models are checked."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain

from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp

from netwright.checking.differences import Tolerances
from netwright.checking.inputs import InputMaker
from netwright.checking.judging import Judge
from netwright.checking.running import Bounded, Program, Results
from netwright.checking.steering import Steered, Steps
from netwright.ir.evaluate import Interpreter
from netwright.ir.functions import defined_functions
from netwright.runtime.arrays import Array
from netwright.runtime.errors import NetwrightError
from netwright.runtime.program import GuardFailed
from netwright.runtime.samples import converted

SIZES = (1, 2, 5)


@dataclass(eq=False)
class Sample:
    inputs: dict[str, Array]
    sizes: dict[str, int]
    label: str
    expected: Results
    judge: Judge

    @property
    def all_nan(self) -> list[bool]:
        return [bool(output.size and (output != output).all()) for output in self.expected.outputs]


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
    def __init__(self, mismatch: Mismatch) -> None:
        super().__init__(f"the results differ: {mismatch}")
        self.mismatch = mismatch


class NothingCompared(NetwrightError):
    """The check has no verdict: the model cannot run, runs on none of the inputs, or gives only NaNs."""


class Baseline:
    """Runs `module` on `inputs`, completed by seeded ones in several `sizes`; `dims` fixes some of those.

    The module may then be changed. To tell a fault from rounding noise it may have to run again, so a copy is kept,
    which shares its weights. With `reload`, which gives the original again, nothing of it is kept.
    """

    def __init__(
        self,
        module: ModuleOp,
        inputs: Mapping[str, ArrayLike] | None = None,
        *,
        dims: Mapping[str, int] | None = None,
        seed: int = 0,
        sizes: Sequence[int] = SIZES,
        tolerances: Tolerances | None = None,
        entry: str | None = None,
        reload: Callable[[], ModuleOp] | None = None,
    ) -> None:
        try:
            program = Program(module, entry)
        except NetwrightError as error:
            raise NothingCompared(f"nothing was compared: {error.message}", error.where) from None
        self.name, self.signature = program.function.sym_name.data, program.signature
        self.tolerances = tolerances or Tolerances()
        original = cache(lambda: Program(reload(), entry)) if reload else lambda: program
        self._original = original if program.is_graph else None
        maker = InputMaker(program.function, converted(self.signature, inputs or {}), dims or {})
        self._interpreter: Callable[[], Interpreter] = Bounded if maker.missing else Interpreter
        self._refusal: NetwrightError | None = None
        self.samples: list[Sample] = []
        for turn, choice in enumerate(maker.plan(sizes)):
            # A large model runs once more, on a batch of 2 and not of 5.
            is_last = program.is_graph and bool(maker.free and self.samples) and maker.is_costly(self.samples[0].sizes)
            if sample := self._sample(program, maker, maker.sizes([2]) if is_last else choice, seed + turn):
                self.samples.append(sample)
            if is_last:
                break
        if not self.samples:
            raise self._ran_on_nothing(self._refusal)
        self._refusal = None  # Its traceback holds the model.
        nans = zip(self.signature.outputs, zip(*(sample.all_nan for sample in self.samples)))
        self.unchecked = [name for name, each in nans if all(each)]
        """The outputs that were NaN throughout."""
        if self.signature.inputs and self.unchecked and len(self.unchecked) == len(self.signature.outputs):
            raise NothingCompared(f"nothing was compared: @{self.name} gives only NaNs on the inputs that were tried")

    def _ran_on_nothing(self, cause: NetwrightError | None) -> NothingCompared:
        return NothingCompared(f"nothing was compared: @{self.name} ran on none of the inputs: {cause}")

    def _sample(self, program: Program, maker: InputMaker, sizes: dict[str, int], seed: int) -> Sample | None:
        def attempts() -> Iterator[tuple[dict[str, int], dict[str, Array]]]:
            yield sizes, maker.draw(sizes, seed)
            mended = maker.mended(sizes)
            again = [maker.draw(mended, seed)] if mended != sizes else []
            yield from ((mended, drawn) for drawn in chain(again, maker.tamer_draws(mended, seed)))
            yield from ((longer, maker.draw(longer, seed)) for longer in maker.lengthened(mended))

        best = None
        for chosen, drawn in attempts():
            inputs, label = {**maker.given, **drawn}, [f"{name}={size}" for name, size in chosen.items()]
            others = "the given inputs" if inputs else "the default inputs" if self.signature.inputs else "no inputs"
            label.append(f"seed {seed}" if drawn else others)
            try:
                results = program.run(inputs, self._interpreter())
            except NetwrightError as error:
                self._refusal = self._refusal or error
                continue
            judge = Judge(inputs, results.outputs, self.tolerances, self._original)
            sample = Sample(inputs, chosen, ", ".join(label), results, judge)
            best = sample if best is None or sum(sample.all_nan) < sum(best.all_nan) else best
            if not any(best.all_nan):
                break
        return best

    @property
    def noise(self) -> float:
        """The largest relative error that was put down to the model's own rounding noise. 0 if there was no need."""
        return max(sample.judge.excused for sample in self.samples)

    def summary(self) -> str:
        """What a check that passed has shown."""
        text = f"the results agree on {len(self.samples)} set{'s' * (len(self.samples) > 1)} of inputs"
        text += f", within the model's own rounding noise ({self.noise:.1g} of their size)" if self.noise else ""
        return text + "".join(f"; output {name!r} was all NaN, which shows nothing" for name in self.unchecked)

    def check(self, changed: ModuleOp) -> None:
        if mismatch := self.mismatch(changed):
            raise ResultsDiffer(mismatch)

    def mismatch(self, changed: ModuleOp, samples: Sequence[Sample] | None = None) -> Mismatch | None:
        """The first way in which `changed`, at any level, differs. Inputs and outputs correspond by position."""
        samples = samples or self.samples
        try:
            program = Program(changed, self.name if len(defined_functions(changed)) > 1 else None)
        except NetwrightError as error:
            return Mismatch(f"@{self.name} can no longer run: {error}", samples[0])
        for kind in ("inputs", "outputs"):
            if (count := len(getattr(program.signature, kind))) != (wanted := len(getattr(self.signature, kind))):
                return Mismatch(f"@{self.name} has {count} {kind}, not {wanted}", samples[0])
        guards = []
        for sample in samples:
            pairs = zip(self.signature.inputs, program.signature.inputs)
            inputs = {new.name: sample.inputs[old.name] for old, new in pairs if old.name in sample.inputs}
            try:
                actual = program.run(inputs, self._interpreter())
            except GuardFailed as error:
                guards.append(error)  # A compiled model would compile again for these sizes.
                continue
            except NetwrightError as error:
                return Mismatch(f"@{self.name} now fails: {error}", sample)
            if mismatch := self._compare(sample, actual, program, inputs):
                return mismatch
        if len(guards) == len(samples):
            raise self._ran_on_nothing(guards[0])
        return None

    def _compare(self, sample: Sample, actual: Results, program: Program, inputs: dict[str, Array]) -> Mismatch | None:
        wanted = sample.expected.printed
        for message in (actual.printed - wanted) + (wanted - actual.printed):
            counts = f"{actual.printed[message]} times, not {wanted[message]}"
            return Mismatch(f"@{self.name} prints {message!r} {counts}", sample)
        rerun = partial(_run_steered, program, inputs) if program.is_graph else None
        if not (finding := sample.judge.fault(actual.outputs, rerun)):
            return None
        name, found = self.signature.outputs[finding[0]], finding[1]
        return Mismatch(f"output {name!r} of @{self.name} {found.text}", sample, name, found.index, found.error)


def _run_steered(program: Program, inputs: dict[str, Array], steps: Steps) -> tuple[Sequence[Array], Steered]:
    interpreter = Steered(program.function, steps)
    return program.run(inputs, interpreter).outputs, interpreter
