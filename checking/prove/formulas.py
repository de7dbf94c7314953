"""A graph's results as formulas of the solver: reals for floats, bit-vectors for integers.

The graph is lowered, and the loops run on formulas. So only the scalar ops have a symbolic meaning of their own.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import combinations, permutations
from typing import Any

import numpy as np
import z3
from xdsl.dialects import arith, func, tensor
from xdsl.ir import Operation, SSAValue

from netwright.dialects.upstream.checks import element_of
from netwright.interpret.loop_interpreter import LoopInterpreter, NoOpinion
from netwright.ir import functions
from netwright.ir.types import dtype_of
from netwright.runtime.arrays import Array, DType, bit_width, is_float
from netwright.runtime.kernels import LIBRARY, indexing

Formula = Any
"""An expression of z3, or a Python float for an infinity, which no real stands for."""


class Inexpressible(Exception):
    """There is no formula, for the reason given."""


def _real_function(name: str, arity: int = 1) -> Callable[..., Formula]:
    return z3.Function(name, *[z3.RealSort()] * (arity + 1))  # type: ignore[no-any-return]


def _bit(condition: Formula) -> Formula:
    return z3.If(condition, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))


def _extreme(is_better: Callable[[Any, Any], Any], a: Formula, b: Formula) -> Formula:
    if isinstance(a, float) or isinstance(b, float):
        infinity, other = (a, b) if isinstance(a, float) else (b, a)
        return infinity if is_better(infinity, 0) else other
    return z3.If(is_better(a, b), a, b)


def _floor(x: Formula) -> Formula:
    return z3.ToReal(z3.ToInt(x))


def _round_to_even(x: Formula) -> Formula:
    up = z3.ToInt(x + 0.5)
    return z3.ToReal(z3.If(z3.And(z3.ToReal(up) == x + 0.5, up % 2 == 1), up - 1, up))


_CHOICES = {
    "maximumf maxnumf maxsi": operator.gt,
    "minimumf minnumf minsi": operator.lt,
    "maxui": z3.UGT,
    "minui": z3.ULT,
}
_GROUPS: dict[str, Callable[..., Formula]] = {
    **{names: partial(_extreme, is_better) for names, is_better in _CHOICES.items()},
    "addf addi": operator.add,
    "subf subi": operator.sub,
    "mulf muli": operator.mul,
    "divf divsi": operator.truediv,
    "negf": operator.neg,
    "absf absi": lambda x: z3.If(x < 0, -x, x),
    "divui": z3.UDiv,
    "remsi": z3.SRem,
    "remui": z3.URem,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "shli": operator.lshift,
    "shrsi": operator.rshift,
    "shrui": z3.LShR,
    "select": lambda condition, a, b: z3.If(condition == 1, a, b),
    "extf truncf": lambda x: x,
    "sitofp": lambda x: z3.ToReal(z3.BV2Int(x, is_signed=True)),
    "uitofp": lambda x: z3.ToReal(z3.BV2Int(x)),
    "floor": _floor,
    "ceil": lambda x: -_floor(-x),
    "roundeven": _round_to_even,
}
_SCALARS = {name: function for names, function in _GROUPS.items() for name in names.split()}
_TO_WIDTH: dict[str, Callable[[int, Formula], Formula]] = {
    "extsi": lambda width, x: z3.SignExt(width - x.size(), x),
    "extui": lambda width, x: z3.ZeroExt(width - x.size(), x),
    "trunci": lambda width, x: z3.Extract(width - 1, 0, x),
    "fptosi": lambda width, x: z3.Int2BV(z3.If(x < 0, -z3.ToInt(-x), z3.ToInt(x)), width),
    "fptoui": lambda width, x: z3.Int2BV(z3.ToInt(x), width),
}
_UNSIGNED = {"ult": z3.ULT, "ule": z3.ULE, "ugt": z3.UGT, "uge": z3.UGE}
_INCREASING = ("exp", "tanh", "erf", "atan")
_MOST_RELATED = 6


def literal(number: Any, dtype: DType) -> Formula:
    if not is_float(dtype):
        return z3.BitVecVal(int(number), bit_width(dtype))
    if np.isnan(number := float(number)):
        raise Inexpressible("a constant is NaN")
    return number if np.isinf(number) else z3.RealVal(Fraction(number))


def unknowns(name: str, shape: Sequence[int], dtype: DType) -> Array:
    sort = z3.RealSort() if is_float(dtype) else z3.BitVecSort(bit_width(dtype))
    array = np.empty(shape, object)
    for index in np.ndindex(*shape):
        array[index] = z3.Const(f"{name}{list(index)}", sort)
    return array


def _each(function: Callable[..., Formula], *arrays: Array) -> Array:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), object)


def as_formulas(array: Any, dtype: DType) -> Array:
    def formula(x: Any) -> Formula:
        # An array of rank 0 that is stored into an array of objects stays an array.
        return formula(x.item()) if isinstance(x, np.ndarray) else x if z3.is_expr(x) else literal(x, dtype)

    return _each(formula, np.asarray(array).astype(object))


def _dtype(value: SSAValue) -> DType:
    return dtype_of(element_of(value))


class FormulaInterpreter(LoopInterpreter):
    """Indices and sizes stay numbers. `most` bounds how many scalar formulas are built."""

    def __init__(self, most: int) -> None:
        super().__init__(steps=100 * most)
        self.most, self.built = most, 0

    def results(self, function: func.FuncOp, inputs: Sequence[Array]) -> list[Array]:
        given = iter(inputs)
        weights = (functions.tagged_data(tags, functions.WEIGHT) for tags in functions.argument_tags(function))
        try:
            results = self.run(function.body, *(next(given) if weight is None else weight for weight in weights))
        except NoOpinion:
            raise Inexpressible("an op has no symbolic meaning") from None
        return [as_formulas(y, dtype_of(type.element_type)) for y, type in zip(results, function.function_type.outputs)]  # type: ignore[attr-defined]

    def _evaluate(self, op: Operation, *operands: Any) -> Sequence[Any]:
        if isinstance(op, tensor.EmptyOp):
            return [super()._evaluate(op, *operands)[0].astype(object)]
        if isinstance(op, func.CallOp):
            return self._call(op, *operands)
        if isinstance(op, tensor.InsertSliceOp):
            return super()._evaluate(op, operands[0], operands[1].astype(object), *operands[2:])
        is_scalar = op.dialect_name() in ("arith", "math") and operands
        if not is_scalar or not any(np.asarray(x).dtype == object or is_float(np.asarray(x).dtype) for x in operands):
            return super()._evaluate(op, *operands)
        self.built += np.broadcast(*operands).size
        if self.built > self.most:
            raise Inexpressible("the formulas are too large")
        arrays = [as_formulas(x, _dtype(value)) for x, value in zip(operands, op.operands)]
        function = _scalar_function(op)
        if getattr(function, "func", None) is not _extreme and any(
            isinstance(x, float) for a in arrays for x in a.flat
        ):
            raise Inexpressible("a constant is infinite")
        return [_each(function, *arrays)]

    def _part(self, op: Operation, whole: Array, part: SSAValue) -> Array:
        for axis, (start, size, step) in enumerate(zip(*self._strided(op))):
            whole = whole[(slice(None),) * axis + (slice(start, None, step),)][(slice(None),) * axis + (slice(size),)]
        return whole

    def _call(self, op: func.CallOp, *operands: Any) -> Sequence[Any]:
        """Of the library's kernels only a gather at known indices, which moves formulas as it does numbers."""
        module = op.get_toplevel_object()
        kernel = functions.declared_kernels(module).get(op.callee.string_value(), "")  # type: ignore[arg-type]
        if kernel not in LIBRARY or LIBRARY[kernel] is not indexing.gather or operands[1].dtype == object:
            raise NoOpinion
        table, indices, axis, _ = operands
        return [np.asarray(np.take(table.astype(object), indices, int(axis)), object)]


