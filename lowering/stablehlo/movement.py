"""Constants, and ops that move elements to positions that the sizes tell."""

from collections.abc import Sequence
from functools import reduce

from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseIntOrFPElementsAttr, TensorType

from netwright.dialects import nn
from netwright.dialects.nn.base import require_length
from netwright.dialects.nn.movement import with_size
from netwright.dialects.nn.terms import Term
from netwright.ir.constants import dense_to_array
from netwright.ir.op import require
from netwright.ir.sizes import Shape, Size, always_less, ceildiv, maximum, never_equal, static_shape
from netwright.lowering.raising.raiser import constant_term
from netwright.lowering.stablehlo.converter import HloNode, converts
from netwright.lowering.stablehlo.values import (
    counting,
    joined,
    other_axes,
    rearranged,
    sliced,
    unbroadcast,
)
from netwright.support.errors import NetwrightError, Unsupported


def _shape(node: HloNode, *given: Term) -> Shape:
    """A dynamic op takes the shape of its result as its last operand."""
    if not given:
        return node.shape
    sizes, stated = node.converter.sizes(given[0]), node.op.result_types[0]
    if not isinstance(stated, TensorType) or len(stated.shape) != len(sizes):
        raise NetwrightError(f"{len(sizes)} sizes do not fit {stated}")
    return tuple(
        size if own == DYNAMIC_INDEX or isinstance(size, int) else own for size, own in zip(sizes, stated.get_shape())
    )


def _numbers(node: HloNode, x: Term) -> tuple[int, ...]:
    if (numbers := static_shape(node.converter.sizes(x))) is None:
        raise Unsupported("a stride depends on a dynamic size")
    return numbers


def _before_repeats(x: Term) -> Term:
    """With size 1 on the axes along which `x` is broadcast. Patterns see through only one broadcast."""
    if not isinstance(op := x.value.owner, nn.BroadcastOp):
        return x
    source = Term(op.x)
    return source.reshape(*[1] * (len(x.shape) - len(source.shape)), *source.shape)


@converts("constant chlo.constant", elementwise=True)
def constant(node: HloNode) -> Term:
    value = node.op.properties["value"]
    if isinstance(value, DenseIntOrFPElementsAttr):
        return constant_term(dense_to_array(value))
    return Term(nn.constant(node["value"], node.dtype))


@converts("iota dynamic_iota")
def iota(node: HloNode, *sizes: Term) -> Term:
    shape = _shape(node, *sizes)
    axis = node.axis("iota_dimension", len(shape))
    return counting(shape[axis], axis, len(shape)).cast(node.dtype).broadcast(*shape)


@converts("get_dimension_size")
def get_dimension_size(node: HloNode, x: Term) -> Term:
    return Term.of(x.shape[node.axis("dimension", len(x.shape))], node.dtype)


@converts("reshape dynamic_reshape")
def reshape(node: HloNode, x: Term, *sizes: Term) -> Term:
    reshaped, source = x.reshape(*_shape(node, *sizes)), unbroadcast(x)
    return source.broadcast(*reshaped.shape) if source.shape == () and x.shape else reshaped


@converts("broadcast")
def broadcast(node: HloNode, x: Term) -> Term:
    return x.broadcast(*node["broadcast_sizes"], *x.shape)


@converts("broadcast_in_dim dynamic_broadcast_in_dim")
def broadcast_in_dim(node: HloNode, x: Term, *sizes: Term) -> Term:
    shape, axes = _shape(node, *sizes), node.ints("broadcast_dimensions", len(x.shape))
    other_axes(len(shape), axes)
    require(not any(never_equal(a, 1) and never_equal(a, shape[b]) for a, b in zip(x.shape, axes)), "the sizes differ")
    if (source := unbroadcast(x)).shape == ():
        return source.broadcast(*shape)
    aligned = rearranged(_before_repeats(x), axes, range(min(axes, default=len(shape)), len(shape)))
    is_reshape = (1,) * (len(shape) - len(aligned.shape)) + aligned.shape == shape
    return aligned.reshape(*shape) if is_reshape else aligned.broadcast(*shape)


@converts("transpose")
def transpose(node: HloNode, x: Term) -> Term:
    other_axes(len(x.shape), perm := node.ints("permutation", len(x.shape)))
    moved = x.transpose(*perm)
    return moved if (source := _before_repeats(x)) is x else source.transpose(*perm).broadcast(*moved.shape)


@converts("reverse")
def reverse(node: HloNode, x: Term) -> Term:
    other_axes(len(x.shape), node["dimensions"])
    return reduce(Term.reversed, [axis for axis in node["dimensions"] if x.shape[axis] != 0], x)


@converts("concatenate")
def concatenate(node: HloNode, *parts: Term) -> Term:
    require(parts, "there must be an operand")
    return joined(parts, node.axis("dimension", len(parts[0].shape)))


def _between(x: Term, starts: Shape, limits: Shape, steps: Sequence[int]) -> Term:
    for name, values in (("the starts", starts), ("the limits", limits), ("the strides", tuple(steps))):
        require_length(name, values, len(x.shape))
    require(min(steps, default=1) > 0, "the strides must be positive")
    return sliced(x, starts, [ceildiv(b - a, step) for a, b, step in zip(starts, limits, steps)], steps)


@converts("slice")
def slice_(node: HloNode, x: Term) -> Term:
    return _between(x, node["start_indices"], node["limit_indices"], node["strides"])


@converts("real_dynamic_slice")
def real_dynamic_slice(node: HloNode, x: Term, starts: Term, limits: Term, steps: Term) -> Term:
    return _between(x, node.converter.sizes(starts), node.converter.sizes(limits), _numbers(node, steps))


def padded(x: Term, value: Term, low: Sequence[Size], high: Sequence[Size], interior: Sequence[int] = ()) -> Term:
    """With `interior` copies of `value` between neighbours. A negative amount at an edge cuts."""
    require(min(interior, default=0) >= 0, "the padding between elements must not be negative")
    high = list(high)
    for axis, gap in enumerate(interior):
        if gap and (size := x.shape[axis]) != 0:
            apart, zeros = x.reshape(*x.shape[: axis + 1], 1, *x.shape[axis + 1 :]), (0,) * (len(x.shape) + 1)
            spread = apart.apply(nn.PadOp, value, low=zeros, high=with_size(zeros, axis + 1, gap))
            x = spread.reshape(*with_size(x.shape, axis, size * (gap + 1)))
            high[axis] -= gap
    sizes = [a + size + b for a, size, b in zip(low, x.shape, high)]
    require(not any(always_less(size, 0) for size in sizes), "the padding cuts more than there is")
    before, after = ([maximum(amount, 0) for amount in side] for side in (low, high))
    x = x.apply(nn.PadOp, value, low=before, high=after) if set(before + after) - {0} else x
    return sliced(x, [maximum(-amount, 0) for amount in low], sizes)


@converts("pad")
def pad(node: HloNode, x: Term, value: Term) -> Term:
    names = "edge_padding_low", "edge_padding_high", "interior_padding"
    return padded(x, value, *(node.ints(name, len(x.shape)) for name in names))


@converts("dynamic_pad")
def dynamic_pad(node: HloNode, x: Term, value: Term, low: Term, high: Term, interior: Term) -> Term:
    require({low.shape, high.shape, interior.shape} == {(len(x.shape),)}, "each axis needs one of each amount")
    return padded(x, value, node.converter.sizes(low), node.converter.sizes(high), _numbers(node, interior))
