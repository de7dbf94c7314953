"""The tensor that holds the gradient of a value.

That of a tensor has its shape, and that of a plugin's own type is the tensor of its conversion. That of a sequence is
a matrix of any size, with a flattened row for each item. What it lacks is zero, and what no item has is ignored.
"""

from xdsl.dialects.builtin import TensorType
from xdsl.ir import SSAValue

from netwright.dialects.nn.terms import Term
from netwright.dialects.nn.transposed_convolution import zero_padded
from netwright.ir.op import require
from netwright.ir.own_types import TYPE_CONVERSIONS, held_as
from netwright.ir.sizes import Shape, Size, maximum, never_equal, symbol
from netwright.ir.types import SequenceType, TensorSpec, spec_of
from netwright.runtime.arrays import is_float, widened


def is_tensor(value: SSAValue) -> bool:
    return isinstance(value.type, TensorType)


def is_sequence(value: SSAValue) -> bool:
    return isinstance(value.type, SequenceType)


def holds_floats(value: SSAValue) -> bool:
    """As one tensor."""
    return (is_tensor(value) or type(value.type) in TYPE_CONVERSIONS) and is_float(held_as(value.type).dtype)


def has_cotangent(value: SSAValue) -> bool:
    return holds_floats(value) or (is_sequence(value) and is_float(spec_of(value).dtype))


def cotangent_spec(value: SSAValue) -> TensorSpec:
    """A size that the type of `value` does not name may be any."""
    spec = held_as(value.type)
    return TensorSpec(widened(spec.dtype), (symbol("rows"), symbol("width")) if is_sequence(value) else spec.shape)


def spelled_for(value: SSAValue, cotangent: Term) -> Term:
    """Sizes that are equal may have different names on the two sides of a region's border."""
    return cotangent.reshape(*spec_of(value).shape) if is_tensor(value) else cotangent


def summed_to(full: Term, shape: Shape) -> Term:
    """The gradient of a value of `shape`, from that of what it was broadcast to."""
    if full.shape == shape:
        return full
    extra = len(full.shape) - len(shape)
    require(extra >= 0, f"a gradient has the shape {list(full.shape)}, for an operand of {list(shape)}")
    split: list[Size] = list(full.shape[:extra])
    axes = list(range(extra))
    for size, own in zip(full.shape[extra:], shape):
        if own == 1 and size != 1:
            axes.append(len(split))
            split.append(size)
        elif own != size and not never_equal(own, 1):
            # Only the run shows whether this is all of the axis or one element, repeated.
            axes.append(len(split))
            split += [size // maximum(own, 1), own]
        else:
            split.append(own)
    return (full.reshape(*split).sum(axes, keep_dims=False) if axes else full).reshape(*shape)


def padded_to(x: Term, *shape: Size) -> Term:
    return zero_padded(x, {axis: (0, size - own) for axis, (own, size) in enumerate(zip(x.shape, shape))})


def added(value: SSAValue, before: Term | None, share: Term) -> Term:
    """The gradient of `value` with one more share."""
    spec = cotangent_spec(value)
    if is_tensor(value):
        share = summed_to(share, spec.shape)
    fits = is_tensor(share.value) and len(share.shape) == spec.rank
    require(fits, f"a gradient is {share.value.type}, for a value of type {value.type}")
    share = share.cast(spec.dtype)
    if before is None:
        return share
    if is_sequence(value):
        shape = list(map(maximum, before.shape, share.shape))
        return padded_to(before, *shape) + padded_to(share, *shape)
    return before + share.with_shape(*before.shape)
