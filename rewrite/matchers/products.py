"""Matching products, quotients and polynomials, whatever the order and grouping of their parts.

All see through constants of one element, which may raise the rank: compare the types afterwards.
"""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.ir.types import spec_of
from netwright.rewrite.patterns import NoSuchProducer, ensure
from netwright.runtime.arrays import is_float

_DEEPEST = 8

Polynomial: TypeAlias = dict[int, float]
"""The coefficient of each degree."""


@dataclass(frozen=True)
class Product:
    """`scale` times every one of `factors`."""

    scale: float
    factors: tuple[SSAValue, ...]

    def without(self, factor: SSAValue) -> "Product":
        index = self.factors.index(factor)
        return Product(self.scale, self.factors[:index] + self.factors[index + 1 :])


def is_close(number: float, wanted: float, like: SSAValue) -> bool:
    """Whether the two are equal, up to the rounding of constants to the element type of `like`."""
    return math.isclose(number, wanted, rel_tol=2 * float(np.spacing(spec_of(like).dtype.type(1))))


def scalar_in(value: SSAValue) -> float | None:
    array = nn.constant_array(value)
    return float(array.item()) if array is not None and array.size == 1 else None


def as_product(value: SSAValue) -> Product:
    """`value`, seen through multiplications, small powers and divisions by a scalar that nothing else uses."""
    ensure(is_float(spec_of(value).dtype), "integer products round")
    return _expand(value, 0)


def private_product(value: SSAValue) -> Product:
    """Like `as_product`, but a `value` with other users is its own only factor."""
    return _expand(value, 1)


def _expand(value: SSAValue, depth: int) -> Product:
    if (number := scalar_in(value)) is not None:
        return Product(number, ())
    op = value.owner
    is_private = depth == 0 or (depth < _DEEPEST and value.has_one_use())
    if is_private and isinstance(op, nn.MulOp):
        lhs, rhs = _expand(op.lhs, depth + 1), _expand(op.rhs, depth + 1)
        return Product(lhs.scale * rhs.scale, lhs.factors + rhs.factors)
    if is_private and isinstance(op, nn.DivOp) and (divisor := scalar_in(op.rhs)):
        lhs = _expand(op.lhs, depth + 1)
        return Product(lhs.scale / divisor, lhs.factors)
    if is_private and isinstance(op, nn.PowOp) and (exponent := scalar_in(op.rhs)) in (2, 3):
        return Product(1, (op.lhs,) * int(exponent))
    return Product(1, (value,))


def as_quotient(value: SSAValue, exponent: float = 1) -> tuple[Product, SSAValue]:
    """For value = product / base^exponent, where the exponent is 1 or 1/2: the product and the base."""
    product = as_product(value)
    candidates = [(product.without(factor), factor, -exponent) for factor in product.factors]
    if product.factors == (value,) and isinstance(op := value.owner, nn.DivOp):
        candidates.insert(0, (private_product(op.lhs), op.rhs, exponent))
    for rest, term, wanted in candidates:
        (*steps, base), power = _as_power(term)
        if power == wanted:
            ensure(all(step is value or step.has_one_use() for step in steps), "the denominator has other users")
            return rest, base
    raise NoSuchProducer("it does not divide" + " by a square root" * (exponent != 1))


def _as_power(value: SSAValue) -> tuple[list[SSAValue], float]:
    """The chain of square roots and reciprocals from `value` to its base, and their joint exponent."""
    chain, exponent = [value], 1.0
    while True:
        op = chain[-1].owner
        if isinstance(op, nn.SqrtOp):
            base, power = op.x, 0.5
        elif isinstance(op, nn.DivOp) and scalar_in(op.lhs) == 1:
            base, power = op.rhs, -1
        elif isinstance(op, nn.PowOp) and (power := scalar_in(op.rhs) or 0) in (0.5, -0.5, -1):
            base = op.lhs
        else:
            return chain, exponent
        chain.append(base)
        exponent *= power


def is_polynomial(value: SSAValue, x: SSAValue, wanted: Polynomial) -> bool:
    """Whether `value` is this polynomial in `x`, up to the rounding of its constants."""
    terms = as_polynomial(value, x) or {}
    return terms.keys() == wanted.keys() and all(is_close(terms[n], wanted[n], x) for n in wanted)


def as_polynomial(value: SSAValue, x: SSAValue, depth: int = 0) -> Polynomial | None:
    """None for any other function, and where terms of one degree meet, since they might cancel."""
    if value is x:
        return {1: 1}
    if (number := scalar_in(value)) is not None:
        return {0: number}
    op = value.owner
    if depth == _DEEPEST or not isinstance(op, nn.NegOp | nn.AddOp | nn.MulOp | nn.DivOp | nn.PowOp):
        return None
    if not (a := as_polynomial(op.operands[0], x, depth + 1)):
        return None
    if isinstance(op, nn.NegOp):
        return {n: -c for n, c in a.items()}
    if not (b := as_polynomial(op.rhs, x, depth + 1)):
        return None
    if isinstance(op, nn.AddOp):
        return None if a.keys() & b.keys() else a | b
    if isinstance(op, nn.MulOp):
        return {m + n: c * d for m, c in a.items() for n, d in b.items()} if 1 in (len(a), len(b)) else None
    if isinstance(op, nn.DivOp):
        return {n: c / b[0] for n, c in a.items()} if b.keys() == {0} and b[0] else None
    return {int(b[0]): 1} if a == {1: 1} and b in ({0: 2}, {0: 3}) else None
