"""Gradients of branches and loops: a branch on the same condition, and a loop through the trips from the last.

The forward op gets more results, which hold what the backward op needs. So its effects happen once.
"""

import itertools
from collections.abc import Sequence

from xdsl.ir import Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.autodiff.backward import SWEEP, Backward, Cotangent, captures, mark_varied
from netwright.autodiff.cotangents import added, cotangent_spec, has_cotangent, spelled_for
from netwright.autodiff.gradient import Gradients, Term, gradient
from netwright.autodiff.regions import RegionSweep, Residuals, terminator
from netwright.dialects import nn
from netwright.ir.op import Value, detached_ops
from netwright.ir.sizes import Size, product, symbols_in
from netwright.ir.types import TensorSpec, spec_of, symbols_of
from netwright.runtime.arrays import I64

_Loop = nn.LoopOp | nn.WhileOp
_Given = Term | tuple[Term | None, ...]


def _each(given: _Given) -> tuple[Term | None, ...]:
    return given if isinstance(given, tuple) else (given,)


def _flat(x: Term) -> Term:
    return x.reshape(product(x.shape))


def _no_elements(x: Term) -> Term:
    return Term.of(0, x.dtype).broadcast(0)


def _row(x: Term, index: Size) -> Term:
    return x.slice(0, index, 1).reshape(*x.shape[1:])


def _at_border(sweep: Backward, x: SSAValue, new_sizes: list[Size], varying: Sequence[Size] = ()) -> TensorSpec:
    """The gradient of `x` as an argument or result of the backward op, whose `new_sizes` this adds to."""
    spec, known = cotangent_spec(x), symbols_of([x.type]).difference(*map(symbols_in, varying))
    shape = [size if symbols_in(size) <= known else sweep.new_size() for size in spec.shape]
    new_sizes += [size for size, old in zip(shape, spec.shape) if size != old]
    return spec.with_shape(shape)


def _extended(op: nn.ControlOp, operands: Sequence[Value], at: int, **changes: object) -> list[Term]:
    """Replace `op`, whose regions yield more by now. Gives the new results: at `at`, and after the old ones."""
    regions = [op.detach_region(region) for region in op.regions]
    new = type(op)(*operands, regions=regions, **{**op.params, **changes})
    new.location = op.location
    new.attributes.update(op.attributes)
    results, count = list(new.results), len(operands) - len(op.operands)
    gained = results[at : at + count] + results[len(op.results) + count :]
    Rewriter.replace_op(op, new, [y for y in results if y not in gained])
    return list(map(Term, gained))


def _yield_too(sweep: RegionSweep, values: Sequence[Value], at: int | None = None) -> None:
    """In the forward block."""
    end, new = terminator(sweep.block), [sweep.emit(x, sweep.block).value for x in values]
    at = len(end.operands) if at is None else at
    end.operands = [*end.operands[:at], *new, *end.operands[at:]]


def _joined(outer: Backward, sequence: Term) -> Term:
    size = outer.new_size()
    return outer.emit(nn.ConcatSequenceOp(sequence, axis=0, shape=[size], new_sizes=[size]), outer.block)


def _save_in_branches(
    outer: Backward, op: nn.IfOp, sweeps: Sequence[RegionSweep], residuals: Sequence[Residuals]
) -> None:
    """A branch yields zeros for what the other saves, and a sequence hides a shape that only one knows."""
    for owner, each in zip(sweeps, residuals):
        for x, sweep in itertools.product(each.values, sweeps):
            if owner.is_fixed(x.shape):
                _yield_too(sweep, [x if sweep is owner else x.zeros()])
            else:
                _yield_too(sweep, [nn.SequenceOp(_flat(x) if sweep is owner else _no_elements(x), of=x.dtype)])
    shapes = [size for y in terminator(sweeps[0].block).operands[len(op.results) :] for size in spec_of(y).shape]
    results = iter(_extended(op, op.operands, 0, shapes=op.shapes and [*op.shapes, *shapes]))
    for each in residuals:
        pairs = zip(each.values, results)
        each.restore([_joined(outer, y).reshape(*x.shape) if spec_of(y).container else y for x, y in pairs])


@gradient
def branch(op: nn.IfOp, given: _Given, condition: Term) -> Gradients:
    outer, new_sizes = SWEEP.get(), list[Size]()
    sweeps = [RegionSweep(outer, op, region.block) for region in op.regions]
    for sweep in sweeps:
        sweep.sweep((y, dy) for y, dy in zip(terminator(sweep.block).operands, _each(given)) if dy is not None)
    reached = [x for x in sweeps[0].captured if any(x in sweep.cotangents for sweep in sweeps)]
    parts = [(owner, part) for owner in sweeps for part in owner.parts()]
    for sweep in sweeps:
        sweep.end_with(*map(sweep.total, reached), *(x if owner is sweep else x.zeros() for owner, x in parts))

    residuals = [sweep.cut_off() for sweep in sweeps]
    _save_in_branches(outer, op, sweeps, residuals)

    shapes = [size for x in reached for size in _at_border(outer, x, new_sizes).shape]
    shapes += [size for _, part in parts for size in part.shape]
    regions = [Region(sweep.target) for sweep in sweeps]
    backward = nn.IfOp(condition, regions=regions, shapes=shapes if new_sizes else (), new_sizes=new_sizes)
    outer.insert(backward)
    for each in residuals:
        each.rename_sizes(backward)
    results = map(Term, backward.results)
    for x, dx in zip(reached, results):
        outer.add(x, Cotangent(dx, has_holes=True))
    for sweep in sweeps:
        sweep.hand_out(outer, results)
    return [None]


