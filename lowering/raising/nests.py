"""Linalg's loop nests. The body runs once for all turns, unless it reduces in a way that `nn` has no op for."""

from collections.abc import Sequence
from copy import copy

from xdsl.dialects import arith
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.dialects.linalg.attrs import IteratorType
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.ir.affine import AffineConstantExpr, AffineDimExpr, AffineMap

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.dialects.upstream.linalg_ops import LinalgSoftmaxOp
from netwright.ir.op import require
from netwright.ir.sizes import Shape, Size, floordiv, maximum, product
from netwright.loops.nests import Nest
from netwright.lowering.raising.products import as_layer
from netwright.lowering.raising.raiser import Raiser, Turns, raising
from netwright.lowering.raising.scalars import affine_value, comparison
from netwright.lowering.raising.tensors import gather
from netwright.rewrite.matchers.facts import is_uniformly
from netwright.runtime.arrays import BOOL, extremes, is_float
from netwright.support.errors import NetwrightError

_NUMERIC: dict[str, tuple[type[Operation], type[Operation]]] = {
    **dict.fromkeys(["arith.addf", "arith.addi"], (nn.AddOp, nn.ReduceSumOp)),
    **dict.fromkeys(["arith.mulf", "arith.muli"], (nn.MulOp, nn.ReduceProdOp)),
    **dict.fromkeys(["arith.maximumf", "arith.maxsi"], (nn.MaxOp, nn.ReduceMaxOp)),
    **dict.fromkeys(["arith.minimumf", "arith.minsi"], (nn.MinOp, nn.ReduceMinOp)),
}
"""For an op that accumulates: its equivalent, and the reduction by it."""
_LOGICAL: dict[str, tuple[type[Operation], type[Operation]]] = {
    "arith.ori": (nn.OrOp, nn.ReduceMaxOp),
    "arith.andi": (nn.AndOp, nn.ReduceMinOp),
}
_WINS = {"ogt": "arith.maximumf", "sgt": "arith.maxsi", "olt": "arith.minimumf", "slt": "arith.minsi"}


def _loops(map: AffineMap) -> list[int]:
    return [x.position for x in map.results if isinstance(x, AffineDimExpr)]


def _joined(kind: type[Operation], start: Term, total: Term) -> Term:
    low, high = extremes(total.dtype)
    neutral = {"nn.add": 0, "nn.mul": 1, "nn.max": low, "nn.or": low}.get(kind.name, high)
    return total if is_uniformly(start.value, neutral) else total.apply(kind, start)


