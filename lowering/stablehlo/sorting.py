"""Sorts. A comparator must compare keys, each a function of one side, and break ties by further keys."""

from collections.abc import Sequence

from xdsl.ir import Operation, Region, SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.dialects.stablehlo.definition import HloOp
from netwright.ir.op import require
from netwright.ir.params import normalize_axis
from netwright.ir.sizes import Size
from netwright.lowering.stablehlo.converter import HloNode, converts
from netwright.lowering.stablehlo.elementwise import computable, total_order
from netwright.lowering.stablehlo.indexing import take_along_last
from netwright.lowering.stablehlo.regions import formula, kind_of_op, returned
from netwright.lowering.stablehlo.values import moved_last, other_axes, rearranged
from netwright.runtime.arrays import I32
from netwright.support.errors import Unsupported


def _operands(value: SSAValue, *kinds: str) -> Sequence[SSAValue]:
    if kind_of_op(value) not in kinds or not isinstance(value.owner, Operation):
        raise Unsupported("the comparator does not order by keys, with LT or GT")
    return value.owner.operands


def _comparisons(region: Region) -> list[SSAValue]:
    """Of `a < b or (a == b and ...)`, the most important first."""
    left, right = ({x: f"x{index}" for index, x in enumerate(region.block.args[side::2])} for side in (0, 1))

    def key(comparison: SSAValue, *kinds: str) -> tuple[str, bool]:
        lhs, rhs = _operands(comparison, *kinds)
        if formula(lhs, left) != formula(rhs, right):
            raise Unsupported("the comparator treats its two sides differently")
        return formula(lhs, left), _is_total(comparison)

    (rest,), found = returned(region), []
    while kind_of_op(rest) == "or":
        decides, tied = _operands(rest, "or")
        equal, rest = _operands(tied, "and")
        if key(equal, "EQ") != key(decides, "LT", "GT"):
            raise Unsupported("the comparator breaks the ties of another key")
        found.append(decides)
    key(rest, "LT", "GT")
    return [*found, rest]


def _is_total(comparison: SSAValue) -> bool:
    return isinstance(comparison.owner, HloOp) and comparison.owner.get("compare_type") == "TOTALORDER"


def sorted_by(node: HloNode, inputs: Sequence[Term], axis: int, count: Size) -> list[Term]:
    """The first `count` elements. Each sort is stable, so the least important key goes first."""
    rank, rows = len(inputs[0].shape), [moved_last(x, axis) for x in inputs]
    node.converter.map(node.region, *(x for x in rows for _ in range(2)))
    comparisons, order = _comparisons(node.region), None
    for comparison in reversed(comparisons):
        key = node.converter.values[_operands(comparison, "LT", "GT")[0]].broadcast(*rows[0].shape)
        key = total_order(key) if _is_total(comparison) else computable(key)
        key = key if order is None else take_along_last(key, order)
        taken = count if comparison is comparisons[0] else key.shape[-1]
        step = key.apply(nn.TopKOp, k=[taken], axis=-1, largest=kind_of_op(comparison) == "GT")
        order = step if order is None else take_along_last(order, step)
    assert order is not None
    return [rearranged(take_along_last(x, order), [*other_axes(rank, [axis]), axis], range(rank)) for x in rows]


@converts("sort")
def sort(node: HloNode, *inputs: Term) -> list[Term]:
    require(len({x.shape for x in inputs}) == 1, "the inputs must have one shape")
    axis = normalize_axis(node.get("dimension", -1), len(inputs[0].shape))
    return sorted_by(node, inputs, axis, inputs[0].shape[axis])


def largest(x: Term, count: Size) -> list[Term]:
    order = total_order(x).apply(nn.TopKOp, k=[count], axis=-1)
    return [take_along_last(x, order), order.cast(I32)]


converts("chlo.top_k")(lambda node, x: largest(x, node["k"]))
