"""Element-wise ops, casts and reductions."""

import numpy as np
from onnx import helper

from tests.fuzz.builder import BOOL, F16, F32, F64, I32, I64, static
from tests.fuzz.motifs.registry import motif

ANY_RANK = (2, 1, 3, 4, 0, 5)


@motif(ANY_RANK)
def unary(g, x):
    kind = g.pick("Neg", "Relu", "Abs", "Tanh", "Sigmoid", "Exp", "Sin", "Floor", "Sign", "Sqrt", "Log", "Reciprocal")
    if kind in ("Sqrt", "Log", "Reciprocal") and not g.one_in(4):
        x = g.add(g.op("Abs", x), g.number(0.5))
    y = g.op(kind, x)
    return g.op(g.near(kind, "Neg", "Abs", "Log", "Exp"), y) if g.one_in(3) else y


@motif(ANY_RANK)
def binary(g, x):
    kind = g.pick("Add", "Mul", "Sub", "Div", "Max", "Min")
    match g.pick("weight", "value", "itself", "stretched"):
        case "weight":
            other = g.weight(g.broadcast_shape(x))
        case "value":
            other = g.other(x)
        case "itself":
            other = x
        case "stretched":  # The size N_or_1 may or may not broadcast, which only the run can tell.
            other = g.input(["N_or_1" if size == "N" else g.pick(size or 1, 1) for size in x.shape])
    return g.either_way(kind, x, other)


@motif(ANY_RANK, share=2)
def neutral_operand(g, x):
    kind, number = g.pick(("Add", 0), ("Mul", 1), ("Sub", 0), ("Div", 1), ("Pow", 1), ("Mul", 0), ("Max", -np.inf))
    array = np.full(g.broadcast_shape(x), g.near(number + g.pick(0.0, 0.0, 0.0, 1e-3), -0.0, -1.0, 2.0))
    array.flat[-1] += g.near(0, 1)
    operands = x, g.constant(array)
    return g.op(kind, *(operands[::-1] if kind != "Pow" and g.one_in(3) else operands))


@motif(ANY_RANK)
def identity(g, x):
    match g.pick("Identity", "Dropout", "mask", "Cast", "Sum"):
        case "Dropout" if g.opset >= 12:
            return g.op("Dropout", x, g.constant(0.5, F32), g.pick(None, g.constant(False, BOOL)))
        case "mask" if g.opset >= 12:
            y, mask = g.op("Dropout", x, results=2)
            return g.mul(y, g.cast(mask, x.dtype))
        case "Cast":
            return g.cast(x, x.dtype)
        case "Sum":
            return g.op(g.pick("Sum", "Max", "Min"), x)
    return g.op("Identity", x)


@motif(ANY_RANK)
def scale_and_shift(g, x, axis=-1):
    for _ in range(g.between(1, 3)):
        kind = g.pick("Mul", "Add", "Sub", "Div")
        operands = x, g.per_axis(x, axis)
        x = g.op(kind, *(operands[::-1] if g.one_in(2 if kind in ("Mul", "Add") else 6) else operands))
    return x


@motif(ANY_RANK)
def power(g, x):
    return g.op("Pow", x, g.number(g.pick(2, 3, 0.5, -1, 0, -0.5), like=x))


def clip(g, x):
    """The bounds may be absent, cross, or miss those of another clip."""
    if x.dtype != F32 and g.opset < 12:  # ONNX Runtime has no f64 there, and takes the default bounds of f32 for f16.
        return g.op("Relu", x)
    bounds = g.pick(0, None, -1, 0.5, 2, -np.inf), g.pick(6, None, 1, 0.25, -0.5, np.inf)
    return g.op("Clip", x, *(None if bound is None else g.constant(bound) for bound in bounds))


@motif(ANY_RANK)
def clip_chain(g, x):
    for _ in range(g.between(2, 3)):
        kind = g.pick("Clip", "Clip", "Relu", "Max", "Min")
        if kind == "Clip":
            x = clip(g, x)
        else:
            x = g.op(kind, x) if kind == "Relu" else g.either_way(kind, x, g.number(g.pick(0, 1, -1), like=x))
    return x


@motif(ANY_RANK, share=2)
def cast_chain(g, x):
    if g.one_in(2):
        # A float outside an integer type has no defined value there, so these start from integers.
        y = g.input(static(x.shape), g.pick(I32, I64, np.int8, np.uint8), _any_integers)
        types = I64, I32, np.int8, np.uint8, np.int16, np.uint32, BOOL
        for _ in range(g.between(1, 2)):
            y = g.cast(y, g.pick(*types))
        g.outputs.append(g.cast(g.cast(y, g.pick(F64, F32)), g.pick(F32, F64)) if g.one_in(3) else g.cast(y, I64))
        return x
    y = g.cast(x, g.pick(F64, F32, F16, I32, BOOL))
    return g.cast(g.cast(y, g.pick(F64, F32)) if g.one_in(3) else y, x.dtype)


