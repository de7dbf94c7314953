"""What a model takes and gives, and the check of the arrays that a caller passes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netwright.runtime.arrays import Array, Container, DType, Held, is_integer, is_numpy_type, read_only
from netwright.support.errors import NetwrightError, errors_at, memory_errors, unknown_name


def numbered_symbol(name: str, number: int) -> str:
    """Axes that a model calls `seq` need not be equal, so their symbols are `seq`, `seq'2`, `seq'3` and so on."""
    return f"{name}'{number}"


def declared_name(symbol: str) -> str:
    return re.sub(r"'\d+$", "", symbol)


@dataclass(frozen=True, eq=False)
class Input:
    name: str
    dtype: DType
    shape: tuple[int | str, ...] | None
    """A string is the declared name of a size that each run chooses. None allows any rank."""
    default: Array | None = None
    container: Container = Container.TENSOR
    """In a sequence or an optional, `shape` only tells what the model expects of each tensor."""
    sizes: tuple[int | str, ...] | None = field(init=False)
    """`shape` as it was given, with the symbol of each size."""

    def __post_init__(self) -> None:
        declared = self.shape and tuple(declared_name(size) if isinstance(size, str) else size for size in self.shape)
        vars(self).update(sizes=self.shape, shape=declared)

    def take(self, value: Any) -> Held:
        """What the model gets for `value`: read-only arrays."""
        if value is None:
            if Container.OPTIONAL in self.container:
                return None
            kind = "sequence" if self.container else "array"
            raise NetwrightError(f"no {kind} was given; expected {self.dtype.name} {_text(self.shape)}")
        if Container.SEQUENCE not in self.container:
            return read_only(self.convert(value))
        if not isinstance(value, list | tuple):
            raise NetwrightError(f"expected a list of arrays, but got {type(value).__name__}")
        return [read_only(self.convert(item)) for item in value]

    def convert(self, value: ArrayLike) -> Array:
        """`value` as a C-contiguous array of this input's element type, if that loses nothing."""
        try:
            array = np.asarray(value)
        except ValueError as error:
            raise NetwrightError(f"not an array: {error}") from None
        if array.dtype == np.dtype(f"V{self.dtype.itemsize}") and not is_numpy_type(self.dtype):
            array = array.view(self.dtype)  # This is how a .npy file holds the types of ml_dtypes.
        # Python's numbers have no width or sign of their own, so only their kind has to fit.
        are_integers = is_integer(array.dtype) and is_integer(self.dtype)
        kind_fits = are_integers or array.size == 0 or np.can_cast(array.dtype, self.dtype, "same_kind")
        if not (np.can_cast(array.dtype, self.dtype, "safe") or (kind_fits and not hasattr(value, "dtype"))):
            raise NetwrightError(f"expected {self.dtype.name} elements, but got {array.dtype.name}")
        if array.dtype == self.dtype and array.flags.c_contiguous and array.flags.aligned:
            return array
        with np.errstate(all="ignore"), memory_errors():
            converted = np.require(array, self.dtype, ["C", "A"])
            if array.dtype != self.dtype and not _keeps_values(array, converted):
                raise NetwrightError(f"these {array.dtype.name} values do not all fit in {self.dtype.name}")
        return converted


@dataclass(frozen=True)
class Signature:
    inputs: tuple[Input, ...]
    outputs: tuple[str, ...]

    @property
    def size_names(self) -> list[str]:
        return list(dict.fromkeys(size for input in self.inputs for size in input.shape or () if isinstance(size, str)))

    def symbols(self, dims: Mapping[str, int]) -> dict[str, int]:
        """The value of each symbol whose declared name is in `dims`."""
        symbols = (size for input in self.inputs for size in input.sizes or () if isinstance(size, str))
        return {symbol: dims[declared_name(symbol)] for symbol in symbols if declared_name(symbol) in dims}

    def bind(self, values: Mapping[str, Held]) -> tuple[list[Held], dict[str, int]]:
        """Read-only arrays in argument order, and the value that they give to each symbol."""
        if not isinstance(values, Mapping):
            raise NetwrightError(f"the inputs must be a dict of name to array, not {type(values).__name__}")
        names = dict.fromkeys(input.name for input in self.inputs)
        for name in values:
            if name not in names:
                raise unknown_name("input", str(name), names)
        arrays = []
        sizes: dict[str, int] = {}
        for input in self.inputs:
            with errors_at(f"input {input.name!r}"):
                arrays.append(input.take(values.get(input.name, input.default)))
                if input.sizes is not None and not input.container:
                    _bind_sizes(input, arrays[-1].shape, sizes)
        return arrays, sizes


def _keeps_values(array: Array, converted: Array) -> bool:
    """Integers must be exact. Floats may round, but not overflow."""
    if is_integer(array.dtype):
        return np.array_equal(converted, array) and np.array_equal(converted.astype(array.dtype), array)
    return np.array_equal(np.isinf(converted), np.isinf(array))


def _bind_sizes(input: Input, actual: tuple[int, ...], sizes: dict[str, int]) -> None:
    expected = input.sizes or ()
    mismatch = len(expected) != len(actual) or any(
        isinstance(want, int) and want != size for want, size in zip(expected, actual)
    )
    if mismatch:
        raise NetwrightError(f"expected the shape {_text(input.shape)}, but got {_text(actual)}")
    for want, size in zip(expected, actual):
        if isinstance(want, str) and sizes.setdefault(want, size) != size:
            raise NetwrightError(
                f"the shape {_text(actual)} makes {want!r} {size}, but an earlier axis made it {sizes[want]}"
            )


def _text(shape: tuple[int | str, ...] | None) -> str:
    return "of any shape" if shape is None else f"[{', '.join(map(str, shape))}]"
