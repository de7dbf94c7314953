"""Chains of ops that only move elements, and arithmetic on shapes."""

import math

import numpy as np

from tests.fuzz.builder import LAST, static
from tests.fuzz.motifs import arithmetic
from tests.fuzz.motifs.registry import motif


@motif((3, 2, 4), share=4)
def transposes(g, x):
    """Two transposes that may cancel, around ops that they may sink through."""
    perm = g.permutation(x.rank)[::-1]
    y = g.op("Transpose", x) if perm == sorted(perm, reverse=True) else g.transpose(x, perm)
    for _ in range(g.between(0, 2)):
        if y.rank != x.rank:
            break
        kind = g.pick("Add", "Concat", "Softmax", arithmetic.unary, arithmetic.binary, arithmetic.reduction, cut, pad)
        if callable(kind):
            y = kind(g, y)
        elif kind == "Softmax":
            y = g.op(kind, y, axis=g.axis(y))
        else:
            second = g.transpose(g.other(x), g.near(perm, perm[::-1]) if len(set(x.shape)) == 1 else perm)
            second = second if second.shape == y.shape and None not in y.shape else y
            y = g.op(kind, y, second, **({"axis": g.axis(y)} if kind == "Concat" else {}))
    if y.rank < 2 or g.one_in(5):
        return y
    undo = np.argsort(perm).tolist()
    return g.transpose(
        y, g.pick(undo, undo, perm, g.permutation(y.rank)) if y.rank == x.rank else g.permutation(y.rank)
    )


def _factors(g, size, count):
    factors = []
    for _ in range(count - 1):
        factors.append(g.pick(*(factor for factor in (2, 3, 4, 1, 5) if size % factor == 0)))
        size //= factors[-1]
    return [*factors, size]


@motif(share=2)
def reshapes(g, x):
    for _ in range(g.between(1, 3)):
        match g.pick("Reshape", "Reshape", "Unsqueeze", "Squeeze", "Flatten"):
            case "Reshape":
                kept = g.between(0, min(x.rank, 2))
                tail = x.shape[kept:]
                sizes = _factors(g, math.prod(static(tail)), g.between(1, 4 - kept))
                target, free = list(sizes), g.between(0, len(sizes) - 1)
                if static(tail) != tail:
                    target[free], sizes[free] = -1, None
                elif g.one_in(2):
                    target[free] = -1
                x = g.op("Reshape", x, g.ints([0] * kept + target), shape=(*x.shape[:kept], *sizes))
            case "Unsqueeze" if x.rank < 5:
                x = g.with_axes("Unsqueeze", x, [g.between(-x.rank - 1, x.rank)])
            case "Squeeze" if 1 in x.shape:
                x = g.with_axes("Squeeze", x, [g.pick(*(axis for axis, size in enumerate(x.shape) if size == 1))])
            case "Flatten":
                x = g.op("Flatten", x, axis=g.between(0, x.rank))
    return x


@motif((3, 2, 4))
def shuffles(g, x):
    """Reshapes and transposes in turn, as around the heads of attention."""
    for step in range(start := g.pick(0, 1), start + g.between(3, 4)):
        axis = g.between(0, x.rank - 1)
        before, after = x.shape[:axis], x.shape[axis + 1 :]
        if step % 2:
            x = g.transpose(x, g.permutation(x.rank))
        elif after and x.is_static(*range(axis + 2, x.rank)) and g.one_in(2):
            merged = x.shape[axis] * after[0] if x.is_static(axis, axis + 1) else None
            x = g.op("Reshape", x, g.ints([0] * axis + [-1, *after[1:]]), shape=(*before, merged, *after[1:]))
        elif x.rank < 5 and x.is_static(*range(axis, x.rank)):
            tail = [*_factors(g, x.shape[axis], 2), *after]
            x = g.op("Reshape", x, g.ints([0] * axis + tail), shape=(*before, *tail))
    return x


def sliced(g, x, axis, start, end, step=1):
    return g.op("Slice", x, *(g.ints([number]) for number in (start, end, axis, step)))


def cut(g, x, axis=None):
    """A slice that is never empty."""
    axis = g.axis(x) if axis is None else axis
    ranges = [(0, LAST, 1), (-1, -LAST, -1), (0, LAST, 2), (0, 2, 1), (-2, LAST, 1), (LAST, -LAST, -2), (0, 4, 1)]
    if static(x.shape)[axis] > 1:
        size = x.shape[axis]
        ranges += [(1, LAST, 1), (0, -1, 1), (0, size, 1), (-1, 0, -1), (1, size + 3, 2)]
    return sliced(g, x, axis, *g.pick(*ranges))


@motif(share=2)
def slices(g, x):
    axis = g.axis(x)
    for _ in range(g.between(1, 3)):
        x = cut(g, x, g.pick(axis, axis, None))
    return x


@motif(share=2)
def concats(g, x):
    axis = g.axis(x)
    parts = [g.pick(x, g.other(x)) for _ in range(g.between(1, 3))]
    if g.one_in(5):
        parts.insert(g.between(0, len(parts)), sliced(g, x, axis, 0, 0))
    if x.shape == static(x.shape) and g.one_in(3):
        parts += [g.weight(x.shape) for _ in range(g.between(1, 2))]
    y = g.op("Concat", *parts, axis=axis)
    match g.pick("alone", "again", "cut"):
        case "again":
            return g.op("Concat", y, x, axis=axis) if g.one_in(2) else g.op("Concat", y, y, axis=g.axis(y))
        case "cut":
            size = static(x.shape)[axis]
            return sliced(g, y, axis, *g.pick((0, size), (-size, LAST), (0, size + 1), (-size - 1, LAST)))
    return y


