"""Sequences of tensors, and optionals. Their types give no shapes, so an op that takes a tensor out states its own."""

from dataclasses import replace
from typing import Any

from xdsl.irdl import operand_def, opt_operand_def, result_def

from netwright.dialects.nn.base import INTEGERS, require_shape
from netwright.dialects.nn.kernel_ops import LibraryOp
from netwright.ir.definition import define_op, operand, result
from netwright.ir.op import require
from netwright.ir.params import Axis, ElementType, Flag, Int, NewSizes, Sizes
from netwright.ir.types import OptionalType, SequenceType, TensorSpec
from netwright.runtime.arrays import BOOL, I64, Container, DType
from netwright.runtime.kernels import sequences


def sequence_spec(dtype: DType) -> TensorSpec:
    return TensorSpec(dtype, (), Container.SEQUENCE)


def _require(container: Container, spec: TensorSpec) -> None:
    require(spec.container == container, f"expected a {str(container.name).lower()}, but got {spec}")


def _require_item(x: TensorSpec, dtype: DType) -> None:
    _require(Container.TENSOR, x)
    require(x.dtype == dtype, f"a {sequence_spec(dtype)} cannot hold a {x}")


def _require_position(position: TensorSpec) -> None:
    _require(Container.TENSOR, position)
    INTEGERS.check(position)
    require_shape("the position", position, ())


class ContainerOp(LibraryOp):
    """Parameters that only give the result's type are not the kernel's."""

    @property
    def keywords(self) -> dict[str, Any]:
        return {name: value for name, value in super().keywords.items() if name not in ("shape", "of", "of_sequence")}


class UnpackingOp(ContainerOp):
    """A tensor result must turn out to have `shape`. `new_sizes` names those that are unknown."""

    shape = Sizes(default=())
    new_sizes = NewSizes(default=())

    def stated(self, dtype: DType) -> TensorSpec:
        require(set(self.new_sizes) <= set(self.shape), "each new size must be the size of an axis")
        return TensorSpec(dtype, self.shape)


@define_op("nn.sequence")
class SequenceOp(ContainerOp):
    """The sequence of `tensors`, whose elements have the type `of`."""

    KERNEL = sequences.make_sequence
    tensors = operand(variadic=True)
    of = ElementType()
    result = result_def(SequenceType)

    def infer(self, *tensors: TensorSpec) -> TensorSpec:
        for x in tensors:
            _require_item(x, self.of)
        return sequence_spec(self.of)


@define_op("nn.split_sequence")
class SplitSequenceOp(ContainerOp):
    """`x` in parts along `axis`. `sizes` lists their sizes, or as a scalar is that of all but the last.

    Without `keep_dims`, parts of size 1 lose the axis.
    """

    KERNEL = sequences.split_sequence
    x = operand()
    sizes = operand()
    axis = Axis()
    keep_dims = Flag(default=True)
    result = result_def(SequenceType)

    def infer(self, x: TensorSpec, sizes: TensorSpec) -> TensorSpec:
        INTEGERS.check(sizes)
        require(sizes.rank <= 1, f"the sizes must be a scalar or a vector, but have rank {sizes.rank}")
        return sequence_spec(x.dtype)


@define_op("nn.sequence_insert")
class SequenceInsertOp(ContainerOp):
    """`sequence` with `x` at `position`, or else at its end. A negative position counts from the end."""

    KERNEL = sequences.sequence_insert
    sequence = operand_def(SequenceType)
    x = operand()
    position = operand(optional=True)
    result = result_def(SequenceType)

    def infer(self, sequence: TensorSpec, x: TensorSpec, position: TensorSpec | None = None) -> TensorSpec:
        _require(Container.SEQUENCE, sequence)
        _require_item(x, sequence.dtype)
        if position:
            _require_position(position)
        return sequence


@define_op("nn.sequence_erase")
class SequenceEraseOp(ContainerOp):
    """`sequence` without the tensor at `position`."""

    KERNEL = sequences.sequence_erase
    sequence = operand_def(SequenceType)
    position = operand()
    result = result_def(SequenceType)

    def infer(self, sequence: TensorSpec, position: TensorSpec) -> TensorSpec:
        _require(Container.SEQUENCE, sequence)
        _require_position(position)
        return sequence


@define_op("nn.sequence_at")
class SequenceAtOp(UnpackingOp):
    """The tensor at `position`, which must have `shape`. `new_sizes` names the sizes that are unknown."""

    KERNEL = sequences.sequence_at
    sequence = operand_def(SequenceType)
    position = operand()
    result = result()

    def infer(self, sequence: TensorSpec, position: TensorSpec) -> TensorSpec:
        _require(Container.SEQUENCE, sequence)
        _require_position(position)
        return self.stated(sequence.dtype)


@define_op("nn.sequence_length")
class SequenceLengthOp(ContainerOp):
    """How many tensors `sequence` holds."""

    KERNEL = sequences.sequence_length
    sequence = operand_def(SequenceType)
    result = result()

    def infer(self, sequence: TensorSpec) -> TensorSpec:
        _require(Container.SEQUENCE, sequence)
        return TensorSpec(I64, ())


@define_op("nn.concat_sequence")
class ConcatSequenceOp(UnpackingOp):
    """The tensors of `sequence`, one after another along `axis`, which may be a `new_axis`. It must have `shape`."""

    KERNEL = sequences.concat_sequence
    sequence = operand_def(SequenceType)
    axis = Int()
    new_axis = Flag(default=False)
    result = result()

    def infer(self, sequence: TensorSpec) -> TensorSpec:
        _require(Container.SEQUENCE, sequence)
        require(0 <= self.axis < len(self.shape), f"axis {self.axis} is out of range for rank {len(self.shape)}")
        return self.stated(sequence.dtype)


@define_op("nn.optional")
class OptionalOp(ContainerOp):
    """An optional that holds `value`, or nothing. It is for a tensor, or a sequence, of the element type `of`."""

    KERNEL = sequences.make_optional
    value = opt_operand_def()
    of = ElementType()
    of_sequence = Flag(default=False)
    result = result_def(OptionalType)

    def infer(self, value: TensorSpec | None = None) -> TensorSpec:
        inner = Container.SEQUENCE if self.of_sequence else Container.TENSOR
        spec = TensorSpec(self.of, (), inner | Container.OPTIONAL)
        require(not value or (value.dtype, value.container) == (self.of, inner), f"a {spec} cannot hold a {value}")
        return spec


@define_op("nn.has_value")
class HasValueOp(ContainerOp):
    """Whether `optional` holds something."""

    KERNEL = sequences.has_value
    optional = operand_def(OptionalType)
    result = result()

    def infer(self, optional: TensorSpec) -> TensorSpec:
        require(Container.OPTIONAL in optional.container, f"expected an optional, but got {optional}")
        return TensorSpec(BOOL, ())


@define_op("nn.value_of")
class ValueOfOp(UnpackingOp):
    """What `optional` holds. A tensor must have `shape`, in which `new_sizes` names the sizes that are unknown."""

    KERNEL = sequences.value_of
    optional = operand_def(OptionalType)
    result = result_def()

    def infer(self, optional: TensorSpec) -> TensorSpec:
        require(Container.OPTIONAL in optional.container, f"expected an optional, but got {optional}")
        spec = replace(self.stated(optional.dtype), container=optional.container ^ Container.OPTIONAL)
        require(not (spec.container and spec.shape), "a sequence has no shape")
        return spec
