"""Reductions by a region. The order in which it combines the elements is open."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Region

from netwright.dialects import nn
from netwright.dialects.nn.movement import with_size
from netwright.dialects.nn.terms import Term
from netwright.ir.op import require
from netwright.ir.sizes import Size, always_less, product
from netwright.lowering.stablehlo.converter import HloConverter, HloNode, converts, part_dtype
from netwright.lowering.stablehlo.elementwise import computable, converted
from netwright.lowering.stablehlo.regions import combining_kind, formula, returned
from netwright.lowering.stablehlo.values import column, joined, moved_last, other_axes, strided
from netwright.runtime.arrays import BOOL, extremes, is_float, is_integer
from netwright.support.errors import Unsupported

_OPS = {"add": nn.ReduceSumOp, "multiply": nn.ReduceProdOp, "maximum": nn.ReduceMaxOp, "minimum": nn.ReduceMinOp}


@dataclass(frozen=True)
class Reducer:
    converter: HloConverter
    region: Region
    initial: Sequence[Term]

    @staticmethod
    def of(node: HloNode, operands: Sequence[Term]) -> tuple["Reducer", list[Term]]:
        """And the inputs, in the element types of the region."""
        region, count = node.region, len(operands) // 2
        require(0 < 2 * count == len(operands) == len(region.block.args), "each input needs an initial value")
        require(len({x.shape for x in operands[:count]}) == 1, "the inputs differ in shape")
        require({x.shape for x in operands[count:]} == {()}, "an initial value must be a scalar")
        terms = [converted(x, part_dtype(type)) for x, type in zip(operands, region.block.arg_types)]
        return Reducer(node.converter, region, terms[count:]), terms[:count]

    @property
    def kind(self) -> str:
        return combining_kind(self.region, self.initial[0].dtype)

    @property
    def starts_neutral(self) -> bool:
        lowest, highest = extremes(self.initial[0].dtype)
        neutral = {"add": 0, "multiply": 1, "maximum": lowest, "minimum": highest}
        return self.kind in neutral and self.converter.number(self.initial[0]) == neutral[self.kind]

    def __call__(self, earlier: Sequence[Term], later: Sequence[Term]) -> list[Term]:
        return self.converter.map(self.region, *earlier, *later, results=len(earlier))

    def finish(self, totals: Sequence[Term]) -> list[Term]:
        return list(totals) if self.starts_neutral else self(self.initial, totals)


def literal(size: Size) -> int:
    if not isinstance(size, int):
        raise Unsupported("a dynamic size is not supported here")
    return size


def _pairwise(reducer: Reducer, rows: Sequence[Term]) -> list[Term]:
    """Along the last axis, which each step halves."""
    axis = len(rows[0].shape) - 1
    while (length := literal(rows[0].shape[axis])) > 1:
        pairs = reducer(*([strided(x, axis, start, length // 2, 2) for x in rows] for start in (0, 1)))
        rows = [joined([y, x.slice(axis, length - 1, 1)], axis) if length % 2 else y for x, y in zip(rows, pairs)]
    return [column(x, 0) for x in rows]


def in_turn(reducer: Reducer, inputs: Sequence[Term], axis: int) -> tuple[list[Term], list[Term]]:
    """For an axis of dynamic size: the totals, and the running totals along a new first axis."""

    def step(counter: Size, *totals: Term) -> list[Term]:
        return reducer(totals, [x.take(Term.of(counter), axis) for x in inputs]) * 2

    shape = inputs[0].shape
    initial = [value.broadcast(*shape[:axis], *shape[axis + 1 :]) for value in reducer.initial]
    results = reducer.converter.loop(shape[axis], step, *initial)
    return results[: len(inputs)], results[len(inputs) :]


def _search(reducer: Reducer, x: Term, positions: Term, axis: int) -> list[Term] | None:
    """JAX's argmax and argmin: the first of the best elements, where NaN is the best of all."""
    names = dict(zip(reducer.region.block.args, "aibj"))
    formulas = [formula(value, names) for value in returned(reducer.region)]
    for direction, worst in zip(("GT", "LT"), extremes(x.dtype)):
        wins = f"or({direction}(a, b), NE(a, a))"
        is_search = formulas == [f"select({wins}, a, b)", f"select(or({wins}, and(EQ(a, b), LT(i, j))), i, j)"]
        starts = list(map(reducer.converter.number, reducer.initial))
        if is_search and starts == [worst, 0] and _counts_along(positions, axis):
            key = computable(x) if direction == "GT" else -computable(x) if is_float(x.dtype) else ~computable(x)
            best = x.apply(nn.ReduceMaxOp if direction == "GT" else nn.ReduceMinOp, axes=[axis])
            return [best, key.apply(nn.TopKOp, k=[1], axis=axis).reshape(*best.shape).cast(positions.dtype)]
    return None


def _counts_along(x: Term, axis: int) -> bool:
    source = x.value.owner
    for kind in (nn.BroadcastOp, nn.CastOp):
        source = source.x.owner if isinstance(source, kind) else source
    fits = not always_less(int(extremes(x.dtype)[1]), x.shape[axis] - 1) if is_integer(x.dtype) else False
    return (
        fits and isinstance(source, nn.IotaOp) and source.shape == with_size((1,) * len(x.shape), axis, x.shape[axis])
    )


@converts("reduce")
def reduce(node: HloNode, *operands: Term) -> list[Term]:
    (reducer, inputs), axes = Reducer.of(node, operands), sorted(node["dimensions"])
    x = inputs[0]
    kept, count = [x.shape[axis] for axis in other_axes(len(x.shape), axes)], product(x.shape[axis] for axis in axes)
    if count == 0:
        return [value.broadcast(*kept) for value in reducer.initial]
    if reducer.kind in _OPS and axes:
        numbers = x if x.dtype == BOOL else computable(x)
        return reducer.finish([numbers.apply(_OPS[reducer.kind], axes=axes).cast(x.dtype)])
    if len(inputs) == 2 and len(axes) == 1 and (found := _search(reducer, x, inputs[1], axes[0])):
        return found
    rows = [moved_last(x, *axes).reshape(*kept, count) for x in inputs]
    return reducer.finish(_pairwise(reducer, rows)) if isinstance(count, int) else in_turn(reducer, rows, len(kept))[0]
