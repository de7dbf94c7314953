"""Recognising what a region on scalars computes."""

from collections.abc import Mapping
from typing import Any

from xdsl.ir import Operation, OpResult, Region, SSAValue

from netwright.dialects.stablehlo.definition import HloOp
from netwright.runtime.arrays import BOOL, DType

_LONGEST = 1000
_COMMUTATIVE = "add", "multiply", "maximum", "minimum", "and", "or"
_ON_BOOLEANS = {"or": "maximum", "add": "maximum", "and": "minimum", "multiply": "minimum"}


def returned(region: Region) -> list[SSAValue]:
    return list(region.block.last_op.operands) if region.block.last_op else []


def kind_of_op(value: SSAValue) -> str:
    """Such as "add", or "LT" for a comparison."""
    op = value.owner
    return op.get("comparison_direction", op.name.removeprefix("stablehlo.")) if isinstance(op, HloOp) else ""


def combining_kind(region: Region, dtype: DType) -> str:
    """The kind of the one op by which the region combines its two arguments, or "second" if it returns that."""
    match returned(region), region.block.args:
        case [result], (_, second) if result is second:
            return "second"
        case [OpResult(op=op) as result], (first, second):
            kind, operands = kind_of_op(result), list(op.operands)
            if operands == [first, second] or (operands == [second, first] and kind in _COMMUTATIVE):
                return _ON_BOOLEANS.get(kind, kind) if dtype == BOOL else kind
    return ""


def formula(value: SSAValue, names: Mapping[Any, str]) -> str:
    """As text in the `names`. Values that have the same formula are equal."""
    texts: dict[SSAValue, str] = dict(names)
    for op in value.owner.parent.ops if isinstance(value.owner, Operation) and value.owner.parent else ():
        details = [str(x) for name, x in op.properties.items() if not name.startswith("compar") or "TOTAL" in str(x)]
        for result in op.results:
            types = [str(result.type)] * ("convert" in op.name)
            parts = [*(texts.get(x, f"#{id(x)}") for x in op.operands), *details, *types]
            text = f"{kind_of_op(result) or op.name}{result.index or ''}({', '.join(parts)})"
            if len(text) < _LONGEST and not op.regions:
                texts[result] = text
    return texts.get(value, f"#{id(value)}")
