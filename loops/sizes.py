"""Where symbols end: size expressions become `index` values, and what is assumed about them becomes guards."""

from collections import ChainMap
from collections.abc import Callable, Hashable, Iterator, Set
from contextlib import contextmanager
from functools import reduce

from xdsl.dialects import cf, tensor
from xdsl.dialects.builtin import LocationAttr, UnknownLoc
from xdsl.ir import Operation, SSAValue

from netwright.ir.sizes import Factor, Size, always_at_least, never_equal, substitute, symbol, symbols_in
from netwright.loops.indices import Index, IndexBuilder
from netwright.support.errors import NetwrightError


class SizeLowering:
    """Sizes and guards open the function, so that they run before any loop and memory can be planned.

    Inside regions, and after the first size that depends on data, they stand where they are needed.
    """

    def __init__(self, append: Callable[[Operation], object], indices: IndexBuilder | None = None) -> None:
        """With `indices` of the caller's, there is no prologue."""
        self.prologue: list[Operation] = []
        self.location: LocationAttr = UnknownLoc()
        self.indices = indices or IndexBuilder(self.insert)
        self._append, self._in_prologue = append, indices is None
        self._known: ChainMap[Hashable, Index] = ChainMap()
        self._input_symbols: set[str] = set()
        self._last_counts: dict[str, Size] = {}
        self._sure_counter: str | None = None
        """That of the loop whose every trip comes to the present place."""

    def insert(self, op: Operation) -> None:
        if self._in_prologue:
            self.prologue.append(op)
        else:
            self._append(op)

    @contextmanager
    def scope(self) -> Iterator[None]:
        """For a region: what is computed or guarded in it holds only there."""
        saved = self.indices, self._known, self._in_prologue, self._last_counts.copy(), self._sure_counter
        self._sure_counter = None
        self.indices, self._known, self._in_prologue = self.indices.nested(self.insert), self._known.new_child(), False
        yield
        self.indices, self._known, self._in_prologue, self._last_counts, self._sure_counter = saved

    def read_axis(self, value: SSAValue, axis: int, *, of_input: bool = False) -> SSAValue:
        self._in_prologue &= of_input
        self.insert(dim := tensor.DimOp(value, self.indices.value(axis)))
        return dim.result

    def define(self, name: str, value: SSAValue) -> None:
        self._known[Factor(name)] = value
        if self._in_prologue:
            self._input_symbols.add(name)

    def define_counter(self, name: str, value: SSAValue, trips: Size, may_stop_early: bool = False) -> None:
        """In the scope of a loop's body."""
        self.define(name, value)
        self._last_counts[name], self._sure_counter = trips - 1, None if may_stop_early else name

    def _least(self, size: Size, counters: Set[str | None]) -> Size:
        """`size` in the last trip of each loop whose counter lessens it."""
        for name in sorted(symbols_in(size) & self._last_counts.keys() & counters):
            slope = substitute(size, {name: 1}) - (start := substitute(size, {name: 0}))
            if isinstance(slope, int) and slope < 0 and size == start + slope * symbol(name):
                size = start + slope * self._last_counts[name]
        return size

    def depends_on_data(self, *sizes: Size) -> bool:
        """A failed guard on such sizes ends the run, since no version for the inputs' sizes would be rid of it."""
        return any(symbols_in(size) - self._input_symbols for size in sizes)

    def is_defined(self, name: str) -> bool:
        return Factor(name) in self._known

    def index(self, size: Size) -> Index:
        if isinstance(size, int):
            return size
        products = (self.indices.product([scale, *map(self._factor, term)]) for term, scale in size.terms.items())
        return reduce(self.indices.add, products)

    def extent(self, size: Size) -> Index:
        """The index for a size that memory is laid out by."""
        self.assume_at_least(size, 0)
        return self.index(size)

    def _factor(self, factor: Factor) -> Index:
        if factor not in self._known:
            if not factor.args:
                raise NetwrightError(f"no input has a size called {factor.name!r}")
            if factor.name == "floordiv":
                self.assume_different(factor.args[1], 0)
            self._known[factor] = reduce(getattr(self.indices, factor.name), map(self.index, factor.args))
        return self._known[factor]

    def assume_equal(self, a: Size, b: Size) -> None:
        if a != b:
            self.guard(self.indices.compare("eq", self.index(a), self.index(b)), f"{a} == {b}")
            for size, number in ((a, b), (b, a)):
                if isinstance(number, int):
                    self._known["literal", size] = number

    def literal(self, size: Size) -> Size:
        """The number that a guard has found `size` to be, or else `size`."""
        number = self._known.get(("literal", size))
        return number if isinstance(number, int) else size

    def assume_different(self, a: Size, b: Size) -> None:
        if not never_equal(a, b):
            self.guard(self.indices.compare("ne", self.index(a), self.index(b)), f"{a} != {b}")

    def assume_at_least(self, a: Size, b: Size) -> None:
        if always_at_least(a, b) or always_at_least(self._least(a - b, self._last_counts.keys()), 0):
            return
        # A guard that is the same in each trip can move out of its loop.
        if (least := self._least(a - b, {self._sure_counter})) != a - b:
            a, b = least, 0
        self.guard(self.indices.compare("sge", self.index(a), self.index(b)), f"{a} >= {b}")

    def guard(self, holds: SSAValue, claim: str) -> None:
        if holds not in self._known:
            self._known[holds] = 1
            self.insert(guard := cf.AssertOp(holds, f"the compiled code needs {claim}"))
            guard.location = self.location
