"""Made-up inputs for a model."""

from collections.abc import Mapping

import numpy as np

from netwright.runtime.arrays import Array, is_float
from netwright.runtime.errors import NetwrightError, unknown_name
from netwright.runtime.signature import Input, Signature

DEFAULT_SIZE = 2
"""For a named size that nothing fixes. 1 would hide mistakes, because it broadcasts."""


def random_array(input: Input, sizes: Mapping[str, int], rng: np.random.Generator) -> Array:
    """Normal floats. Integers are 0 or 1, which most models accept as indices and as masks."""
    if input.shape is None:
        raise NetwrightError("the input has no shape, so give an array for it", f"input {input.name!r}")
    shape = [sizes[size] if isinstance(size, str) else size for size in input.shape]
    try:
        values = rng.standard_normal(shape) if is_float(input.dtype) else rng.integers(2, size=shape)
    except (MemoryError, ValueError):
        raise NetwrightError(f"the shape {shape} is too large to allocate", f"input {input.name!r}") from None
    return np.asarray(values).astype(input.dtype)


def random_inputs(
    signature: Signature, given: Mapping[str, Array] | None = None, dims: Mapping[str, int] | None = None, seed: int = 0
) -> dict[str, Array]:
    """Seeded values for the inputs that are neither given nor have a default, in sizes that fit the given ones."""
    given, dims = given or {}, dims or {}
    names = signature.size_names
    for name in dims.keys() - set(names):
        raise unknown_name("size", name, names)
    for name in given.keys() - {input.name for input in signature.inputs}:
        raise unknown_name("input", name, [input.name for input in signature.inputs])
    _, seen = Signature(tuple(input for input in signature.inputs if input.name in given), ()).bind(given)
    for name in dims.keys() & seen.keys():
        if dims[name] != seen[name]:
            raise NetwrightError(f"the size {name!r} is set to {dims[name]}, but the given inputs make it {seen[name]}")
    sizes, rng = dict.fromkeys(names, DEFAULT_SIZE) | dict(dims) | seen, np.random.default_rng(seed)
    missing = (input for input in signature.inputs if input.name not in given and input.default is None)
    return {input.name: random_array(input, sizes, rng) for input in missing}
