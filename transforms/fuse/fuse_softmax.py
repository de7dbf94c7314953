"""softmax(x) = e / sum(e), where e = exp(x - max(x)) and both reductions run over one axis.

Without the maximum, the quotient is NaN or 0 where exp(x) leaves the range of floats, so that is no softmax.
"""

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.products import Product, as_quotient
from netwright.rewrite.matchers.subexpressions import moved_axes, statistic, without_casts
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Decline, Pattern, Replacement, ensure, pattern, private_producer, producer


@pattern(exact=False)
def share_of_exponentials_is_softmax(root: nn.MulOp | nn.DivOp) -> Replacement:
    numerator, denominator = as_quotient(root.result)
    total = statistic(denominator, nn.ReduceSumOp)
    shifted = producer(total.x, nn.ExpOp).x.owner
    ensure(numerator == Product(1, (total.x,)), "the numerator is not what the denominator sums")
    if not isinstance(shifted, nn.SubOp):
        raise Decline("the maximum is not subtracted, so exp may overflow where a softmax does not")
    largest = statistic(shifted.rhs, nn.ReduceMaxOp)
    ensure(largest.x is shifted.lhs, "the maximum is of another tensor")
    ensure(
        len(total.axes) == 1 and largest.axes == total.axes, "the maximum and the sum are not over the same one axis"
    )
    ensure(
        denominator.has_one_use() and total.x.uses.get_length() == 2, "the exponentials or their sum have other users"
    )
    ensure(spec_of(root) == spec_of(largest.x), "a constant raises the rank")
    return nn.SoftmaxOp(largest.x, axis=total.axes[0])


@pattern(exact=True)
def maximum_is_taken_where_it_is_subtracted(shifted: nn.SubOp) -> Replacement:
    """T x - T max(x) = T x - max(T x). Under `vmap`, JAX moves the batch axis between the two."""
    (x, axes), (moved, own_axes) = moved_axes(shifted.lhs), moved_axes(shifted.rhs)
    largest = private_producer(moved, nn.ReduceMaxOp)
    source, source_axes = moved_axes(largest.x)
    ensure(source is x and largest.x is not shifted.lhs, "the maximum is not of the same tensor in another layout")
    reduced = [source_axes[axis] for axis in largest.axes if source_axes[axis] is not None]
    left = [own for axis, own in enumerate(source_axes) if largest.keep_dims or axis not in largest.axes]
    lined_up = [None] * (len(axes) - len(own_axes)) + [None if axis is None else left[axis] for axis in own_axes]
    ensure(reduced and lined_up == [None if a in reduced else a for a in axes], "the two are moved differently")
    return Term(shifted.lhs) - nn.ReduceMaxOp(shifted.lhs, axes=sorted(map(axes.index, reduced)), keep_dims=True)


@pattern(exact=False)
def softmax_widens_by_itself(cast: nn.CastOp) -> Replacement:
    return without_casts(cast, nn.SoftmaxOp)


@define_pass("fuse-softmax")
class FuseSoftmax(PatternPass):
    """Recognise softmax from its pieces, and take in the casts to and from f32 around it."""

    def patterns(self) -> list[Pattern]:
        return [maximum_is_taken_where_it_is_subtracted, share_of_exponentials_is_softmax, softmax_widens_by_itself]
