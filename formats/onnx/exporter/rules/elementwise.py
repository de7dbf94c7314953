"""Arithmetic, logic and activations."""

import math

import numpy as np
from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.conventions import ELEMENTWISE
from netwright.formats.onnx.exporter.element_types import allows, has_kernel, type_code
from netwright.formats.onnx.exporter.graph import Wire
from netwright.formats.onnx.exporter.writer import GraphWriter, Results
from netwright.formats.onnx.interfaces import onnx_export
from netwright.ir.op import Value
from netwright.ir.types import spec_of
from netwright.runtime.arrays import BOOL, F64, DType, bit_width, is_float, is_unsigned, numpy_dtype

_DIRECT = {kind: name for name, kind in ELEMENTWISE.items()} | {
    nn.LogOp: "Log",
    nn.PowOp: "Pow",
    nn.MaxOp: "Max",
    nn.MinOp: "Min",
}
_COMPARISONS: dict[type[nn.ElementwiseOp], str] = {
    nn.EqualOp: "Equal",
    nn.LessOp: "Less",
    nn.LessEqualOp: "LessOrEqual",
}
_LOGIC: dict[type[nn.ElementwiseOp], str] = {nn.NotOp: "Not", nn.AndOp: "And", nn.OrOp: "Or", nn.XorOp: "Xor"}


def as_attribute(number: float, dtype: DType) -> float | None:
    """`number`, unless an attribute, which is an f32, would lose digits that matter to `dtype`."""
    with np.errstate(over="ignore"):
        stored = float(np.float32(number))
    return float(number) if math.isclose(stored, number, rel_tol=0 if dtype == F64 else 1e-7) else None


def number_in(value: SSAValue, like: SSAValue) -> float | None:
    """The only element of a constant that does not raise the rank of `like`, if an attribute can hold it."""
    array = nn.constant_array(value)
    is_number = array is not None and array.size == 1 and array.ndim <= spec_of(like).rank and is_float(array.dtype)
    return as_attribute(float(array.item()), array.dtype) if array is not None and is_number else None


def with_number(value: SSAValue, kind: type[nn.AddOp | nn.MulOp]) -> tuple[SSAValue, float] | None:
    """x and c, if `value` is x + c or x * c for a finite number c."""
    if isinstance(op := value.owner, kind):
        for x, other in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
            if (number := number_in(other, x)) is not None and math.isfinite(number):
                return x, number
    return None


@onnx_export
def elementwise(w: GraphWriter, op: nn.ElementwiseOp) -> Wire | None:
    if op_type := _COMPARISONS.get(type(op)):
        return w.compute(op_type, *op.operands, gives=BOOL)
    return w.compute(op_type, *op.operands) if (op_type := _DIRECT.get(type(op))) else None


def _compared_with_itself(value: SSAValue) -> SSAValue | None:
    op = value.owner
    return op.lhs if isinstance(op, nn.EqualOp) and op.lhs is op.rhs and is_float(spec_of(op.lhs).dtype) else None


@onnx_export
def logic(w: GraphWriter, op: nn.NotOp | nn.AndOp | nn.OrOp | nn.XorOp) -> Results:
    x, name = op.operands[0], _LOGIC[type(op)]
    if name == "Not" and (number := _compared_with_itself(x)):
        return w.compute("IsNaN", number, gives=BOOL)
    if spec_of(op).dtype == BOOL:
        return w.node(name, *op.operands)
    if name == "Not" and w.opset < 18:
        return nn.SubOp(nn.constant(~np.zeros((), spec_of(x).dtype)), x)
    return w.compute(f"Bitwise{name}", *op.operands)


@onnx_export
def select(w: GraphWriter, op: nn.SelectOp) -> Wire:
    if (x := _compared_with_itself(op.condition)) is not None:
        return w.compute("Where", w.compute("IsNaN", x, gives=BOOL), op.if_false, op.if_true, data=1)
    return w.compute("Where", *op.operands, data=1)


@onnx_export
def remainder(w: GraphWriter, op: nn.RemOp) -> Results:
    if spec_of(op).dtype.kind in "iu" and spec_of(op).dtype.itemsize == 8:
        # ONNX Runtime's fmod goes through f64, which is inexact above 2^53.
        return nn.SubOp(op.lhs, nn.MulOp(nn.DivOp(op.lhs, op.rhs), op.rhs))
    return w.compute("Mod", op.lhs, op.rhs, fmod=1)


