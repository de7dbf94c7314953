"""Library kernels: the work that is no loop nest.

A kernel takes its inputs, then the arrays to fill. It reports bad data with KernelError. Its source
is copied into generated code, so it may use only NumPy and other functions of its own module.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from netwright.runtime.arrays import Array

_Kernel = TypeVar("_Kernel", bound=Callable[..., object])

LIBRARY: dict[str, Callable[..., object]] = {}


class KernelError(ValueError):
    """The data is not what the op accepts."""


def library_kernel(function: _Kernel) -> _Kernel:
    LIBRARY[function.__name__] = function
    return function


def check_indices(indices: Array, size: int) -> None:
    if indices.size and not -size <= indices.min() <= indices.max() < size:
        bad = indices[(indices < -size) | (indices >= size)][0]
        raise KernelError(f"index {bad} is out of range for an axis of size {size}")


@library_kernel
def gather(table: Array, indices: Array, axis: int, out: Array) -> None:
    check_indices(indices, table.shape[axis])
    if out.size:
        # The default mode would write through a buffer.
        np.take(table, indices, axis, out, mode="wrap")


def with_values(message: str, values: tuple[Array, ...]) -> str:
    texts = [np.array2string(value, separator=", ", threshold=32, max_line_width=200) for value in values]
    return ": ".join(filter(None, [message, ", ".join(texts)]))


@library_kernel
def check(condition: Array, *details: Array, message: str) -> None:
    if not condition.all():
        raise KernelError(with_values(f"assertion failed: {message}" if message else "assertion failed", details))


@library_kernel
def show(*values: Array, message: str) -> None:
    print(with_values(message, values), flush=True)
