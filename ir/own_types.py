"""A plugin's own types, such as a key-value cache or a tiled tensor.

Between the plugin's ops, a value of such a type is whatever their meanings, or their lowerings, hand on. To be an
argument or a result of a function, a branch or a loop, it must be one tensor, and a type conversion says which:

    @type_conversion
    def cache_is_its_rows(type: CacheType) -> TensorSpec:
        return TensorSpec(np.dtype("float32"), (symbol("length"), 64))

A named size that the type does not hold itself, as `length` here, may differ from value to value.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar, get_type_hints

from xdsl.dialects.builtin import ArrayAttr, TensorType
from xdsl.ir import Attribute, ParametrizedAttribute

from netwright.ir.size_syntax import SizesAttr
from netwright.ir.sizes import Size, substitute, symbol, symbols_in
from netwright.ir.types import TensorSpec, is_own_type, spec_of, symbols_of
from netwright.support.errors import NetwrightError
from netwright.support.registry import Registry

_Conversion = TypeVar("_Conversion", bound=Callable[[Any], TensorSpec])

TYPE_CONVERSIONS: Registry[type[Attribute], Callable[[Any], TensorSpec]] = Registry(
    lambda kind: f"a conversion of the type '{kind.name}'"
)


def type_conversion(rule: _Conversion) -> _Conversion:
    """`rule(type)` gives the spec of the tensor that holds a value. The annotation of `type` names the class."""
    kind = get_type_hints(rule).get("type")
    if not (isinstance(kind, type) and issubclass(kind, Attribute)):
        raise NetwrightError(f"{rule.__name__} needs a parameter `type` that is annotated with the type's class")
    TYPE_CONVERSIONS.add(kind, rule, rule.__module__)
    return rule


def held_as(attribute: Attribute, name: str = "") -> TensorSpec:
    """The tensor that holds a value of this type. `name`, that of the value, goes before the sizes that may differ."""
    if not is_own_type(attribute):
        return spec_of(attribute)
    if type(attribute) not in TYPE_CONVERSIONS:
        raise NetwrightError(f"the type {attribute} needs a @type_conversion to pass a function, a branch or a loop")
    spec = TYPE_CONVERSIONS[type(attribute)](attribute)
    free = {
        size: symbol(f"{name}.{size}")
        for size in set[str]().union(*map(symbols_in, spec.shape)) - symbols_of([attribute])
    }
    return spec.with_shape(substitute(size, free) for size in spec.shape)


def with_sizes(attribute: Attribute, sizes: Mapping[str, Size]) -> Attribute:
    """With values for the named sizes in it, however deep among its parameters."""
    if isinstance(attribute, TensorType):
        spec = spec_of(attribute)
        return attribute if spec.is_static else spec.with_shape(substitute(size, sizes) for size in spec.shape).type
    if isinstance(attribute, SizesAttr):
        return SizesAttr(tuple(substitute(size, sizes) for size in attribute.data))
    if isinstance(attribute, ArrayAttr):
        return ArrayAttr(with_sizes(each, sizes) for each in attribute)
    if isinstance(attribute, ParametrizedAttribute) and symbols_of([attribute]):
        return attribute.new([with_sizes(each, sizes) for each in attribute.parameters])
    return attribute