def _scalar_function(op: Operation) -> Callable[..., Formula]:
    dialect, _, name = op.name.partition(".")
    if isinstance(op, arith.CmpiOp | arith.CmpfOp):
        is_integer = isinstance(op, arith.CmpiOp)
        names = arith.CMPI_COMPARISON_OPERATIONS if is_integer else arith.CMPF_COMPARISON_OPERATIONS
        predicate = names[op.predicate.value.data]
        compare = (is_integer and _UNSIGNED.get(predicate)) or getattr(operator, predicate[-2:], None)
        if compare:
            return lambda a, b: _bit(compare(a, b))
    if name in _TO_WIDTH:
        return partial(_TO_WIDTH[name], bit_width(_dtype(op.results[0])))
    if name in _SCALARS:
        return _SCALARS[name]
    if dialect == "math" and is_float(_dtype(op.results[0])):
        return _real_function(name, len(op.operands))
    raise NoOpinion


def identities(formula: Formula) -> Iterator[Formula]:
    """True facts about the applications in `formula` of functions that the solver knows only by name."""
    arguments: dict[str, list[Formula]] = {}
    pending, seen = [formula], set()
    while pending:
        if (term := pending.pop()).get_id() not in seen:
            seen.add(term.get_id())
            pending += (children := term.children())
            if len(children) == 1 and term.decl().kind() == z3.Z3_OP_UNINTERPRETED:
                arguments.setdefault(term.decl().name(), []).append(children[0])
    exp = _real_function("exp")
    for name, xs in arguments.items():
        f = _real_function(name)
        for x in xs:
            yield from _facts(name, f, x)
        for a, b in combinations(xs[:_MOST_RELATED], 2):
            yield from [(a < b) == (f(a) < f(b))] * (name in _INCREASING)
            yield from [z3.Implies(z3.And(a > 0, b > 0), (a < b) == (f(a) < f(b)))] * (name in ("log", "sqrt"))
            yield from [z3.Implies(a == -b, f(a) == -f(b))] * (name in ("tanh", "erf", "atan", "sin"))
            yield from [z3.Implies(a == -b, f(a) == f(b))] * (name == "cos")
    if len(powers := arguments.get("exp", [])) <= 3:
        yield from (z3.Implies(a + b == 0, exp(a) * exp(b) == 1) for a, b in combinations(powers, 2))
        yield from (z3.Implies(a + b == c, exp(a) * exp(b) == exp(c)) for a, b, c in permutations(powers, 3))


def _facts(name: str, f: Callable[..., Formula], x: Formula) -> list[Formula]:
    exp, log = _real_function("exp"), _real_function("log")
    match name:
        case "exp":
            return [f(x) > 0, f(x) >= 1 + x, (x < 0) == (f(x) < 1), (x == 0) == (f(x) == 1), log(f(x)) == x]
        case "log":
            return [z3.Implies(x > 0, exp(f(x)) == x)]
        case "expm1":
            return [f(x) == exp(x) - 1]
        case "log1p":
            return [f(x) == log(1 + x)]
        case "sqrt":
            return [z3.Implies(x >= 0, z3.And(f(x) >= 0, f(x) * f(x) == x))]
        case "tanh" | "erf":
            return [f(x) > -1, f(x) < 1, (x < 0) == (f(x) < 0), (x == 0) == (f(x) == 0)]
        case "sin" | "cos":
            return [f(x) >= -1, f(x) <= 1]
    return []
