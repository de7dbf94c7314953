"""Symbolic sizes: polynomials over named sizes and a few functions, kept in one canonical form.

`==` compares forms. Equal forms are equal at every size; different forms may still agree at some.
"""

from __future__ import annotations

import math
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, TypeAlias, TypeVar

from netwright.ir.values import ValueWrapper
from netwright.support import limits
from netwright.support.errors import NetwrightError

Size: TypeAlias = "int | SizeExpr"
Shape: TypeAlias = "tuple[Size, ...]"


@dataclass(frozen=True)
class Factor:
    """A named size, which is never negative, or one of `FUNCTIONS` applied to `args`."""

    name: str
    args: tuple[Size, ...] = ()

    def __hash__(self) -> int:
        return hash(self.text)

    @cached_property
    def depth(self) -> int:
        inner = (factor.depth for arg in self.args for monomial in _terms(arg) for factor in monomial)
        return 1 + max(inner, default=0) if self.args else 0

    @cached_property
    def text(self) -> str:
        if self.args:
            return f"{self.name}({', '.join(map(str, self.args))})"
        if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", self.name):
            return self.name
        plain = set(range(32, 127)) - set(b'"\\')
        return '"' + "".join(chr(b) if b in plain else f"\\{b:02X}" for b in self.name.encode()) + '"'


Monomial: TypeAlias = tuple[Factor, ...]
_Result = TypeVar("_Result")


def _unless_term(method: Callable[[SizeExpr, Any], _Result]) -> Callable[[SizeExpr, Any], _Result]:
    """Leave `size * term` and its like to the term."""
    return lambda size, other: NotImplemented if isinstance(other, ValueWrapper) else method(size, other)


