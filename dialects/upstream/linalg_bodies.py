"""The bodies of linalg's named ops, as MLIR defines them. Importing this file puts them in the place of xDSL's.

xDSL's pooling takes the maximum with the window, its ops do not convert their inputs to the type of the output, and
they add booleans as one-bit numbers.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import AnyFloat, FloatAttr, IntegerType, i1
from xdsl.dialects.linalg import ops
from xdsl.dialects.linalg.abstract_ops import ConvOperation
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from netwright.dialects.upstream.checks import element_of
from netwright.support.errors import NetwrightError

_Build = Callable[..., Operation]


class _ScalarBody:
    def __init__(self, types: Sequence[Attribute]) -> None:
        self.block, self.type = Block(arg_types=types), types[-1]

    def emit(self, op: Operation) -> SSAValue:
        self.block.add_op(op)
        return op.results[0]

    def cast(self, x: SSAValue) -> SSAValue:
        """To the type of the output. Integers count as signed."""
        source, target = x.type, self.type
        if source == target:
            return x
        if not (isinstance(source, AnyFloat | IntegerType) and isinstance(target, AnyFloat | IntegerType)):
            raise NetwrightError(f"a named linalg op cannot convert {source} to {target}")
        kinds: dict[tuple[bool, bool], tuple[_Build, _Build]] = {
            (True, True): (arith.TruncFOp, arith.ExtFOp),
            (True, False): (arith.FPToSIOp, arith.FPToSIOp),
            (False, True): (arith.SIToFPOp, arith.SIToFPOp),
            (False, False): (arith.TruncIOp, arith.ExtSIOp),
        }
        is_float = isinstance(source, AnyFloat), isinstance(target, AnyFloat)
        if is_float[0] == is_float[1] and source.bitwidth == target.bitwidth:
            raise NetwrightError(f"a named linalg op cannot convert {source} to {target}")
        return self.emit(kinds[is_float][target.bitwidth > source.bitwidth](x, target))

    def binary(self, floating: _Build, integer: _Build, boolean: _Build, a: SSAValue, b: SSAValue) -> SSAValue:
        return self.emit((floating if isinstance(a.type, AnyFloat) else boolean if a.type == i1 else integer)(a, b))

    def add(self, a: SSAValue, b: SSAValue) -> SSAValue:
        return self.binary(arith.AddfOp, arith.AddiOp, arith.OrIOp, a, b)

    def sub(self, a: SSAValue, b: SSAValue) -> SSAValue:
        if a.type == i1:
            raise NetwrightError("a named linalg op cannot subtract booleans")
        return self.binary(arith.SubfOp, arith.SubiOp, arith.SubiOp, a, b)

    def mul(self, a: SSAValue, b: SSAValue) -> SSAValue:
        return self.binary(arith.MulfOp, arith.MuliOp, arith.AndIOp, a, b)

    def max(self, a: SSAValue, b: SSAValue) -> SSAValue:
        return self.binary(arith.MaximumfOp, arith.MaxSIOp, arith.MaxSIOp, a, b)

    def min(self, a: SSAValue, b: SSAValue) -> SSAValue:
        return self.binary(arith.MinimumfOp, arith.MinSIOp, arith.MinSIOp, a, b)


def product(b: _ScalarBody, x: SSAValue, w: SSAValue, total: SSAValue) -> SSAValue:
    return b.add(total, b.mul(b.cast(x), b.cast(w)))


def quantized_product(
    b: _ScalarBody, x: SSAValue, w: SSAValue, x_zero: SSAValue, w_zero: SSAValue, total: SSAValue
) -> SSAValue:
    return b.add(total, b.mul(b.sub(b.cast(x), b.cast(x_zero)), b.sub(b.cast(w), b.cast(w_zero))))


def _unary(kind: _Build) -> Callable[..., SSAValue]:
    return lambda b, x, _: b.emit(kind(x))


def _binary(kind: _Build) -> Callable[..., SSAValue]:
    return lambda b, x, y, _: b.emit(kind(x, y))


def _unsigned_pool(kind: _Build) -> Callable[..., SSAValue]:
    def combine(b: _ScalarBody, x: SSAValue, _window: SSAValue, total: SSAValue) -> SSAValue:
        if x.type != total.type or not isinstance(x.type, IntegerType):
            raise NetwrightError("an unsigned pool needs integers of one type")
        return b.emit(kind(total, x))

    return combine


ELEMENTWISE: dict[str, Callable[..., SSAValue]] = {
    **{
        x.lower(): _unary(getattr(math, f"{x}Op"))
        for x in ["Exp", "Log", "Sqrt", "Rsqrt", "Ceil", "Floor", "Round", "Tanh", "Erf"]
    },
    "abs": _unary(math.AbsFOp),
    "negf": _unary(arith.NegfOp),
    "square": lambda b, x, _: b.mul(x, x),
    "reciprocal": lambda b, x, _: b.emit(arith.DivfOp(b.emit(arith.ConstantOp(FloatAttr(1, x.type))), x)),
    "add": lambda b, x, y, _: b.add(x, y),
    "sub": lambda b, x, y, _: b.sub(x, y),
    "mul": lambda b, x, y, _: b.mul(x, y),
    "div": lambda b, x, y, _: b.binary(arith.DivfOp, arith.DivSIOp, arith.DivSIOp, x, y),
    "div_unsigned": _binary(arith.DivUIOp),
    "powf": _binary(math.PowFOp),
    "max_signed": lambda b, x, y, _: b.max(x, y),
    "min_signed": lambda b, x, y, _: b.min(x, y),
    "max_unsigned": _binary(arith.MaxUIOp),
    "min_unsigned": _binary(arith.MinUIOp),
    "select": lambda b, condition, x, y, _: b.emit(arith.SelectOp(condition, x, y)),
}
POOLING: dict[str, Callable[..., SSAValue]] = {
    "sum": lambda b, x, _window, total: b.add(total, b.cast(x)),
    "max": lambda b, x, _window, largest: b.max(largest, b.cast(x)),
    "min": lambda b, x, _window, least: b.min(least, b.cast(x)),
    "max_unsigned": _unsigned_pool(arith.MaxUIOp),
    "min_unsigned": _unsigned_pool(arith.MinUIOp),
}
_BODIES: dict[Any, Callable[..., SSAValue]] = {
    **{getattr(ops, f"{x}Op"): ELEMENTWISE[x.lower()] for x in ["Exp", "Log", "Sqrt", "Add", "Sub", "Mul", "Select"]},
    ops.FillOp: lambda b, x, _: b.cast(x),
    ops.CopyOp: lambda b, x, _: b.cast(x),
    ops.MaxOp: ELEMENTWISE["max_signed"],
    ops.MinOp: ELEMENTWISE["min_signed"],
    ops.MatmulOp: product,
    ops.QuantizedMatmulOp: quantized_product,
    ops.PoolingNchwMaxOp: POOLING["max"],
    ConvOperation: product,
}


def _region(result: Callable[..., SSAValue], inputs: Sequence[SSAValue], outputs: Sequence[SSAValue]) -> Region:
    count = result.__code__.co_argcount - 2
    if (len(inputs), len(outputs)) != (count, 1):
        raise NetwrightError(f"this linalg op takes {count} input{'s' * (count > 1)} and one output")
    body = _ScalarBody([element_of(x) for x in (*inputs, *outputs)])
    body.block.add_op(ops.YieldOp(result(body, *body.block.args)))
    return Region(body.block)


def hidden_region(result: Callable[..., SSAValue]) -> Any:
    """The method `get_hidden_region` of an op whose body gives `result(builder, *elements)`."""
    return staticmethod(partial(_region, result))


for _op, _result in _BODIES.items():
    _op.get_hidden_region = hidden_region(_result)
