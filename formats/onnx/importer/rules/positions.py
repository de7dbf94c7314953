"""What rules need to compute with indices."""

from netwright.dialects import nn
from netwright.dialects.nn.base import require_shape
from netwright.dialects.nn.movement import with_size
from netwright.dialects.nn.terms import Term
from netwright.ir.op import Value
from netwright.ir.sizes import Shape, Size, maximum
from netwright.ir.types import spec_of


def coordinate(shape: Shape, axis: int) -> Value:
    """Each element's index along `axis`, as a tensor that broadcasts to `shape`."""
    return nn.IotaOp(shape=with_size((1,) * len(shape), axis, shape[axis]))


def element_indices(indices: Value, axis: int) -> list[Value]:
    """For `nn.gather_nd`: `indices` along `axis`, and each element's own position along the other axes."""
    shape = spec_of(indices).shape
    return [indices if each == axis else coordinate(shape, each) for each in range(len(shape))]


def row(x: Value, index: Size, axis: int = 0) -> Value:
    """`x` at one index of `axis`, without that axis."""
    shape = spec_of(x).shape
    return Term(x).slice(axis, index, 1).reshape(*shape[:axis], *shape[axis + 1 :])


def wrapped(index: Value, period: Size) -> Value:
    """`index` modulo `period`, never negative."""
    divisor = Term.of(maximum(period, 1))
    return nn.RemOp(nn.AddOp(nn.RemOp(index, divisor), divisor), divisor)


def fitted(name: str, x: Value, shape: Shape) -> Value:
    """`x`, which must have `shape`. A reshape for each size in doubt refuses it at run time."""
    require_shape(name, spec_of(x), shape)
    for axis, size in enumerate(shape):
        x = Term(x).reshape(*with_size(spec_of(x).shape, axis, size))
    return x
