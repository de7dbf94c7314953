"""Constant tensors: read-only arrays that are compared by their bits and never copied."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable
from functools import cached_property, partial
from typing import ClassVar, cast

import numpy as np
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr
from xdsl.ir import Attribute, BuiltinAttribute, Data
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from netwright.ir.literals import format_array, parse_literal
from netwright.ir.types import TensorSpec, dtype_of, spec_of
from netwright.runtime.arrays import BOOL, Array, is_float, read_only
from netwright.runtime.weights import digest
from netwright.support.errors import NetwrightError

INLINE_LIMIT = 64
"""A constant with more elements than this is a weight: it is saved beside the text, not in it."""
WORTH_RELEASING = 1 << 18
"""In bytes."""


def _row_major(array: Array) -> Array:
    if array.size < 1 << 16 or array.flags.c_contiguous or abs(array.strides[-1]) < 1024:
        return np.require(array, requirements=["C", "A"])
    # NumPy would miss the cache at each element of a transposed weight. In strips it is several times as fast.
    copy = np.empty(array.shape, array.dtype)
    for start in range(0, array.shape[-1], 16):
        copy[..., start : start + 16] = array[..., start : start + 16]
    return copy


class Constant:
    """Takes over `array`, which nobody may change afterwards."""

    def __init__(self, array: Array, known_digest: str | None = None) -> None:
        whole = _row_major(np.asarray(array))
        self.array, self.spec = read_only(whole), TensorSpec.of_array(whole)
        self._whole = weakref.ref(whole)
        self._recover: Callable[[], Array] | None = None
        if known_digest:
            self.digest = known_digest

    @cached_property
    def array(self) -> Array:
        """Read-only. It is computed only after `release`, and only if nobody else has kept it."""
        return read_only(self._transient_array())

    def release(self, copy: Constant, arrange: Callable[[Array], Array]) -> None:
        """Give up the memory, since `copy` has every element, and is used instead. A kept graph then costs none.

        `arrange` puts an array of any type in the order of `copy`, with zeros in any other places.
        """
        self.release_with_inverse(copy, partial(_unarranged, self.spec.static_shape, arrange))

    def release_with_inverse(self, copy: Constant, inverse: Callable[[Array], Array]) -> None:
        """`inverse` gives back these bits from the array of `copy`."""
        if self.nbytes >= WORTH_RELEASING:
            hash(self)
            self._recover = self._recover or (lambda: _row_major(inverse(copy._transient_array())))
            vars(self).pop("array", None)

    def _transient_array(self) -> Array:
        if (array := vars(self).get("array")) is None:
            assert self._recover is not None
            array = self._recover() if (whole := self._whole()) is None else whole
        return array

    @property
    def is_released(self) -> bool:
        return "array" not in vars(self)

    @cached_property
    def digest(self) -> str:
        return digest(self.array)

    @property
    def nbytes(self) -> int:
        return math.prod(self.spec.static_shape) * self.spec.dtype.itemsize

    @property
    def is_weight(self) -> bool:
        return math.prod(self.spec.static_shape) > INLINE_LIMIT

    @cached_property
    def _hash(self) -> int:
        # A sample tells most weights apart without reading them.
        return hash((self.spec, self.array.flat[:: self.array.size // 16 + 1].tobytes()))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        is_alike = isinstance(other, Constant) and self._hash == other._hash
        return self is other or (is_alike and self.digest == cast(Constant, other).digest)


def _unarranged(shape: tuple[int, ...], arrange: Callable[[Array], Array], arranged: Array) -> Array:
    """Arranging the elements' numbers shows where each has gone."""
    count = math.prod(shape)
    numbers = arrange(np.arange(1, count + 1, dtype=np.min_scalar_type(-count - 1)).reshape(shape)) - 1
    assert np.count_nonzero(numbers >= 0) == count
    elements = np.empty(count + 1, arranged.dtype)  # Padding goes to the last.
    elements[numbers] = arranged
    return elements[:count].reshape(shape)