class SizeExpr:
    """A sum of products of factors. Arithmetic that leaves no factor gives a plain int."""

    def __init__(self, terms: Iterable[tuple[Monomial, int]]) -> None:
        self.terms = dict(sorted(terms, key=lambda term: (-len(term[0]), [f.text for f in term[0]])))
        limits.SIZE_TERMS.check(len(self.terms))
        limits.SIZE_FACTORS.check(len(next(iter(self.terms))))
        limits.SIZE_BITS.check(max(map(int.bit_length, self.terms.values())))
        self._text = "".join(_term_text(*term) for term in self.terms.items()).removeprefix(" + ")
        if self._text.startswith(" - "):
            self._text = "-" + self._text[3:]
        limits.SIZE_LENGTH.check(len(self._text))

    @cached_property
    def factor(self) -> Factor | None:
        """The one factor, if the size is no more than that."""
        match list(self.terms.items()):
            case [((factor,), 1)]:
                return factor
        return None

    @cached_property
    def symbols(self) -> frozenset[str]:
        factors = (factor for monomial in self.terms for factor in monomial)
        return frozenset().union(*(names for f in factors for names in [*map(symbols_in, f.args)] or [{f.name}]))

    def __repr__(self) -> str:
        return self._text

    @_unless_term
    def __eq__(self, other: object) -> bool:
        return isinstance(other, SizeExpr) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)

    @_unless_term
    def __add__(self, other: Size) -> Size:
        if isinstance(other, int) and other == 0:
            return self
        return _polynomial([*self.terms.items(), *_terms(other).items()])

    @_unless_term
    def __mul__(self, other: Size) -> Size:
        if isinstance(other, int) and other == 1:
            return self
        return _product(self, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Size:
        return self * -1

    @_unless_term
    def __sub__(self, other: Size) -> Size:
        return self + -other

    def __rsub__(self, other: Size) -> Size:
        return -self + other

    @_unless_term
    def __floordiv__(self, other: Size) -> Size:
        return floordiv(self, other)

    def __rfloordiv__(self, other: Size) -> Size:
        return floordiv(other, self)


@lru_cache(maxsize=4096, typed=True)
def _product(size: SizeExpr, other: Size) -> Size:
    limits.SIZE_TERMS.check(len(size.terms) * len(_terms(other)))
    return _polynomial(
        (tuple(sorted(left + right, key=lambda factor: factor.text)), a * b)
        for left, a in size.terms.items()
        for right, b in _terms(other).items()
    )


def _term_text(monomial: Monomial, coefficient: int) -> str:
    number = [str(abs(coefficient))] if abs(coefficient) != 1 or not monomial else []
    return (" - " if coefficient < 0 else " + ") + "*".join(number + [factor.text for factor in monomial])


def _terms(size: Size) -> dict[Monomial, int]:
    return size.terms if isinstance(size, SizeExpr) else {(): operator.index(size)}


def _polynomial(terms: Iterable[tuple[Monomial, int]]) -> Size:
    total: dict[Monomial, int] = {}
    for monomial, coefficient in terms:
        total[monomial] = total.get(monomial, 0) + coefficient
    total = {monomial: coefficient for monomial, coefficient in total.items() if coefficient}
    return SizeExpr(total.items()) if any(total) else total.get((), 0)


@lru_cache(maxsize=4096)
def symbol(name: str) -> SizeExpr:
    return _factor(name)


def _factor(name: str, *args: Size) -> SizeExpr:
    factor = Factor(name, args)
    limits.SIZE_NESTING.check(factor.depth)
    return SizeExpr([((factor,), 1)])


def as_factor(size: Size) -> Factor | None:
    return size.factor if isinstance(size, SizeExpr) else None


def symbol_name(size: Size) -> str | None:
    """The name of a size that is one bare symbol."""
    factor = as_factor(size)
    return factor.name if factor and not factor.args else None


def symbols_in(size: Size) -> set[str]:
    return set(size.symbols) if isinstance(size, SizeExpr) else set()


def product(sizes: Iterable[Size]) -> Size:
    total: Size = 1
    for size in sizes:
        total *= size
    return total


def substitute(size: Size, values: Mapping[str, Size]) -> Size:
    def value_of(factor: Factor) -> Size:
        if factor.args:
            return FUNCTIONS[factor.name](*(substitute(arg, values) for arg in factor.args))
        return values[factor.name] if factor.name in values else symbol(factor.name)

    return sum(product(map(value_of, monomial)) * scale for monomial, scale in _terms(size).items())


@lru_cache(maxsize=4096)
def bounds(size: Size) -> tuple[float, float]:
    """Limits that `size` keeps at every value of its symbols. They need not be tight."""
    low: float = 0
    high: float = 0
    for monomial, coefficient in _terms(size).items():
        ends: list[float] = [coefficient]
        for factor in monomial:
            ends = [a * b if a and b else 0 for a in (min(ends), max(ends)) for b in _factor_bounds(factor)]
        low, high = low + min(ends), high + max(ends)
    return low, high


def _factor_bounds(factor: Factor) -> tuple[float, float]:
    if not factor.args or factor.name == "broadcast":
        return 0, math.inf
    lows, highs = zip(*map(bounds, factor.args))
    if factor.name == "floordiv":
        if isinstance(divisor := factor.args[1], int):
            low, high = (end if math.isinf(end) else end // divisor for end in (lows[0], highs[0]))
            return low, high
        return (0, highs[0]) if min(lows) >= 0 else (-math.inf, math.inf)
    pick = min if factor.name == "min" else max
    return pick(lows), pick(highs)


@lru_cache(maxsize=4096)
def always_at_least(a: Size, b: Size) -> bool:
    return bounds(a - b)[0] >= 0


def always_less(a: Size, b: Size) -> bool:
    return always_at_least(b, a + 1)


@lru_cache(maxsize=4096)
def never_equal(a: Size, b: Size) -> bool:
    return a != b and (always_less(a, b) or always_less(b, a))


@lru_cache(maxsize=4096, typed=True)
def floordiv(a: Size, b: Size) -> Size:
    if b == 0:
        raise NetwrightError(f"the size {a} is divided by zero")
    if isinstance(b, SizeExpr):
        return _divide_by_expression(a, b)
    if isinstance(a, int):
        return a // b
    if b < 0:
        return floordiv(-a, -b)
    whole = _polynomial((m, c // b) for m, c in a.terms.items() if not m or c % b == 0)
    rest = a - whole * b
    if isinstance(rest, int):
        return whole
    offset = rest.terms.get((), 0)
    inner = as_factor(rest - offset)
    if inner and inner.name == "floordiv" and inner.args and isinstance(inner.args[1], int):
        # Strided layers would otherwise nest one division each.
        return whole + floordiv(inner.args[0] + offset * inner.args[1], b * inner.args[1])
    common = math.gcd(b, *rest.terms.values())
    return whole + _factor("floordiv", floordiv(rest, common) if common > 1 else rest, b // common)


def _divide_by_expression(a: Size, b: SizeExpr) -> Size:
    """Long division where it leaves nothing over."""
    lead, scale = next(iter(b.terms.items()))
    quotient: Size = 0
    rest = a
    while rest != 0:
        monomial, coefficient = next(iter(_terms(rest).items()))
        if coefficient % scale or Counter(lead) - Counter(monomial):
            return _factor("floordiv", a, b)
        step = _polynomial([(tuple((Counter(monomial) - Counter(lead)).elements()), coefficient // scale)])
        quotient, rest = quotient + step, rest - step * b
    return quotient


def ceildiv(a: Size, b: int) -> Size:
    """For a positive `b`."""
    return (a + b - 1) // b


def _select(name: str, sizes: Iterable[Size], makes_redundant: Callable[[Size, Size], bool]) -> Size:
    """An associative, idempotent function of `sizes`, without the arguments that cannot matter."""
    kept: list[Size] = []
    for size in sizes:
        factor = as_factor(size)
        # The arguments of one call have been compared with each other already.
        args = factor.args if factor and factor.args and factor.name == name else [size]
        new = [arg for arg in args if not any(makes_redundant(other, arg) for other in kept)]
        kept = [other for other in kept if not any(makes_redundant(arg, other) for arg in new)] + new
    return kept[0] if len(kept) == 1 else _factor(name, *sorted(kept, key=str))


def maximum(*sizes: Size) -> Size:
    return _select("max", (part for size in sizes for part in _candidates(size)), always_at_least)


def _candidates(size: Size) -> list[Size]:
    """max(a, b) + 1 is the larger of a + 1 and b + 1. Layers that crop would otherwise nest one maximum each."""
    offset = _terms(size).get((), 0)
    factor = as_factor(size - offset) if offset else None
    return [arg + offset for arg in factor.args] if factor and factor.args and factor.name == "max" else [size]


def minimum(*sizes: Size) -> Size:
    return _select("min", sizes, lambda a, b: always_at_least(b, a))


@lru_cache(maxsize=4096)
def broadcast(*sizes: Size) -> Size:
    """The size that `sizes` broadcast to. Any symbol may turn out to be 1, so none is assumed to win."""
    never_one = [size for size in sizes if never_equal(size, 1)]
    if any(never_equal(size, never_one[0]) for size in never_one[1:]):
        raise NetwrightError(f"the sizes {' and '.join(map(str, never_one))} do not broadcast")
    if never_one:
        return min(never_one, key=lambda size: isinstance(size, SizeExpr))
    return _select("broadcast", sizes, _decides_broadcast)


def _decides_broadcast(size: Size, other: Size) -> bool:
    """Whether `other` is 1 whenever `size` is."""
    if other in (1, size):
        return True
    if (name := symbol_name(size)) is None:
        # No size is negative, so this is `size` too, as in the sum of a layer's result and its cropped input.
        return other == maximum(size, 0)
    try:
        return name in symbols_in(other) and substitute(other, {name: 1}) == 1
    except NetwrightError:
        return False


def broadcast_shapes(*shapes: Shape) -> Shape:
    rank = max(map(len, shapes))
    aligned = [(1,) * (rank - len(shape)) + shape for shape in shapes]
    try:
        return tuple(sizes[0] if len(set(sizes)) == 1 else broadcast(*sizes) for sizes in zip(*aligned))
    except NetwrightError:
        texts = " and ".join(str(list(shape)) for shape in shapes)
        raise NetwrightError(f"the shapes {texts} do not broadcast") from None


def unless_zero(size: Size, otherwise: Size) -> Size:
    """`size`, which is not negative, or `otherwise` where it is 0."""
    return maximum(size, (1 - minimum(size, 1)) * otherwise)


def vanishing_parts(size: Size) -> set[Size]:
    """`size` is 0 exactly if one of these is."""
    if never_equal(size, 0):
        return set()
    match list(_terms(size)):
        case [(factor,)] if factor.name == "broadcast" and factor.args:
            return set[Size]().union(*map(vanishing_parts, factor.args))
        case [(factor,)]:
            return {SizeExpr([((factor,), 1)])}
        case [(_, _, *_) as factors]:
            return set[Size]().union(*(vanishing_parts(SizeExpr([((factor,), 1)])) for factor in factors))
    return {size}


def static_shape(shape: Iterable[Size]) -> tuple[int, ...] | None:
    sizes = tuple(shape)
    literals = tuple(size for size in sizes if isinstance(size, int))
    return literals if len(literals) == len(sizes) else None


FUNCTIONS: dict[str, Callable[..., Size]] = {
    "floordiv": floordiv,
    "min": minimum,
    "max": maximum,
    "broadcast": broadcast,
}