def _any_integers(rng, shape):
    return rng.integers(-(2**40), 2**40, shape) >> rng.integers(0, 40, shape)


@motif(ANY_RANK)
def integer_arithmetic(g, x):
    dtype, shape = g.pick(I64, I32), static(x.shape)
    y = g.constant(g.rng.integers(-20, 20, shape), dtype)
    if not g.one_in(3):
        y = g.input(shape, dtype, lambda rng, shape: rng.integers(-20, 20, shape))
    for _ in range(g.between(1, 3)):
        kind = g.pick("Div", "Mul", "Add", "Sub", "Mod")
        attributes = {"fmod": g.pick(0, 1)} if kind == "Mod" else {}
        y = g.op(kind, y, g.constant(g.pick(1, 2, -1, -4, 3), dtype), **attributes)
    return g.add(x, g.cast(y, x.dtype))


@motif(ANY_RANK)
def select(g, x):
    if g.one_in(2):
        condition = g.op(g.pick("Greater", "Less", "Equal"), x, g.pick(x, g.number(0)))
    else:
        flags = np.full(g.broadcast_shape(x), g.pick(True, False))
        flags.flat[-1] ^= g.one_in(4)
        condition = g.constant(flags, BOOL)
    for _ in range(g.between(0, 2)):
        kind = g.pick("Not", "Not", "And", "Or")
        condition = g.op(kind, condition, None if kind == "Not" else g.constant(g.pick(True, False), BOOL))
    other = g.weight(static(x.shape)[-1:]) if g.one_in(2) else g.pick(x, g.other(x))
    return g.op("Where", condition, *g.pick((x, other), (other, x)))


@motif()
def reduction(g, x):
    kind = g.pick("ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceL2", "ArgMax")
    if kind == "ArgMax":
        return g.cast(g.op(kind, x, axis=g.axis(x), keepdims=g.pick(1, 0)), x.dtype)
    return g.with_axes(kind, x, g.axes(x), keepdims=g.pick(1, 0))


@motif()
def near_twins(g, x):
    """Two ops that are equal, or differ in an attribute, the order of operands, or a constant's shape or sign."""
    match g.pick("axis", "order", "shape", "sign"):
        case "axis":
            twins = [g.op("Softmax", x, axis=g.axis(x)) for _ in range(2)]
        case "order":
            kind, other = g.pick("Sub", "Add", "Mul"), g.other(x)
            twins = [g.either_way(kind, x, other) for _ in range(2)]
        case "shape":
            row = g.rng.uniform(-1, 1, static(x.shape)[-1]).round(2)
            square = x.rank > 1 and x.shape[-2] == row.size
            twins = [g.mul(x, g.constant(row.reshape(shape))) for shape in ((-1,), (-1, 1) if square else (1, -1))]
        case "sign":
            twins = [g.mul(x, g.op("Tanh", g.op("Reciprocal", g.number(g.pick(0.0, -0.0))))) for _ in range(2)]
    if g.one_in(2):
        g.outputs.append(twins[0])
        return twins[1]
    return g.op("Sub", *twins)


@motif(static=(-1,))
def computed_constant(g, x):
    shape = static(x.shape)[-2:]
    match g.pick("arithmetic", "Expand", "Tile", "ConstantOfShape"):
        case "arithmetic":
            operand = g.op(g.pick("Mul", "Sub", "Div"), g.weight(shape), g.weight(shape[-1:]))
        case "Expand":
            operand = g.op("Expand", g.number(g.pick(1, 0, 0.5)), g.ints(shape))
        case "Tile":
            operand = g.op("Tile", g.weight((1,) * len(shape)), g.ints(shape))
        case "ConstantOfShape":
            fill = helper.make_tensor("fill", x.info().type.tensor_type.elem_type, [1], [g.pick(0, 1, 0.5)])
            operand = g.op("ConstantOfShape", g.op("Shape", x), value=fill, shape=x.shape)
    return g.either_way(g.pick("Add", "Mul"), x, operand)


@motif(f64=False)
def quantize_pair(g, x):
    def step_and_zero():
        return g.constant(g.near(0.25, 0.125), F32), g.constant(g.near(3, 0), dtype)

    dtype, y = g.pick(np.uint8, np.int8), g.cast(x, F32) if x.dtype != F32 else x
    for _ in range(g.between(1, 2)):
        y = g.op("DequantizeLinear", g.op("QuantizeLinear", y, *step_and_zero()), *step_and_zero())
    return g.cast(y, x.dtype) if x.dtype != F32 else y