class WeightsPrinter(Printer):
    """A printer that says which constants it leaves out of the text."""

    others_inline: ClassVar[bool] = False
    """Whether plain printers write out every weight. `xdsl-opt` needs that; `str(op)` does not."""

    def stores(self, constant: Constant) -> bool:
        return constant.is_weight


class WeightsSource:
    """What a parser must be to read references to stored weights."""

    def stored_constant(self, key: str, spec: TensorSpec) -> Constant:
        raise NotImplementedError

    def make_room(self, size: int) -> None:
        """Called before a constant in the text takes `size` bytes. One value can fill any number."""
        raise NotImplementedError


def _is_stored(printer: Printer, constant: Constant) -> bool:
    if isinstance(printer, WeightsPrinter):
        return printer.stores(constant)
    return constant.is_weight and not WeightsPrinter.others_inline


def print_constant(printer: Printer, constant: Constant) -> None:
    """`[1.0, 2.0] : tensor<2xf32>`, or `stored "DIGEST" : tensor<...>`."""
    text = f'stored "{constant.digest}"' if _is_stored(printer, constant) else format_array(constant.array)
    printer.print_string(f"{text} : {constant.spec}")


def parse_constant(parser: AttrParser) -> Constant:
    key = parser.parse_str_literal() if parser.parse_optional_keyword("stored") else None
    literal = parse_literal(parser) if key is None else None
    parser.parse_punctuation(":", " and the constant's type")
    spec = spec_of(parser.parse_type())
    if literal is not None:
        if isinstance(parser, WeightsSource):
            parser.make_room(math.prod(spec.static_shape) * spec.dtype.itemsize)
        return Constant(literal.to_array(spec.dtype, spec.static_shape))
    if key is None or not isinstance(parser, WeightsSource):
        raise NetwrightError("only Netwright's own parser reads stored weights")
    return parser.stored_constant(key, spec)


@irdl_attr_definition
class ConstantAttr(Data[Constant]):
    name = "nn.data"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Constant:
        with parser.in_angle_brackets():
            return parse_constant(parser)

    def print_parameter(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            print_constant(printer, self.data)


@irdl_attr_definition
class ArgumentData(Data[Constant], BuiltinAttribute):
    """The value of a function argument. It prints as a builtin attribute, so that MLIR reads it."""

    name = "nw.argument_data"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Constant:
        return ConstantAttr.parse_parameter(parser)

    def print_parameter(self, printer: Printer) -> None:
        self.print_builtin(printer)

    def print_builtin(self, printer: Printer) -> None:
        if _is_stored(printer, self.data):
            printer.print_string_literal(self.data.digest)
        else:
            print_dense(printer, self.data.array, self.data.spec.type)


def print_dense(printer: Printer, array: Array, type: Attribute) -> None:
    if is_float(array.dtype) and not np.isfinite(array).all():
        # As elements, xDSL's parsers lose a NaN's payload, and the stock one takes the bits for a number.
        text = f'"0x{array.tobytes().hex().upper()}"'
    else:
        text = format_array(array) if array.size else ""
    printer.print_string(f"dense<{text}> : {type}")


class Resource(bytes):
    """The data of a dense attribute that came as a `dense_resource`. It is saved beside the text, as a weight is."""


def held_constant(attribute: Attribute) -> Constant | None:
    """What a file may keep outside its text."""
    if isinstance(attribute, DenseIntOrFPElementsAttr) and isinstance(attribute.data.data, Resource):
        # Kept on the attribute, for its digest.
        return vars(attribute).setdefault("_constant", Constant(dense_to_array(attribute)))  # type: ignore[no-any-return]
    return attribute.data if isinstance(attribute, ConstantAttr | ArgumentData) else None


def dense_to_array(dense: DenseIntOrFPElementsAttr) -> Array:
    dtype = dtype_of(dense.get_element_type())
    data = np.frombuffer(dense.data.data, np.uint8)
    return (data != 0 if dtype == BOOL else data.view(dtype)).reshape(dense.get_shape())
