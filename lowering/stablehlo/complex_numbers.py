"""Complex numbers as pairs of real tensors, and the Fourier transforms that need them."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr

from netwright.dialects import nn
from netwright.dialects.nn.curves import atan2, copysign, cosh, hypot, sign, sinh
from netwright.dialects.nn.terms import Term
from netwright.ir.op import require
from netwright.lowering.raising.raiser import constant_term
from netwright.lowering.stablehlo.converter import HloNode, complex_conversion, conversion, converts, is_complex
from netwright.lowering.stablehlo.elementwise import converted
from netwright.lowering.stablehlo.regions import combining_kind
from netwright.lowering.stablehlo.values import Complex, column, joined, stacked
from netwright.support.errors import Unsupported


def _formula(names: str, formula: Callable[..., Term | Complex]) -> None:
    converts(names, complex_conversion)(lambda node, *operands: formula(*operands))


def _real_rule(node: HloNode, *operands: Term) -> Any:
    result = conversion[type(node.op)](node, *operands)
    return result[0] if isinstance(result, list) else result


@converts(
    "add subtract negate select broadcast broadcast_in_dim dynamic_broadcast_in_dim reshape dynamic_reshape transpose "
    "reverse concatenate slice real_dynamic_slice pad dynamic_pad dynamic_slice dynamic_update_slice gather "
    "dynamic_gather sdy.sharding_constraint",
    complex_conversion,
)
def part_by_part(node: HloNode, *operands: Any) -> Complex:
    parts = ([getattr(x, part) if isinstance(x, Complex) else x for x in operands] for part in ("real", "imag"))
    return Complex(*(_real_rule(node, *each) for each in parts))


@converts("reduce reduce_window scatter", complex_conversion)
def sum_by_parts(node: HloNode, *operands: Any) -> Complex:
    if combining_kind(node.region, node.dtype) not in ("add", "second"):
        raise Unsupported("only sums of complex numbers are supported")
    return part_by_part(node, *operands)


def _bilinear(product: Callable[[Term, Term], Term], x: Complex, y: Complex) -> Complex:
    return Complex(product(x.real, y.real) - product(x.imag, y.imag), product(x.real, y.imag) + product(x.imag, y.real))


@converts("multiply dot dot_general convolution", complex_conversion)
def product(node: HloNode, x: Complex, y: Complex) -> Complex:
    require(isinstance(x, Complex) and isinstance(y, Complex), "both operands must be complex")
    return _bilinear(lambda a, b: _real_rule(node, a, b), x, y)


def _quotient(x: Complex, y: Complex) -> Complex:
    size = hypot(y.real, y.imag)
    direction = Complex(y.real, -y.imag).each(lambda part: (part / size).where(abs(part) != math.inf, sign(part)))
    turned = _bilinear(Term.__mul__, x, direction)
    return Complex(turned.real.where(size != 0, x.real) / size, turned.imag.where(size != 0, x.imag) / size)


def _exp(x: Complex) -> Complex:
    size = x.real.exp()
    return Complex(size * x.imag.apply(nn.CosOp), (size * x.imag.apply(nn.SinOp)).where(x.imag != 0, 0))


def _log(x: Complex) -> Complex:
    return Complex(hypot(x.real, x.imag).apply(nn.LogOp), atan2(x.imag, x.real))


def _power(x: Complex, y: Complex) -> Complex:
    """Anything to the power 0 is 1, and 0 to a positive power is 0."""
    power = _exp(_bilinear(Term.__mul__, y, _log(x)))
    is_one = (y.real == 0) & (y.imag == 0)
    is_usual = ~is_one & ((x.real != 0) | (x.imag != 0) | (y.real <= 0))
    return Complex(power.real.where(is_usual, is_one.cast(y.real.dtype)), power.imag.where(is_usual, 0))


def _sqrt(x: Complex) -> Complex:
    """The smaller part comes from the larger, since a difference would cancel."""
    larger = (hypot(x.real, x.imag) * 0.5 + abs(x.real) * 0.5).sqrt()
    smaller = (abs(x.imag) / larger * 0.5).where(larger != 0, 0)
    return Complex(larger.where(x.real >= 0, smaller), copysign(smaller.where(x.real >= 0, larger), x.imag))


def _sin(x: Complex) -> Complex:
    return Complex(x.real.apply(nn.SinOp) * cosh(x.imag), x.real.apply(nn.CosOp) * sinh(x.imag))


def _cos(x: Complex) -> Complex:
    return Complex(x.real.apply(nn.CosOp) * cosh(x.imag), -x.real.apply(nn.SinOp) * sinh(x.imag))


def _tanh(x: Complex) -> Complex:
    """In a form that does not overflow."""
    t, sin, cos = x.real.apply(nn.TanhOp), x.imag.apply(nn.SinOp), x.imag.apply(nn.CosOp)
    size = cos.square() + (t * sin).square()
    return Complex(t / size, sin * cos / cosh(x.real).square() / size)


def _sign(x: Complex) -> Complex:
    size = hypot(x.real, x.imag)
    return x.each(lambda part: (part / size).where(size != 0, 0))


converts("complex", conversion, complex_conversion)(lambda node, real, imag: Complex(real, imag))
_formula("real", lambda x: x.real)
_formula("imag", lambda x: x.imag)
_formula("chlo.conj", lambda x: Complex(x.real, -x.imag))
_formula("chlo.square", lambda x: _bilinear(Term.__mul__, x, x))
_formula("abs", lambda x: hypot(x.real, x.imag))
_formula("divide", _quotient)
_formula("exponential", _exp)
_formula("log", _log)
_formula("power", _power)
_formula("sqrt", _sqrt)
_formula("rsqrt", lambda x: _quotient(Complex(x.real.zeros() + 1, x.real.zeros()), _sqrt(x)))
_formula("sine", _sin)
_formula("cosine", _cos)
_formula("tanh", _tanh)
_formula("sign", _sign)


@converts("constant", complex_conversion)
def constant(node: HloNode) -> Complex:
    value = node.op.properties["value"]
    assert isinstance(value, DenseIntOrFPElementsAttr)
    pairs = np.frombuffer(value.data.data, node.dtype).reshape(*node.shape, 2)
    return Complex(constant_term(pairs[..., 0].copy()), constant_term(pairs[..., 1].copy()))


@converts("convert", complex_conversion)
def convert(node: HloNode, x: Term | Complex) -> Term | Complex:
    x = x if isinstance(x, Complex) else Complex(x, x.zeros())
    if is_complex(node.op.result_types[0]):
        return x.each(lambda part: part.cast(node.dtype))
    return converted(x.real, node.dtype)


@converts("compare", complex_conversion)
def compare(node: HloNode, x: Complex, y: Complex) -> Term:
    if node["comparison_direction"] not in ("EQ", "NE"):
        raise Unsupported("complex numbers have no order")
    is_equal = (x.real == y.real) & (x.imag == y.imag)
    return is_equal if node["comparison_direction"] == "EQ" else ~is_equal


@converts("fft", conversion, complex_conversion)
def fft(node: HloNode, x: Term | Complex) -> Term | Complex:
    kind, lengths = node["fft_type"], node["fft_length"]
    pairs = stacked([x.real, x.imag] if isinstance(x, Complex) else [x])
    last = len(pairs.shape) - 2
    require(0 < len(lengths) <= last + 1, f"{len(lengths)} axes of a tensor of rank {last + 1} cannot be transformed")

    def transformed(pairs: Term, axis: int) -> Term:
        return pairs.apply(nn.DftOp, axis=axis, inverse=kind.startswith("I"))

    outer, length = range(last + 1 - len(lengths), last), lengths[-1]
    if kind == "IRFFT":
        half = reduce(transformed, outer, pairs)
        mirrored = half.slice(last, 1, (length - 1) // 2).reversed(last) * np.array([1, -1], pairs.dtype)
        return column(transformed(joined([half, mirrored] if length > 2 else [half], last), last), 0)
    pairs = transformed(pairs, last)
    pairs = reduce(transformed, outer, pairs.slice(last, 0, length // 2 + 1) if kind == "RFFT" else pairs)
    return Complex(column(pairs, 0), column(pairs, 1))
