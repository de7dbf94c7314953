"""Tensor types as plain Python values: a NumPy element type and a shape of sizes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache

import numpy as np
from numpy.typing import DTypeLike
from xdsl.dialects import builtin
from xdsl.dialects.builtin import DYNAMIC_INDEX, IntegerType, NoneAttr, Signedness, TensorType
from xdsl.ir import Attribute, Operation, OpResult, ParametrizedAttribute, SSAValue, TypeAttribute
from xdsl.irdl import irdl_attr_definition

from netwright.ir.size_syntax import SizesAttr
from netwright.ir.sizes import Shape, Size, product, static_shape, symbols_in
from netwright.ir.values import ValueWrapper, as_value
from netwright.runtime.arrays import I64, OBJECT, Array, Container, DType, is_unsigned, numpy_dtype
from netwright.support import limits
from netwright.support.errors import NetwrightError
from netwright.support.registry import package_of

_ELEMENT_TYPES: dict[str, Attribute] = {
    "bool": builtin.i1,
    "float16": builtin.f16,
    "bfloat16": builtin.bf16,
    "float32": builtin.f32,
    "float64": builtin.f64,
    "float8_e4m3fn": builtin.f8E4M3FN,
    "float8_e4m3fnuz": builtin.f8E4M3FNUZ,
    "float8_e5m2": builtin.f8E5M2,
    "float8_e5m2fnuz": builtin.f8E5M2FNUZ,
    "float8_e8m0fnu": builtin.f8E8M0FNU,
    "float4_e2m1fn": builtin.f4E2M1FN,
    **{f"int{width}": IntegerType(width) for width in (2, 4, 8, 16, 32, 64)},
    **{f"uint{width}": IntegerType(width, Signedness.UNSIGNED) for width in (2, 4, 8, 16, 32, 64)},
}


@irdl_attr_definition
class SequenceType(ParametrizedAttribute, TypeAttribute):
    """Any number of tensors of any shapes, as in `!nn.sequence<f32>`."""

    name = "nn.sequence"
    element_type: Attribute

    def verify(self) -> None:
        dtype_of(self)


@irdl_attr_definition
class OptionalType(ParametrizedAttribute, TypeAttribute):
    """Nothing, or else a tensor as in `!nn.optional<f32>`, or a sequence as in `!nn.optional<!nn.sequence<f32>>`."""

    name = "nn.optional"
    element_type: Attribute

    def verify(self) -> None:
        dtype_of(self)


@irdl_attr_definition
class UnknownType(ParametrizedAttribute, TypeAttribute):
    """The type of a value about which the source says too little, or that holds no numbers."""

    name = "nn.unknown"


def container_of(type: Attribute) -> Container:
    if isinstance(type, OptionalType):
        return Container.OPTIONAL | container_of(type.element_type)
    return Container.SEQUENCE if isinstance(type, SequenceType) else Container.TENSOR


def is_own_type(type: Attribute) -> bool:
    """Whether it is a type of a plugin's dialect."""
    return isinstance(type, TypeAttribute) and package_of(type.__class__.__module__) not in ("netwright", "xdsl")


def is_typed(type: Attribute) -> bool:
    """Whether it is a ranked tensor, or holds such."""
    return isinstance(type, TensorType | SequenceType | OptionalType)


@cache
def element_type(dtype: DType) -> Attribute:
    if dtype.name not in _ELEMENT_TYPES or not dtype.isnative:
        raise NetwrightError(f"the element type {dtype} is not supported")
    return _ELEMENT_TYPES[dtype.name]


@cache
def dtype_of(type: Attribute) -> DType:
    for name, known in _ELEMENT_TYPES.items():
        if known == type:
            return numpy_dtype(name)
    if isinstance(type, builtin.IndexType):
        return I64
    if isinstance(type, SequenceType | OptionalType):
        inner = container_of(type.element_type)
        if not inner or (inner == Container.SEQUENCE and isinstance(type, OptionalType)):
            return dtype_of(type.element_type)
    raise NetwrightError(f"the element type {type} is not supported")


def dtype_named(name: DTypeLike) -> DType:
    """The element type that the IR calls `name`, such as "f32", or else the one that NumPy does."""
    for numpy_name, type in _ELEMENT_TYPES.items() if isinstance(name, str) else ():
        if name in (numpy_name, str(type)):
            return numpy_dtype(numpy_name)
    try:
        return dtype_of(element_type(np.dtype(name)))
    except TypeError:
        raise NetwrightError(f"unknown element type {name!r}") from None


def signless(dtype: DType) -> DType:
    """How the loop level holds `dtype`: there the op, not the type, says whether an integer has a sign."""
    return numpy_dtype(dtype.name[1:]) if is_unsigned(dtype) else dtype


