"""Sequences and optionals: as inputs and outputs, through branches and loops, and at positions from data."""

from functools import partial

from tests.fuzz.builder import BOOL, I64, code
from tests.fuzz.motifs.arithmetic import unary
from tests.fuzz.motifs.from_data import flag, maybe, one_of
from tests.fuzz.motifs.registry import motif

SEQUENCE, OPTIONAL = ("sequence",), ("optional",)
of_sequences = partial(motif, (2, 1, 3), kind="sequences")
of_optionals = partial(motif, (2, 1, 3), kind="optionals", since=16)


def _nameable(g, x):
    """`x`, or else an input, such that other values can have its sizes."""
    return g.instead_of(x, [size or 2 for size in x.shape]) if None in x.shape else x


def _sequence(g, x):
    """Never empty. The elements are like `x`, but may differ from it and from each other in their first size."""
    like = g.like(x, shape=(None, *x.shape[1:]), containers=SEQUENCE)
    match g.pick("constructed", "input", "split", "inserted"):
        case "constructed":
            makers = [lambda: x, lambda: g.other(x), lambda: g.op("Concat", x, x, axis=0)]
            return g.typed(like, "SequenceConstruct", *(g.pick(*makers)() for _ in range(g.between(1, 3))))
        case "input":
            return g.input(g.pick(like.shape, x.shape), containers=SEQUENCE)
        case "split":
            return g.typed(like, "SplitToSequence", x, g.pick(lambda: None, lambda: maybe(g, 2, 1, 3))())
    return g.typed(like, "SequenceInsert", g.typed(like, "SequenceEmpty", dtype=code(x.dtype)), x)


def _at(g, items, position=None):
    return g.typed(g.like(items, containers=()), "SequenceAt", items, position or maybe(g, 0, -1))


def _changed(g, items, x, depth=0):
    """A new sequence, which is not empty either."""
    like = g.like(items, shape=(None, *x.shape[1:]))
    nested = ["If", "Loop", "SequenceMap"] if g.opset >= 13 and depth < 2 else []
    match g.pick("append", "insert", "replace", *nested):
        case "insert":
            return g.typed(like, "SequenceInsert", items, unary(g, _at(g, items)), maybe(g, 0, -1, 1))
        case "replace":
            longer = g.typed(like, "SequenceInsert", items, g.op("Neg", x))
            return g.typed(like, "SequenceErase", longer, g.pick(lambda: maybe(g, 0, -2, 1), lambda: None)())
        case "If":
            change = partial(_changed, g, items, x, depth + 1)
            return g.either(flag(g), change, (lambda: items) if g.opset >= 14 else change, like)
        case "Loop":
            start = g.typed(like, "SequenceInsert", items, x)
            return g.repeat(maybe(g, 2, 0, 3), start, lambda step, state: _changed(g, state, x, depth + 1))
        case "SequenceMap" if g.opset >= 17:
            item = g.like(like, containers=())
            body, _ = g.subgraph([item], lambda: [unary(g, item)])
            return g.typed(like, "SequenceMap", items, body=body)
    return g.typed(like, "SequenceInsert", items, x)


def _read(g, items, x):
    match g.pick("joined", "element", "length", "output"):
        case "joined":
            return g.typed(g.like(x, shape=(None, *x.shape[1:])), "ConcatFromSequence", items, axis=g.pick(0, -x.rank))
        case "element":
            return _at(g, items)
        case "length":
            return g.mul(x, g.cast(g.op("SequenceLength", items), x.dtype))
    g.outputs.append(items if items in g.values else g.typed(items, "SequenceInsert", items, _at(g, items)))
    return x


@of_sequences(share=3)
def sequence(g, x):
    items = _sequence(g, x := _nameable(g, x))
    for _ in range(g.between(0, 2)):
        earlier, items = items, _changed(g, items, x)
        if g.one_in(4):  # A change must not reach the sequence that it started from.
            g.outputs.append(g.op("Neg", _read(g, earlier, x)))
    return _read(g, items, x)


@of_sequences(since=13)
def collected_by_a_loop(g, x):
    like = g.like(x, containers=SEQUENCE)
    trips = g.pick(2, 1, 0)

    def following(step, items):
        return g.typed(like, "SequenceInsert", items, g.add(x, g.cast(step, x.dtype)), g.pick(None, step, g.ints(0)))

    items = g.repeat(maybe(g, trips, 3), g.typed(like, "SequenceEmpty", dtype=code(x.dtype)), following)
    if not trips or g.one_in(3):
        g.outputs.append(items)
        return x
    axis = g.between(0, x.rank)
    stacked = g.like(x, shape=(*x.shape[:axis], None, *x.shape[axis:]))
    return g.typed(stacked, "ConcatFromSequence", items, axis=axis, new_axis=1)


@motif((2, 3), kind="sequences")
def rows_in_a_loop(g, x):
    axis = g.between(0, x.rank - 1)
    like = g.like(x, shape=x.shape[:axis] + x.shape[axis + 1 :], containers=SEQUENCE)
    rows = g.typed(like, "SplitToSequence", x, axis=axis, keepdims=0)
    count = g.op("SequenceLength", rows)
    return g.repeat(count, _at(g, rows), lambda step, total: g.op("Sub", _at(g, rows, step), total))


def _optional(g, x, depth=0):
    """It holds a value of the type of `x`, or nothing."""
    like = g.like(x, containers=x.containers + OPTIONAL)
    match g.pick("input", "full", "empty", *["If", "If", "Loop"] * (depth < 2)):
        case "input":
            return g.input(x.shape, x.dtype, containers=like.containers)
        case "full":
            return g.typed(like, "Optional", x)
        case "empty":
            return g.typed(like, "Optional", type=x.info().type)
        case "If":
            return g.either(flag(g), *[partial(_optional, g, x, depth + 1)] * 2, like)

    def following(step, state):
        y = _or_else(g, state, x)
        return g.typed(like, "Optional", y if x.containers else g.op("Sub", g.cast(step, x.dtype), y))

    return g.repeat(one_of(g, 2, 0, 1, dtype=I64), _optional(g, x, depth + 1), following)


def _or_else(g, optional, x):
    present = g.typed(g.result(BOOL, ()), "OptionalHasElement", optional)
    return g.either(present, lambda: g.typed(x, "OptionalGetElement", optional), lambda: x, x)


@of_optionals(share=2)
def optional(g, x):
    value = _optional(g, x := _nameable(g, x))
    if g.one_in(3):
        g.outputs.append(g.typed(value, "Identity", value))
    if g.opset >= 18 and g.one_in(8):  # From here on, a plain tensor counts as present.
        value = g.op("Neg", x)
    return g.add(x, _or_else(g, value, g.op("Abs", x)))


@of_optionals()
def optional_sequence(g, x):
    items = _sequence(g, x := _nameable(g, x))
    value = _optional(g, items)
    if g.one_in(3):
        g.outputs.append(g.typed(value, "Identity", value))
    return _read(g, _or_else(g, value, items), x)
