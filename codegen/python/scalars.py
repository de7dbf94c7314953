"""`arith` and `math` ops as NumPy expressions. The same text serves one element and a whole array."""

from collections.abc import Callable, Sequence

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import FloatAttr, IndexType, IntegerAttr, IntegerType, Signedness, f16, f32
from xdsl.ir import Block, Operation

from netwright.codegen.python import helpers
from netwright.codegen.python.writer import PythonWriter, dtype_of_value, dtype_text
from netwright.ir.literals import format_float
from netwright.loops.nests import orders_zeros
from netwright.runtime.arrays import BOOL, F32, Array, DType, is_float, numpy_dtype
from netwright.support.errors import NetwrightError

_UFUNCS = {
    **dict.fromkeys(["arith.addf", "arith.addi"], "add"),
    **dict.fromkeys(["arith.subf", "arith.subi"], "subtract"),
    **dict.fromkeys(["arith.mulf", "arith.muli"], "multiply"),
    **dict.fromkeys(["arith.maximumf", "arith.maxsi"], "maximum"),
    **dict.fromkeys(["arith.minimumf", "arith.minsi"], "minimum"),
    **dict.fromkeys(["math.absf", "math.absi"], "absolute"),
    "arith.divf": "divide",
    "arith.negf": "negative",
    "arith.maxnumf": "fmax",
    "arith.minnumf": "fmin",
    "arith.floordivsi": "floor_divide",
    **dict.fromkeys(["arith.remsi", "arith.remf"], "fmod"),
    "arith.andi": "bitwise_and",
    "arith.ori": "bitwise_or",
    "arith.xori": "bitwise_xor",
    "arith.shli": "left_shift",
    "arith.shrsi": "right_shift",
    "math.powf": "power",
    "math.roundeven": "rint",
    **{f"math.{name}": name for name in ("sqrt", "cbrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p")},
    **{f"math.{name}": name for name in ("floor", "ceil", "trunc", "copysign")},
    **{f"math.{name}": name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"math.a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")},
}
_UNSIGNED_UFUNCS = {
    "arith.divui": "floor_divide",
    "arith.remui": "remainder",
    "arith.maxui": "maximum",
    "arith.minui": "minimum",
    "arith.shrui": "right_shift",
}
ZERO_ORDERS = {"arith.maximumf": "np.maximum", "arith.minimumf": "np.minimum"}
_HELPERS: dict[str, Callable[..., Array]] = {
    "arith.divsi": helpers.divide_toward_zero,
    "arith.ceildivsi": helpers.divide_upward,
    "arith.maximumf": helpers.ordered_maximum,
    "arith.minimumf": helpers.ordered_minimum,
    "math.erf": helpers.erf,
    "math.fma": helpers.fused_multiply_add,
    "math.round": helpers.round_away,
    "math.powf": helpers.float_power,
}
_PLAIN_CASTS = {"arith.extf", "arith.truncf", "arith.sitofp", "arith.fptosi", "arith.extsi", "arith.trunci"}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_NEGATIONS = {"eq": "ne", "ne": "eq", "lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}
_INDEX_FORMS = {
    "arith.addi": "{} + {}",
    "arith.subi": "{} - {}",
    "arith.muli": "{} * {}",
    "arith.floordivsi": "{} // {}",
    "arith.ceildivsi": "-(-{} // {})",
    "arith.maxsi": "max({}, {})",
    "arith.minsi": "min({}, {})",
    "arith.select": "{1} if {0} else {2}",
}
# NumPy's booleans are truth values, not one-bit numbers, so only these ops mean the same on them.
_BOOLEAN_OPS = {
    "arith.andi",
    "arith.ori",
    "arith.xori",
    "arith.select",
    "arith.extui",
    "arith.uitofp",
    "arith.index_castui",
}


def literal_text(value: float, dtype: DType) -> str:
    if not is_float(dtype):
        return f"{dtype_text(dtype)}({np.array(value).astype(dtype).item()})"
    number = dtype.type(value)
    return f"{dtype_text(dtype)}({format_float(number) if np.isfinite(number) else repr(str(number))})"


def constant_value(op: Operation | Block) -> float | None:
    if isinstance(op, arith.ConstantOp) and isinstance(op.value, IntegerAttr | FloatAttr):
        return op.value.value.data
    return None


def ufunc_of(op: Operation) -> str | None:
    """The ufunc that is the whole of `op`, and so can write to `out=`."""
    _check_types(op)
    if orders_zeros(op) or (op.name == "math.powf" and constant_value(op.operands[1].owner) in (None, 0.5)):
        return None
    return f"np.{_UFUNCS[op.name]}" if op.name in _UFUNCS else None


def _check_types(op: Operation) -> None:
    is_equality = isinstance(op, arith.CmpiOp) and op.predicate.value.data < 2
    types = [dtype_of_value(value) for value in (op.results if op.name == "arith.trunci" else op.operands)]
    if BOOL in types and op.name not in _BOOLEAN_OPS and not is_equality:
        raise NetwrightError(f"the numpy back end cannot run '{op.name}' on i1")
    for value in () if op.name == "arith.select" else (*op.operands, *op.results):
        if isinstance(value.type, IntegerType) and value.type.signedness.data != Signedness.SIGNLESS:
            raise NetwrightError(f"'{op.name}' takes integers without a sign in their type, and not {value.type}")


def index_expression(writer: PythonWriter, op: Operation, operands: Sequence[str]) -> str | None:
    """Outside nests, index values are Python's integers."""
    if op.name in _INDEX_FORMS and isinstance(op.results[0].type, IndexType):
        text = _INDEX_FORMS[op.name].format(*operands)
        if writer.sizes.issuperset(x for x in op.operands if isinstance(x.type, IndexType)):
            writer.sizes.add(op.results[0])
        elif writer.is_guarded and isinstance(op, arith.AddiOp | arith.SubiOp | arith.MuliOp):
            return f"{writer.helper(helpers.wrapped)}({text})"
        return text
    if op.name == "arith.index_cast" and isinstance(op.results[0].type, IndexType):
        return f"int({operands[0]})"
    return None


def expression(writer: PythonWriter, op: Operation, operands: Sequence[str]) -> str:
    """A new array, or scalar, that holds the result of `op`."""
    if ufunc := ufunc_of(op):
        return f"{ufunc}({', '.join(operands)})"
    dtype = dtype_of_value(op.results[0]) if op.results else BOOL
    target = dtype_text(dtype)

    def unsigned() -> list[str]:
        return [f"{writer.helper(helpers.unsigned)}(np.asarray({operand}))" for operand in operands]

    match op.name:
        case name if name in _UNSIGNED_UFUNCS:
            return f"{writer.helper(helpers.signed)}(np.{_UNSIGNED_UFUNCS[name]}({', '.join(unsigned())}))"
        case "arith.extf" | "arith.truncf" if {op.operands[0].type, op.results[0].type} == {f16, f32}:
            return f"{writer.helper(helpers.from_half if dtype == F32 else helpers.to_half)}({operands[0]})"
        case name if name in _PLAIN_CASTS:
            return f"{operands[0]}.astype({target})"
        case "arith.index_cast":
            return f"np.asarray({operands[0]}).astype({target})"
        case "arith.extui" | "arith.uitofp" | "arith.index_castui":
            return f"{unsigned()[0]}.astype({target})"
        case "arith.fptoui":
            return f"{operands[0]}.astype({dtype_text(numpy_dtype('u' + dtype.name))}).view({target})"
        case "arith.bitcast":
            return f"{operands[0]}.view({target}).copy()"
        case "arith.select":
            return f"np.where({', '.join(operands)})"
        case name if name in _HELPERS:
            return f"{writer.helper(_HELPERS[name])}({', '.join(operands)})"
        case "math.fpowi":
            return f"np.power({operands[0]}, {operands[1]}, dtype=np.float64).astype({target})"
        case "math.rsqrt":
            return f"1 / np.sqrt({operands[0]})"
    if isinstance(op, arith.CmpiOp):
        predicate = arith.CMPI_COMPARISON_OPERATIONS[op.predicate.value.data]
        return f" {_COMPARISONS[predicate[-2:]]} ".join(unsigned() if predicate[0] == "u" else operands)
    if isinstance(op, arith.CmpfOp):
        return _float_comparison(arith.CMPF_COMPARISON_OPERATIONS[op.predicate.value.data], *operands)
    raise NetwrightError(f"the numpy back end cannot run '{op.name}'")


def _float_comparison(predicate: str, a: str, b: str) -> str:
    """An ordered predicate is false for NaN. An unordered one is the negation of an ordered one."""
    forms = {
        "one": f"({a} < {b}) | ({a} > {b})",
        "ord": f"({a} == {a}) & ({b} == {b})",
        "une": f"{a} != {b}",
        "uno": f"({a} != {a}) | ({b} != {b})",
        "true": f"({a} == {b}) | True",
        "false": f"({a} == {b}) & False",
    }
    if predicate in forms:
        return forms[predicate]
    if predicate[0] == "o":
        return f"{a} {_COMPARISONS[predicate[1:]]} {b}"
    return f"~({_float_comparison('o' + _NEGATIONS[predicate[1:]], a, b)})"
