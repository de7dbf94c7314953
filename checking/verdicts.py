"""Whether outputs that differ from the expected ones show a fault, or only rounding."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from netwright.checking.differences import Difference, Tolerances, difference, gap, is_identical, scale_of
from netwright.checking.discontinuities import Recording, Steered, Steps
from netwright.checking.noise import Jitter, Noise
from netwright.checking.programs import Bounded, CheckedProgram
from netwright.runtime.arrays import Array
from netwright.support.errors import NetwrightError

NOISY_RUNS = 8
"""For each element."""

Finding = tuple[int, Difference]
"""An output's position, and how it differs."""


class _Jittered(Jitter, Bounded):
    pass


class _JitteredAndSteered(Jitter, Steered):
    pass


class _NoisyRuns:
    def __init__(self, expected: Sequence[Array], steps: Steps | None) -> None:
        self.noise, self.steps = [Noise(output) for output in expected], steps
        self.count, self.kept_course = 0, True


class Judge:
    """For one set of inputs. It asks for the `original` only when the tolerance alone is not met."""

    def __init__(
        self,
        inputs: Mapping[str, Array],
        expected: Sequence[Array],
        tolerances: Tolerances,
        original: Callable[[], CheckedProgram] | None,
    ) -> None:
        self.inputs, self.expected, self.tolerances, self.original = inputs, expected, tolerances, original
        self.lenient: dict[float, Judge] = {}
        self.excused = 0.0
        """The largest relative error that was put down to noise."""

    def allowing(self, tolerance: float) -> "Judge":
        """The judge of a model that uses a target with this tolerance."""
        if tolerance and tolerance not in self.lenient:
            self.lenient[tolerance] = Judge(
                self.inputs, self.expected, self.tolerances.at_least(tolerance), self.original
            )
        return self.lenient.get(tolerance, self)

    def fault(
        self, actual: Sequence[Array], rerun: Callable[[Steps], tuple[Sequence[Array], Steered]] | None
    ) -> Finding | None:
        """`rerun` runs the changed model again with steering, if it is a graph."""
        if not (found := self._beyond(actual)) or not self.original:
            return found
        if any((x.dtype, x.ndim) != (y.dtype, y.ndim) for x, y in zip(actual, self.expected)):
            return found
        if rerun and self._steps.count:
            with suppress(NetwrightError):
                outputs, run = rerun(self._steps)
                if run.kept_course or run.went_astray:
                    found = self._beyond_noise(outputs, self._steered_runs)
                    if not found or self._steered_runs.kept_course:
                        return found
        return self._beyond_noise(actual, self._free_runs)

    def _beyond(self, actual: Sequence[Array], noise: Sequence[Noise] = ()) -> Finding | None:
        for position, (got, wanted) in enumerate(zip(actual, self.expected)):
            if is_identical(got, wanted):
                continue
            allowed = self.tolerances.of(wanted.dtype) * scale_of(wanted)
            if noise and got.shape != wanted.shape and noise[position].changes_shape:
                continue
            if found := difference(got, wanted, allowed + (noise[position].allowance() if noise else 0)):
                return position, found
        return None

    def _beyond_noise(self, actual: Sequence[Array], runs: _NoisyRuns) -> Finding | None:
        if not self._beyond(actual):
            return None
        while found := self._beyond(actual, runs.noise):
            if runs.count == NOISY_RUNS or not runs.kept_course:
                return found
            self._add_run(runs)
        for got, wanted in zip(actual, self.expected):
            if not is_identical(got, wanted):
                self.excused = max(self.excused, min(1, gap(got, wanted)))
        return None

    def _add_run(self, runs: _NoisyRuns) -> None:
        assert self.original
        program = self.original()
        interpreter = _JitteredAndSteered(program.function, runs.steps) if runs.steps else _Jittered()
        interpreter.jitter(self.tolerances, runs.count)
        runs.count += 1
        with suppress(NetwrightError):
            outputs = program.run(self.inputs, interpreter).outputs
            if isinstance(interpreter, Steered) and not interpreter.kept_course:
                runs.kept_course = False  # Noise alone is too much for steering.
                return
            for noise, output in zip(runs.noise, outputs):
                noise.add(output)

    @cached_property
    def _steps(self) -> Steps:
        assert self.original
        program, steps = self.original(), Steps(self.tolerances)
        with suppress(NetwrightError):
            program.run(self.inputs, Recording(program.function, steps))
        return steps

    @cached_property
    def _free_runs(self) -> _NoisyRuns:
        return _NoisyRuns(self.expected, None)

    @cached_property
    def _steered_runs(self) -> _NoisyRuns:
        return _NoisyRuns(self.expected, self._steps)
