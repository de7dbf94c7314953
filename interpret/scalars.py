"""The meanings of the ops of `arith` and `math`. Each takes numbers, or arrays of them, one for each turn of a loop."""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import FloatAttr, IntegerAttr
from xdsl.ir import Operation

from netwright.dialects import simd
from netwright.ir.types import dtype_of
from netwright.runtime.arrays import Array


def _unsigned(x: Array) -> Array:
    return x.view(f"u{x.itemsize}")


def _without_signs(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: function(*map(_unsigned, operands))


def _in_f64(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: function(*(x.astype(np.float64) for x in operands))


def _ordering_zeros(choose: Callable[..., Any], sign: int, a: Array, b: Array) -> Array:
    return np.where(a == b, np.where(np.copysign(1, a) == sign, a, b), choose(a, b))


_GROUPS: dict[str, Callable[..., Any]] = {
    "addf addi": np.add,
    "subf subi": np.subtract,
    "mulf muli": np.multiply,
    "divf": np.divide,
    "negf": np.negative,
    "absf absi": np.abs,
    "maximumf": partial(_ordering_zeros, np.maximum, 1),
    "minimumf": partial(_ordering_zeros, np.minimum, -1),
    "maxnumf maxsi": np.fmax,
    "minnumf minsi": np.fmin,
    "divsi": lambda a, b: (a - np.fmod(a, b)) // b,
    "floordivsi": np.floor_divide,
    "ceildivsi": lambda a, b: a // b + (a % b != 0),
    "remsi remf": np.fmod,
    "andi": np.bitwise_and,
    "ori": np.bitwise_or,
    "xori": np.bitwise_xor,
    "shli": np.left_shift,
    "shrsi": np.right_shift,
    "divui": _without_signs(np.floor_divide),
    "remui": _without_signs(np.remainder),
    "maxui": _without_signs(np.maximum),
    "minui": _without_signs(np.minimum),
    "shrui": _without_signs(np.right_shift),
    "extui uitofp index_castui": _unsigned,
    "extf truncf extsi trunci sitofp fptosi index_cast": np.asarray,
    "fptoui": lambda x: x.astype(np.uint64),
    "select": np.where,
    "fma": _in_f64(lambda a, b, c: a * b + c),
    "erf": _in_f64(np.vectorize(math.erf, [float])),
    "powf fpowi": _in_f64(np.power),
    "rsqrt": _in_f64(lambda x: 1 / np.sqrt(x)),
    "round": lambda x: np.where(abs(x - np.trunc(x)) >= 0.5, np.trunc(x) + np.sign(x), np.trunc(x)),
    "roundeven": np.rint,
}
_FUNCTIONS = {name: function for names, function in _GROUPS.items() for name in names.split()}
_ORDERS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


def _compare_integers(predicate: str, a: Array, b: Array) -> Any:
    compare = _ORDERS[predicate[-2:]]
    return _without_signs(compare)(a, b) if predicate[0] == "u" else compare(a, b)


def _compare_floats(predicate: str, a: Array, b: Array) -> Any:
    if_ordered = _ORDERS[predicate[1:]](a, b) if predicate[1:] in _ORDERS else predicate in ("ord", "true")
    return np.where((a != a) | (b != b), predicate[0] in "ut", if_ordered)


def _dot(lhs_type: type, lhs: Array, rhs: Array, addend: Array) -> Any:
    def byte(words: Array, shift: int, type: type) -> Array:
        return np.asarray(words >> shift).astype(type).astype(np.int32)

    return sum((byte(lhs, shift, lhs_type) * byte(rhs, shift, np.int8) for shift in (0, 8, 16, 24)), addend)


def scalar_meaning(op: Operation) -> Callable[..., Any] | None:
    """What it gives is then converted to the type of the result."""
    dialect, _, name = op.name.partition(".")
    if isinstance(op, arith.ConstantOp):
        return partial(np.array, op.value.value.data) if isinstance(op.value, IntegerAttr | FloatAttr) else None
    if isinstance(op, arith.CmpiOp):
        return partial(_compare_integers, arith.CMPI_COMPARISON_OPERATIONS[op.predicate.value.data])
    if isinstance(op, arith.CmpfOp):
        return partial(_compare_floats, arith.CMPF_COMPARISON_OPERATIONS[op.predicate.value.data])
    if isinstance(op, arith.BitcastOp):
        return lambda x: x.view(dtype_of(op.results[0].type))
    if isinstance(op, simd.DotOp):
        return partial(_dot, np.int8 if op.signed else np.uint8)
    if dialect == "math":
        return _FUNCTIONS.get(name) or getattr(np, name, None) or getattr(np, f"arc{name[1:]}", None)
    return _FUNCTIONS.get(name) if dialect == "arith" else None


def reduction_meaning(kind: str) -> Callable[..., Any]:
    """Of a reduction of `affine.parallel`, which names `maxsi` "maxs"."""
    return _FUNCTIONS.get(kind) or _FUNCTIONS.get(f"{kind}i") or (lambda _, last: last)
