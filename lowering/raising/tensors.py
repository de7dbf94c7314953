"""The ops of `tensor`, and constants that `ml_program` holds."""

from collections.abc import Sequence

from xdsl.dialects import ml_program, tensor
from xdsl.ir import Region

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.dialects.upstream.checks import shape_of
from netwright.dialects.upstream.tensor import GenerateOp, global_value, kept_axes
from netwright.ir.constants import dense_to_array
from netwright.ir.op import require
from netwright.ir.sizes import Size, always_less, maximum, product, static_shape
from netwright.lowering.raising.raiser import Raised, Raiser, Turns, dtype_of_value, raising
from netwright.support.errors import NetwrightError


def _checked(raiser: Raiser, index: Term) -> Term:
    """`nn` checks that an index is not too large, but counts a negative one from the end."""
    index = index if raiser.turns.active is None else index.where(raiser.turns.active, 0)
    raiser.check(index >= 0, "an index is negative")
    return index


def gather(raiser: Raiser, table: Term, indices: Sequence[Term]) -> Term:
    """`table[i, j, ...]` at each turn. An axis that has a loop to itself stays whole, so that rows are copied."""
    turns, whole = raiser.turns, dict[int, int]()
    for axis, index in enumerate(indices):
        others = {loop for other in (*indices[:axis], *indices[axis + 1 :]) for loop in turns.loops_of(other)}
        for loop, counter in enumerate(turns.counters):
            is_whole = counter.value is index.value and counter.shape[:1] == (table.shape[axis],)
            if is_whole and loop not in {*others, *whole.values()} and turns.active is None:
                whole[axis] = loop
    picked = {axis: _checked(raiser, index) for axis, index in enumerate(indices) if axis not in whole}
    if not picked:
        return turns.spread(table, list(whole.values()))
    loops = sorted({loop for index in picked.values() for loop in turns.loops_of(index)})
    places = [x.reshape(*(((1,) * turns.rank + x.shape)[loop - turns.rank] for loop in loops)) for x in picked.values()]
    if len(places) == 1:
        (axis,), rest = picked, list(whole.values())
        return turns.spread(table.take(places[0], axis), [*rest[:axis], *loops, *rest[axis:]])
    return turns.spread(Term(nn.GatherNdOp(table.transpose(*picked, *whole), *places)), [*loops, *whole.values()])


def scatter(raiser: Raiser, x: Term, updates: Term, indices: Sequence[Term], reduction: str = "none") -> Term:
    return Term(nn.ScatterNdOp(x, updates, *(_checked(raiser, index) for index in indices), reduction=reduction))


def _insert(raiser: Raiser, part: Term, whole: Term, starts: Sequence[Size], steps: Sequence[Size]) -> Term:
    ranges = list(zip(starts, part.shape, steps))
    while ranges and ranges[-1] == (0, whole.shape[len(ranges) - 1], 1):
        ranges.pop()
    counters = Turns(part.shape[: len(ranges)]).counters
    indices = [counter * step + start for counter, (start, _, step) in zip(counters, ranges)]
    return scatter(raiser, whole, part, indices) if indices else part


def _elements(raiser: Raiser, region: Region, shape: Sequence[Size]) -> Term:
    with raiser.inside(turns := Turns(tuple(shape))):
        return raiser.run(region.block, *turns.counters)[0]


def _ranges(op: tensor.ExtractSliceOp | tensor.InsertSliceOp, raiser: Raiser) -> list[list[Size]]:
    names = ("offsets", "sizes", "strides")
    return [raiser.sizes(getattr(op, f"static_{name}").get_values(), getattr(op, name)) for name in names]


@raising
def _empty(op: tensor.EmptyOp, raiser: Raiser) -> Term:
    return Term.of(0, dtype_of_value(op.tensor)).broadcast(*raiser.sizes(shape_of(op.tensor), op.dynamic_sizes))


@raising
def _splat(op: tensor.SplatOp, raiser: Raiser) -> Term:
    return raiser.term(op.input).broadcast(*raiser.sizes(shape_of(op.result), op.dynamicSizes))


@raising
def _generate(op: GenerateOp, raiser: Raiser) -> Term:
    shape = raiser.sizes(shape_of(op.result), op.dynamic_sizes)
    return _elements(raiser, op.region, shape).broadcast(*shape)


