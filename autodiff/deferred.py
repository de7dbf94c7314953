"""Shares of a gradient that wait for the end of a loop.

A trip that reads one row of a tensor would otherwise make a gradient as large as the whole, and the time would be
quadratic. And a weight's gradient is then one large product, not a small one in each trip.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from xdsl.ir import Operation

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.sizes import Shape, maximum, product
from netwright.rewrite.replacements import inverse


@dataclass(frozen=True)
class Deferred:
    finish: Callable[..., Term]
    """Makes the share from `parts`. It sums over leading axes that they all gain, and gives zeros for zeros."""
    parts: Sequence[Term]


def outer_products(a: Term, dy: Term) -> Term:
    rows = product(a.shape[:-1])
    return a.reshape(rows, a.shape[-1]).mT @ dy.reshape(rows, dy.shape[-1])


def _scattered(shape: Shape, order: Sequence[int], rows: Term, *indices: Term) -> Term:
    """`indices` are for the first axes in `order`. A branch that did not run gives 0, even for an empty axis."""
    sizes = [shape[axis] for axis in order]
    room = [maximum(size, 1) for size in sizes[: len(indices)]] + sizes[len(indices) :]
    total = Term.of(0, rows.dtype).broadcast(*room).apply(nn.ScatterNdOp, rows, *indices, reduction="add")
    return total.apply(nn.SliceOp, starts=[0] * len(shape), sizes=sizes).transpose(*inverse(order))


def _sliced(op: nn.SliceOp, dy: Term, shape: Shape) -> Deferred:
    cut = [axis for axis, size in enumerate(shape) if op.ranges[axis] != (0, size, 1)]
    order = [*cut, *(axis for axis in range(len(shape)) if axis not in cut)]
    indices = [
        Term.iota(*(size if other == axis else 1 for other in cut)) * step + start
        for axis, (start, size, step) in enumerate(op.ranges)
        if axis in cut
    ]
    return Deferred(partial(_scattered, shape, order), [dy.transpose(*order), *indices])


def _gathered(axis: int, dy: Term, shape: Shape, indices: Term) -> Deferred:
    end = axis + len(indices.shape)
    rows = dy.transpose(*range(axis, end), *range(axis), *range(end, len(dy.shape)))
    return Deferred(partial(_scattered, shape, [axis, *range(axis), *range(axis + 1, len(shape))]), [rows, indices])


def deferred_share(op: Operation, index: int, dy: Term) -> Deferred | None:
    """That of operand `index`, for the ops that have one."""
    x, *others = map(Term, op.operands)
    match op:
        case nn.SliceOp() if not all(isinstance(start, int) for start in op.starts):
            return _sliced(op, dy, x.shape)
        case nn.GatherOp():
            return _gathered(op.axis, dy, x.shape, *others)
        case nn.GatherNdOp():
            spread = [each.broadcast(*dy.shape[: len(dy.shape) - len(x.shape) + len(others)]) for each in others]
            return Deferred(partial(_scattered, x.shape, range(len(x.shape))), [dy, *spread])
        case nn.MatMulOp() if index == 1 and len(others[0].shape) == 2:
            return Deferred(outer_products, [x, dy])
    return None
