"""Inputs on which rewrites go wrong: ties, signs, the graph's own constants, and all that reals do not have."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp

from netwright.dialects import nn
from netwright.ir.op import GraphOp
from netwright.ir.sizes import substitute
from netwright.ir.types import spec_of, symbols_of
from netwright.runtime.arrays import BOOL, Array, DType, extremes, is_float

_SIZES = (1, 2, 2, 3, 3, 4, 5, 0)


@dataclass(frozen=True, eq=False)
class Point:
    """An array for each argument of a function."""

    arrays: list[Array]
    sizes: dict[str, int]
    is_moderate: bool = False


def largest_finite(dtype: DType) -> float:
    return float(np.nextafter(dtype.type(np.inf), dtype.type(0))) if dtype.itemsize > 1 else 1.0


def constants_in(function: FuncOp) -> Iterator[Array]:
    for op in function.walk():
        if isinstance(op, nn.ConstantOp):
            yield op.data.array
        elif isinstance(op, GraphOp) and not op.regions:
            yield from (np.array(x) for x in op.params.values() if isinstance(x, float))


class Points:
    def __init__(self, function: FuncOp, rng: np.random.Generator) -> None:
        self.rng, self.specs = rng, list(map(spec_of, function.args))
        self.symbols = sorted(symbols_of(function.function_type.inputs))
        self.literal_sizes = [n for x in function.walk() for y in x.results for n in _literal_sizes(y.type)]
        constants = [float(x) for array in constants_in(function) for x in array.flat[:4]]
        marks = np.array([1.0, *filter(np.isfinite, constants)])
        with np.errstate(all="ignore"):
            self.landmarks = np.concatenate([marks, -marks, marks + 1, marks - 1, marks * 2, marks / 2, marks * -3])
        self.moderate = [self.ordinary, self.whole, self.positive, self.negative, self.large, self.small, self.offset]
        self.special = [self.near_constants, self.zeros, self.nans, self.infinities, self.extreme]

    def every_kind(self) -> Iterator[Point]:
        return map(self.draw, [*self.moderate, *self.special])

    def some(self) -> Iterator[Point]:
        """Ordinary numbers, two other moderate kinds, and two special ones."""
        moderate = (self.moderate[1 + n] for n in self.rng.permutation(len(self.moderate) - 1)[:2])
        special = (self.special[n] for n in self.rng.permutation(len(self.special))[:2])
        return map(self.draw, [self.ordinary, *moderate, *special])

    def draw(self, kind: Callable[[int, DType], Array]) -> Point:
        choices = [*_SIZES, *self.literal_sizes[:4]]
        shared = self.rng.choice(choices) if self.rng.random() < 0.4 else None
        sizes = {name: int(self.rng.choice(choices) if shared is None else shared) for name in self.symbols}
        arrays = []
        for spec in self.specs:
            shape = spec.with_shape(substitute(size, sizes) for size in spec.shape).static_shape
            count = int(np.prod(shape))
            with np.errstate(all="ignore"):
                values = self.rng.random(count) < 0.5 if spec.dtype == BOOL else kind(count, spec.dtype)
                whole = values if is_float(spec.dtype) or values.dtype.kind != "f" else values.astype(np.int64)
                arrays.append(whole.astype(spec.dtype).reshape(shape))
        return Point(arrays, sizes, kind in self.moderate)

    def ordinary(self, count: int, dtype: DType) -> Array:
        values = self.rng.normal(0, 2, count).round(3)
        return np.abs(values) if dtype.kind == "u" else values

    def whole(self, count: int, dtype: DType) -> Array:
        return np.asarray(self.rng.integers(-4, 5, count) / 2)

    def positive(self, count: int, dtype: DType) -> Array:
        return self.rng.uniform(0.1, 2 if is_float(dtype) else 12, count).round(3)

    def negative(self, count: int, dtype: DType) -> Array:
        return -self.positive(count, dtype)

    def large(self, count: int, dtype: DType) -> Array:
        return np.round(self.rng.normal(0, 10.0 ** int(self.rng.integers(1, 4)), count), 1)

    def small(self, count: int, dtype: DType) -> Array:
        return self.rng.normal(0, 0.003, count)

    def offset(self, count: int, dtype: DType) -> Array:
        return self.ordinary(count, dtype) + int(self.rng.choice([-120, 120]))

    def near_constants(self, count: int, dtype: DType) -> Array:
        return self.rng.choice(self.landmarks, count)

    def zeros(self, count: int, dtype: DType) -> Array:
        return self.rng.choice([0.0, -0.0, 0.0, -0.0, 1, -1], count)

    def _sprinkled(self, count: int, dtype: DType, special: list[float]) -> Array:
        if not is_float(dtype):
            return self.extreme(count, dtype)
        is_special = self.rng.random(count) < max(0.6 / max(count, 1), self.rng.choice([0.05, 0.4]))
        return np.where(is_special, self.rng.choice(special, count), self.ordinary(count, dtype))

    def nans(self, count: int, dtype: DType) -> Array:
        return self._sprinkled(count, dtype, [np.nan])

    def infinities(self, count: int, dtype: DType) -> Array:
        return self._sprinkled(count, dtype, [np.inf, -np.inf])

    def extreme(self, count: int, dtype: DType) -> Array:
        if is_float(dtype):
            sizes: Array = largest_finite(dtype) ** self.rng.choice([1, 0.6, 0.2, -1], count)
            return np.copysign(sizes, self.rng.normal(size=count))
        low, high = map(int, extremes(dtype))
        ends = np.array([low, low + 1, high, high - 1, high // 2 + 1, 0, 1], object).astype(dtype)
        anywhere = self.rng.integers(low, high, count, np.uint64 if low == 0 else np.int64, endpoint=True)
        return np.where(self.rng.random(count) < 0.5, self.rng.choice(ends, count), anywhere.astype(dtype))


def _literal_sizes(type: object) -> list[int]:
    return [size for size in getattr(type, "get_shape", tuple)() if 0 <= size <= 16]
