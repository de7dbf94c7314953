"""A model's inputs, from files or made up."""

import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from netwright.runtime.arrays import Array, is_float
from netwright.runtime.errors import NetwrightError, errors_at, unknown_name
from netwright.runtime.files import file_errors
from netwright.runtime.signature import Input, Signature

DEFAULT_SIZE = 2
"""For a named size that nothing fixes. 1 would hide mistakes, because it broadcasts."""


def read_array(path: Path, name: str) -> Array:
    """The array of a .npy file, or from a .npz file the one called `name` or the only one."""
    with file_errors(path, "read"), errors_at(str(path)), path.open("rb") as file:
        try:
            loaded = np.load(file, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return loaded
            if name not in loaded.files and len(loaded.files) != 1:
                raise unknown_name("array", name, loaded.files)
            array: Array = loaded[name if name in loaded.files else loaded.files[0]]
            return array
        except (ValueError, EOFError, zipfile.BadZipFile):
            raise NetwrightError("the file is cut off, or is not a .npy or .npz file of numbers") from None


def random_array(input: Input, sizes: Mapping[str, int], rng: np.random.Generator) -> Array:
    """Normal floats. Integers are 0 or 1, which most models accept as indices and as masks."""
    shape = [sizes[size] if isinstance(size, str) else size for size in input.shape]
    try:
        values = rng.standard_normal(shape) if is_float(input.dtype) else rng.integers(2, size=shape)
    except (MemoryError, ValueError):
        raise NetwrightError(f"the shape {shape} is too large to allocate", f"input {input.name!r}") from None
    return np.asarray(values).astype(input.dtype)


def random_inputs(
    signature: Signature,
    given: Mapping[str, Array] | None = None,
    dims: Mapping[str, int] | None = None,
    seed: int = 0,
) -> dict[str, Array]:
    """Seeded values for the inputs that are neither given nor have a default, in sizes that fit the given ones."""
    given, dims = given or {}, dims or {}
    names = dict.fromkeys(size for input in signature.inputs for size in input.shape if isinstance(size, str))
    for name in dims.keys() - names.keys():
        raise unknown_name("size", name, names)
    for name in given.keys() - {input.name for input in signature.inputs}:
        raise unknown_name("input", name, [input.name for input in signature.inputs])
    _, seen = Signature(tuple(input for input in signature.inputs if input.name in given), ()).bind(given)
    for name in dims.keys() & seen.keys():
        if dims[name] != seen[name]:
            raise NetwrightError(
                f"the size {name!r} is set to {dims[name]}, but the given inputs make it {seen[name]}"
            )
    sizes, rng = dict.fromkeys(names, DEFAULT_SIZE) | dict(dims) | seen, np.random.default_rng(seed)
    missing = (input for input in signature.inputs if input.name not in given and input.default is None)
    return {input.name: random_array(input, sizes, rng) for input in missing}
