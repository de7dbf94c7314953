"""Integers of every width, up to the ends of their ranges."""

from functools import partial

import numpy as np

from tests.fuzz.builder import BOOL, I32, I64
from tests.fuzz.motifs.from_data import one_of
from tests.fuzz.motifs.registry import motif
from tests.fuzz.runtime import has_kernel

TYPES = [I64, I32, I64, I32, *map(np.dtype, ["int8", "uint8", "int16", "uint16", "uint32", "uint64"])]
of_integers = partial(motif, (1,), kind="integers", since=9)


def _numbers(dtype, room, rng, shape):
    """Small ones and large ones, of which `room` can be added."""
    limits = np.iinfo(dtype)
    numbers = rng.integers(limits.min // room, limits.max // room, shape, dtype, endpoint=True)
    ends = np.array([limits.min // room + (limits.min < 0), limits.max // room, 0, 1], dtype)
    small = numbers >> rng.integers(0, limits.bits, shape).astype(dtype)
    return np.choose(rng.integers(3, size=shape), [numbers, small, rng.choice(ends, shape)])


def _operand(g, dtype, shape, room=1):
    values = partial(_numbers, dtype, room)
    if g.one_in(3):
        return g.constant(values(g.rng, [size if isinstance(size, int) else 1 for size in shape]), dtype)
    return g.input(shape, dtype, values)


def _step(g, y):
    """Sums and products wrap around."""
    binary = "Add", "Sub", "Mul", "Max", "Min", "BitwiseAnd", "BitwiseOr", "BitwiseXor"
    others = "Div", "Mod", "Neg", "Abs", "Sign", "Relu", "BitwiseNot", "BitShift", "Clip", "Less", "Equal", "Cast"
    kind = g.runnable(y.dtype, *binary, *others, "Cast")
    other = partial(_operand, g, y.dtype, g.pick(y.shape, (), y.shape[-1:]))
    match kind:
        case "Div" | "Mod":
            divisors = [2, 3, 1, 8, np.iinfo(y.dtype).max] + [-2, -7] * (y.dtype.kind == "i")
            return g.op(kind, y, g.constant(np.array(g.pick(*divisors), y.dtype), y.dtype))
        case "BitShift":
            amount = g.constant(g.pick(1, 0, 8 * y.dtype.itemsize - 1), y.dtype)
            return g.op(kind, y, amount, direction=g.pick("LEFT", "RIGHT"))
        case "Clip":
            return g.op(kind, y, *(_operand(g, y.dtype, ()) for _ in range(g.between(1, 2))))
        case "Less" | "Equal":
            holds = g.op(kind, y, other())
            return g.op("Where", holds, y, other()) if has_kernel("Where", g.opset, y.dtype) else g.cast(holds, y.dtype)
        case "Cast":
            return g.cast(g.cast(y, g.pick(*TYPES, BOOL)), g.pick(y.dtype, *TYPES))
    return g.either_way(kind, y, other()) if kind in binary else g.op(kind, y)


@of_integers(share=3)
def integer_chain(g, x):
    y = _operand(g, g.pick(*TYPES), g.shape(g.between(1, 3)))
    for _ in range(g.between(1, 4)):
        y = _step(g, y)
    g.outputs.append(y)
    return x


@of_integers(share=2)
def integer_reduction(g, x):
    """The true result fits the type."""
    dtype, shape = g.pick(*TYPES[:6]), g.shape(2)
    names = "ReduceMean", "ReduceSum", "ReduceMax", "ReduceMin", "ReduceL1", "ArgMax", "ArgMin", "CumSum", "TopK"
    kind = g.runnable(dtype, *names, "MatMul")
    # ONNX Runtime adds in f64.
    room = {"ReduceMean": 1, "ReduceSum": 8, "ReduceL1": 8}.get(kind)
    y = _operand(g, dtype, shape, room * (2**14 if dtype == I64 else 1) if room else 1)
    match kind:
        case "ArgMax" | "ArgMin":
            y = g.op(kind, y, axis=g.pick(0, 1))
        case "CumSum":
            y = g.op(kind, y, g.ints(g.axis(y)))
        case "TopK":
            y, at = g.op(kind, y, g.ints([1]), largest=g.pick(1, 0), results=2)
            g.outputs.append(at)
        case "MatMul":
            y = g.op(kind, y, g.transpose(y, [1, 0]))
        case _ if kind != "Identity":
            y = g.with_axes(kind, y, [g.pick(0, 1)], keepdims=g.pick(1, 0))
    g.outputs.append(y)
    return x


@of_integers(since=12)
def large_integers(g, x):
    """More digits than a float of their width has."""
    dtype = g.pick(I64, I32)
    if g.one_in(2):
        far = np.iinfo(dtype).max // g.pick(2, 5) if dtype == I32 else 2**52
        start = one_of(g, far, -far, 3, dtype=dtype)
        length, step = (g.constant(number, dtype) for number in g.pick((5, 1), (7, 3), (-5, -2), (-1, 1)))
        y = g.op("Range", start, g.op("Add", start, length), step, shape=[None])
    else:
        exponent = g.pick(2, 3, 1, 0)
        bound = int(np.iinfo(dtype).max ** (1 / max(exponent, 2))) - 1
        # ONNX Runtime takes the power of a single element in f64.
        base = g.input([3], dtype, lambda rng, shape: rng.integers(-bound, bound, shape))
        y = g.op("Pow", base, g.constant(exponent, g.pick(I64, I32)))
    g.outputs.append(y)
    return x
