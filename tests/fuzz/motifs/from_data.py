"""Sizes, axes, bounds and ranks that only the run knows."""

from functools import partial

import numpy as np
from onnx import numpy_helper

from tests.fuzz.builder import BOOL, F32, I32, I64, LAST, static
from tests.fuzz.motifs.arithmetic import unary
from tests.fuzz.motifs.registry import any_motif, motif

from_data = partial(motif, kind="sizes from data")
rank_from_data = partial(motif, kind="ranks from data", since=13)


def one_of(g, *options, dtype=I64):
    """A value that is one of `options`, as an input, other data or a loop's counter decides."""
    table = np.array(options, dtype)
    source = "counter" if g.counter and not g.one_in(4) else g.pick("input", "large input", "selected")
    if source == "input":
        return g.input(table.shape[1:], dtype, lambda rng, _: table[rng.integers(len(table))])
    if source == "selected":
        return g.op("Where", flag(g), g.constant(table[0], dtype), g.constant(table[-1], dtype))
    index = g.op("Mod", g.counter, g.ints(len(table))) if source == "counter" else _number_below(g, len(table))
    return g.op("Gather", g.constant(table, dtype), index)


def _number_below(g, count):
    """From an input that is too large to compile for."""
    numbers = g.input([300], I32, lambda rng, shape: np.full(shape, rng.integers(count)))
    return g.cast(g.op("ReduceMax", numbers, keepdims=0), I64)


def flag(g):
    if g.one_in(2):
        return g.op("Greater", _number_below(g, 2), g.ints(0))
    return g.input((), BOOL, lambda rng, shape: rng.random(shape) < 0.5)


def maybe(g, *options):
    """One of `options`, from data or as a constant."""
    return one_of(g, *options) if g.one_in(2) else g.ints(g.pick(*options))


def unknown(rank):
    return (None,) * rank


def flat(g, x):
    return g.op("Reshape", x, g.ints([-1]), shape=[None])


def finite(g, x):
    """An input in place of `x`. In an interpolation, it is open whether a NaN with the weight 0 counts."""
    return g.instead_of(x, [size or 2 for size in x.shape], values=lambda rng, shape: rng.normal(size=shape).round(3))


def with_elements(g, y, x):
    """`y` may be empty, and other motifs need elements."""
    if g.one_in(3):
        g.outputs.append(y)
        return x
    sizes = g.cast(g.op("Shape", y, shape=[None]), x.dtype)
    return g.op("Concat", flat(g, y), sizes, flat(g, x), axis=0, shape=[None])


@from_data(share=3)
def reshape_from_data(g, x):
    last = static(x.shape)[-1]
    targets = [[0, -1], [-1, last], [1, -1], [-1, 1]]
    if g.one_in(2):
        targets = [[0, -1, 1], [1, -1, last], [-1, 1, 1], [0, 1, -1]] + [[0, 0, -1], [-1, 0, 1]] * (x.rank > 1)
    target = one_of(g, *(targets[index] for index in g.permutation(len(targets))))
    return g.op("Reshape", x, target, shape=unknown(len(targets[0])))


@from_data((1,))
def reshape_to_nothing(g, x):
    """An entry of the target is a size that may be 0, and then copies another."""
    y = g.input((g.pick(3, "N"), "maybe_0", "maybe_0"))
    order = g.pick([1, 0, 2], [1, 2, 0], [0, 2, 1])
    y = g.op("Neg", y) if g.one_in(2) else y
    options = {"allowzero": 1} if g.opset >= 14 and g.one_in(4) else {}
    sizes = g.op("Shape", y)
    z = g.op("Reshape", y, g.op("Gather", sizes, g.ints(order)), shape=unknown(3), **options)
    match g.pick("alone", "back", "unary", "transposed", "summed"):
        case "back":
            z = g.op("Reshape", z, sizes, shape=unknown(3), **options)
        case "unary":
            z = unary(g, z)
        case "transposed":
            z = g.transpose(z, g.permutation(3))
        case "summed":
            z = g.with_axes("ReduceSum", z, [g.axis(z)])
    return with_elements(g, z, x)


@from_data(share=3)
def slice_from_data(g, x):
    bounds = [[0], [1], [-1], [-2], [2], [7], [-9], [LAST], [-LAST - 1]]
    steps = g.pick([[1]], [[1], [2]], [[-1], [-2]], [[1], [-1]])
    # With a negative step, ONNX Runtime reads the largest end as the smallest.
    ends = bounds if min(steps) > [0] or g.one_in(4) else bounds[:-2] + bounds[-1:]
    starts, ends = ([g.pick(*options) for _ in range(3)] for options in (bounds, ends))
    start = one_of(g, *starts)
    if g.one_in(4):
        start = g.op("Div", g.op("Sub", g.op("Gather", g.op("Shape", x), g.ints([0])), g.ints(4)), g.ints(g.pick(2, 1)))
    axis = maybe(g, [g.axis(x)], [g.axis(x)])
    return with_elements(g, g.op("Slice", x, start, maybe(g, *ends), axis, maybe(g, *steps), shape=unknown(x.rank)), x)


