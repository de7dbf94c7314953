"""Folding must not enlarge a model. A constant that has other users stays, beside what is folded from it."""

from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.ir.constants import INLINE_LIMIT
from netwright.rewrite.patterns import constant, ensure
from netwright.runtime.arrays import Array

FREE_ELEMENTS = 1024
"""A vector, or a tensor that is made from nothing larger, may have this many elements."""


def is_slight(array: Array) -> bool:
    """Whether a second copy would cost next to nothing: it is no matrix or filter bank of any size."""
    return array.size <= INLINE_LIMIT or (array.size <= FREE_ELEMENTS and array.size in array.shape)


def is_replaceable(value: SSAValue) -> bool:
    """Whether `value` is a constant of which one user may have a changed copy."""
    array = nn.constant_array(value)
    return array is not None and (value.has_one_use() or is_slight(array))


def replaceable(value: SSAValue, role: str) -> Array:
    array = constant(value, role)
    ensure(is_replaceable(value), f"{role} has other users, so the model would hold it twice")
    return array
