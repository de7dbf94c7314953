"""Plain Python values as builtin attributes, for the keyword arguments of library kernels."""

from collections.abc import Mapping
from typing import Any

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, FloatAttr, IntegerAttr, StringAttr, f64, i1, i64
from xdsl.ir import Attribute

from netwright.support.errors import NetwrightError


def keywords_attr(keywords: Mapping[str, Any]) -> DictionaryAttr:
    return DictionaryAttr({name: _encode(name, value) for name, value in keywords.items()})


def read_keywords(attribute: DictionaryAttr) -> dict[str, Any]:
    return {name: _decode(name, value) for name, value in attribute.data.items()}


def _encode(name: str, value: Any) -> Attribute:
    match value:
        case bool():
            return IntegerAttr.from_bool(value)
        case int():
            return IntegerAttr(value, i64)
        case float():
            return FloatAttr(value, f64)
        case str():
            return StringAttr(value)
        case tuple() | list():
            return ArrayAttr([_encode(name, item) for item in value])
    raise NetwrightError(f"a kernel cannot take {value!r} as its argument {name!r}")


def _decode(name: str, attribute: Attribute) -> Any:
    match attribute:
        case IntegerAttr() | FloatAttr():
            return bool(attribute.value.data) if attribute.type == i1 else attribute.value.data
        case StringAttr():
            return attribute.data
        case ArrayAttr():
            return tuple(_decode(name, item) for item in attribute)
    raise NetwrightError(f"a kernel cannot take {attribute} as its argument {name!r}")
