"""Ops that combine the elements along some axes."""

from typing import ClassVar

import numpy as np
from xdsl.irdl import traits_def

from netwright.dialects.nn.base import COMPARABLE, FLOATS, NUMBERS, Elements, TensorOp
from netwright.dialects.nn.elementwise import DivOp, size_scalar
from netwright.ir.definition import define_op, operand
from netwright.ir.op import Value
from netwright.ir.params import Axes, Flag
from netwright.ir.sizes import product
from netwright.ir.traits import Chooses
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import Array, extremes


class ReduceOp(TensorOp):
    """`axes` vanish from the result, or stay with size 1 under `keep_dims`."""

    ELEMENTS: ClassVar[Elements] = NUMBERS
    x = operand()
    axes = Axes()
    keep_dims = Flag(default=False)

    def infer(self, x: TensorSpec) -> TensorSpec:
        self.ELEMENTS.check(x)
        axes = self.axes
        kept = (axis for axis in range(x.rank) if self.keep_dims or axis not in axes)
        return x.with_shape(1 if axis in axes else x.shape[axis] for axis in kept)


@define_op("nn.reduce_sum")
class ReduceSumOp(ReduceOp):
    """The sum over `axes`."""

    WIDENS = True

    def evaluate(self, x: Array) -> object:
        return np.sum(x, self.axes, keepdims=self.keep_dims)

    evaluate_sizes = evaluate


@define_op("nn.reduce_prod")
class ReduceProdOp(ReduceOp):
    """The product over `axes`."""

    WIDENS = True

    def evaluate(self, x: Array) -> object:
        return np.prod(x, self.axes, keepdims=self.keep_dims)

    evaluate_sizes = evaluate


@define_op("nn.reduce_max")
class ReduceMaxOp(ReduceOp):
    """The largest element over `axes`; of no elements, the type's lowest value."""

    traits = traits_def(Chooses())
    ELEMENTS = COMPARABLE

    def evaluate(self, x: Array) -> object:
        return np.max(x, self.axes, keepdims=self.keep_dims, initial=extremes(x.dtype)[0])


@define_op("nn.reduce_min")
class ReduceMinOp(ReduceOp):
    """The smallest element over `axes`; of no elements, the type's highest value."""

    traits = traits_def(Chooses())
    ELEMENTS = COMPARABLE

    def evaluate(self, x: Array) -> object:
        return np.min(x, self.axes, keepdims=self.keep_dims, initial=extremes(x.dtype)[1])


@define_op("nn.reduce_mean")
class ReduceMeanOp(ReduceOp):
    """The mean over `axes`."""

    ELEMENTS = FLOATS
    WIDENS = True

    def evaluate(self, x: Array) -> object:
        return mean(x, self.axes, self.keep_dims)

    def decompose(self) -> Value:
        x = spec_of(self.x)
        count = size_scalar(product(x.shape[axis] for axis in self.axes), x.dtype)
        return DivOp(ReduceSumOp(self.x, **self.params), count)


def mean(x: Array, axes: tuple[int, ...], keep_dims: bool = True) -> Array:
    """`np.mean` would warn about an empty axis."""
    count = x.dtype.type(np.prod([x.shape[axis] for axis in axes]))
    return np.asarray(np.sum(x, axes, keepdims=keep_dims) / count)
