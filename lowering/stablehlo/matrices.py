"""Factorisations and solvers, as loops over the rows or columns of a batch of matrices."""

import math

from netwright.dialects import nn
from netwright.dialects.nn.base import require_size
from netwright.dialects.nn.terms import Term
from netwright.ir.op import require
from netwright.ir.sizes import Size, minimum
from netwright.lowering.stablehlo.converter import HloConverter, HloNode, converts
from netwright.runtime.arrays import I32, is_float


def _grid(a: Term) -> tuple[Term, Term]:
    """The numbers of the rows, and those of the columns."""
    require(len(a.shape) >= 2 and is_float(a.dtype), "expected matrices of floats")
    return Term.iota(a.shape[-2], 1), Term.iota(a.shape[-1])


def _row(a: Term, index: Size) -> Term:
    return a.take(Term.of(index).reshape(1), -2)


def _column(a: Term, index: Size) -> Term:
    return a.take(Term.of(index).reshape(1), -1)


def cholesky(converter: HloConverter, a: Term, is_lower: bool) -> Term:
    """The other triangle is neither read nor changed. NaN appears in a matrix that is not positive definite."""
    rows, columns = _grid(a)
    require_size(a.shape[-2], a.shape[-1], "the matrices must be square")

    def step(j: Size, a: Term) -> list[Term]:
        pivot = _row(column := _column(a, j), j)
        column = column / pivot.where(pivot > 0, math.nan).sqrt()
        updated = column.where(columns == j, a - column * column.mT)
        return [updated.where((columns >= j) & (rows >= columns), a)]

    (factor,) = converter.loop(a.shape[-1], step, a if is_lower else a.mT)
    return factor if is_lower else factor.mT


def solve(converter: HloConverter, a: Term, b: Term, *, left: bool, lower: bool, unit: bool, transposed: bool) -> Term:
    """The x of a @ x = b, or of x @ a = b, for a triangular `a`."""
    _grid(a), _grid(b)
    if transposed == left:
        a, lower = a.mT, not lower
    b = b if left else b.mT
    (rows, _), size = _grid(b), b.shape[-2]
    require(a.shape == (*b.shape[:-1], size), "the matrices must be square, and fit the right-hand sides")

    def step(counter: Size, x: Term) -> list[Term]:
        j = counter if lower else size - 1 - counter
        column = _column(a, j)
        solved = _row(x, j) if unit else _row(x, j) / _row(column, j)
        return [solved.where(rows == j, (x - column * solved).where(rows > j if lower else rows < j, x))]

    (x,) = converter.loop(size, step, b)
    return x if left else x.mT


def lu(converter: HloConverter, a: Term) -> tuple[Term, Term]:
    """Both factors in one matrix, and for each step the row that it swapped in, counted from 0."""
    (rows, columns), steps = _grid(a), minimum(*a.shape[-2:])

    def step(j: Size, a: Term) -> list[Term]:
        best = abs(_column(a, j)).where(rows >= j, -1).apply(nn.TopKOp, k=[1], axis=-2)
        top = a.where(rows == best, 0).sum([len(a.shape) - 2])
        a = top.where(rows == j, _row(a, j).where(rows == best, a))
        pivot = _column(top, j)
        factors = _column(a, j) / pivot.where(pivot != 0, 1)
        updated = factors.where(columns == j, a - factors * top)
        return [updated.where((rows > j) & (columns >= j), a), best.reshape(*a.shape[:-2]).cast(I32)]

    factors, swaps = converter.loop(steps, step, a)
    return factors, swaps.transpose(*range(1, len(swaps.shape)), 0)


def qr(converter: HloConverter, a: Term) -> tuple[Term, Term]:
    """R with Householder's vectors below it, and their factors, as LAPACK's geqrf has them."""
    (rows, columns), axis = _grid(a), [len(a.shape) - 2]

    def step(j: Size, a: Term) -> list[Term]:
        head, tail = _row(column := _column(a, j), j), column.where(rows > j, 0)
        largest = abs(column).where(rows >= j, 0).apply(nn.ReduceMaxOp, axes=axis, keep_dims=True)
        norm = largest * (column.where(rows >= j, 0) / largest).square().sum(axis).sqrt()
        is_done = abs(tail).sum(axis) == 0
        diagonal = head.where(is_done, norm.where(head < 0, -norm))
        factor = ((diagonal - head) / diagonal).where(~is_done, 0)
        vector = (tail / (head - diagonal)).where(~is_done, 0).where(rows != j, 1)
        updated = diagonal.where(rows == j, vector).where(columns == j, a - factor * vector * (vector.mT @ a))
        return [updated.where((rows >= j) & (columns >= j), a), factor.reshape(*a.shape[:-2])]

    packed, factors = converter.loop(minimum(*a.shape[-2:]), step, a)
    return packed, factors.transpose(*range(1, len(factors.shape)), 0)


def householder_product(converter: HloConverter, packed: Term, factors: Term) -> Term:
    """The Q of `qr`."""
    (rows, columns), count = _grid(packed), factors.shape[-1]

    def step(counter: Size, q: Term) -> list[Term]:
        j = count - 1 - counter
        vector = _column(packed, j).where(rows > j, (rows == j).cast(q.dtype))
        return [q - _column(factors, j).reshape(*q.shape[:-2], 1, 1) * vector * (vector.mT @ q)]

    return converter.loop(count, step, (rows == columns).cast(packed.dtype).broadcast(*packed.shape))[0]


@converts("cholesky")
def cholesky_op(node: HloNode, a: Term) -> Term:
    (rows, columns), is_lower = _grid(a), node.get("lower")
    factor = cholesky(node.converter, a.widened(), is_lower).cast(a.dtype)
    return factor.where(rows >= columns if is_lower else rows <= columns, 0)


@converts("triangular_solve")
def triangular_solve(node: HloNode, a: Term, b: Term) -> Term:
    left, lower, unit = (bool(node[name]) for name in ("left_side", "lower", "unit_diagonal"))
    transposed = node["transpose_a"] != "NO_TRANSPOSE"
    wide = a.widened(), b.widened()
    return solve(node.converter, *wide, left=left, lower=lower, unit=unit, transposed=transposed).cast(b.dtype)
