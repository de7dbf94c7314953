"""Where symbols end: size expressions become `index` values, and what is assumed about them becomes guards."""

from functools import reduce

from xdsl.dialects import cf, tensor
from xdsl.dialects.builtin import LocationAttr, UnknownLoc
from xdsl.ir import Operation, SSAValue

from netwright.ir.sizes import Factor, Size, always_at_least, never_equal
from netwright.runtime.errors import NetwrightError
from netwright.transforms.lower.indices import Index, IndexBuilder


class SizeLowering:
    """Collects the ops that open a function, so that every guard runs before any loop."""

    def __init__(self) -> None:
        self.ops: list[Operation] = []
        self.location: LocationAttr = UnknownLoc()
        self.indices = IndexBuilder(self.ops.append)
        self._values: dict[Factor, Index] = {}
        self._guarded: set[SSAValue] = set()

    def bind(self, name: str, value: SSAValue, axis: int) -> None:
        """Read the named size from an argument. The caller has checked that arguments agree."""
        if Factor(name) not in self._values:
            self.ops.append(dim := tensor.DimOp(value, self.indices.value(axis)))
            self._values[Factor(name)] = dim.result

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
        if factor not in self._values:
            if not factor.args:
                raise NetwrightError(f"no input has a size called {factor.name!r}")
            if factor.name == "floordiv":
                self.assume_different(factor.args[1], 0)
            self._values[factor] = reduce(getattr(self.indices, factor.name), map(self.index, factor.args))
        return self._values[factor]

    def assume_equal(self, a: Size, b: Size) -> None:
        if a != b:
            self._guard("eq", a, b, "==")

    def assume_different(self, a: Size, b: Size) -> None:
        if not never_equal(a, b):
            self._guard("ne", a, b, "!=")

    def assume_at_least(self, a: Size, b: Size) -> None:
        if not always_at_least(a, b):
            self._guard("sge", a, b, ">=")

    def _guard(self, predicate: str, a: Size, b: Size, sign: str) -> None:
        holds = self.indices.compare(predicate, self.index(a), self.index(b))
        if holds not in self._guarded:
            self._guarded.add(holds)
            self.ops.append(guard := cf.AssertOp(holds, f"the compiled code needs {a} {sign} {b}"))
            guard.location = self.location
