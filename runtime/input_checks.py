"""The check of the arrays that a caller passes. Compiled folders carry these functions, and so give the same errors."""

from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from netwright.runtime.arrays import Array, Container, DType, Held, is_numpy_type, read_only
from netwright.support.errors import NetwrightError, unknown_name

Sizes: TypeAlias = dict[str, int]
Take: TypeAlias = Callable[[Any, Held, Sizes], Held]
"""From an input, which has the fields of an `Input`, and its value to what the model gets. It adds to the sizes."""


def bind_inputs(inputs: Sequence[Any], values: Mapping[str, Held], take: Take) -> tuple[list[Held], Sizes]:
    """Read-only arrays in the order of `inputs`, and the value that they give to each named size."""
    if not isinstance(values, Mapping):
        raise NetwrightError(f"the inputs must be a dict of name to array, not {type(values).__name__}")
    names = dict.fromkeys(input.name for input in inputs)
    for name in values:
        if name not in names:
            raise unknown_name("input", str(name), names)
    arrays, sizes = [], dict[str, int]()
    for input in inputs:
        try:
            arrays.append(take(input, values.get(input.name, input.default), sizes))
        except ValueError as error:
            raise NetwrightError(str(error), f"input {input.name!r}") from None
    return arrays, sizes


def take_tensor(input: Any, value: ArrayLike | None, sizes: Sizes) -> Array:
    if value is None:
        raise ValueError(f"no array was given; expected {input.dtype.name} {shape_text(input.shape)}")
    bind_shape(input, (array := as_array(value, input.dtype)).shape, sizes)
    return array


def bind_shape(input: Any, shape: tuple[int, ...], sizes: Sizes) -> None:
    wanted = shape if input.sizes is None else input.sizes
    for want, size in zip_longest(wanted, shape):
        if len(wanted) != len(shape) or (want != size and not isinstance(want, str)):
            raise ValueError(f"expected the shape {shape_text(input.shape)}, but got {shape_text(shape)}")
        if isinstance(want, str) and sizes.setdefault(want, size) != size:
            raise ValueError(f"the shape {[*shape]} makes {want!r} {size}, but an earlier axis made it {sizes[want]}")


def take_any(input: Any, value: Held, sizes: Sizes) -> Held:
    """A tensor, a sequence or an optional."""
    if not input.container:
        return take_tensor(input, value, sizes)
    if value is None:
        if Container.OPTIONAL in input.container:
            return None
        raise ValueError(f"no sequence was given; expected {input.dtype.name} {shape_text(input.shape)}")
    if Container.SEQUENCE not in input.container:
        return as_array(value, input.dtype)
    if not isinstance(value, list | tuple):
        raise ValueError(f"expected a list of arrays, but got {type(value).__name__}")
    return [as_array(item, input.dtype) for item in value]


def as_array(value: ArrayLike, dtype: DType) -> Array:
    """`value` as a read-only, C-contiguous array of `dtype`. Integers must be exact; floats may round, not overflow."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"not an array: {error}") from None
    if not is_numpy_type(dtype) and array.dtype == np.dtype(f"V{dtype.itemsize}"):
        array = array.view(dtype)  # This is how a .npy file holds the types of ml_dtypes.
    if array.dtype != dtype:
        is_exact = "int" in array.dtype.name
        # Python's numbers have no width or sign of their own, so only their kind has to fit.
        kind_fits = (is_exact and "int" in dtype.name) or not array.size or np.can_cast(array.dtype, dtype, "same_kind")
        if not (np.can_cast(array.dtype, dtype, "safe") or (kind_fits and not hasattr(value, "dtype"))):
            raise ValueError(f"expected {dtype.name} elements, but got {array.dtype.name}")
        with np.errstate(all="ignore"):
            old, array = array, array.astype(dtype, order="C")
            kept = (array == old) & (array.astype(old.dtype) == old) if is_exact else np.isinf(array) == np.isinf(old)
        if not kept.all():
            raise ValueError(f"these {old.dtype.name} values do not all fit in {dtype.name}")
    return read_only(array if array.flags.c_contiguous and array.flags.aligned else array.copy())


def shape_text(shape: tuple[int | str, ...] | None) -> str:
    return "of any shape" if shape is None else f"[{', '.join(map(str, shape))}]"
