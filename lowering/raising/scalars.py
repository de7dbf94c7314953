"""The ops of `arith`, `math` and `affine`, on scalars and on whole tensors, and the control flow in a nest's body."""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from math import log
from typing import Any

import numpy as np
from xdsl.dialects import affine, arith, cf, func, math, scf
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, FloatAttr, IntegerAttr, i1
from xdsl.dialects.linalg.ops import IndexOp
from xdsl.ir import Operation
from xdsl.ir.affine import AffineBinaryOpExpr, AffineBinaryOpKind, AffineExpr

import netwright.dialects.upstream.arith  # noqa: F401 (it adds ops to xDSL's dialect)
from netwright.dialects import nn
from netwright.dialects.nn import curves
from netwright.dialects.nn.terms import Term
from netwright.dialects.upstream.affine_syntax import AffineMaxOp
from netwright.ir.calls import called_by, callee_of
from netwright.ir.constants import dense_to_array
from netwright.ir.op import require
from netwright.ir.sizes import Size, always_at_least, always_less, floordiv, maximum, minimum
from netwright.loops.nests import orders_zeros
from netwright.lowering.raising.raiser import Raised, Raiser, constant_term, dtype_of_value, raising
from netwright.rewrite.matchers.facts import is_uniformly
from netwright.runtime.arrays import BOOL, F64, I64, DType, is_float, numpy_dtype
from netwright.support.errors import NetwrightError

_ENDLESS = 2**62
"""No size is so large. torch-mlir ends a slice at the largest integer."""


def _op(kind: type[Operation]) -> Callable[..., Term]:
    return lambda x, *others: x.apply(kind, *others)


def _unsigned(x: Term) -> Term:
    return x if x.dtype == BOOL else x.cast(numpy_dtype(f"u{x.dtype.name}"))


def _without_signs(function: Callable[..., Term]) -> Callable[..., Term]:
    return lambda *operands: function(*map(_unsigned, operands))


def _widened(function: Callable[..., Term]) -> Callable[..., Term]:
    return lambda *operands: function(*map(Term.widened, operands))


def _rounded_division(a: Term, b: Term, step: int) -> Term:
    """Down for a `step` of -1, and up for 1."""
    rest, quotient = a.apply(nn.RemOp, b), a / b
    is_positive = (rest < 0) == (b < 0)
    return (quotient + step).where((rest != 0) & (is_positive if step > 0 else ~is_positive), quotient)


def _without_nans(kind: type[Operation], a: Term, b: Term) -> Term:
    return a.where(a == a, b).apply(kind, b.where(b == b, a))


def _fused_multiply_add(a: Term, b: Term, c: Term) -> Term:
    require(a.dtype != F64, "no graph op rounds a * b + c once in f64")
    return a.cast(F64) * b.cast(F64) + c.cast(F64)


def _power(x: Term, exponent: Term) -> Term:
    fixed = nn.constant_array(exponent)
    is_small = fixed is not None and fixed.ndim == 0 and fixed in (1, 2, 3)
    return reduce(operator.mul, [x] * int(fixed)) if is_small else x.widened() ** exponent.cast(x.widened().dtype)  # type: ignore[arg-type]


_GROUPS: dict[str, Callable[..., Term]] = {
    "addf addi": operator.add,
    "subf subi": operator.sub,
    "mulf muli": operator.mul,
    "divf divsi": operator.truediv,
    "negf": operator.neg,
    "absf absi": abs,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "maximumf maxsi": _op(nn.MaxOp),
    "minimumf minsi": _op(nn.MinOp),
    "maxnumf": partial(_without_nans, nn.MaxOp),
    "minnumf": partial(_without_nans, nn.MinOp),
    "remsi remf": _op(nn.RemOp),
    "floordivsi": partial(_rounded_division, step=-1),
    "ceildivsi": partial(_rounded_division, step=1),
    "shli": _op(nn.ShiftLeftOp),
    "shrsi": _op(nn.ShiftRightOp),
    "divui": _without_signs(operator.truediv),
    "remui": _without_signs(_op(nn.RemOp)),
    "maxui": _without_signs(_op(nn.MaxOp)),
    "minui": _without_signs(_op(nn.MinOp)),
    "shrui": _without_signs(_op(nn.ShiftRightOp)),
    "extui uitofp index_castui": _unsigned,
    "extf truncf fptosi": lambda x: x,
    "extsi sitofp index_cast": lambda x: -x.cast(I64) if x.dtype == BOOL else x,
    "fptoui": lambda x: x.cast("uint64"),
    "select": lambda condition, a, b: a.where(condition, b),
    "powf fpowi": _power,
    "fma": _fused_multiply_add,
    "rsqrt": _widened(lambda x: 1 / x.sqrt()),
    "exp2": _widened(lambda x: 2**x),
    "log2": lambda x: x.cast(F64).apply(nn.LogOp) / log(2),
    "log10": lambda x: x.cast(F64).apply(nn.LogOp) / log(10),
    "roundeven": _op(nn.RoundOp),
    "round": curves.round_away,
    **{
        x.lower(): _op(getattr(nn, f"{x}Op"))
        for x in ["Sqrt", "Exp", "Expm1", "Log", "Log1p", "Tanh", "Erf", "Sin", "Cos", "Atan", "Floor", "Ceil"]
    },
    **{
        x: _widened(getattr(curves, x))
        for x in ["tan", "asin", "acos", "sinh", "cosh", "asinh", "acosh", "atanh", "trunc", "cbrt", "atan2"]
    },
    "copysign": curves.copysign,
}
_ON_TERMS = {name: function for names, function in _GROUPS.items() for name in names.split()}
"""What each gives is then converted to the type of the result."""