def _yielded(op: _Loop) -> Sequence[SSAValue]:
    """What becomes the results."""
    return terminator(op.body.block).operands[isinstance(op, nn.WhileOp) :]


def _reached(edges: Sequence[set[int]], start: set[int]) -> set[int]:
    while more := {j for i in start for j in edges[i]} - start:
        start = start | more
    return start


def _active(op: _Loop, varied: set[SSAValue], dys: Sequence[Term | None]) -> tuple[set[int], set[int]]:
    """The results that depend on a variable, and those on which a wanted result depends."""

    def dependents(*sources: SSAValue) -> set[int]:
        list(mark_varied(op.body.ops, found := set(sources)))
        return {index for index, y in enumerate(_yielded(op)) if y in found}

    edges = [dependents(x) for x in op.body.block.args]
    edges += [set() for _ in op.results[len(edges) :]]
    sources = [{i for i, targets in enumerate(edges) if j in targets} for j in range(len(edges))]
    start = {index for index, x in enumerate(op.initial) if x in varied} | dependents(
        *varied.intersection(captures(op))
    )
    return _reached(edges, start), _reached(sources, {index for index, dy in enumerate(dys) if dy is not None})


def _record(outer: Backward, sweep: RegionSweep, op: _Loop, values: Sequence[Term]) -> tuple[Size, Sequence[Term]]:
    """Let the loop save `values` in each trip. Gives the trips, and for each a stack, or else all its elements."""
    block, count, is_while = sweep.block, len(op.initial), isinstance(op, nn.WhileOp)
    is_stacked = [not is_while and sweep.is_fixed(x.shape) for x in values]
    starts, updates = list[Value](), list[Value]()
    for x in (x for x, stacked in zip(values, is_stacked) if not stacked):
        starts.append(start := nn.SequenceOp(_no_elements(x), of=x.dtype))
        updates.append(nn.SequenceInsertOp(block.insert_arg(start.result.type, len(block.args)), _flat(x)))
    if is_while:
        starts.append(zero := Term.of(0))
        updates.append(Term(block.insert_arg(zero.value.type, len(block.args))) + 1)
    _yield_too(sweep, updates, at=count + is_while)
    _yield_too(sweep, [x for x, stacked in zip(values, is_stacked) if stacked])
    Rewriter.insert_op(detached_ops(starts), InsertPoint.before(op))
    results = _extended(op, [*op.operands, *starts], count)
    trips = op.trips[0] if isinstance(op, nn.LoopOp) else outer.size_of(results[-1], outer.block)
    sequences, stacks = iter(results), iter(results[len(starts) :])
    return trips, [next(stacks) if stacked else _joined(outer, next(sequences)) for stacked in is_stacked]


@gradient
def loop(op: _Loop, given: _Given, *operands: Term) -> Gradients:
    outer, dys, arguments, initial = SWEEP.get(), _each(given), op.body.block.args, list(op.initial)
    varied, wanted = _active(op, outer.varied, dys)
    active = [i for i, x in enumerate(arguments) if i in varied & wanted and has_cotangent(x)]
    sweep = RegionSweep(outer, op, op.body.block, [x for i, x in enumerate(arguments) if i in varied])
    starts, new_sizes, counter = list[Term](), list[Size](), outer.new_size()

    def carry(start: Term, spec: TensorSpec) -> Term:
        starts.append(outer.emit(start))
        return Term(sweep.target.insert_arg(spec.type, len(sweep.target.args)))

    seeds = []
    for i, (y, dy) in enumerate(zip(_yielded(op), dys)):
        if i in active:
            spec = _at_border(outer, arguments[i], new_sizes, op.new_sizes)
            seeds.append((y, carry(outer.zeros(op.results[i]) if dy is None else dy, spec)))
        elif i >= len(arguments) and dy is not None and isinstance(op, nn.LoopOp):
            seeds.append((y, _row(dy, op.counter[0])))
    sweep.sweep(seeds)
    sweep.end_with(*(sweep.total(arguments[i]) for i in active))
    reached = [x for x in sweep.captured if x in sweep.cotangents]
    for x in reached:
        sweep.end_with(added(x, carry(outer.zeros(x), _at_border(outer, x, new_sizes)), sweep.total(x)))

    residuals = sweep.cut_off()
    trips, records = _record(outer, sweep, op, residuals.values)
    trip, loaded, cursors = trips - 1 - counter, list[Term](), list[Term]()
    for value, record in zip(residuals.values, records):
        size = product(value.shape)
        if not sweep.is_fixed(value.shape):
            cursors.append(carry(Term.of(record.shape[0]), TensorSpec(I64, ())) - size)
            loaded.append(record.take(Term.iota(*value.shape) + cursors[-1], 0))
        else:
            is_stack = isinstance(op, nn.LoopOp)
            loaded.append(_row(record, trip) if is_stack else record.slice(0, trip * size, size).reshape(*value.shape))
    residuals.restore(loaded)
    sweep.end_with(*cursors, *sweep.parts())

    backward = nn.LoopOp(*starts, regions=[Region(sweep.target)], trips=[trips], counter=[counter], new_sizes=new_sizes)
    outer.insert(backward)
    residuals.rename_sizes(backward)
    results = list(map(Term, backward.results))
    for x, dx in zip(reached, results[len(active) :]):
        outer.add(x, Cotangent(dx, has_holes=True))
    sweep.hand_out(outer, results[len(starts) :])
    found = {i: spelled_for(initial[i], dx) for i, dx in zip(active, results)}
    return [None] * isinstance(op, nn.WhileOp) + list(map(found.get, range(len(initial))))
