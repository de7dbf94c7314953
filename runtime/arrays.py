"""Element types, as NumPy's dtypes."""

import re
from enum import Flag
from functools import cache
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]
Held: TypeAlias = Any
"""What a value of a graph is at run time: an array, a list of arrays for a sequence, or None for an empty optional."""


class Container(Flag):
    """What holds the tensors of a value. An optional may hold a sequence."""

    TENSOR = 0
    SEQUENCE = 1
    OPTIONAL = 2
    OWN_TYPE = 4


BOOL: DType = np.dtype(np.bool_)
I8: DType = np.dtype(np.int8)
U8: DType = np.dtype(np.uint8)
I32: DType = np.dtype(np.int32)
I64: DType = np.dtype(np.int64)
F32: DType = np.dtype(np.float32)
F64: DType = np.dtype(np.float64)
OBJECT: DType = np.dtype(object)
"""Of an input that holds strings or maps. A model that has one can be optimised, but not run."""


def numpy_dtype(name: str) -> DType:
    """bfloat16 and the types of 8 bits and fewer are in ml_dtypes, which takes a second to import."""
    dtype: DType = np.dtype(getattr(np if hasattr(np, name) else import_module("ml_dtypes"), name))
    return dtype


def is_numpy_type(dtype: DType) -> bool:
    """As against those of ml_dtypes. `dtype.isbuiltin` tests identity, and so fails for a copy or a pickle."""
    return dtype.type.__module__ == "numpy"


@cache
def is_float(dtype: DType) -> bool:
    return "float" in dtype.name


@cache
def is_integer(dtype: DType) -> bool:
    return dtype.name.startswith(("int", "uint"))


@cache
def is_unsigned(dtype: DType) -> bool:
    return dtype.name.startswith("uint")


@cache
def bit_width(dtype: DType) -> int:
    """An element of fewer than 8 bits still takes a byte."""
    return 1 if dtype == BOOL else int(re.findall(r"\d+", dtype.name)[0])


def is_storage_type(dtype: DType) -> bool:
    """Such elements can be moved and cast, but there is no arithmetic on them."""
    return bit_width(dtype) < 16 if is_float(dtype) else 1 < bit_width(dtype) < 8


def cast_route(source: DType, target: DType) -> list[DType]:
    """The types that a cast goes through. A storage type is cast only from and to a few ordinary types."""
    wide = [F32 if is_float(source) else I8] if is_storage_type(source) else []
    if is_storage_type(target):
        wide.append(F32 if is_float(source) or is_float(target) else I64)
    if is_float(source) and is_float(target) and source.itemsize == target.itemsize == 2:
        wide = [F32]
    return [*wide, target] if source != target else []


def widened(dtype: DType) -> DType:
    """The type in which sums of `dtype` are taken: narrow floats would lose most of their digits."""
    return F32 if is_float(dtype) and dtype.itemsize == 2 else dtype


def float_for(dtype: DType) -> DType:
    """The type in which a formula with fractions is computed for elements of `dtype`."""
    return widened(dtype) if is_float(dtype) else F64


def extremes(dtype: DType) -> tuple[float, float]:
    """The lowest and highest values, which are the neutral elements of max and min."""
    if is_integer(dtype):
        count = 2 ** bit_width(dtype)
        return (0, count - 1) if is_unsigned(dtype) else (-count // 2, count // 2 - 1)
    return (False, True) if dtype == BOOL else (-np.inf, np.inf)


def owner_of(array: Array) -> Array:
    """The array whose memory `array` views. It lives as long as any view does."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array


def read_only(array: Array) -> Array:
    view = array.view()
    view.setflags(write=False)
    return view
