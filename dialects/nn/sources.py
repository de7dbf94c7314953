"""Ops that make a tensor from no other tensor's elements."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from xdsl.ir import Attribute, Operation
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import ConstantLike

from netwright.dialects.nn.base import TensorOp, require_length
from netwright.ir.constants import Constant, ConstantAttr, parse_constant, print_constant
from netwright.ir.definition import define_op, operand
from netwright.ir.op import Value
from netwright.ir.params import Flag, Param, Sizes
from netwright.ir.types import TensorSpec, spec_of
from netwright.ir.values import as_value
from netwright.runtime.arrays import I64, Array
from netwright.support.errors import NetwrightError


class _Data(Param[Constant]):
    ATTRIBUTE = ConstantAttr

    def encode(self, value: Constant) -> Attribute:
        return ConstantAttr(value)

    def decode(self, attribute: ConstantAttr) -> Constant:
        return attribute.data


@define_op("nn.constant")
class ConstantOp(TensorOp):
    """A constant: `nn.constant [1.0, 2.0] : tensor<2xf32>`. One value fills the whole tensor."""

    traits = traits_def(ConstantLike())
    data = _Data()

    def infer(self) -> TensorSpec:
        return self.data.spec

    def evaluate(self) -> Array:
        return self.data.array

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        print_constant(printer, self.data)
        printer.print_op_attributes(self.attributes, print_keyword=True)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        op = cls(data=parse_constant(parser))
        if extra := parser.parse_optional_attr_dict_with_keyword():
            op.attributes.update(extra.data)
        return op


@define_op("nn.sizes")
class SizesOp(TensorOp):
    """The values of size expressions, as an i64 vector or, with `scalar`, as one number."""

    values = Sizes()
    scalar = Flag(default=False)

    def infer(self) -> TensorSpec:
        if self.scalar:
            require_length("values", self.values, 1)
        return TensorSpec(I64, () if self.scalar else (len(self.values),))

    def evaluate(self) -> Array:
        return np.array(self.values, object).reshape(spec_of(self).static_shape)

    evaluate_sizes = evaluate


@define_op("nn.shape")
class ShapeOp(TensorOp):
    """The sizes of `x`, as an i64 vector."""

    x = operand()

    def infer(self, x: TensorSpec) -> TensorSpec:
        return TensorSpec(I64, (x.rank,))

    @property
    def sizes(self) -> Array:
        """The result, in the form that `evaluate_sizes` takes."""
        x = spec_of(self.x)
        return np.array(x.shape, I64 if x.is_static else object)

    def evaluate(self, x: Array) -> Array:
        return np.array(x.shape)

    def decompose(self) -> Value:
        return SizesOp(values=spec_of(self.x).shape)


@define_op("nn.iota")
class IotaOp(TensorOp):
    """An i64 tensor of `shape` that counts 0, 1, 2, ... in row-major order."""

    shape = Sizes()

    def infer(self) -> TensorSpec:
        return TensorSpec(I64, self.shape)

    def evaluate(self) -> Array:
        shape = spec_of(self).static_shape
        return np.arange(np.prod(shape)).reshape(shape)


def constant(values: ArrayLike, dtype: DTypeLike | None = None) -> ConstantOp:
    """A constant op. It shares the memory of an array, which must not change afterwards."""
    try:
        with np.errstate(over="ignore"):
            array = np.asarray(values, dtype)
    except (OverflowError, ValueError) as error:
        raise NetwrightError(f"the value does not fit the constant's type: {error}") from None
    return ConstantOp(data=Constant(array))


def constant_like(values: ArrayLike, like: Value) -> ConstantOp:
    return constant(values, spec_of(like).dtype)


def constant_array(value: Value) -> Array | None:
    """The contents of `value` if it is a constant."""
    op = value if isinstance(value, Operation) else as_value(value).owner
    return op.data.array if isinstance(op, ConstantOp) else None


def is_filled_with(value: Value, number: float) -> bool:
    """Whether `value` is a constant of which every element is `number`."""
    array = constant_array(value)
    return array is not None and bool((array == number).all())
