"""What was shown of a pattern, in words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from netwright.checking.prove.counter_examples import CounterExample
from netwright.checking.prove.referee import Excuse, Standard
from netwright.ir.types import TensorSpec, element_type


@dataclass
class PatternReport:
    """What `prove` has shown of one pattern."""

    name: str
    standard: Standard = field(default_factory=Standard)
    counter_example: CounterExample | None = None
    proved: int = 0
    tested: Counter[str] = field(default_factory=Counter)
    """The variants that were run and not proved, by the reason."""
    inputs: int = 0
    proved_specs: set[TensorSpec] = field(default_factory=set)
    """Of the inputs of the proved variants."""
    excuses: Counter[Excuse] = field(default_factory=Counter)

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
        standard = "exact" if self.standard.exact else "equal up to rounding"
        yield f"{self.name}: {standard}; {self.proved} variants proved, {self.tested.total()} only tested"
        yield from self._scope()
        yield from (f"  {count} only tested: {reason}" for reason, count in self.tested.most_common())
        yield f"  all were also run, on {self.inputs} inputs, some with NaN, infinities, -0.0 and extremes"
        for excuse, count in self.excuses.most_common():
            advice = "; @pattern(exact=False) would count that" * (excuse in self.standard.excused)
            yield f"  {count} differed only through {excuse.value}{advice}"
        if not self.standard.zero_signs_count:
            yield "  it changes the sign of a zero on its seed, so those signs were not compared"

    def _scope(self) -> Iterator[str]:
        if self.proved_specs:
            ranks = _listed({spec.rank for spec in self.proved_specs})
            sizes = _listed({size for spec in self.proved_specs for size in spec.static_shape})
            types = ", ".join(sorted({str(element_type(spec.dtype)) for spec in self.proved_specs}))
            yield f"  proved for all values, with floats as reals, at ranks {ranks} and sizes {sizes}"
            yield f"  in {types}"


def _listed(numbers: set[int]) -> str:
    return ", ".join(map(str, sorted(numbers))) or "none"
