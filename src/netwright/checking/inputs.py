"""Seeded inputs that a model accepts."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.dialects.func import FuncOp

from netwright.checking.domains import input_domains, varying_values
from netwright.checking.sizes import accepted_sizes, room_for_windows
from netwright.ir.functions import entry_function, signature_of
from netwright.ir.sizes import product, substitute
from netwright.ir.types import spec_of
from netwright.runtime.arrays import Array, is_float
from netwright.runtime.samples import DEFAULT_SIZE, Domain, fixed_sizes, random_inputs

_FEW_ELEMENTS = 256
_MUCH_WORK = 10**7
"""In elements that the ops compute."""


class InputMaker:
    """Makes the inputs that are not `given`, and chooses the sizes that neither they nor `dims` fix."""

    def __init__(self, function: FuncOp, given: Mapping[str, Array], dims: Mapping[str, int]) -> None:
        self.function, self.signature, self.given = function, signature_of(function), given
        self.fixed = fixed_sizes(self.signature, given, dims)
        self.free = [name for name in self.signature.size_names if name not in self.fixed]
        self.missing = [input for input in self.signature.inputs if input.name not in given and input.default is None]
        self._room = room_for_windows(function) if self.free else {}

    def sizes(self, values: Sequence[int]) -> dict[str, int]:
        """The free sizes take turns with `values`."""
        chosen = {name: values[i % len(values)] + self._room.get(name, 0) for i, name in enumerate(self.free)}
        return chosen | self.fixed

    def plan(self, values: Sequence[int]) -> list[dict[str, int]]:
        """Sizes that differ from each other, and then equal ones. Small inputs are drawn more than once."""
        turns = [[*values[turn:], *values[:turn]] for turn in range(len(values))]
        choices = {tuple(sizes.items()): sizes for sizes in map(self.sizes, [*turns, values[-1:]])}
        if self.free or not self.missing:
            return list(choices.values())
        few = sum(array.size for array in self.draw(self.fixed, 0).values()) <= _FEW_ELEMENTS
        return [self.fixed] * (2 if few else 1)

    def is_costly(self, sizes: Mapping[str, int]) -> bool:
        specs = (spec_of(value) for value in varying_values(self.function) if isinstance(value.type, TensorType))
        counts = Counter(spec.shape for spec in specs)
        work = (times * product(substitute(size, sizes) for size in shape) for shape, times in counts.items())
        return sum(each for each in work if isinstance(each, int)) > _MUCH_WORK

    def mended(self, sizes: dict[str, int]) -> dict[str, int]:
        """Sizes near these that the ops accept, if there are any."""
        return (accepted_sizes(self.function, sizes, self.fixed) if self.free else None) or sizes

    def lengthened(self, sizes: dict[str, int]) -> Iterator[dict[str, int]]:
        """For a bound that only a run finds, such as that a mask must cover past and new tokens together."""
        total = sum(size for name, size in sizes.items() if name not in self._room)
        return (sizes | {name: total} for name in self.free if name not in self._room and total > sizes[name])

    def draw(self, sizes: Mapping[str, int], seed: int) -> dict[str, Array]:
        return random_inputs(self.signature, self.given, sizes, seed, input_domains(self.function, sizes))

    def tamer_draws(self, sizes: Mapping[str, int], seed: int) -> Iterator[dict[str, Array]]:
        """For a model that refuses the first draw, or makes NaNs of it: values that more models accept."""
        for floats, others in ((Domain(0, 1), Domain(0, 1)), (Domain(1, 2), Domain(1, 1))) if self.missing else ():
            domains = {input.name: floats if is_float(input.dtype) else others for input in self.missing}
            yield random_inputs(self.signature, self.given, sizes, seed, domains)


def valid_inputs(graph: ModuleOp, given: Mapping[str, Array], dims: Mapping[str, int], seed: int) -> dict[str, Array]:
    """One set of the inputs that are not `given`, found without running the graph."""
    maker = InputMaker(entry_function(graph), given, dims)
    return maker.draw(maker.mended(maker.sizes([DEFAULT_SIZE])), seed)
