"""If and Loop, with other motifs in bodies that read outer values."""

from tests.fuzz.builder import BOOL, I64
from tests.fuzz.motifs.registry import any_motif, motif


def _shaped_like(g, x):
    """Any motif on `x`. If that changes the shape, its mean is added to `x`."""
    y = any_motif(g, x)
    if y.shape == x.shape and None not in x.shape:
        return y
    return g.add(x, g.op("ReduceMean", y, keepdims=0) if y.rank else y)


@motif(share=2)
def branch(g, x):
    match g.pick("constant", "input", "size", "weights"):
        case "constant":
            condition = g.constant(g.pick(True, False), BOOL)
        case "input":
            condition = g.input((), BOOL, lambda rng, shape: rng.random(shape) < 0.5)
        case "size":
            size = g.op("Gather", g.op("Shape", x), g.ints(0))
            condition = g.op(g.pick("Equal", "Greater", "Less"), size, g.ints(g.pick(1, 0, 3)))
        case "weights":  # Too many for import to compute on, so the choice is left to the optimiser.
            mean = g.op("ReduceMean", g.op("Abs", g.constant(g.rng.uniform(-1, 1, 300).round(1))), keepdims=0)
            condition = g.op("Less", mean, g.constant(g.pick(1, 0)))
    return g.either(condition, lambda: _shaped_like(g, x), lambda: _shaped_like(g, x) if g.one_in(2) else x, x)


@motif((2, 1, 3), share=2)
def loop(g, x):
    count = g.pick(2, 1, 3, 0, None)
    trips = g.input((), I64, lambda rng, shape: rng.integers(1, 4, shape)) if count is None else g.ints(count)
    start = g.weight(x.shape) if x.is_static(*range(x.rank)) and g.one_in(2) else x
    step, more, state = g.result(I64, ()), g.result(BOOL, ()), g.result(x.dtype, x.shape)
    stacks = count != 0 and g.one_in(2)

    def body():
        following = g.add(_shaped_like(g, g.pick(state, x)), g.pick(x, state, g.cast(step, x.dtype)))
        again = g.op("Less", step, g.ints(1)) if g.one_in(4) else more
        return [again, following, *[g.pick(following, state)] * stacks]

    graph, _ = g.subgraph([step, more, state], body)
    results = [g.result(x.dtype, shape) for shape in [x.shape, (None, *x.shape)][: 1 + stacks]]
    final, *history = g.node("Loop", [trips, g.constant(True, BOOL), start], results, body=graph)
    g.outputs += history
    return final


@motif((2, 1, 3))
def loop_of_two_states(g, x):
    """The states swap, merge or stay, so a buffer that is written too early shows."""
    step, more, *states = g.result(I64, ()), g.result(BOOL, ()), *(g.result(x.dtype, x.shape) for _ in range(2))

    def body():
        new = g.add(_shaped_like(g, g.pick(*states)), g.pick(*states, x))
        return [more, *(g.pick(new, *states, x) for _ in states)]

    starts = x, g.pick(x, g.other(x))
    graph, _ = g.subgraph([step, more, *states], body)
    results = [g.result(x.dtype, x.shape) for _ in states]
    first, second = g.node("Loop", [g.ints(g.pick(3, 2, 1)), g.constant(True, BOOL), *starts], results, body=graph)
    return g.pick(g.op("Sub", first, second), first, second)