def _is_less(a: Size, b: Size) -> Size:
    """A truth about sizes is the size 0 or 1."""
    if always_less(a, b) or (always_at_least(b, _ENDLESS) and not isinstance(a, int)):
        return 1
    is_never = always_at_least(a, b) or (always_at_least(a, _ENDLESS) and not isinstance(b, int))
    return 0 if is_never else minimum(maximum(b - a, 0), 1)


def _differ(a: Size, b: Size) -> Size:
    return maximum(a - b, b - a)


def _toward_zero(a: Size, b: Size) -> "Size | None":
    return floordiv(maximum(a, 0), b) - floordiv(maximum(-a, 0), b) if always_at_least(b, 0) else None


_ON_SIZES: dict[str, Callable[..., "Size | None"]] = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "maxsi": maximum,
    "minsi": lambda a, b: a if _is_less(a, b) == 1 else b if _is_less(b, a) == 1 else minimum(a, b),
    "floordivsi": floordiv,
    "ceildivsi": lambda a, b: -floordiv(-a, b),
    "divsi": _toward_zero,
    "divui": lambda a, b: floordiv(a, b) if always_at_least(minimum(a, b), 0) else None,
    "remsi": lambda a, b: None if (quotient := _toward_zero(a, b)) is None else a - quotient * b,
    "absi": lambda a: maximum(a, -a),
    "index_cast": lambda a: a,
    "select": lambda condition, a, b: b + condition * (a - b),
}
_ON_TRUTHS: dict[str, Callable[..., "Size | None"]] = {
    "andi": minimum,
    "ori": maximum,
    "xori": _differ,
    "extui": lambda a: a,
}


def _apply(name: str, operands: Sequence[Raised], dtypes: Sequence[DType], result: DType) -> Raised:
    if result in (I64, BOOL) and not any(isinstance(x, Term) for x in operands):
        rule = (_ON_TRUTHS if dtypes[0] == BOOL and name != "select" else _ON_SIZES).get(name)
        size = rule(*operands) if rule else None
        if size is not None and (not isinstance(size, int) or -(2**63) <= size < 2**63):
            return size
    return _ON_TERMS[name](*map(Term.of, operands, dtypes)).cast(result)


def _elementwise(op: Operation, raiser: Raiser) -> Raised:
    name, operands = op.name.partition(".")[2], _operands(op, raiser)
    y = _apply(name, operands, list(map(dtype_of_value, op.operands)), dtype_of_value(op.results[0]))
    if orders_zeros(op):
        a, b = raiser.terms(op.operands)
        return (a + b if name == "maximumf" else -(-a - b)).where((a == 0) & (b == 0), y)
    return y


def _operands(op: Operation, raiser: Raiser) -> list[Any]:
    """Tensors are checked to have one shape, as `nn` would broadcast them."""
    operands = [raiser.values[x] for x in op.operands]
    tensors = {n: x for n, x in enumerate(operands) if isinstance(x, Term) and x.shape and not raiser.turns.rank}
    shapes = [x.shape for x in tensors.values()]
    return [raiser.fit(tensors[n], shapes[0]) if n in tensors else x for n, x in enumerate(operands)]


raising.attach(
    _elementwise,
    *(
        kind
        for kind in (*arith.Arith.operations, *math.Math.operations)
        if kind.name.partition(".")[2] in _ON_TERMS and kind is not arith.SelectOp
    ),
)


@raising
def _constant(op: arith.ConstantOp, raiser: Raiser) -> Raised:
    if isinstance(op.value, DenseIntOrFPElementsAttr):
        return constant_term(dense_to_array(op.value))
    assert isinstance(op.value, IntegerAttr | FloatAttr)
    with np.errstate(all="ignore"):
        number = np.array(op.value.value.data).astype(dtype_of_value(op.result))
    return int(number) if number.dtype in (I64, BOOL) else Term.of(number)


@raising
def _truncate(op: arith.TruncIOp, raiser: Raiser) -> Term:
    x, dtype = raiser.term(op.input), dtype_of_value(op.result)
    return (x & 1 if dtype == BOOL else x).cast(dtype)


@raising
def _bitcast(op: arith.BitcastOp, raiser: Raiser) -> Term:
    return raiser.term(op.input).apply(nn.BitcastOp, to=dtype_of_value(op.result))


@raising
def _select(op: arith.SelectOp, raiser: Raiser) -> Raised:
    if comparison(op.cond.owner) == ("ugt", (op.lhs, op.rhs)):
        x, low = raiser.terms([op.lhs, op.rhs])
        if is_float(x.dtype) and not low.shape and is_uniformly(low.value, 0):
            return x.apply(nn.ReluOp)
    return _elementwise(op, raiser)