class _RaisedNest:
    def __init__(self, op: LinalgStructuredOperation, raiser: Raiser) -> None:
        self.op, self.raiser, self.body = op, raiser, op.body.block
        self.maps = [each.data for each in op.get_indexing_maps()]
        self.totals = self.body.args[len(op.inputs) :]
        self.yielded = list(self.body.ops)[-1].operands
        # The outputs come last, and so give their sizes to the loops.
        sizes = {
            subscript.position: size
            for x, map in zip(raiser.terms(op.operands), self.maps)
            for subscript, size in zip(map.results, x.shape)
            if isinstance(subscript, AffineDimExpr)
        }
        self.turns = Turns(tuple(sizes[loop] for loop in range(len(sizes))))
        kinds = enumerate(op.get_iterator_types())
        self.axes = [loop for loop, kind in kinds if kind.data != IteratorType.PARALLEL]
        self.dependent: set[SSAValue] = set(self.totals if self.axes else ())
        """The values that need the turn before."""
        for step in self.body.ops:
            if any(x in self.dependent for inner in step.walk() for x in inner.operands):
                self.dependent.update(step.results)

    @property
    def reduced_shape(self) -> Shape:
        return tuple(1 if loop in self.axes else size for loop, size in enumerate(self.turns.extents))

    def read(self, index: int) -> Term:
        """The elements of an operand, at each turn."""
        x, map, turns = self.raiser.term(self.op.operands[index]), self.maps[index], self.turns
        loops, pairs = _loops(map), list(zip(map.results, x.shape))
        if len(set(loops)) + pairs.count((AffineConstantExpr(0), 1)) < len(pairs):
            return gather(self.raiser, x, [Term.of(affine_value(each, turns.counters)) for each in map.results])
        x = x.reshape(*(size for subscript, size in pairs if isinstance(subscript, AffineDimExpr)))
        return turns.spread(self.raiser.fit(x, [turns.extents[loop] for loop in loops]), loops)

    def written(self, index: int, y: Term) -> Term:
        """The output with this index, from its elements at each turn."""
        map, shape = self.maps[len(self.op.inputs) + index], self.raiser.term(self.op.outputs[index]).shape
        loops, extents = _loops(map), self.reduced_shape
        is_whole = len(set(loops)) + list(zip(map.results, shape)).count((AffineConstantExpr(0), 1)) == len(shape)
        is_once = all(size == 1 for loop, size in enumerate(extents) if loop not in loops)
        require(is_whole and is_once and set(loops).isdisjoint(self.axes), "the nest does not set each element once")
        y = y.broadcast(*extents)
        if loops != sorted(loops):
            y = y.reshape(*(extents[loop] for loop in sorted(loops))).transpose(
                *(sorted(loops).index(x) for x in loops)
            )
        wanted = [extents[x.position] if isinstance(x, AffineDimExpr) else 1 for x in map.results]
        return self.raiser.fit(y.reshape(*wanted), shape)

    def results(self) -> list[Term]:
        if (layer := self.layer()) is not None:
            return [layer]
        raiser = self.raiser
        read = {x: self.read(x.index) for x in self.body.args if x.first_use or x in self.totals}
        raiser.values.update(read.items())
        steps = list(self.body.ops)[:-1]
        free = [x for x in steps if self.dependent.isdisjoint(y for inner in x.walk() for y in inner.operands)]
        raiser.run_ops(free)
        if not self.axes:
            return [self.written(index, raiser.term(y)) for index, y in enumerate(self.yielded)]
        rest = [step for step in steps if step not in free]
        ends = [
            self.reduced(index) if y.first_use else read[self.totals[index]] for index, y in enumerate(self.op.results)
        ]
        has_effects = any(inner.name in ("cf.assert", "tensor.extract") for step in rest for inner in step.walk())
        known = [end for end in ends if end is not None]
        return list(
            map(self.written, range(len(ends)), self.in_turn(rest) if has_effects or len(known) < len(ends) else known)
        )

    def layer(self) -> Term | None:
        if any(not step.results or step.regions or step.name == "tensor.extract" for step in list(self.body.ops)[:-1]):
            return None
        try:
            nest = Nest(self.op)
        except NetwrightError:  # A subscript is not linear.
            return None
        if (total := as_layer(self.raiser, nest)) is None or nest.accumulation is None:
            return None
        return _joined(_NUMERIC[nest.accumulation[0].name][0], self.raiser.term(self.op.outputs[0]), total)

    def accumulation(self, index: int) -> tuple[str, SSAValue] | None:
        """For `total = combine(total, x)`, where `x` needs no turn before: the name of `combine`, and `x`."""
        step, total = self.yielded[index].owner, self.totals[index]
        if not isinstance(step, Operation) or len(step.operands) != 2 or total not in step.operands:
            return None
        x = step.operands[step.operands[0] is total]
        return None if x in self.dependent else (step.name, x)

    def everywhere(self, x: SSAValue) -> Term:
        return self.raiser.term(x).broadcast(*self.turns.extents)

    def reduce(self, kind: type[Operation], x: Term) -> Term:
        return x.apply(kind, axes=self.axes, keep_dims=True)

    def reduced(self, index: int) -> Term | None:
        start = self.raiser.term(self.totals[index])
        name, x = self.accumulation(index) or ("", None)
        table = _LOGICAL if start.dtype == BOOL else _NUMERIC
        if x is None or name not in table:
            return self.at_extreme(index)
        combine, reduction = table[name]
        is_filled = isinstance((output := self.raiser.term(self.op.outputs[index]).value).owner, nn.BroadcastOp)
        filler = Term(output.owner.operands[0]) if is_filled else start  # type: ignore[union-attr]
        return _joined(combine, start if filler.shape else filler, self.reduce(reduction, self.everywhere(x)))

    def at_extreme(self, index: int) -> Term | None:
        """`total = select(x > best, position, total)` beside `best = max(best, x)`, which is an argmax."""
        step, total = self.yielded[index].owner, self.totals[index]
        if not isinstance(step, arith.SelectOp) or step.rhs is not total or step.lhs in self.dependent:
            return None
        predicate, compared = comparison(step.cond.owner)
        if predicate not in _WINS or compared[1] not in self.totals or self.raiser.term(total).dtype.kind != "i":
            return None
        if self.accumulation(self.totals.index(compared[1])) != (_WINS[predicate], compared[0]):
            return None
        x, best, is_largest = self.everywhere(compared[0]), self.raiser.term(compared[1]), predicate.endswith("gt")
        order = Term.iota(*(size if loop in self.axes else 1 for loop, size in enumerate(self.turns.extents)))

        def first(holds: Term) -> Term:
            return self.reduce(nn.ReduceMinOp, order.where(holds, product(order.shape)))

        if is_float(x.dtype):
            # Nothing wins against a NaN.
            x = x.where(order < first(x != x), extremes(x.dtype)[not is_largest])
        top = self.reduce(nn.ReduceMaxOp if is_largest else nn.ReduceMinOp, x)
        chosen = self.everywhere(step.lhs).where(order == first(x == top), 0).sum(self.axes)
        return chosen.where(top > best if is_largest else top < best, self.raiser.term(total))

    def in_turn(self, steps: Sequence[Operation]) -> list[Term]:
        """The `steps` in an `nn.loop` over the reductions. The parallel loops still run side by side."""
        raiser, extents, counter = self.raiser, self.turns.extents, self.raiser.new_name("turn")
        places: dict[int, Size] = {}
        rest: Size = counter
        for loop in reversed(self.axes):
            quotient = floordiv(rest, maximum(extents[loop], 1))
            places[loop], rest = rest - quotient * extents[loop], quotient

        def at_this_turn(x: Term) -> Term:
            for loop in places.keys() & self.turns.loops_of(x):
                x = x.slice(loop - self.turns.rank, places[loop], 1)
            return x

        starts = [raiser.term(total).broadcast(*self.reduced_shape) for total in self.totals]
        needed = {*self.yielded, *(x for step in steps for inner in step.walk() for x in inner.operands)}
        given = {x: y for x in needed - self.dependent if isinstance(y := raiser.values.get(x), Term)}
        raiser.emit(*starts, *given.values())
        body, turns = Block(arg_types=[x.value.type for x in starts]), copy(self.turns)
        with raiser.inside(self.turns, body):
            turns.counters = list(map(at_this_turn, turns.counters))
            with raiser.inside(turns):
                raiser.values.update({x: at_this_turn(y) for x, y in given.items()})
                raiser.values.update(zip(self.totals, map(Term, body.args)))
                raiser.run_ops(steps)
                ends = [raiser.term(y).broadcast(*self.reduced_shape) for y in self.yielded]
                raiser.emit(nn.YieldOp(*ends))
        raiser.values.update(given)
        trips = product(extents[loop] for loop in self.axes)
        return list(map(Term, nn.LoopOp(*starts, regions=[Region(body)], trips=[trips], counter=[counter]).results))


@raising
def _nest(op: LinalgStructuredOperation, raiser: Raiser) -> list[Term]:
    require(op.results, f"'{op.name}' works on buffers")
    nest = _RaisedNest(op, raiser)
    with raiser.inside(nest.turns):
        return nest.results()


@raising
def _softmax(op: LinalgSoftmaxOp, raiser: Raiser) -> Term:
    return raiser.term(op.input).apply(nn.SoftmaxOp, axis=op.dimension.value.data)
