"""Matching the pieces that several fusions have in common."""

from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from xdsl.ir import Operation, SSAValue

from netwright.dialects import nn
from netwright.ir.op import GraphOp, Value
from netwright.ir.types import spec_of
from netwright.rewrite.matchers.products import as_polynomial, as_product, scalar_in
from netwright.rewrite.patterns import Decline, ensure, private_producer, producer
from netwright.runtime.arrays import DType, is_float, widened

_Op = TypeVar("_Op", bound=Operation)
_Reduction = TypeVar("_Reduction", bound=nn.ReduceOp)


def has_one_user(value: SSAValue, besides: Operation | None = None) -> bool:
    return len(list(islice((use for use in value.uses if use.operation is not besides), 2))) == 1


def piece(value: SSAValue, kind: type[_Op], besides: Operation | None = None) -> _Op:
    """A producer that can move into its only user, because a loop around that user would not repeat it.

    `besides` is a second user that goes away with the first.
    """
    op = producer(value, kind) if besides and has_one_user(value, besides) else private_producer(value, kind)
    ensure(all(use.operation.parent is op.parent for use in value.uses), f"{op.name} is outside this region")
    return op


def statistic(value: SSAValue, kind: type[_Reduction]) -> _Reduction:
    """The reduction behind `value`, which has size 1 on the reduced axes, by `keep_dims` or by a reshape."""
    op = producer(value.owner.x if isinstance(value.owner, nn.ReshapeOp) else value, kind)
    lined_up = tuple(1 if axis in op.axes else size for axis, size in enumerate(spec_of(op.x).shape))
    shape = spec_of(value).shape
    fits = (1,) * (len(lined_up) - len(shape)) + shape == lined_up
    ensure(op.axes and fits, f"the result of {op.name} does not line up with the axes that it leaves")
    return op


def moved_axes(value: SSAValue) -> tuple[SSAValue, list[int | None]]:
    """What `value` comes from by transposes and by axes of size 1, and the axis of that for each of its longer axes."""
    op, shape = value.owner, spec_of(value).shape
    if isinstance(op, nn.TransposeOp):
        source, axes = moved_axes(op.x)
        return source, [axes[axis] for axis in op.perm]
    if isinstance(op, nn.ReshapeOp) and [n for n in shape if n != 1] == [n for n in spec_of(op.x).shape if n != 1]:
        source, axes = moved_axes(op.x)
        longer = (axis for axis in axes if axis is not None)
        return source, [None if size == 1 else next(longer) for size in shape]
    return value, [None if size == 1 else axis for axis, size in enumerate(shape)]


class Gate(NamedTuple, Generic[_Op]):
    """x * (offset + slope * curve)."""

    x: SSAValue
    curve: _Op
    offset: float
    slope: float


def as_gate(root: nn.BinaryOp, kind: type[_Op]) -> Gate[_Op]:
    """`root` as a tensor times a line in a curve, whose argument is a polynomial in that tensor."""
    product = as_product(root.result)
    ensure(len(product.factors) == 2, "the product does not have two factors that vary")
    for x, gate in (product.factors, product.factors[::-1]):
        curve = _behind_scalars(gate)
        if isinstance(curve.owner, kind) and as_polynomial(curve.owner.operands[0], x):
            line = as_polynomial(gate, curve) or {}
            ensure(1 in line and line.keys() <= {0, 1}, f"the gate is not linear in {kind.name}")
            ensure(gate is curve or gate.has_one_use(), "the gate has other users")
            ensure(spec_of(root) == spec_of(x), "a constant raises the rank")
            return Gate(x, piece(curve, kind), product.scale * line.get(0, 0), product.scale * line[1])
    raise Decline(f"neither factor is {kind.name} of a polynomial in the other")


def _behind_scalars(value: SSAValue) -> SSAValue:
    while isinstance(op := value.owner, nn.AddOp | nn.MulOp | nn.DivOp):
        varying = [operand for operand in op.operands if scalar_in(operand) is None]
        if len(varying) != 1:
            break
        (value,) = varying
    return value


def without_casts(cast: nn.CastOp, kind: type[GraphOp]) -> Value:
    """An op that widens narrow floats itself needs no casts around it."""
    op = piece(cast.x, kind)
    ensure(cast.x is op.results[0], "the operand is a statistic")
    ensure(cast.to != widened(cast.to) == spec_of(cast.x).dtype, "the cast is not from f32 to a narrow float")
    operands = [_narrowed(operand, cast.to) for operand in op.operands]
    return op.rebuilt(*operands).results[0]


def _narrowed(value: SSAValue, dtype: DType) -> Value:
    if not is_float(spec_of(value).dtype):
        return value
    if (array := nn.constant_array(value)) is not None:
        narrow = nn.constant(array, dtype)
        ensure((narrow.data.array == array).all(), "a constant operand is more precise than the cast's result")
        return narrow
    source = producer(value, nn.CastOp).x
    ensure(spec_of(source).dtype == dtype, "an operand is cast from another type than the result is cast to")
    return source