@onnx_export
def shift(w: GraphWriter, op: nn.ShiftLeftOp | nn.ShiftRightOp) -> Results:
    dtype, direction = spec_of(op).dtype, "LEFT" if isinstance(op, nn.ShiftLeftOp) else "RIGHT"
    if allows("BitShift", w.opset, dtype):
        return w.compute("BitShift", op.lhs, op.rhs, direction=direction)
    x, amount = Term(op.lhs), Term(op.rhs).cast(unsigned := numpy_dtype(f"u{dtype.name}"))
    if direction == "LEFT":
        return x.cast(unsigned).apply(nn.ShiftLeftOp, amount).cast(dtype)
    # The complement of a negative number has no sign to keep.
    shifted = (~x).where(x < 0, x).cast(unsigned).apply(nn.ShiftRightOp, amount).cast(dtype)
    return (~shifted).where(x < 0, shifted)


@onnx_export
def cast(w: GraphWriter, op: nn.CastOp) -> Wire:
    return w.cast(op.x, op.to)


@onnx_export
def bitcast(w: GraphWriter, op: nn.BitcastOp) -> Wire:
    if not is_float(op.to) and not is_float(spec_of(op.x).dtype) and bit_width(op.to) >= 8:
        return w.cast(op.x, op.to)
    return w.node("BitCast", op.x, gives=op.to, to=type_code(op.to))


@onnx_export
def expm1(w: GraphWriter, op: nn.Expm1Op) -> Results:
    if allows("Expm1", w.opset, spec_of(op).dtype):
        return w.node("Expm1", op.x)
    # exp(x) - 1 = tanh(x/2) * (exp(x) + 1), which subtracts nothing.
    x = Term(op.x).widened()
    return ((x * 0.5).apply(nn.TanhOp) * (x.apply(nn.ExpOp) + 1)).cast(spec_of(op).dtype)


@onnx_export
def log1p(w: GraphWriter, op: nn.Log1pOp) -> Results:
    if allows("Log1p", w.opset, spec_of(op).dtype):
        return w.node("Log1p", op.x)
    # With u = 1 + x as it is rounded, log(u) * x / (u - 1) makes up for that rounding.
    x = Term(op.x).widened()
    u = x + 1
    y = x.where((u == 1) | (u == math.inf), u.apply(nn.LogOp) * (x / (u - 1)))
    return y.cast(spec_of(op).dtype)


@onnx_export
def relu(w: GraphWriter, op: nn.ReluOp) -> Results:
    if is_unsigned(spec_of(op).dtype):
        return op.x
    return w.node("Relu", op.x) if has_kernel("Relu", w.opset, spec_of(op).dtype) else None


def _scalar(x: Value) -> Value:
    array = nn.constant_array(x)
    return Term(x).reshape() if array is None else nn.constant(array.reshape(()))


def _hard_sigmoid(w: GraphWriter, op: nn.ClipOp) -> Wire | None:
    if (number_in(op.low, op.x), number_in(op.high, op.x)) != (0, 1) or spec_of(op).dtype == F64:
        return None
    scaled, beta = with_number(op.x, nn.AddOp) or (op.x, 0.0)
    x, alpha = with_number(scaled, nn.MulOp) or (scaled, 1.0)
    return None if x is op.x else w.compute("HardSigmoid", x, alpha=alpha, beta=beta)


@onnx_export
def clip(w: GraphWriter, op: nn.ClipOp) -> Wire | None:
    if sigmoid := _hard_sigmoid(w, op):
        return sigmoid
    bounds: list[Value] = [op.low, op.high]
    if any(spec_of(bound).count != 1 for bound in bounds) or spec_of(op) != spec_of(op.x):
        return None
    # ONNX Runtime takes a bound that is left out for the largest finite number, so infinite ones are stated.
    return w.compute("Clip", op.x, *(_scalar(bound) for bound in bounds))


@onnx_export
def gelu(w: GraphWriter, op: nn.GeluOp) -> Results:
    # The standard's body of Gelu has constants of f32, whatever the type of its input.
    is_native = allows("Gelu", w.opset, spec_of(op).dtype) and spec_of(op).dtype != F64
    return w.node("Gelu", op.x, approximate=op.approximate) if is_native else op.decompose()


@onnx_export
def silu(w: GraphWriter, op: nn.SiluOp) -> Results:
    # ONNX Runtime finds the body of Swish only in the opset that brought it.
    return w.node("Swish", op.x) if w.opset == 24 else op.decompose()


@onnx_export
def hard_swish(w: GraphWriter, op: nn.HardSwishOp) -> Results:
    # ONNX Runtime has no HardSigmoid for f64, and computes HardSwish by it.
    is_native = allows("HardSwish", w.opset, spec_of(op).dtype) and spec_of(op).dtype != F64
    return w.node("HardSwish", op.x) if is_native else op.decompose()
