"""Matrix products with what folds or fuses into them, and attention."""

import math

import numpy as np

from tests.fuzz.builder import BOOL, F16, F32, I64, static
from tests.fuzz.motifs.arithmetic import scale_and_shift
from tests.fuzz.motifs.composites import activation, batch_norm, divided, layer_norm, rms_norm, softmax
from tests.fuzz.motifs.registry import motif


def epilogue(g, y, channel_axis):
    for _ in range(g.between(0, 3)):
        match g.pick("activation", "batch norm", "scale", "residual"):
            case "activation":
                y = activation(g, y)
            case "batch norm" if y.rank > 1 and y.is_static(1):
                y = batch_norm(g, y)
            case "scale":
                y = scale_and_shift(g, y, channel_axis)
            case "residual":
                y = g.add(y, g.near(g.other, lambda y: g.input(g.broadcast_shape(y)), lambda y: y)(y))
    return y


def _matrix(g, rows, columns):
    if g.dtype == F32 and g.opset >= 13 and g.one_in(10):
        codes = g.constant(g.rng.integers(-127, 128, (rows, columns)), np.int8)
        return g.op("DequantizeLinear", codes, g.constant(g.rng.uniform(0.002, 0.02, columns).round(4)), axis=1)
    if g.one_in(6):
        return g.transpose(g.weight((columns, rows), rows**-0.5), [1, 0])
    return g.weight((rows, columns), rows**-0.5)


def _columns(g, x):
    """Often as many as another axis has, so that a bias fits the wrong one."""
    return min(g.pick(3, *static(x.shape), 1, 8), 16)


def linear(g, x, columns):
    y = g.op("MatMul", x, _matrix(g, x.shape[-1], columns))
    return y if g.one_in(4) else g.add(y, g.per_axis(y, -1))


@motif(static=(-1,), share=3)
def fc(g, x):
    if g.one_in(5):
        x = g.mul(x, g.weight(g.pick((), x.shape[-1:])))
    y = epilogue(g, linear(g, x, _columns(g, x)), -1)
    return linear(g, y, _columns(g, y)) if y.is_static(-1) and g.one_in(5) else y


@motif((2,), static=(-1,), share=2)
def gemm(g, x):
    flip_x, flip_weight, columns = g.pick(0, 0, 1), g.pick(0, 1), _columns(g, x)
    weight = _matrix(g, *(x.shape[1], columns)[:: -1 if flip_weight else 1])
    rows = static(x.shape)[0]
    bias = None if g.one_in(4) else g.weight(g.pick((columns,), (1, columns), (), (rows, 1), (rows, columns)))
    options = {"alpha": g.pick(1.0, 1.0, 0.5), "beta": g.pick(1.0, 1.0, -3.0), "transA": flip_x, "transB": flip_weight}
    return epilogue(g, g.op("Gemm", g.transpose(x, [1, 0]) if flip_x else x, weight, bias, **options), 1)


@motif(static=(-1,), share=2)
def parallel_fcs(g, x):
    columns = _columns(g, x)
    branches = [linear(g, g.same(x), g.pick(columns, columns, 2)) for _ in range(g.between(2, 3))]
    if g.one_in(5):  # The last product now needs the first one's result.
        branches[-1] = g.add(g.op("MatMul", x, _matrix(g, x.shape[-1], branches[0].shape[-1])), branches[0])
    *others, last = [activation(g, y) if g.one_in(3) else y for y in branches]
    g.outputs += others
    return last


@motif((2, 3, 4), share=2)
def matmul(g, x):
    """A product of two values, with transposes and scales around it."""

    def scaled(value):
        if not g.one_in(3):
            return value
        factor = g.number(g.pick(0.5, -3), 0, like=value) if g.one_in(2) else g.weight(static(value.shape)[-1:])
        return g.op(g.pick("Mul", "Div"), value, factor)

    swap = [*range(x.rank - 2), x.rank - 1, x.rank - 2]
    perm = g.pick(swap, g.permutation(x.rank)) if len(set(x.shape)) == 1 and None not in x.shape else swap
    operands = [
        scaled(x),
        scaled(g.transpose(scaled(g.pick(x, g.other(x))), perm) if x.rank == 4 else g.transpose(x, perm)),
    ]
    if x.is_static(-1) and g.one_in(4):
        operands[1] = g.weight(g.pick(x.shape[-1:], (*static(x.shape)[:-2], x.shape[-1], 2)))
    elif g.one_in(2):
        operands.reverse()
    y = scaled(g.op("MatMul", *operands))
    return g.transpose(y, swap) if y.rank == x.rank and g.one_in(3) else y


def _flags(rng, shape):
    """A mask with holes, and now and then with a row that hides everything."""
    flags = rng.random(shape) < 0.7
    flags[..., rng.integers(shape[-1])] = True
    if rng.random() < 0.4:
        flags[tuple(rng.integers(size) for size in shape[:-1])] = False
    return flags


