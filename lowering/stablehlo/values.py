"""What stands for a value of StableHLO. `nn` has neither complex numbers nor tuples, so those are held in parts."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.op import require
from netwright.ir.sizes import Size


@dataclass(frozen=True, eq=False)
class Complex:
    real: Term
    imag: Term

    def each(self, change: Callable[[Term], Term]) -> "Complex":
        return Complex(change(self.real), change(self.imag))


Parts: TypeAlias = "Term | Complex | tuple[Parts, ...]"
"""A token is a tuple of nothing."""


def leaves(value: Parts) -> list[Term]:
    if isinstance(value, Complex):
        return [value.real, value.imag]
    return [value] if isinstance(value, Term) else [leaf for part in value for leaf in leaves(part)]


def regrouped(like: Parts, terms: Iterator[Term]) -> Any:
    """The inverse of `leaves`."""
    if isinstance(like, Complex):
        return Complex(next(terms), next(terms))
    return next(terms) if isinstance(like, Term) else tuple(regrouped(part, terms) for part in like)


def unbroadcast(x: Term) -> Term:
    """What `x` repeats or reshapes."""
    while isinstance(op := x.value.owner, nn.BroadcastOp | nn.ReshapeOp):
        x = Term(op.x)
    return x


def other_axes(rank: int, *lists: Sequence[int]) -> list[int]:
    """The axes that are in none of `lists`, which must name different axes."""
    named = [axis for axes in lists for axis in axes]
    others = [axis for axis in range(rank) if axis not in named]
    require(len(named) + len(others) == rank, f"{named} are not different axes of a tensor of rank {rank}")
    return others


def rearranged(x: Term, have: Sequence[Hashable], want: Sequence[Hashable]) -> Term:
    """`have` labels the axes of `x`, and `want` those of the result. An axis that only one lists has size 1."""
    require(len(have) == len(x.shape), f"expected a tensor of rank {len(have)}, but got {x.value.type}")
    sizes = dict(zip(have, x.shape))
    kept, moved = [label for label in have if label in want], [label for label in want if label in have]
    if kept != moved:
        x = x.reshape(*(sizes[label] for label in kept)).transpose(*map(kept.index, moved))
    return x.reshape(*(sizes.get(label, 1) for label in want))


def moved_last(x: Term, *axes: int) -> Term:
    return x.transpose(*other_axes(len(x.shape), axes), *axes)


def counting(size: Size, axis: int, rank: int) -> Term:
    """0, 1, 2, ... along one of `rank` axes."""
    return Term.iota(*(size if each == axis else 1 for each in range(rank)))


def sliced(x: Term, starts: Sequence[Size], sizes: Sequence[Size], steps: Sequence[int] = ()) -> Term:
    steps = steps if set(steps) - {1} else ()
    is_whole = tuple(sizes) == x.shape and not steps and not set(starts) - {0}
    return x if is_whole else x.apply(nn.SliceOp, starts=starts, sizes=sizes, steps=steps)


def strided(x: Term, axis: int, start: Size, count: Size, step: int) -> Term:
    spans = [(start, count, step) if each == axis else (0, size, 1) for each, size in enumerate(x.shape)]
    return sliced(x, *zip(*spans))


def joined(parts: Sequence[Term], axis: int) -> Term:
    return parts[0] if len(parts) == 1 else Term(nn.ConcatOp(*parts, axis=axis))


def stacked(parts: Sequence[Term]) -> Term:
    """Along a new last axis."""
    return joined([part.reshape(*part.shape, 1) for part in parts], -1)


def column(x: Term, index: Size) -> Term:
    """x[..., index]"""
    return x.slice(-1, index, 1).reshape(*x.shape[:-1])
