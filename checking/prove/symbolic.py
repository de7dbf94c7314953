"""A graph's results as formulas: reals for floats, bit-vectors for integers.

The graph is lowered, and its loops run on formulas. So only the scalar ops have a symbolic meaning of their own.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import inf
from typing import Any

import numpy as np
from xdsl.dialects import arith, func, tensor
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from netwright.checking.prove.formulas import REAL, Formula, Inexpressible, application, bits, formula, integer, real
from netwright.dialects.upstream.checks import element_of
from netwright.interpret.loop_interpreter import LoopInterpreter, NoOpinion
from netwright.ir import functions
from netwright.ir.specialize import specialize
from netwright.ir.types import dtype_of
from netwright.rewrite.driver import apply_patterns
from netwright.rewrite.patterns import pattern
from netwright.runtime.arrays import Array, DType, bit_width, is_float
from netwright.runtime.kernels import LIBRARY, indexing
from netwright.support.errors import NetwrightError
from netwright.transforms.lower.convert_nn_to_linalg import lower_graphs, parts_of

_MOST_STEPS = 20_000
"""Scalar ops in the two graphs together."""
_DECOMPOSITION = pattern(parts_of)
"""It comes first, since a lowering may be written for speed."""

_FUNCTIONS = {
    "+": "addf",
    "-": "subf",
    "bvadd": "addi",
    "bvsub": "subi",
    "bvmul": "muli",
    "bvsdiv": "divsi",
    "bvudiv": "divui",
    "bvsrem": "remsi",
    "bvurem": "remui",
    "bvand": "andi",
    "bvor": "ori",
    "bvxor": "xori",
    "bvshl": "shli",
    "bvashr": "shrsi",
    "bvlshr": "shrui",
}
_CHOICES = {"maxsi": "bvsgt", "minsi": "bvslt", "maxui": "bvugt", "minui": "bvult"}
_TEXTS = {
    **{name: f"({function} {{0}} {{1}})" for function, name in _FUNCTIONS.items()},
    **{name: f"(ite ({is_better} {{0}} {{1}}) {{0}} {{1}})" for name, is_better in _CHOICES.items()},
    "negf": "(- {0})",
    "absf": "(abs {0})",
    "absi": "(ite (bvslt {0} (bvneg {0})) (bvneg {0}) {0})",
    "floor": "(to_real (to_int {0}))",
    "ceil": "(- (to_real (to_int (- {0}))))",
    "roundeven": "(let ((up (to_int (+ {0} 0.5)))) (to_real (ite (= (to_real up) (+ {0} 0.5)) (* 2 (div up 2)) up)))",
    "sitofp": "(to_real (- (bv2nat {0}) (ite (bvslt {0} (_ bv0 OLD)) RANGE 0)))",
    "uitofp": "(to_real (bv2nat {0}))",
    "fptosi": "((_ int2bv NEW) (ite (< {0} 0) (- (to_int (- {0}))) (to_int {0})))",
    "fptoui": "((_ int2bv NEW) (to_int {0}))",
    "extsi": "((_ sign_extend ADDED) {0})",
    "extui": "((_ zero_extend ADDED) {0})",
    "trunci": "((_ extract LAST 0) {0})",
}
"""The words in capitals stand for numbers that follow from the widths."""
_ORDERS = {"eq": "=", "ne": "distinct", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def _extreme(is_better: str, neutral: float, a: Formula, b: Formula) -> Formula:
    if neutral in (a.number, b.number):
        return b if a.number == neutral else a
    return formula(f"(ite ({is_better} {{0}} {{1}}) {{0}} {{1}})", REAL, a, b)


def _product(a: Formula, b: Formula) -> Formula:
    """`times` and `over` are not linear, and so the solver first tries without knowing them."""
    return formula("(times {} {})" if a.number is None and b.number is None else "(* {} {})", REAL, a, b)


def _choice(condition: Formula, a: Formula, b: Formula) -> Formula:
    if condition.number is not None:
        return a if condition.number else b
    return formula("(ite (= {} #b1) {} {})", a.sort, condition, a, b)


_RULES: dict[str, Callable[..., Formula]] = {
    **dict.fromkeys(("maximumf", "maxnumf"), partial(_extreme, ">", -inf)),
    **dict.fromkeys(("minimumf", "minnumf"), partial(_extreme, "<", inf)),
    **dict.fromkeys(("extf", "truncf"), lambda x: x),
    "mulf": _product,
    "divf": lambda a, b: formula("(/ {} {})" if b.number else "(over {} {})", REAL, a, b),
    "select": _choice,
}


def _dtype(value: SSAValue) -> DType:
    return dtype_of(element_of(value))


def _sort(dtype: DType) -> str:
    return REAL if is_float(dtype) else bits(bit_width(dtype))


def _comparison(op: arith.CmpiOp | arith.CmpfOp) -> str | None:
    is_integer = isinstance(op, arith.CmpiOp)
    names = arith.CMPI_COMPARISON_OPERATIONS if is_integer else arith.CMPF_COMPARISON_OPERATIONS
    name = names[op.predicate.value.data]
    order = f"bv{name}" if is_integer and len(name) == 3 else _ORDERS.get(name[-2:])
    return order and f"(ite ({order} {{0}} {{1}}) #b1 #b0)"


def _rule(op: Operation) -> Callable[..., Formula]:
    dialect, _, name = op.name.partition(".")
    source, result = _dtype(op.operands[0]), _dtype(op.results[0])
    if name in _RULES:
        return _RULES[name]
    if text := _comparison(op) if isinstance(op, arith.CmpiOp | arith.CmpfOp) else _TEXTS.get(name):
        old, new = bit_width(source), bit_width(result)
        for word, number in {"OLD": old, "NEW": new, "ADDED": new - old, "LAST": new - 1, "RANGE": 2**old}.items():
            text = text.replace(word, str(number))
        return partial(formula, text, _sort(result))
    if dialect == "math" and all(is_float(_dtype(value)) for value in (*op.operands, *op.results)):
        return partial(application, name)
    raise NoOpinion


def _each(function: Callable[..., Formula], *arrays: Array) -> Array:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), object)


def unknowns(like: Array) -> Array:
    return _each(lambda _: Formula("", _sort(like.dtype)), like)


def _as_formulas(array: Any, dtype: DType) -> Array:
    sort = _sort(dtype)

    def converted(x: Any) -> Formula:
        if isinstance(x, np.ndarray):  # One of rank 0 that is stored into an array of objects stays an array.
            return converted(x.item())
        if not isinstance(x, Formula):
            return real(float(x)) if sort == REAL else integer(int(x), bit_width(dtype))
        if x.sort != sort:  # A float that is lowered as its bits.
            raise NoOpinion
        return x

    return _each(converted, np.asarray(array).astype(object))


class FormulaInterpreter(LoopInterpreter):
    """Indices and sizes stay numbers."""

    def __init__(self) -> None:
        super().__init__(steps=10 * _MOST_STEPS)
        self.steps = 0

    def results(self, graph: ModuleOp, sizes: Mapping[str, int], inputs: Sequence[Array]) -> list[Array]:
        """Lowers `graph` in place."""
        given, function = iter(inputs), functions.entry_function(graph)
        try:
            if sizes:
                specialize(function, sizes)
            apply_patterns(function, [_DECOMPOSITION])
            (function,) = lower_graphs([function], graph)
            weights = (functions.tagged_data(tags, functions.WEIGHT) for tags in functions.argument_tags(function))
            results = self.run(function.body, *(next(given) if weight is None else weight for weight in weights))
            *_, end = function.body.block.ops
            return [_as_formulas(y, _dtype(value)) for y, value in zip(results, end.operands)]
        except (NoOpinion, NetwrightError):
            raise Inexpressible("an op has no symbolic meaning") from None

    def _evaluate(self, op: Operation, *operands: Any) -> Sequence[Any]:
        if isinstance(op, tensor.EmptyOp):
            return [super()._evaluate(op, *operands)[0].astype(object)]
        if isinstance(op, func.CallOp):
            return self._call(op, *operands)
        if isinstance(op, tensor.InsertSliceOp):
            return super()._evaluate(op, *(x.astype(object) for x in operands[:2]), *operands[2:])
        dtypes = (np.asarray(x).dtype for x in operands)
        if op.dialect_name() not in ("arith", "math") or not any(x.hasobject or is_float(x) for x in dtypes):
            return super()._evaluate(op, *operands)
        self.steps += np.broadcast(*operands).size
        if self.steps > _MOST_STEPS:
            raise Inexpressible("the formulas are too large")
        return [_each(_rule(op), *(_as_formulas(x, _dtype(value)) for x, value in zip(operands, op.operands)))]

    def _part(self, op: Operation, whole: Array, part: SSAValue) -> Array:
        """An array of objects has no view of its bytes."""
        for axis, (start, size, step) in enumerate(zip(*self._strided(op))):
            whole = whole.swapaxes(0, axis)[start::step][:size].swapaxes(0, axis)
        return whole

    def _call(self, op: func.CallOp, *operands: Any) -> Sequence[Any]:
        """Of the library's kernels only a gather at known indices, which moves formulas as it does numbers."""
        module = op.get_toplevel_object()
        assert isinstance(module, ModuleOp)
        kernel = functions.declared_kernels(module).get(op.callee.string_value(), "")
        if kernel not in LIBRARY or LIBRARY[kernel] is not indexing.gather or operands[1].dtype == object:
            raise NoOpinion
        table, indices, axis, _ = operands
        return [np.asarray(np.take(table.astype(object), indices, int(axis)), object)]