def _masked(g, scores):
    batch, heads, rows, columns = scores.shape
    shape = g.pick((batch, 1, 1, columns), (batch, 1, rows, columns), (rows, columns), (1, heads, rows, 1))
    shape = [size or 1 for size in shape]
    far = g.pick(np.finfo(g.dtype).min, -np.inf, -10000, -2)
    form = g.pick("none", "added", "from integers", "selected", "filled", "causal")
    if form == "none":
        return scores
    if form == "added":
        return g.add(scores, g.input(shape, values=lambda rng, shape: np.where(_flags(rng, shape), 0, far)))
    if form == "from integers":
        hidden = g.op("Sub", g.number(1), g.cast(g.input(shape, I64, _flags), g.dtype))
        return g.add(scores, g.mul(hidden, g.number(max(far, np.finfo(g.dtype).min))))
    if form == "causal":
        keep = g.constant(np.tri(*static((rows, columns)), g.near(0, 1, -1)), BOOL)
    else:
        keep = g.input(shape, BOOL, _flags)
    if form == "filled":
        return g.op("Where", *g.pick((keep, scores, g.number(far)), (g.op("Not", keep), g.number(far), scores)))
    return g.add(scores, g.op("Where", keep, g.number(0, 1), g.number(far)))


def _attend(g, q, keys, v):
    """`keys` are transposed already."""
    root, place = math.sqrt(q.shape[-1]), g.pick("scores", "both", "query", "nowhere", "after the mask")
    if place == "both":
        q, keys = g.mul(q, g.number(root**-0.5)), g.mul(keys, g.number(root**-0.5, 0.3, -1))
    elif place == "query":
        q = divided(g, q, root, 5, -2)
    scores = g.op("MatMul", q, keys)
    if place == "scores":
        scores = divided(g, scores, root, 5, -2)
    scores = _masked(g, scores) if scores.rank == 4 else scores
    if place == "after the mask":
        scores = g.op("Div", scores, g.number(root))
    weights = g.op("Softmax", scores, axis=g.near(g.pick(-1, scores.rank - 1), -2, 1))
    if g.one_in(3):
        weights = g.op("Where", g.op("IsNaN", weights), g.number(0, 1), weights)
    return g.op("MatMul", weights, v)


@motif((4,), static=(-1,), f64=False, share=2)
def attention(g, q):
    batch, heads, rows, depth = (size or 1 for size in q.shape)
    shape = g.near(batch, 1), g.near(heads, 1), g.pick(rows, 5, "K")
    k, v = g.input((*shape, depth)), g.input((*shape, g.pick(depth, 2)))
    return _attend(g, q, g.transpose(k, [0, 1, 3, 2]), v)


@motif((4, 3), static=(-1,), share=2)
def widened(g, x):
    """A composite that runs in f32 between casts, as in a model of f16."""
    shape = [size or 1 for size in x.shape]
    narrow = x if x.dtype == F16 and None not in x.shape else g.input(shape, F16)
    with g.computing_in(F32):
        wide, build = g.cast(narrow, F32), g.pick(layer_norm, rms_norm, softmax, None)
        if build:
            y = build(g, wide)
        else:
            k, v = (g.cast(g.input(shape, g.near(F16, F32)), F32) for _ in range(2))
            y = _attend(g, wide, g.transpose(k, [*range(x.rank - 2), x.rank - 1, x.rank - 2]), v)
    y = g.cast(y, F16)
    if narrow is x:
        return y
    g.outputs.append(y)
    return x


@motif((3,), static=(-1,), f64=False, share=2)
def multi_head_attention(g, x):
    heads, depth = g.pick(2, 3, 1), g.pick(2, 4, 3)

    def reshaped(value, *tail):
        if value.shape[:2] != x.shape[:2] or None in x.shape or g.one_in(2):
            target = g.op("Slice", g.op("Shape", x), g.ints([0]), g.ints([2]))
            target = g.op("Concat", target, g.ints(tail), axis=0)
        else:
            target = g.ints([0, 0, *tail])
        return g.op("Reshape", value, target, shape=(*x.shape[:2], *tail))

    def projected():
        y = g.op("MatMul", x, _matrix(g, x.shape[-1], heads * depth))
        return reshaped(g.add(y, g.weight([heads * depth])), heads, depth)

    q, k, v = (projected() for _ in range(3))
    by_head = [0, 2, 1, 3]
    keys = g.transpose(g.transpose(k, by_head), [0, 1, 3, 2]) if g.one_in(2) else g.transpose(k, [0, 2, 3, 1])
    y = _attend(g, g.transpose(q, by_head), keys, g.transpose(v, by_head))
    if y.rank != 4:
        return y
    return reshaped(g.transpose(y, g.near(by_head, [0, 2, 3, 1], [0, 1, 2, 3])), heads * depth)
