"""Kernels on sequences, which are lists that nothing changes, and on optionals, which may be None.

An array is copied on its way in and out, since loop nests write over the buffers that they own.
"""

import numpy as np

from netwright.runtime.arrays import Array, Held
from netwright.runtime.kernels.registry import KernelError, library_kernel


def unshared(value: Held) -> Held:
    return None if value is None else [x.copy() for x in value] if isinstance(value, list) else value.copy()


def sequence_position(sequence: list[Array], position: Array, last: int) -> int:
    if not -len(sequence) <= (index := int(position)) <= last:
        raise KernelError(f"position {index} is out of range for a sequence of {len(sequence)} tensors")
    return index + len(sequence) if index < 0 else index


@library_kernel
def make_sequence(*tensors: Array) -> list[Array]:
    return [x.copy() for x in tensors]


@library_kernel
def split_sequence(x: Array, sizes: Array, *, axis: int, keep_dims: bool) -> list[Array]:
    length = x.shape[axis]
    if sizes.ndim and ((sizes < 0).any() or sum(sizes.tolist()) != length):
        raise KernelError(f"the sizes {sizes.tolist()} do not split an axis of size {length}")
    if not sizes.ndim and sizes <= 0:
        raise KernelError(f"the size of the parts must be positive, but is {sizes}")
    ends = np.cumsum(sizes).tolist() if sizes.ndim else range(int(sizes), length + int(sizes), int(sizes))
    parts = (x[(slice(None),) * axis + (slice(start, end),)] for start, end in zip([0, *ends], ends))
    return [(part if keep_dims else part.squeeze(axis)).copy() for part in parts]


@library_kernel
def sequence_insert(sequence: list[Array], x: Array, position: Array | None = None) -> list[Array]:
    longer = sequence.copy()
    longer.insert(len(longer) if position is None else sequence_position(longer, position, len(longer)), x.copy())
    return longer


@library_kernel
def sequence_to_grow(sequence: list[Array]) -> list[Array]:
    """A list that only one loop holds. It alone may change."""
    return sequence.copy()


@library_kernel
def sequence_grow(sequence: list[Array], x: Array) -> list[Array]:
    sequence.append(x.copy())
    return sequence


@library_kernel
def sequence_extend(sequence: list[Array], rows: Array, count: int) -> list[Array]:
    """`sequence_grow` for the first `count` of `rows`."""
    sequence.extend(rows[:count].copy() if rows.ndim > 1 else map(np.array, rows[:count]))
    return sequence


@library_kernel
def sequence_erase(sequence: list[Array], position: Array) -> list[Array]:
    index = sequence_position(sequence, position, len(sequence) - 1)
    return sequence[:index] + sequence[index + 1 :]


@library_kernel
def sequence_at(sequence: list[Array], position: Array) -> Array:
    return sequence[sequence_position(sequence, position, len(sequence) - 1)].copy()


@library_kernel
def sequence_length(sequence: list[Array]) -> Array:
    return np.array(len(sequence), np.int64)


@library_kernel
def concat_sequence(sequence: list[Array], *, axis: int, new_axis: bool) -> Array:
    if not sequence:
        raise KernelError("the sequence is empty")
    try:
        return np.stack(sequence, axis) if new_axis else np.concatenate(sequence, axis)
    except ValueError:
        shapes = " and ".join(str(list(shape)) for shape in list(dict.fromkeys(x.shape for x in sequence))[:8])
        raise KernelError(f"tensors of the shapes {shapes} cannot be joined along axis {axis}") from None


@library_kernel
def make_optional(value: Held = None) -> Held:
    return value.copy() if isinstance(value, np.ndarray) else value


@library_kernel
def has_value(optional: Held) -> Array:
    return np.array(optional is not None)


@library_kernel
def value_of(optional: Held) -> Held:
    if optional is None:
        raise KernelError("the optional has no value")
    return optional.copy()
