"""Seeded inputs that a model accepts. Sizes go by their symbols, so axes with one name may have different ones."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import numpy as np
from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from netwright.checking.domains import domain_of, input_domains, varying_values
from netwright.checking.sizes import accepted_sizes, room_for_windows
from netwright.checking.stand_ins import stood_in
from netwright.dialects import nn
from netwright.ir.functions import entry_function, signature_of
from netwright.ir.sizes import product, substitute, symbols_in
from netwright.ir.types import spec_of
from netwright.runtime.arrays import F32, OBJECT, Array, Container, Held, is_float, is_integer
from netwright.runtime.samples import DEFAULT_SIZE, Domain, drawn_inputs, fixed_symbols, random_array
from netwright.runtime.signature import Input, declared_name

Sizes: TypeAlias = dict[str, int]

_FEW_ELEMENTS = 256
_MUCH_WORK = 10**7
"""In elements that the ops compute."""
_MOST_LITERALS = 16
_MANY_SIZES = 16


@dataclass(frozen=True)
class Attempt:
    sizes: Sizes
    seed: int
    floats: Domain | None = None
    integers: Domain | None = None
    """With a domain, all values of that kind come from it, whatever ops they reach."""
    settings: Domain | None = None
    """The same for short vectors of integers alone."""


def _token(rng: np.random.Generator) -> Array:
    """For a value of unknown type, which only ops that cannot run will read."""
    return rng.standard_normal(4).astype(F32)


def _is_setting(input: Input) -> bool:
    """Such as axes, or the target of a reshape."""
    shape = input.shape or ()
    return is_integer(input.dtype) and len(shape) <= 1 and all(isinstance(size, str) or size <= 8 for size in shape)


class InputMaker:
    """Makes the inputs that are not `given`, and the results of ops that cannot run.

    It chooses the sizes that neither the given inputs nor `dims` fix."""

    def __init__(self, function: FuncOp, given: Mapping[str, Array], dims: Mapping[str, int]) -> None:
        self.function, self.signature, self.given = function, signature_of(function), given
        self.fixed = fixed_symbols(self.signature, given, dims)
        self.missing = [input for input in self.signature.inputs if input.name not in given and input.default is None]
        self.stood_in = list(stood_in(function))
        self.makes_values = bool(self.missing or self.stood_in)
        self.has_settings = any(map(_is_setting, self.missing))

        shapes: list[Sequence[object]] = [input.sizes or () for input in self.signature.inputs]
        shapes += [spec_of(x).shape for op in self.stood_in for x in op.results if isinstance(x.type, TensorType)]
        symbols = [size for input in self.signature.inputs for size in input.sizes or () if isinstance(size, str)]
        symbols += [name for op in self.stood_in for name in sorted(op.new_symbols)]
        self.free = [name for name in dict.fromkeys(symbols) if name not in self.fixed]
        self._axes = {str(size).strip('"'): (axis, len(shape)) for shape in shapes for axis, size in enumerate(shape)}
        by_name = defaultdict(list)
        for symbol in self.free:
            by_name[declared_name(symbol)].append(symbol)
        self.groups: list[list[str]] = list(by_name.values())
        """The free sizes, by their declared names."""
        self._room = {declared_name(name): room for name, room in room_for_windows(function).items() if self.free}

    def is_image(self, symbol: str) -> bool:
        return declared_name(symbol) in self._room

    def is_batch(self, symbol: str) -> bool:
        axis, rank = self._axes.get(symbol, (0, 1))
        return axis == 0 and rank > 1

    def sizes(self, values: Sequence[int]) -> Sizes:
        """The names take turns with `values`, unless a given input has an axis of that name."""
        known = {declared_name(symbol): size for symbol, size in reversed(self.fixed.items())}
        chosen: Sizes = {}
        for turn, symbols in enumerate(self.groups):
            name = declared_name(symbols[0])
            chosen |= dict.fromkeys(symbols, known.get(name, values[turn % len(values)] + self._room.get(name, 0)))
        return chosen | self.fixed

    def plan(self, values: Sequence[int]) -> list[Sizes]:
        """Sizes that differ from each other, and then equal ones. Small inputs are drawn more than once."""
        turns = [[*values[turn:], *values[:turn]] for turn in range(len(values))]
        choices = {tuple(sizes.items()): sizes for sizes in map(self.sizes, [*turns, values[-1:]])}
        is_small = self.makes_values and len(choices) == 1 and not self.free and self.elements({}) <= _FEW_ELEMENTS
        return list(choices.values()) * (2 if is_small else 1)

    def apart(self, sizes: Sizes) -> list[Sizes]:
        """Near `sizes`, with axes of one name at different lengths, as far as the ops accept that."""
        later = {symbol: turn for symbols in self.groups for turn, symbol in enumerate(symbols) if turn}
        choices = []
        for change in (lambda size, turn: size + turn, lambda size, turn: 1) if later else ():
            wanted = sizes | {symbol: change(sizes[symbol], turn) for symbol, turn in later.items()}
            found = accepted_sizes(self.function, wanted, [[symbol] for symbol in self.free])
            if found and any(len({found[symbol] for symbol in symbols}) > 1 for symbols in self.groups):
                choices.append(found)
        return choices

    def elements(self, sizes: Sizes) -> int:
        """Of the inputs that are made."""
        known = self.fixed | sizes
        return sum(math.prod(known[s] if isinstance(s, str) else s for s in x.sizes or ()) for x in self.missing)

    def is_costly(self, sizes: Sizes) -> bool:
        specs = (spec_of(value) for value in varying_values(self.function) if isinstance(value.type, TensorType))
        counts = Counter(spec.shape for spec in specs)
        work = (times * product(substitute(size, sizes) for size in shape) for shape, times in counts.items())
        return sum(each for each in work if isinstance(each, int)) > _MUCH_WORK

    def literals(self) -> list[int]:
        """The numbers that the graph may compare a size with."""
        arrays = (op.data.array for op in self.function.walk() if isinstance(op, nn.ConstantOp))
        short = (array for array in arrays if is_integer(array.dtype) and array.size <= 8)
        return sorted({int(number) for array in short for number in array.flat if number > 2})[:_MOST_LITERALS]

    def mended(self, sizes: Sizes, in_branches: bool = False) -> Sizes:
        """Sizes near these that the ops accept, if there are any. Axes of one name stay equal if they can."""
        if not self.free:
            return sizes
        # With many unnamed sizes, those of one axis mostly belong together.
        by_axis: dict[object, int] = {}
        aligned = sizes | {name: by_axis.setdefault(self._axes.get(name, name), sizes[name]) for name in self.free}
        singles = [[symbol] for symbol in self.free]
        starts = [aligned, sizes] if len(self.groups) > _MANY_SIZES else [sizes, aligned]
        trials = [*((start, self.groups) for start in starts), (sizes, singles)]
        found = (
            accepted_sizes(self.function, *trial, in_branches)
            for index, trial in enumerate(trials)
            if trial not in trials[:index]
        )
        return next(filter(None, found), sizes)

    def draw(self, attempt: Attempt) -> dict[str, Held]:
        domains = input_domains(self.function, attempt.sizes)
        for input in self.missing:
            chosen = attempt.floats if is_float(input.dtype) else attempt.integers
            if domain := (attempt.settings if _is_setting(input) else None) or chosen:
                domains[input.name] = domain
        drawn = drawn_inputs([x for x in self.missing if x.dtype != OBJECT], attempt.sizes, attempt.seed, domains)
        for turn, input in enumerate(self.missing, attempt.seed):
            if input.dtype == OBJECT:
                drawn[input.name] = _token(np.random.default_rng(turn)).astype(OBJECT)
            elif Container.OPTIONAL in input.container and turn % 2:
                drawn[input.name] = None
            elif Container.SEQUENCE in input.container:
                drawn[input.name] = drawn[input.name][turn % 3 :]
        return drawn

    def stand_ins(self, attempt: Attempt) -> Callable[[SSAValue, Sizes], Array]:
        """What makes a result, given the sizes that the run has found so far."""
        rng = np.random.default_rng([attempt.seed, 1])
        domain = cache(lambda value: domain_of(value, attempt.sizes))

        def make(value: SSAValue, found: Sizes) -> Array:
            if not isinstance(value.type, TensorType):
                return _token(rng)
            spec = spec_of(value)
            names = (name for size in spec.shape for name in symbols_in(size))
            sizes = dict.fromkeys(names, DEFAULT_SIZE) | attempt.sizes | found
            shape = spec.with_shape(substitute(size, sizes) for size in spec.shape).static_shape
            chosen: Domain | None = attempt.floats if is_float(spec.dtype) else attempt.integers
            return np.asarray(random_array(Input("a stand-in", spec.dtype, shape), {}, rng, chosen or domain(value)))

        return make


def valid_inputs(graph: ModuleOp, given: Mapping[str, Array], dims: Mapping[str, int], seed: int) -> dict[str, Array]:
    """One set of the inputs that are not `given`, found without running the graph."""
    maker = InputMaker(entry_function(graph), given, dims)
    return maker.draw(Attempt(maker.mended(maker.sizes([DEFAULT_SIZE])), seed))
