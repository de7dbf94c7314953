"""Gradients of matrix products, softmax and the norms."""

import math

from xdsl.ir import Operation, SSAValue

from netwright.autodiff.deferred import outer_products
from netwright.autodiff.gradient import Gradients, Term, gradient
from netwright.autodiff.inner_values import compute_as
from netwright.dialects import nn
from netwright.ir.sizes import broadcast_shapes, product
from netwright.rewrite.patterns import ensure


@gradient
def matmul(op: nn.MatMulOp, dy: Term, a: Term, b: Term) -> Gradients:
    if len(b.shape) == 2:
        # One product over all rows, and not one for each matrix and then their sum.
        return dy @ b.mT, outer_products(a, dy)
    return dy @ b.mT, a.mT @ dy


@gradient
def softmax(op: nn.SoftmaxOp, dy: Term, x: Term) -> Gradients:
    y = Term(op)
    return y * (dy - (dy * y).sum([op.axis]))


@gradient
def attention(op: nn.AttentionOp, dy: Term, q: Term, k: Term, v: Term, mask: Term | None = None) -> Gradients:
    """A weight of zero stops the gradient of its score, so hidden keys and zero rows need no care."""
    shapes = [(*q.shape[:-1], k.shape[-2]), *([] if mask is None else [mask.shape])]
    ensure(broadcast_shapes(*shapes)[-2:] == shapes[0][-2:], "the mask may repeat the queries or the keys")
    scaled = op.build_scaled_query()
    weights = op.build_weights(scaled)
    y = weights @ v
    # The sum of weights * dweights along a row is that of y * dy, which is shorter.
    dscores = weights * (dy @ v.mT - (y * dy).sum([-1]))
    if mask is not None and op.fill != -math.inf:
        dscores = dscores.where(mask, 0)
    dproducts = dscores * (1 - (op.build_scores(scaled) / op.softcap).square()) if op.softcap else dscores
    compute_as(op, y)
    return dproducts @ k * op.scale, dproducts.mT @ scaled, weights.mT @ dy, dscores


@gradient
def layer_norm(op: nn.LayerNormOp, given: tuple[Term | None, ...], x: Term, gamma: Term, beta: Term) -> Gradients:
    dy, dmean, dvariance = given
    grad = nn.LayerNormGradOp(op.x, x.zeros() if dy is None else dy, op.variance, op.mean, op.gamma, **op.params)
    dx, count = Term(grad.dx), product(x.shape[op.begin_norm_axis :])
    if dmean is not None:
        dx += dmean / count
    if dvariance is not None:
        dx += dvariance / count * 2 * (x - Term(op.mean))
    return dx, Term(grad.dgamma), Term(grad.dbeta)


def _averaged(statistic: SSAValue, rank: int) -> SSAValue | None:
    """What `statistic` is the mean of, over all axes but that of the channels."""
    op = statistic.owner
    op = op.x.owner if isinstance(op, nn.ReshapeOp) else op
    is_mean = isinstance(op, nn.ReduceMeanOp) and len(Term(op.x).shape) == rank
    return op.operands[0] if is_mean and isinstance(op, nn.ReduceOp) and op.axes == (0, *range(2, rank)) else None


def _has_statistics_of_batch(op: nn.BatchNormOp) -> bool:
    """Whether mean = mean_B(x), and variance = mean_B((x - mean_B(x))^2)."""
    rank = len(Term(op.x).shape)
    squares = _averaged(op.variance, rank)
    square: Operation | object = squares and squares.owner
    if _averaged(op.mean, rank) is not op.x or not isinstance(square, nn.MulOp) or square.lhs is not square.rhs:
        return False
    centred = square.lhs.owner
    if not isinstance(centred, nn.SubOp) or centred.lhs is not op.x:
        return False
    along_channels = (1, Term(op.x).shape[1], *[1] * (rank - 2))
    return _averaged(centred.rhs, rank) is op.x and Term(centred.rhs).shape in (along_channels, along_channels[1:])


@gradient
def batch_norm(op: nn.BatchNormOp, dy: Term, x: Term, scale: Term, shift: Term, mean: Term, var: Term) -> Gradients:
    training = _has_statistics_of_batch(op)
    grad = nn.BatchNormGradOp(op.x, dy, op.variance, op.mean, op.scale, epsilon=op.epsilon, training=training)
    dx, dscale, dshift = map(Term, grad.results)
    if training:
        return dx, dscale, dshift, None, None
    dmean, dvar = -dshift * scale / (var + op.epsilon).sqrt(), dscale * scale / (var + op.epsilon) * -0.5
    return dx, dscale, dshift, dmean, dvar
