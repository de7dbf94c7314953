"""Made-up inputs for a model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from netwright.runtime.arrays import BOOL, Array, Container, DType, Held, bit_width, extremes, is_float
from netwright.runtime.signature import Input, Signature, declared_name
from netwright.support.errors import NetwrightError, unknown_name

DEFAULT_SIZE = 2
"""For a named size that nothing fixes. 1 would hide mistakes, because it broadcasts."""

_SMALL = 9
_ITEMS = 3


@dataclass(frozen=True)
class Domain:
    """The values that make sense for an input. Both bounds are among them."""

    low: float = -math.inf
    high: float = math.inf
    nonzero: bool = False
    mask: bool = False
    """0 or 1. Each row starts with a 1, so that something is left, and has a hole if there is room."""

    def draw(self, dtype: DType, shape: Sequence[int], rng: np.random.Generator) -> Array:
        if self.mask:
            return _mask(shape, rng)
        return self._floats(shape, rng) if is_float(dtype) else self._integers(dtype, shape, rng)

    def _floats(self, shape: Sequence[int], rng: np.random.Generator) -> Array:
        if math.isfinite(self.high):
            return rng.uniform(max(self.low, self.high - 2 * _SMALL), self.high, shape)
        values = rng.standard_normal(shape)
        if math.isfinite(self.low):
            return self.low + 0.1 + np.abs(values)
        return values + np.copysign(0.1, values) if self.nonzero else values

    def _integers(self, dtype: DType, shape: Sequence[int], rng: np.random.Generator) -> Array:
        """Bytes, which are pixels or quantised values, fill their range. Wider ones stay small, not to overflow."""
        least, most = extremes(dtype)
        low, high = min(max(self.low, least), most), max(min(self.high, most), least)
        if bit_width(dtype) > 8:
            low = low if math.isfinite(self.low) else max(low, -_SMALL)
            high = high if math.isfinite(self.high) else min(high, max(low, 0) + _SMALL)
        values = rng.integers(math.ceil(low), max(math.ceil(low), math.floor(high)), shape, endpoint=True)
        return np.where(values == 0, 1, values) if self.nonzero else values


def _mask(shape: Sequence[int], rng: np.random.Generator) -> Array:
    mask = np.asarray(rng.random(shape) < 0.75)
    if mask.ndim and mask.size:
        rows = mask.reshape(-1, shape[-1])
        rows[0, rng.integers(1, shape[-1]) if shape[-1] > 2 else 0] = False
        rows[:, 0] = True
    return mask


def random_array(
    input: Input, sizes: Mapping[str, int], rng: np.random.Generator, domain: Domain | None = None
) -> Held:
    """Without a `domain`, floats are normal, and integers 0 or 1, which most models accept as indices and as masks."""
    if input.container:
        item = replace(input, shape=(DEFAULT_SIZE,) if input.sizes is None else input.sizes, container=Container.TENSOR)
        items = [random_array(item, sizes, rng, domain) for _ in range(_ITEMS)]
        return items if Container.SEQUENCE in input.container else items[0]
    if input.sizes is None:
        raise NetwrightError("the input has no shape, so give an array for it", f"input {input.name!r}")
    shape = [sizes[size] if isinstance(size, str) else size for size in input.sizes]
    domain = domain or (Domain() if is_float(input.dtype) else Domain(0, 1))
    try:
        return np.asarray(domain.draw(input.dtype, shape, rng)).astype(input.dtype)
    except (MemoryError, ValueError):
        raise NetwrightError(f"the shape {shape} is too large to allocate", f"input {input.name!r}") from None


def _bind_some(signature: Signature, given: Mapping[str, ArrayLike]) -> tuple[dict[str, Array], dict[str, int]]:
    for name in given.keys() - {input.name for input in signature.inputs}:
        raise unknown_name("input", name, [input.name for input in signature.inputs])
    inputs = tuple(input for input in signature.inputs if input.name in given)
    arrays, sizes = Signature(inputs, ()).bind(given)
    return {input.name: array for input, array in zip(inputs, arrays)}, sizes


def converted(signature: Signature, given: Mapping[str, ArrayLike]) -> dict[str, Array]:
    """Some of a model's inputs, checked, as arrays of their element types."""
    return _bind_some(signature, given)[0]


def fixed_symbols(signature: Signature, given: Mapping[str, Array], dims: Mapping[str, int]) -> dict[str, int]:
    """`dims`, and the sizes of the given inputs, which must agree with them."""
    for name in dims.keys() - set(signature.size_names):
        raise unknown_name("size", name, signature.size_names)
    _, seen = _bind_some(signature, given)
    for symbol, size in seen.items():
        if dims.get(name := declared_name(symbol), size) != size:
            raise NetwrightError(f"the size {name!r} is set to {dims[name]}, but the given inputs make it {size}")
    return signature.symbols(dims) | seen


def random_inputs(
    signature: Signature,
    given: Mapping[str, Array] | None = None,
    dims: Mapping[str, int] | None = None,
    seed: int = 0,
    domains: Mapping[str, Domain] | None = None,
) -> dict[str, Array]:
    """Seeded values for the inputs that are neither given nor have a default, in sizes that fit the given ones."""
    given = given or {}
    fixed = fixed_symbols(signature, given, dims or {})
    declared = {declared_name(symbol): size for symbol, size in reversed(fixed.items())}
    sizes = signature.symbols(dict.fromkeys(signature.size_names, DEFAULT_SIZE) | declared)
    missing = [input for input in signature.inputs if input.name not in given and input.default is None]
    return drawn_inputs(missing, sizes, seed, domains or {})


def drawn_inputs(
    missing: Sequence[Input], sizes: Mapping[str, int], seed: int, domains: Mapping[str, Domain]
) -> dict[str, Held]:
    """`sizes` has a value for each symbol."""
    domains, rng = dict(domains), np.random.default_rng(seed)
    # A condition takes turns from seed to seed, so that both branches run.
    for turn, input in enumerate((x for x in missing if x.dtype == BOOL and set(x.shape or ()) <= {1}), seed + 1):
        if domains.get(input.name) == Domain():
            domains[input.name] = Domain(turn % 2, turn % 2)
    return {input.name: random_array(input, sizes, rng, domains.get(input.name)) for input in missing}
