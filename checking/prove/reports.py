"""What was shown of a pattern, in words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from xdsl.passes import ModulePass

from netwright.checking.cases import Case
from netwright.checking.differences import arrays_in
from netwright.checking.prove.referee import Discrepancy, Excuse
from netwright.ir.types import TensorSpec, element_type
from netwright.runtime.arrays import Held


def _shown(label: str, values: list[Held]) -> Iterator[str]:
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
        yield from _shown("before", list(self.fault.before))
        yield from _shown("after", list(self.fault.after or ()))


@dataclass
class PatternReport:
    """What `prove` has shown of one pattern."""

    name: str
    exact: bool = False
    counter_example: CounterExample | None = None
    proved: int = 0
    tested: Counter[str] = field(default_factory=Counter)
    """The variants that were run and not proved, by the reason."""
    inputs: int = 0
    proved_specs: set[TensorSpec] = field(default_factory=set)
    """Of the inputs of the proved variants."""
    excuses: Counter[Excuse] = field(default_factory=Counter)
    guards: set[tuple[str, bool]] = field(default_factory=set)

    @property
    def variants(self) -> int:
        return self.proved + self.tested.total()

    def lines(self) -> Iterator[str]:
        if self.counter_example:
            first, *others = self.counter_example.lines()
            yield f"{self.name}: WRONG: {first}"
            yield from (f"  {line}" for line in others)
            return
        if not self.variants:
            yield f"{self.name}: nothing was shown, since it fires on no seed that runs"
            return
        standard = "exact" if self.exact else "equal up to rounding"
        yield f"{self.name}: {standard} on {self.variants} variants, which ran on {self.inputs} inputs"
        yield f"  {self.proved} proved for all values, with floats as reals{self._scope()}"
        yield from (f"  {count} only tested: {reason}" for reason, count in self.tested.most_common())
        for excuse, count in self.excuses.most_common():
            yield f"  on {count}, a difference was put down to {excuse.value}"

    def _scope(self) -> str:
        if not self.proved_specs:
            return ""
        ranks = _listed({spec.rank for spec in self.proved_specs})
        sizes = _listed({size for spec in self.proved_specs for size in spec.static_shape})
        types = ", ".join(sorted({str(element_type(spec.dtype)) for spec in self.proved_specs}))
        return f"\n    inputs of rank {ranks}; sizes {sizes}; {types}"


def _listed(numbers: set[int]) -> str:
    return ", ".join(map(str, sorted(numbers))) or "none"
