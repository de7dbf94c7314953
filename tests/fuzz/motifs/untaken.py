"""Branches and loop bodies that would fail, in the runs that do not reach them."""

from functools import partial

from tests.fuzz.builder import BOOL, I64, static
from tests.fuzz.motifs.from_data import flat, one_of, unknown
from tests.fuzz.motifs.registry import any_motif, motif

untaken = partial(motif, kind="untaken branches")
TOO_MANY = 100_003


def _failure(g, x):
    """ONNX Runtime refuses a model if inference finds the fault, so most of these hide the sizes from that."""
    y = flat(g, x) if g.one_in(2) or x.is_static(0) else x
    y = g.op("Reshape", y, g.op("Abs", g.op("Shape", y)), shape=unknown(y.rank)) if y is not x else y
    match g.pick("Gather", "constant Gather", "Reshape", "TopK", "Add", "MatMul", "Div", "ConstantOfShape"):
        case "Gather":
            y = g.op("Gather", x, g.ints([TOO_MANY]))
        case "constant Gather":
            y = g.op("Gather", g.constant([1, 2]), g.op("Neg", g.ints([5])))
        case "Reshape":
            y = g.op("Reshape", y, g.ints([-1, TOO_MANY]), shape=(None, TOO_MANY))
        case "TopK":
            y = g.op("TopK", y, g.ints([TOO_MANY]), axis=0, results=2)[0]
        case "Add":
            y = g.add(g.op("Concat", y, y, axis=0), g.op("Concat", y, y, y, axis=0))
        case "MatMul":
            y = flat(g, y)
            y = g.op("MatMul", y, g.op("Concat", y, y, axis=0))
        case "Div":
            y = g.cast(g.op("Div", g.op("Shape", x), g.op("Sub", g.ints(1), g.ints(1))), x.dtype)
        case "ConstantOfShape":
            y = g.cast(g.op("ConstantOfShape", g.op("Neg", g.op("Shape", x)), shape=unknown(x.rank)), x.dtype)
    return g.add(x, g.op("ReduceMax", y, keepdims=0) if y.rank else y)


def _zero(g, x):
    match g.pick("data", "constant", "size"):
        case "data":
            return one_of(g, 0, 0)
        case "constant":
            return g.ints(0)
    return g.op("Div", g.op("Size", x), g.ints(TOO_MANY))


@untaken(share=2)
def failing_branch(g, x):
    never = g.cast(_zero(g, x), BOOL)
    if g.one_in(2):
        return g.either(never, lambda: _failure(g, x), lambda: g.op("Neg", x), x)
    return g.either(g.op("Not", never), lambda: x, lambda: _failure(g, x), x)


@untaken()
def loop_of_no_trips(g, x):
    return g.repeat(_zero(g, x), x, lambda step, state: _failure(g, g.pick(state, x)))


@untaken(share=2)
def guarded_branch(g, x):
    """The branch runs at the sizes that it fits, and only there."""
    if x.is_static(0):
        x = g.instead_of(x, ("N", *static(x.shape)[1:]))
    size, two = g.op("Gather", g.op("Shape", x), g.ints(0)), g.ints(2)
    condition, branch = g.pick(
        (lambda: g.op("Greater", size, two), lambda: g.op("Gather", x, two)),
        (lambda: g.op("Greater", size, two), lambda: g.op("TopK", x, g.ints([3]), axis=0, results=2)[0]),
        (lambda: g.op("Less", size, two), lambda: g.with_axes("Squeeze", x, [0])),
        (lambda: g.op("Equal", size, two), lambda: g.add(x, g.weight((2,) + (1,) * (x.rank - 1)))),
        (
            lambda: g.op("Equal", g.op("Mod", size, two), g.ints(0)),
            lambda: g.op("Reshape", x, g.ints([-1, 2]), shape=(None, 2)),
        ),
    )
    otherwise = g.pick(lambda: x, lambda: any_motif(g, x))
    return g.either(condition(), lambda: flat(g, branch()), lambda: flat(g, otherwise()), g.like(x, shape=(None,)))


@untaken((1, 2))
def state_that_starts_empty(g, x):
    """From the second trip on, the body reads an element of the state."""
    row = flat(g, x)

    def following(step, state):
        read = g.pick(
            lambda: g.op("Gather", state, g.ints([-1])), lambda: g.op("TopK", state, g.ints([1]), results=2)[0]
        )
        more = g.either(g.op("Greater", step, g.constant(0, I64)), read, lambda: row, row)
        return g.op("Concat", state, more, axis=0)

    return g.repeat(g.ints(g.pick(2, 1, 3)), g.typed(row, "Identity", g.constant([])), following)
