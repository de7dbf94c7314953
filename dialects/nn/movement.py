"""Ops that move elements without changing them."""

import numpy as np
from xdsl.irdl import traits_def

from netwright.dialects.nn.base import ANY, INTEGERS, TensorOp, require_length, require_shape
from netwright.ir.definition import define_op, operand
from netwright.ir.op import require
from netwright.ir.params import Axes, Axis, Flag, Ints, Sizes
from netwright.ir.sizes import Shape, Size, always_less, never_equal, symbol_name
from netwright.ir.traits import Chooses
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime import kernels
from netwright.runtime.arrays import Array
from netwright.runtime.reshaping import resolve_target
from netwright.runtime.signature import declared_name


class MovementOp(TensorOp):
    def evaluate_sizes(self, *operands: Array) -> object:
        return self.evaluate(*operands)


@define_op("nn.reshape")
class ReshapeOp(MovementOp):
    """The elements of `x` in the sizes of `shape`.

    One -1 takes what is left. A 0 copies the size of `x` at that index, unless `allow_zero`. The type has a
    symbolic entry as it is, so one that could be 0 needs `allow_zero`, or must name the size that it would copy.
    """

    x = operand()
    shape = Sizes()
    allow_zero = Flag(default=False)

    def infer(self, x: TensorSpec) -> TensorSpec:
        return x.with_shape(resolve_target(x.shape, self.shape, self.allow_zero))

    def evaluate(self, x: Array) -> Array:
        return x.reshape(spec_of(self).static_shape)


@define_op("nn.transpose")
class TransposeOp(MovementOp):
    """Axis i of the result is axis `perm[i]` of `x`."""

    x = operand()
    perm = Axes()

    def infer(self, x: TensorSpec) -> TensorSpec:
        require_length("perm", self.perm, x.rank)
        return x.with_shape(x.shape[axis] for axis in self.perm)

    def evaluate(self, x: Array) -> Array:
        return x.transpose(self.perm)


@define_op("nn.broadcast")
class BroadcastOp(MovementOp):
    """`x`, repeated along new leading axes and axes of size 1 to fill `shape`."""

    x = operand()
    shape = Sizes()

    def infer(self, x: TensorSpec) -> TensorSpec:
        pairs = zip(reversed(x.shape), reversed(self.shape))
        fits = x.rank <= len(self.shape) and not any(never_equal(a, b) and never_equal(a, 1) for a, b in pairs)
        require(fits, f"the shape {list(x.shape)} does not broadcast to {list(self.shape)}")
        return x.with_shape(self.shape)

    def evaluate(self, x: Array) -> Array:
        return np.broadcast_to(x, spec_of(self).static_shape)


@define_op("nn.slice")
class SliceOp(MovementOp):
    """On each axis, `sizes` elements from `starts` on, `steps` apart. All must lie inside `x`."""

    traits = traits_def(Chooses())
    x = operand()
    starts = Sizes()
    sizes = Sizes()
    steps = Ints(default=())

    @property
    def ranges(self) -> list[tuple[Size, Size, int]]:
        """The start, size and step of each axis."""
        return list(zip(self.starts, self.sizes, self.steps or [1] * len(self.sizes)))

    def infer(self, x: TensorSpec) -> TensorSpec:
        for name, values in (("starts", self.starts), ("sizes", self.sizes), ("steps", self.steps or x.shape)):
            require_length(name, values, x.rank)
        require(0 not in self.steps, "a step must not be 0")
        for axis, (length, (start, size, step)) in enumerate(zip(x.shape, self.ranges)):
            # The counter of a loop over an empty axis is wrong at every value, but takes none.
            is_read = always_less(0, size) and (length != 0 or isinstance(start, int))
            for index in (start, start + (size - 1) * step) if is_read else ():
                outside = always_less(index, 0) or always_less(length - 1, index)
                require(not outside, f"index {index} lies outside axis {axis}, of size {length}")
        return x.with_shape(self.sizes)

    def evaluate(self, x: Array) -> Array:
        for axis, (start, size, step) in enumerate(self.ranges):
            x = x[(slice(None),) * axis + (slice(start, None, step),)][(slice(None),) * axis + (slice(size),)]
        return x


@define_op("nn.concat")
class ConcatOp(MovementOp):
    """The operands, one after another along `axis`."""

    first = operand()
    others = operand(variadic=True)
    axis = Axis()

    def infer(self, *parts: TensorSpec) -> TensorSpec:
        ANY.check(*parts)
        axis, first = self.axis, parts[0]
        for index, part in enumerate(parts):
            require(part.rank == first.rank, f"operand {index} has rank {part.rank}, not {first.rank}")
            require_shape(f"operand {index}", part, with_size(first.shape, axis, part.shape[axis]))
        # Each layer of a cache names the batch again. Its new entries have the size that the other layers use.
        shape = tuple(min(sizes, key=_repeats_a_name) for sizes in zip(*(part.shape for part in parts)))
        return first.with_shape(with_size(shape, axis, sum(part.shape[axis] for part in parts)))

    def evaluate(self, *parts: Array) -> Array:
        return np.concatenate(parts, self.axis)


@define_op("nn.pad")
class PadOp(MovementOp):
    """`x` with `low` copies of the scalar `value` at the start of each axis, and `high` at its end."""

    x = operand()
    value = operand()
    low = Sizes()
    high = Sizes()

    def infer(self, x: TensorSpec, value: TensorSpec) -> TensorSpec:
        ANY.check(x, value)
        require_shape("the value", value, ())
        for name, amounts in (("low", self.low), ("high", self.high)):
            require_length(name, amounts, x.rank)
            require(not any(always_less(amount, 0) for amount in amounts), f"{name} must not be negative")
        return x.with_shape(a + size + b for a, size, b in zip(self.low, x.shape, self.high))

    def evaluate(self, x: Array, value: Array) -> Array:
        padded = np.full(spec_of(self).static_shape, value)
        padded[tuple(slice(start, start + size) for start, size in zip(self.low, x.shape))] = x
        return padded


@define_op("nn.gather")
class GatherOp(MovementOp):
    """The entries of `table` along `axis` that `indices` name. Negative ones count from the end."""

    traits = traits_def(Chooses())
    table = operand()
    indices = operand()
    axis = Axis(default=0)

    def infer(self, table: TensorSpec, indices: TensorSpec) -> TensorSpec:
        INTEGERS.check(indices)
        require(indices.dtype.kind == "i", "the indices must be signed")
        return table.with_shape(table.shape[: self.axis] + indices.shape + table.shape[self.axis + 1 :])

    def evaluate(self, table: Array, indices: Array) -> object:
        kernels.indexing.check_indices(indices, table.shape[self.axis])
        return np.take(table, indices, self.axis)

    def evaluate_sizes(self, *operands: Array) -> object:
        table, indices = operands
        is_literal = all(isinstance(index, int) for index in indices.flat)
        return self.evaluate(table, indices.astype(np.int64)) if is_literal else None


def _repeats_a_name(size: Size) -> bool:
    name = symbol_name(size) or ""
    return declared_name(name) != name


def with_size(shape: Shape, axis: int, size: Size) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])
