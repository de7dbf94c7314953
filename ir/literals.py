"""Arrays as text, bit for bit, in the syntax of MLIR's dense literals."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from xdsl.parser import AttrParser

from netwright.runtime.arrays import BOOL, Array, DType, extremes, is_float
from netwright.support.errors import NetwrightError


def _bits_type(dtype: DType) -> DType:
    return np.dtype(f"u{dtype.itemsize}")


def format_float(value: Any) -> str:
    """The shortest decimal that reads back as the NumPy float `value`, or else its bits."""
    if not np.isfinite(value):
        return f"0x{int(value.view(_bits_type(value.dtype))):X}"
    text = str(value)
    if value.dtype.type(float(text)) != value:
        text = repr(float(value))
    mantissa, e, exponent = text.partition("e")
    return (mantissa if "." in mantissa else f"{mantissa}.0") + e + exponent


def format_array(array: Array) -> str:
    """Nested lists, or one element where all have the same bits."""
    if array.size == 0:
        return "[]"
    bits = array.view(_bits_type(array.dtype))
    return _format_nested(array.flat[0] if (bits == bits.flat[0]).all() else array)


def _format_nested(array: Any) -> str:
    if array.ndim:
        return f"[{', '.join(map(_format_nested, array))}]"
    return format_float(array) if is_float(array.dtype) else str(array).lower()


@dataclass
class Literal:
    """Elements as they were written. Their type, which comes later in the text, gives them meaning."""

    elements: list[str]
    shape: tuple[int, ...]

    def to_array(self, dtype: DType, shape: tuple[int, ...]) -> Array:
        if self.shape not in ((), shape) and (self.elements or 0 not in shape):
            raise NetwrightError(f"the values have the shape {list(self.shape)}, but the type has {list(shape)}")
        values = np.array([_read_element(text, dtype) for text in self.elements], dtype)
        return values.reshape(shape) if self.shape else np.full(shape, values[0], dtype)


def _read_element(text: str, dtype: DType) -> Any:
    try:
        if dtype == BOOL:
            return {"true": True, "false": False, "1": True, "0": False}[text]
        if text.startswith("0x"):
            return _bits_type(dtype).type(int(text, 16)).view(dtype)
        if is_float(dtype):
            with np.errstate(over="raise"):
                return dtype.type(float(text))
        if extremes(dtype)[0] <= int(text) <= extremes(dtype)[1]:
            return int(text)
    except (KeyError, ValueError, ArithmeticError):
        pass
    raise NetwrightError(f"{text} is not a value of type {dtype.name}")


def parse_literal(parser: AttrParser) -> Literal:
    start = parser.pos
    items = parser.parse_optional_comma_separated_list(parser.Delimiter.SQUARE, lambda: parse_literal(parser))
    if items is None:
        return Literal([_parse_element(parser)], ())
    if len({item.shape for item in items}) > 1:
        parser.raise_error("the rows of this literal differ in length", start)
    return Literal([text for item in items for text in item.elements], (len(items), *(items[0].shape if items else ())))


def _parse_element(parser: AttrParser) -> str:
    sign = parser.parse_optional_punctuation("-") or ""
    text = parser._current_token.text
    if not text[:1].isdigit() and text not in ("true", "false", "inf", "nan"):
        parser.raise_error("expected a number")
    parser._consume_token()
    return sign + text