def builtin_shape(shape: Iterable[object]) -> list[int]:
    return [size if isinstance(size, int) else DYNAMIC_INDEX for size in shape]


@dataclass(frozen=True)
class TensorSpec:
    """The `dtype` and `shape` of a value. Each size is an integer or a symbolic expression."""

    dtype: DType
    shape: Shape
    container: Container = Container.TENSOR
    """A sequence or an optional has the element type of its tensors, and the shape ()."""

    @staticmethod
    def of_array(array: Array) -> "TensorSpec":
        return TensorSpec(array.dtype, array.shape)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def count(self) -> Size:
        return product(self.shape)

    @property
    def is_static(self) -> bool:
        return static_shape(self.shape) is not None

    @property
    def static_shape(self) -> tuple[int, ...]:
        shape = static_shape(self.shape)
        if shape is None:
            raise NetwrightError(f"expected a static shape, but got {self}")
        return shape

    @property
    def type(self) -> Attribute:
        return _container_type(self) if self.container else _tensor_type(self)

    def with_shape(self, shape: Iterable[Size]) -> "TensorSpec":
        return TensorSpec(self.dtype, tuple(shape), self.container)

    def with_dtype(self, dtype: DType) -> "TensorSpec":
        return TensorSpec(dtype, self.shape)

    def __str__(self) -> str:
        return str(self.type)


@dataclass(frozen=True)
class OwnSpec(TensorSpec):
    """Stands for a plugin's own type. Like a sequence, it has no shape for the core to reason about."""

    own_type: Attribute = field(kw_only=True)

    @property
    def type(self) -> Attribute:
        return self.own_type

    def with_shape(self, shape: Iterable[Size]) -> TensorSpec:
        return self


def _container_type(spec: TensorSpec) -> Attribute:
    type = element_type(spec.dtype)
    type = SequenceType(type) if Container.SEQUENCE in spec.container else type
    return OptionalType(type) if Container.OPTIONAL in spec.container else type


@lru_cache(maxsize=4096)
def _tensor_type(spec: TensorSpec) -> TensorType:
    limits.RANK.check(spec.rank)
    literals = [size for size in spec.shape if isinstance(size, int)]
    if any(size < 0 for size in literals) or math.prod(filter(None, literals)) * spec.dtype.itemsize >= 2**63:
        raise NetwrightError(f"no tensor has the shape {list(spec.shape)}")
    symbolic = tuple(size for size in spec.shape if not isinstance(size, int))
    encoding = SizesAttr(symbolic) if symbolic else NoneAttr()
    return TensorType(element_type(spec.dtype), builtin_shape(spec.shape), encoding)


def spec_of(source: SSAValue | Operation | ValueWrapper | Attribute) -> TensorSpec:
    """The element type and shape of a value, of an op's only result, or of a tensor type."""
    type: Attribute
    if source.__class__ is OpResult:  # By far the commonest, and `isinstance` is slow on xDSL's classes.
        type = source.type
    else:
        type = source if isinstance(source, Attribute) else as_value(source).type
    # Kept on the type itself: hashing an xDSL type costs more than reading it.
    spec: TensorSpec | None = vars(type).get("_spec")
    if spec is None:
        spec = vars(type)["_spec"] = _read_spec(type)
    return spec


def _read_spec(type: Attribute) -> TensorSpec:
    if container := container_of(type):
        return TensorSpec(dtype_of(type), (), container)
    if is_own_type(type):
        return OwnSpec(OBJECT, (), Container.OWN_TYPE, own_type=type)
    if not isinstance(type, TensorType):
        raise NetwrightError(f"expected a ranked tensor, but got {type}")
    sizes = type.get_shape()
    symbolic = type.encoding.data if isinstance(type.encoding, SizesAttr) else ()
    if len(symbolic) != sizes.count(DYNAMIC_INDEX) or any(isinstance(size, int) for size in symbolic):
        raise NetwrightError(f"{type} needs one name for each '?', as in tensor<?x4xf32, #nn.sizes<batch>>")
    names = iter(symbolic)
    shape = tuple(next(names) if size == DYNAMIC_INDEX else size for size in sizes)
    return TensorSpec(dtype_of(type.element_type), shape)


def symbols_of(types: Iterable[Attribute]) -> set[str]:
    return {name for type in types for size in _sizes_in(type) for name in symbols_in(size)}


def _sizes_in(attribute: Attribute) -> Sequence[Size]:
    if isinstance(attribute, TensorType):
        return attribute.encoding.data if isinstance(attribute.encoding, SizesAttr) else ()
    if isinstance(attribute, SizesAttr):
        return attribute.data
    parts = attribute.data if isinstance(attribute, builtin.ArrayAttr) else getattr(attribute, "parameters", ())
    return [size for part in parts for size in _sizes_in(part)]