@raising
def _from_elements(op: tensor.FromElementsOp, raiser: Raiser) -> Term:
    return Term(nn.ConcatOp(*(x.reshape(1) for x in raiser.terms(op.elements)), axis=0)).reshape(*shape_of(op.result))


@raising
def _global(op: ml_program.GlobalLoadConstantOp, raiser: Raiser) -> Term:
    return Term(nn.constant(dense_to_array(global_value(op))))


@raising
def _dim(op: tensor.DimOp, raiser: Raiser) -> Raised:
    shape, axis = raiser.term(op.source).shape, raiser.size(op.index)
    if not isinstance(axis, int) or not 0 <= axis < len(shape):
        raise NetwrightError(f"{op.source.type} has no axis {axis}")
    return shape[axis]


@raising
def _cast(op: tensor.CastOp, raiser: Raiser) -> Term:
    require(len(shape_of(op.source)) == len(shape_of(op.dest)), "a graph's tensors have ranks")
    return raiser.term(op.source)


@raising
def _collapse(op: tensor.CollapseShapeOp, raiser: Raiser) -> Term:
    x = raiser.term(op.src)
    return x.reshape(*(product(x.shape[axis.value.data] for axis in group) for group in op.reassociation))


@raising
def _expand(op: tensor.ExpandShapeOp, raiser: Raiser) -> Term:
    return raiser.term(op.src).reshape(*raiser.sizes(op.static_output_shape.get_values(), op.dynamic_output_shape))


@raising
def _reshape(op: tensor.ReshapeOp, raiser: Raiser) -> Term:
    if isinstance(op.shape.owner, tensor.FromElementsOp):
        return raiser.term(op.source).reshape(*map(raiser.size, op.shape.owner.elements))
    if (fixed := nn.constant_array(stated := raiser.term(op.shape))) is not None:
        return raiser.term(op.source).reshape(*fixed.tolist())
    raiser.emit(nn.ReadSizesOp(stated, sizes=(sizes := [raiser.new_name("size") for _ in shape_of(op.result)])))
    return raiser.term(op.source).reshape(*sizes)


@raising
def _concat(op: tensor.ConcatOp, raiser: Raiser) -> Term:
    return Term(nn.ConcatOp(*raiser.terms(op.inputs), axis=op.dim.value.data))


@raising
def _pad(op: tensor.PadOp, raiser: Raiser) -> Term:
    x = raiser.term(op.source)
    low, high = raiser.sizes(op.static_low.get_values(), op.low), raiser.sizes(op.static_high.get_values(), op.high)
    shape = [a + size + b for a, size, b in zip(low, x.shape, high)]
    # A negative amount crops.
    for axis, (before, after) in enumerate(zip(low, high)):
        if always_less(before, 0) or always_less(after, 0):
            x = x.slice(axis, maximum(-before, 0), x.shape[axis] - maximum(-before, 0) - maximum(-after, 0))
            low[axis], high[axis] = maximum(before, 0), maximum(after, 0)
    value = _elements(raiser, op.region, shape)
    if value.shape:
        return _insert(raiser, x, value.broadcast(*shape), low, [1] * len(low))
    return Term(nn.PadOp(x, value, low=low, high=high))


@raising
def _extract_slice(op: tensor.ExtractSliceOp, raiser: Raiser) -> Term:
    starts, sizes, steps = _ranges(op, raiser)
    require(static_shape(steps) is not None, "a stride is not a constant")
    part = nn.SliceOp(raiser.term(op.source), starts=starts, sizes=sizes, steps=steps if set(steps) - {1} else ())
    return Term(part).reshape(*(sizes[axis] for axis in kept_axes(op)))


@raising
def _insert_slice(op: tensor.InsertSliceOp, raiser: Raiser) -> Term:
    starts, sizes, steps = _ranges(op, raiser)
    part = raiser.fit(raiser.term(op.source), [sizes[axis] for axis in kept_axes(op)])
    return _insert(raiser, part.reshape(*sizes), raiser.term(op.dest), starts, steps)


@raising
def _extract(op: tensor.ExtractOp, raiser: Raiser) -> Term:
    return gather(raiser, raiser.term(op.tensor), raiser.terms(op.indices))


@raising
def _insert_element(op: tensor.InsertOp, raiser: Raiser) -> Term:
    x, element = raiser.term(op.dest), raiser.term(op.scalar)
    return scatter(raiser, x, element, raiser.terms(op.indices)) if op.indices else element