def _predicate(op: arith.CmpiOp | arith.CmpfOp) -> str:
    names = arith.CMPI_COMPARISON_OPERATIONS if isinstance(op, arith.CmpiOp) else arith.CMPF_COMPARISON_OPERATIONS
    return names[op.predicate.value.data]


def comparison(op: object) -> tuple[str, Sequence[Any]]:
    """The predicate and the operands, or nothing for any other op."""
    return (_predicate(op), tuple(op.operands)) if isinstance(op, arith.CmpiOp | arith.CmpfOp) else ("", ())


@raising
def _compare_integers(op: arith.CmpiOp, raiser: Raiser) -> Raised:
    predicate, (a, b) = _predicate(op), _operands(op, raiser)
    if op.lhs.type != i1 and not isinstance(a, Term) and not isinstance(b, Term):
        less, more = _is_less(a, b), _is_less(b, a)
        if predicate[0] == "u":
            signs_differ = _differ(_is_less(a, 0), _is_less(b, 0))
            less, more = less + signs_differ * (more - less), more + signs_differ * (less - more)
        truths = {"lt": less, "gt": more, "ge": 1 - less, "le": 1 - more, "ne": less + more, "eq": 1 - less - more}
        return truths[predicate[-2:]]
    terms = (Term.of(x, dtype_of_value(op.lhs)) for x in (a, b))
    return getattr(operator, predicate[-2:])(*(map(_unsigned, terms) if predicate[0] == "u" else terms))  # type: ignore[no-any-return]


def _ordered(predicate: str, a: Term, b: Term) -> Term:
    match predicate:
        case "one":
            return (a < b) | (a > b)
        case "ord":
            return (a == a) & (b == b)
        case "false":
            return (a == b) & False
    return getattr(operator, predicate[1:])(a, b)  # type: ignore[no-any-return]


@raising
def _compare_floats(op: arith.CmpfOp, raiser: Raiser) -> Term:
    """An ordered predicate is false for NaN. An unordered one is the negation of an ordered one."""
    negated = {
        "ueq": "one",
        "une": "oeq",
        "ugt": "ole",
        "uge": "olt",
        "ult": "oge",
        "ule": "ogt",
        "uno": "ord",
        "true": "false",
    }
    predicate = _predicate(op)
    y = _ordered(negated.get(predicate, predicate), *_operands(op, raiser))
    return ~y if predicate in negated else y


def _on_indices(name: str, a: Raised, b: Raised) -> Raised:
    return _apply(name, [a, b], [I64, I64], I64)


def affine_value(expression: AffineExpr, dims: Sequence[Any], symbols: Sequence[Any] = ()) -> Raised:
    if not isinstance(expression, AffineBinaryOpExpr):
        return expression.eval(dims, symbols)
    a, b = (affine_value(side, dims, symbols) for side in (expression.lhs, expression.rhs))
    if expression.kind == AffineBinaryOpKind.Mod:
        return _on_indices("subi", a, _on_indices("muli", _on_indices("floordivsi", a, b), b))
    names = {"+": "addi", "*": "muli", "floordiv": "floordivsi", "ceildiv": "ceildivsi"}
    return _on_indices(names[expression.kind.get_token()], a, b)


@raising
def _affine(op: affine.ApplyOp | affine.MinOp | AffineMaxOp, raiser: Raiser) -> Raised:
    map, operands = op.map.data, [raiser.values[x] for x in op.operands]
    values = (affine_value(x, operands[: map.num_dims], operands[map.num_dims :]) for x in map.results)
    return reduce(partial(_on_indices, "maxsi" if isinstance(op, AffineMaxOp) else "minsi"), values)


@raising
def _counter(op: IndexOp, raiser: Raiser) -> Term:
    return raiser.turns.counters[op.dim.value.data]


@raising
def _assert(op: cf.AssertOp, raiser: Raiser) -> list[Term]:
    if isinstance(holds := raiser.values[op.arg], Term) or holds != 1:
        raiser.check(raiser.term(op.arg), op.msg.data)
    return []


@raising
def _branch(op: scf.IfOp, raiser: Raiser) -> list[Term]:
    turns, condition = raiser.turns, raiser.term(op.cond)
    require(turns.rank, "'scf.if' has an equivalent in a graph only in the body of a linalg op")
    branches = []
    for region, is_taken in ((op.true_region, condition), (op.false_region, ~condition)):
        with raiser.inside(turns.only_where(is_taken)):
            branches.append(raiser.run(region.block) if region.blocks else [])
    return [a.where(condition, b) for a, b in zip(*branches)]


@raising
def _call(op: func.CallOp, raiser: Raiser) -> list[Term]:
    callee = callee_of(op)
    if callee is None or callee in called_by(callee) or len(callee.body.blocks) > 1:
        raise NetwrightError(f"{op.callee} cannot be inlined")
    return raiser.run(callee.body.block, *(raiser.values[x] for x in op.operands))
