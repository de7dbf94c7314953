"""A runtime tensor: metadata over an allocation. It converts to and from NumPy and DLPack without a copy."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from netwright.runtime.arrays import Array, DType, owner_of
from netwright.runtime.context import Context
from netwright.runtime.places import ANY, LAYOUTS
from netwright.runtime.reshaping import resolve_target
from netwright.support.errors import NetwrightError, unknown_name


@dataclass(frozen=True)
class TensorMeta:
    dtype: DType
    sizes: tuple[int, ...]
    layout: str = ANY
    """A tag that says what the axes mean. It moves no data."""

    def __post_init__(self) -> None:
        if self.layout not in LAYOUTS:
            raise unknown_name("layout", self.layout, LAYOUTS)
        if any(size < 0 for size in self.sizes):
            raise NetwrightError(f"no tensor has the sizes {list(self.sizes)}")

    @property
    def count(self) -> int:
        return math.prod(self.sizes)


class Tensor:
    def __init__(self, array: Array, layout: str = ANY) -> None:
        self.meta = TensorMeta(array.dtype, array.shape, layout.lower())
        self._array = array

    @staticmethod
    def empty(context: Context, dtype: DTypeLike, sizes: Sequence[int], layout: str = ANY) -> Tensor:
        """Uninitialised elements in memory from the context's device allocator."""
        meta = TensorMeta(np.dtype(dtype), tuple(sizes), layout.lower())
        return Tensor(
            np.ndarray(meta.sizes, meta.dtype, context.device.allocate(meta.count * meta.dtype.itemsize)), layout
        )

    @staticmethod
    def from_numpy(array: ArrayLike, layout: str = ANY) -> Tensor:
        return Tensor(np.asarray(array), layout)

    @staticmethod
    def from_dlpack(source: Any, layout: str = ANY) -> Tensor:
        try:
            return Tensor(np.from_dlpack(source), layout)
        except (AttributeError, BufferError, RuntimeError, TypeError) as error:
            raise NetwrightError(f"cannot share the memory of this {type(source).__name__}: {error}") from None

    @property
    def dtype(self) -> DType:
        return self.meta.dtype

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.meta.sizes

    @property
    def layout(self) -> str:
        return self.meta.layout

    @property
    def allocation(self) -> Array:
        """The array that holds the memory. Views of one tensor have the same."""
        return owner_of(self._array)

    def numpy(self) -> Array:
        return self._array.view()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.numpy(), dtype, copy=copy)

    def __dlpack__(self, **options: Any) -> Any:
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._array.__dlpack_device__()

    def __repr__(self) -> str:
        return f"Tensor({self.dtype.name}{list(self.sizes)}, layout={self.layout!r})"


def reshape(context: Context, x: Tensor, shape: Sequence[int], allow_zero: bool = False) -> Tensor:
    """The reshape kernel, with the rules of `nn.reshape`: a view where the strides allow, and else a copy."""
    sizes = resolve_target(x.sizes, [operator.index(size) for size in shape], allow_zero)
    try:
        return Tensor(x.numpy().reshape(sizes, copy=False), x.layout)
    except ValueError:
        result = Tensor.empty(context, x.dtype, sizes, x.layout)
        result.numpy().reshape(x.sizes)[...] = x.numpy()
        return result
