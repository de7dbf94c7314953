"""Gradients of ops that combine the elements along some axes."""

from netwright.autodiff.gradient import Gradients, Term, gradient
from netwright.dialects import nn
from netwright.ir.sizes import product
from netwright.rewrite.patterns import ensure


def _with_axes(op: nn.ReduceOp, reduced: Term, x: Term) -> Term:
    return reduced.reshape(*(1 if axis in op.axes else size for axis, size in enumerate(x.shape)))


@gradient
def reduce_sum(op: nn.ReduceSumOp, dy: Term, x: Term) -> Gradients:
    return _with_axes(op, dy, x).broadcast(*x.shape)


@gradient
def reduce_mean(op: nn.ReduceMeanOp, dy: Term, x: Term) -> Gradients:
    return _with_axes(op, dy / product(x.shape[axis] for axis in op.axes), x).broadcast(*x.shape)


@gradient
def reduce_extreme(op: nn.ReduceMaxOp | nn.ReduceMinOp, dy: Term, x: Term) -> Gradients:
    """Elements that tie share it equally."""
    wins = x == _with_axes(op, Term(op), x)
    return (_with_axes(op, dy, x) / wins.cast(x.dtype).sum(op.axes)).where(wins, 0)


@gradient
def reduce_prod(op: nn.ReduceProdOp, dy: Term, x: Term) -> Gradients:
    """The product of the other elements, without a division by zero."""
    factors, zeros = x.where(x != 0, 1), (x == 0).cast(x.dtype)
    others = factors.apply(nn.ReduceProdOp, axes=op.axes, keep_dims=True) / factors
    # One other zero stays a factor, and so has its part in a second derivative.
    other_zeros, kept = zeros.sum(op.axes) - zeros, x.where(x == 0, 0)
    factor = (kept.sum(op.axes) - kept).where(other_zeros == 1, (other_zeros == 0).cast(x.dtype))
    return _with_axes(op, dy, x) * others * factor


@gradient
def cumulative(op: nn.CumulativeOp, dy: Term, x: Term) -> Gradients:
    ensure(op.reduction == "add", "only its sums have one")
    return dy.reversed(op.axis).apply(nn.CumulativeOp, axis=op.axis).reversed(op.axis)
