"""From the first graph on which a pattern is wrong to a small one that is easy to read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from netwright.checking.cases import Case
from netwright.checking.differences import arrays_in
from netwright.checking.failures import Crash, Failure, WrongResult
from netwright.checking.prove.claims import Claim
from netwright.checking.prove.referee import Discrepancy, error_text
from netwright.checking.prove.sketches import Sketch
from netwright.checking.reducer import Reduced, shrunk
from netwright.runtime.arrays import F32, Array, Held, is_float


def _shown(label: str, values: Sequence[Held]) -> Iterator[str]:
    for index, value in enumerate(values):
        for array in arrays_in(value):
            text = np.array2string(array, separator=", ", threshold=64, max_line_width=10**6, formatter={"all": str})
            yield f"{label}{f' {index}' * (len(values) > 1)}: {' '.join(text.split())}"


@dataclass(frozen=True)
class CounterExample:
    case: Case
    step: ModulePass
    fault: Discrepancy | str
    """A text if the pattern raises an error, or leaves invalid IR."""

    def lines(self) -> Iterator[str]:
        if isinstance(self.fault, str):
            yield self.fault
            return
        yield self.fault.text
        yield from _shown("input", self.fault.point.arrays)
        yield from _shown("before", self.fault.before)
        yield from _shown("after", self.fault.after or ())


def oddness(sketch: Sketch) -> tuple[int, ...]:
    """What makes a counter-example hard to read."""
    specs, arrays = sketch.specs.values(), [leaf.array for leaf in sketch.leaves.values() if leaf.array is not None]
    sizes = sum(1 + n if isinstance(n, int) else 9 for spec in specs for n in spec.shape)
    sizes += sum(3 * (spec.dtype != F32) + 3 * (spec.rank == 0) for spec in specs)
    digits = sum(len(str(x)) for array in arrays for x in array.flat)
    return sketch.is_degenerate, len(arrays) == len(sketch.leaves), len(sketch.ops), sizes, digits


@dataclass(frozen=True)
class _Refutation(Failure):
    claim: Claim
    is_moderate: bool
    also: Failure | None
    has_inputs: bool

    def _shown(self, case: Case, before: ModuleOp, steps: Sequence[ModulePass]) -> bool:
        is_wrong = bool(case.arrays) >= self.has_inputs and self.claim.fault_in(case, self.is_moderate) is not None
        return is_wrong and (self.also is None or self.also.shown_by(case, steps))


def _plainer(case: Case) -> Iterator[Case]:
    """With inputs that count up or down, or are rounded."""

    def counting(x: Array) -> Array:
        return np.arange(1, x.size + 1).reshape(x.shape)

    for change in (counting, lambda x: -counting(x), np.round, partial(np.round, decimals=1)):
        arrays = [np.array(change(x.astype(float)), x.dtype) if is_float(x.dtype) else x for x in case.arrays or ()]
        yield replace(case, arrays=arrays)


def wrong_result(claim: Claim, sketch: Sketch, found: Discrepancy) -> CounterExample:
    case, steps, is_moderate = Case(sketch.module(), found.point.arrays), [claim.step], found.point.is_moderate
    # If `--verify-numerics` sees the fault, it shall see it in the smaller case too.
    plain = WrongResult(claim.name, fails_to_run=found.after is None)
    failure = _Refutation(claim, is_moderate, plain if plain.shown_by(case, steps) else None, bool(case.arrays))
    if failure.shown_by(case, steps):
        case = shrunk(Reduced(case, steps, failure)).case
    case = next((each for each in _plainer(case) if failure.shown_by(each, steps)), case)
    return CounterExample(case, claim.step, claim.fault_in(case, is_moderate) or found)


def crash(claim: Claim, sketch: Sketch, error: Exception) -> CounterExample:
    case, steps = Case(sketch.module()), [claim.step]
    if (failure := Crash.of(error)).shown_by(case, steps):
        case = shrunk(Reduced(case, steps, failure)).case
    error = claim.outcome(case.module.clone())[1] or error
    return CounterExample(case, claim.step, error_text(error))
