"""Matching a product whatever the order and grouping of its factors."""

import math
from dataclasses import dataclass

import numpy as np
from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.ir.types import spec_of
from netwright.runtime.arrays import is_float
from netwright.transforms.patterns import ensure

_DEEPEST = 8


@dataclass(frozen=True)
class Product:
    """`scale` times every one of `factors`."""

    scale: float
    factors: tuple[SSAValue, ...]

    def is_power(self, x: SSAValue, exponent: int, scale: float = 1) -> bool:
        """Whether this is scale * x^exponent, up to the rounding of constants to x's element type."""
        tolerance = 2 * float(np.spacing(spec_of(x).dtype.type(1)))
        return self.factors == (x,) * exponent and math.isclose(self.scale, scale, rel_tol=tolerance)


def as_product(value: SSAValue) -> Product:
    """`value`, seen through multiplications, small powers and divisions by a scalar that nothing else uses."""
    ensure(is_float(spec_of(value).dtype), "integer products round")
    return _expand(value, 0)


def _scalar(value: SSAValue) -> float | None:
    array = nn.constant_array(value)
    return float(array.item()) if array is not None and array.size == 1 else None


def _expand(value: SSAValue, depth: int) -> Product:
    if (number := _scalar(value)) is not None:
        return Product(number, ())
    op = value.owner
    is_private = depth == 0 or (depth < _DEEPEST and value.has_one_use())
    if is_private and isinstance(op, nn.MulOp):
        lhs, rhs = _expand(op.lhs, depth + 1), _expand(op.rhs, depth + 1)
        return Product(lhs.scale * rhs.scale, lhs.factors + rhs.factors)
    if is_private and isinstance(op, nn.DivOp) and (divisor := _scalar(op.rhs)):
        lhs = _expand(op.lhs, depth + 1)
        return Product(lhs.scale / divisor, lhs.factors)
    if is_private and isinstance(op, nn.PowOp) and (exponent := _scalar(op.rhs)) in (2, 3):
        return Product(1, (op.lhs,) * int(exponent))
    return Product(1, (value,))