@motif(static=(-1,))
def split_and_join(g, x):
    axis = g.pick(-1, *(axis for axis in range(x.rank) if x.is_static(axis)))
    if (size := x.shape[axis]) < 2:
        return g.op("Concat", x, axis=axis)
    first = g.between(1, min(size - 1, 8))
    if g.one_in(2):
        parts = [sliced(g, x, axis, 0, first), sliced(g, g.same(x), axis, g.near(first, first - 1), LAST)]
    elif g.opset >= 13:
        parts = g.op("Split", x, g.ints([first, size - first]), axis=axis, results=2)
    else:
        parts = g.op("Split", x, split=[first, size - first], axis=axis, results=2)
    return g.op("Concat", *g.pick(parts, parts, parts[::-1]), axis=axis)


@motif()
def gather(g, x):
    axis = g.axis(x)
    everything = list(range(min(static(x.shape)[axis], 16)))
    indices = g.pick(0, -1, [0], everything, everything[::-1], everything[1:] or [-1], [[0, -1]])
    return g.op("Gather", x, g.ints(indices), axis=axis)


@motif()
def broadcast(g, x):
    if g.one_in(3):
        return g.op("Tile", x, g.ints([g.pick(1, 1, 2) for _ in x.shape]))
    y = x
    for _ in range(g.between(1, 2)):
        y = g.op("Expand", y, g.ints(g.pick(g.broadcast_shape(y) or [1], [1] * min(y.rank + 1, 5))))
    return arithmetic.binary(g, y) if g.one_in(2) else y


@motif((2, 3), static=(0, 1))
def reversed_sequences(g, x):
    """Import checks the lengths with an assert."""
    lengths = g.ints(g.rng.integers(1, x.shape[0] + 1, x.shape[1]))
    return g.op("ReverseSequence", x, lengths)


def pad(g, x, first_axis=0, fill=0):
    amounts = np.array([[g.pick(1, 0, 0, 2) * (axis >= first_axis) for axis in range(x.rank)] for _ in range(2)])
    mode = g.near("constant", "edge", "reflect")
    if mode == "reflect":
        amounts = np.minimum(amounts, np.array(static(x.shape)) - 1)
    elif mode == "constant" and static(x.shape)[-1] > 1 and g.one_in(10):
        amounts[0, -1] = -1
    fill = g.near(fill, 0, 1.5, -np.inf) if mode == "constant" else 0
    return g.op("Pad", x, g.ints(amounts.ravel()), g.constant(fill) if fill or g.one_in(2) else None, mode=mode)


@motif()
def pads(g, x):
    y = pad(g, x, g.between(0, x.rank))
    return g.pick(pad, cut)(g, y)


@motif((3, 2, 4), share=2)
def shape_arithmetic(g, x):
    shape = g.op("Shape", x)

    def size(axis):
        if g.one_in(2):
            return g.with_axes("Unsqueeze", g.op("Gather", shape, g.ints(axis)), [0])
        return sliced(g, shape, 0, axis, axis + 1)

    match g.pick("permute", "merge", "number", "range", "halve"):
        case "permute":
            perm = g.permutation(x.rank)
            target = g.op("Concat", *map(size, perm), axis=0)
            return g.op("Reshape", x, target, shape=[x.shape[axis] for axis in perm])
        case "merge":
            rows = g.mul(size(0), size(1)) if g.one_in(2) else g.ints([-1])
            target = g.op("Concat", rows, sliced(g, shape, 0, 2, LAST), axis=0)
            merged = math.prod(x.shape[:2]) if x.is_static(0, 1) else None
            y = g.op("Reshape", x, target, shape=(merged, *x.shape[2:]))
            return g.op("Reshape", arithmetic.unary(g, y), shape, shape=x.shape) if g.one_in(2) else y
        case "number":
            number = size(g.between(0, x.rank - 1))
            for _ in range(g.between(0, 3)):
                number = g.op(g.pick("Sub", "Div", "Mul", "Add", "Mod"), number, g.ints(g.pick(2, 3, -2, 1)))
            return g.either_way(g.pick("Mul", "Add"), x, g.cast(number, x.dtype))
        case "range":
            positions = g.op("Range", g.ints(0), g.op("Gather", shape, g.ints(-1)), g.ints(1), shape=x.shape[-1:])
            if g.opset >= 12 and g.one_in(2):
                positions = g.op("GreaterOrEqual", positions, g.ints(g.near(0, 1, -1)), shape=positions.shape)
            return g.add(x, g.cast(positions, x.dtype))
    axis = g.between(0, x.rank - 1)
    half = g.op("Div", g.add(size(axis), g.ints(1)), g.ints(2))
    halved = (*x.shape[:axis], None, *x.shape[axis + 1 :])
    return g.op("Slice", x, g.ints([0]), half, g.ints([axis]), shape=halved)
