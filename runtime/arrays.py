"""Names for NumPy's types."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]

BOOL: DType = np.dtype(np.bool_)
I64: DType = np.dtype(np.int64)
F32: DType = np.dtype(np.float32)
F64: DType = np.dtype(np.float64)


def is_float(dtype: DType) -> bool:
    return dtype.kind == "f"


def is_integer(dtype: DType) -> bool:
    return dtype.kind in "iu"


def is_unsigned(dtype: DType) -> bool:
    return dtype.kind == "u"


def widened(dtype: DType) -> DType:
    """The type in which sums of `dtype` are taken: narrow floats would lose most of their digits."""
    return F32 if is_float(dtype) and dtype.itemsize < 4 else dtype


def extremes(dtype: DType) -> tuple[float, float]:
    """The lowest and highest values, which are the neutral elements of max and min."""
    if is_integer(dtype):
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return (False, True) if dtype == BOOL else (-np.inf, np.inf)


def owner_of(array: Array) -> Array:
    """The array whose memory `array` views. It lives as long as any view does."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array
