"""Each `nw.` tag must hold what its readers take it for. docs/reference/attributes.md lists the tags."""

from collections.abc import Callable, Mapping

from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, DictionaryAttr, StringAttr, i64
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Attribute, Operation

from netwright.ir import functions
from netwright.ir.keywords import read_keywords
from netwright.ir.op import require
from netwright.ir.placement import ALIAS, PLACE, place_of
from netwright.ir.types import dtype_named, dtype_of
from netwright.support import limits
from netwright.support.errors import NetwrightError


def _is_text(value: Attribute) -> bool:
    return isinstance(value, StringAttr)


def _is_texts(value: Attribute) -> bool:
    return isinstance(value, ArrayAttr) and all(map(_is_text, value))


def _is_dictionary(value: Attribute) -> bool:
    return isinstance(value, DictionaryAttr)


def _is_tile(value: Attribute) -> bool:
    sizes = value.get_values() if isinstance(value, DenseArrayBase) and value.elt_type == i64 else ()
    limits.LANES.check(int(max(sizes, default=0)))
    return len(sizes) == 2 and min(sizes) > 0


_KINDS: dict[str, tuple[str, Callable[[Attribute], bool]]] = {
    **dict.fromkeys([functions.NAME, functions.KERNEL, functions.CPU, PLACE, ALIAS], ("a string", _is_text)),
    **dict.fromkeys([functions.SIZES, functions.OPERAND_TYPES], ("a list of strings", _is_texts)),
    **dict.fromkeys([functions.KEYWORDS, functions.ATTRIBUTES], ("a dictionary", _is_dictionary)),
    functions.ITEM_SHAPE: ("an array<i64: ...>", lambda x: isinstance(x, DenseArrayBase) and x.elt_type == i64),
    functions.TILE: ("two positive numbers, as in array<i64: 6, 16>", _is_tile),
}


def check_tags(op: Operation) -> None:
    if op.attributes:
        _check_kinds(op.attributes)
        place_of(op)
        if twice := op.attributes.keys() & op.properties.keys():
            raise NetwrightError(f"the attribute {min(twice)!r} is given twice")
    if isinstance(op, FuncOp):
        _check_function(op)
    elif isinstance(op, CallOp) and isinstance(names := op.attributes.get(functions.OPERAND_TYPES), ArrayAttr):
        types = [getattr(value.type, "element_type", value.type) for value in (*op.operands, *op.results)]
        # Where results have become operands to fill, their names are still at the end.
        used = names.data if op.results else names.data[: len(types)]
        fits = [dtype_named(name.data).itemsize for name in used] == [dtype_of(type).itemsize for type in types]
        require(fits, f"{functions.OPERAND_TYPES} must name a type of the same width for each operand and result")


def _check_kinds(tags: Mapping[str, Attribute]) -> None:
    for name, value in tags.items():
        if name in _KINDS and not _KINDS[name][1](value):
            raise NetwrightError(f"{name} must be {_KINDS[name][0]}, not {value}")
        if name in _KINDS and isinstance(value, DictionaryAttr):
            read_keywords(value)


def _check_function(function: FuncOp) -> None:
    type = function.function_type
    for kind, tags, types in (
        ("argument", function.arg_attrs, type.inputs),
        ("result", function.res_attrs, type.outputs),
    ):
        require(tags is None or len(tags) == len(types), f"there must be one dictionary of tags for each {kind}")
        for entry in tags or ():
            _check_kinds(entry.data)
