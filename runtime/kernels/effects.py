"""Kernels that are called for their effect."""

import numpy as np

from netwright.runtime.arrays import Array
from netwright.runtime.kernels.registry import KernelError, library_kernel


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