@from_data((2, 3, 4), share=3, since=13)
def axes_from_data(g, x):
    axes = [[g.axis(x)] for _ in range(3)]
    match g.pick("reduce", "CumSum", "Unsqueeze", "Squeeze"):
        case "reduce":
            kind = g.pick("ReduceSum", "ReduceMax", "ReduceMean", "ReduceL1") if g.opset >= 18 else "ReduceSum"
            keeps = g.pick(1, 0)
            return g.op(kind, x, one_of(g, *axes), keepdims=keeps, shape=unknown(x.rank - 1 + keeps))
        case "CumSum" if g.opset >= 14 or x.dtype == F32:
            axis = one_of(g, *np.ravel(axes))
            return g.op("CumSum", x, axis, exclusive=g.pick(0, 1), reverse=g.pick(0, 1), shape=x.shape)
    axes = one_of(g, *axes)
    y = g.op("Unsqueeze", x, axes, shape=unknown(x.rank + 1))
    return g.op("Squeeze", unary(g, y), axes, shape=unknown(x.rank)) if g.one_in(2) else y


@from_data((2, 1, 3), share=5)
def amounts_from_data(g, x):
    def rows(count, *numbers):
        return one_of(g, *g.rng.choice(numbers, (3, count)))

    shape = unknown(x.rank)
    match g.pick("Tile", "Expand", "Pad", "TopK", "Split", "ConstantOfShape", "Range", "Trilu", "OneHot", "Compress"):
        case "Tile":
            return with_elements(g, g.op("Tile", x, rows(x.rank, 1, 1, 2, 2, 0), shape=shape), x)
        case "Expand":
            sizes = [[count, *(g.pick(1, size) for size in static(x.shape))] for count in (1, 2, 3)]
            return g.op("Expand", x, one_of(g, *sizes), shape=unknown(x.rank + 1))
        case "Pad":
            mode = g.pick("constant", "edge")
            if g.opset >= 18 and g.one_in(2):
                axes = maybe(g, [g.axis(x)], [g.axis(x)])
                return g.op("Pad", x, rows(2, 0, 1, 2), None, axes, mode=mode, shape=shape)
            crops = [-1] * (mode == "constant" and min(static(x.shape)) > 2)
            return g.op("Pad", x, rows(2 * x.rank, 0, 1, 2, *crops), mode=mode, shape=shape)
        case "TopK":
            axis = g.axis(x)
            count = rows(1, 1, min(static(x.shape)[axis], 3))
            return g.op("TopK", x, count, axis=axis, largest=g.pick(1, 0), results=2, shape=shape)[0]
        case "Split" if g.opset >= 13 and x.is_static(-1):
            sizes = one_of(g, *([first, x.shape[-1] - first] for first in (1, 0, x.shape[-1] // 2)))
            parts = g.op("Split", x, sizes, axis=-1, results=2, shape=(*x.shape[:-1], None))
            return g.op("Concat", *parts[::-1], axis=-1)
        case "ConstantOfShape":
            fill = numpy_helper.from_array(np.array([1.5], x.dtype))
            return with_elements(g, g.op("ConstantOfShape", rows(2, 0, 1, 2, 3), value=fill, shape=unknown(2)), x)
        case "Range":
            numbers = g.op("Range", maybe(g, 0, 5, -2), one_of(g, 4, -3, 0), maybe(g, 1, -2, 3), shape=[None])
            return with_elements(g, g.cast(numbers, x.dtype), x)
        case "Trilu" if g.opset >= 14 and x.rank > 1:
            return g.op("Trilu", x, one_of(g, 0, -1, 2, 9), upper=g.pick(1, 0), shape=x.shape)
        case "OneHot":
            values = g.constant([-1, 2], F32)
            hot = g.op("OneHot", g.ints([0, 2, -1]), one_of(g, 3, 2, 5), values, axis=g.pick(-1, 0), shape=unknown(2))
            return with_elements(g, g.cast(hot, x.dtype), x)
    flags = g.input(static(x.shape)[:1], BOOL, lambda rng, shape: rng.random(shape) < 0.5)
    if g.one_in(2):
        return with_elements(g, g.op("Compress", x, flags, axis=0, shape=shape), x)
    return with_elements(g, g.op("GatherND", x, g.transpose(g.op("NonZero", flags), [1, 0]), shape=shape), x)


@from_data((4,), f64=False, since=13)
def resize_from_data(g, x):
    x = finite(g, x)
    if g.one_in(2):
        operands = one_of(g, [1, 1, 2, 2], [1, 1, 1, 4], [1, 1, 2, 1], dtype=F32), None
    else:
        leading = g.op("Slice", g.op("Shape", x), g.ints([0]), g.ints([2]))
        operands = None, g.op("Concat", leading, one_of(g, [4, 8], [1, 2], [8, 4]), axis=0)
    return g.op("Resize", x, None, *operands, mode=g.pick("nearest", "linear"), shape=(*x.shape[:2], None, None))


@motif((2, 3, 4), kind="loop counters", share=3)
def operands_from_a_counter(g, x):
    """The results of all trips are joined, whatever their shapes."""

    def following(step, state):
        outer, g.counter = g.counter, step
        y = any_motif(g, x, ["sizes from data"])
        g.counter = outer
        return g.op("Concat", state, flat(g, y), g.cast(g.op("Shape", y), x.dtype), axis=0, shape=[None])

    return g.repeat(maybe(g, 3, 2, 1), flat(g, x), following)


@motif((2, 3), kind="loop counters", since=14)
def counter_as_operand(g, x):
    def following(step, state):
        index = g.with_axes("Unsqueeze", step, [0])
        match g.pick("CumSum", "mean", "prefix", "roll"):
            case "CumSum":
                return g.op("CumSum", state, step, shape=x.shape)
            case "mean":
                part = g.op("ReduceSum", state, index, shape=unknown(x.rank))
            case "prefix":
                part = g.op("Slice", state, g.ints([0]), index, g.ints([g.axis(x)]), shape=unknown(x.rank))
                part = g.op("ReduceSum", part, keepdims=0)
            case "roll":
                axis = g.axis(x)
                ranges = (index, g.ints([LAST])), (g.ints([0]), index)
                parts = [g.op("Slice", state, *ends, g.ints([axis]), shape=unknown(x.rank)) for ends in ranges]
                return g.op("Concat", *parts, axis=axis, shape=x.shape)
        return g.op("Sub", state, part, shape=x.shape)

    return g.repeat(g.ints(x.rank), x, following)


def _of_any_rank(g, y, x):
    for _ in range(g.between(0, 2)):
        y = g.typed(y, g.pick("Neg", "Tanh", "Abs"), y) if g.one_in(2) else g.typed(y, "Mul", y, g.number(0.5))
    rank = g.cast(g.op("Shape", g.op("Shape", y, shape=[None])), x.dtype)
    return g.op("Concat", flat(g, y), rank, axis=0, shape=[None])


@rank_from_data((2, 1, 3), share=2)
def branches_of_two_ranks(g, x):
    condition = flag(g) if g.one_in(2) else g.op("Greater", g.op("Size", x), g.ints(g.pick(3, 1, 8)))
    other = g.pick(partial(g.with_axes, "Unsqueeze", x, [0]), partial(g.op, "ReduceMax", x, keepdims=0))
    return _of_any_rank(g, g.either(condition, other, lambda: unary(g, x), g.like(x, shape=None)), x)


@rank_from_data()
def squeeze_of_all_axes(g, x):
    return _of_any_rank(g, g.typed(g.like(x, shape=None), "Squeeze", x), x)


@rank_from_data((1, 2))
def state_that_changes_rank(g, x):
    any_rank = g.like(x, shape=None)
    start = g.typed(any_rank, "Identity", g.number(0))
    total = g.repeat(maybe(g, 2, 0, 1), start, lambda step, state: g.typed(any_rank, "Add", state, x))
    return _of_any_rank(g, total, x)


@motif((2, 3), kind="loop counters")
def windows_of_a_scan(g, x):
    """Each step cuts at a position from data, and the cuts have one shape, so they stack."""
    row = flat(g, x)
    padded = g.op("Concat", row, g.constant([1, 2, 3]), axis=0)
    positions = g.input((g.pick(2, "T"), 1), I64, lambda rng, shape: rng.integers(0, 3, shape))
    total, start = g.result(x.dtype, (None,)), g.result(I64, (1,))

    def body():
        window = g.op("Slice", padded, start, g.add(start, g.ints([2])), shape=[None])
        return [g.op("Sub", window, total, shape=[None]), window]

    graph, _ = g.subgraph([total, start], body)
    results = [g.like(total), g.result(x.dtype, unknown(2))]
    options = {"scan_input_directions": [g.pick(0, 1)], "scan_output_axes": [g.pick(0, 1)], "num_scan_inputs": 1}
    last, windows = g.node("Scan", [g.constant([0, 1]), positions], results, body=graph, **options)
    g.outputs.append(last)
    return windows
