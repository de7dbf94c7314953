"""The element type in which an ONNX op can work: one that its schema allows, and ONNX Runtime has a kernel for."""

from collections.abc import Callable
from functools import cache, partial

import onnx

from netwright.ir.types import dtype_named, element_type
from netwright.runtime.arrays import BOOL, F32, I64, DType, extremes, is_float
from netwright.support.errors import NetwrightError

_WIDE = "i32 i64"
_KERNELS = {
    op_type: {dtype_named(name) for name in names.split()}
    for op_types, names in {
        "Max Min Clip": f"i8 ui8 ui32 ui64 {_WIDE}",
        "Where": f"i8 ui8 ui32 {_WIDE}",
        "Relu": "i8 i32",
        "MatMul CumProd": f"ui32 ui64 {_WIDE}",
        "ReduceSum ReduceProd CumSum": _WIDE,
        "ReduceMax ReduceMin": f"i1 i8 ui8 {_WIDE}",
        "TopK": f"i8 ui8 i16 {_WIDE}",
        "NonZero": f"i1 ui8 {_WIDE}",
        "Unique": "i8 i64",
        "Pad": f"i1 i8 ui8 ui32 ui64 {_WIDE}",
    }.items()
    for op_type in op_types.split()
}
"""Where ONNX Runtime's kernels take fewer of the boolean and integer types than the schema does."""
_MODULAR = {"Neg", "Where", "ReduceSum", "ReduceProd", "CumSum", "NonZero"}
"""These give the same bits whether integers have a sign or not."""
_INTEGERS = [dtype_named(name) for name in ("ui8", "i32", "ui32", "i64", "ui64")]


class OpsetTooOld(NetwrightError):
    needed: int


def lacking(opset: int, what: str, has: Callable[[int], bool]) -> NetwrightError:
    """The error that `opset` has no `what`, with the first later opset that `has` it."""
    first = next(filter(has, range(opset, onnx.defs.onnx_opset_version() + 1)), None)
    if first is None:
        return NetwrightError(f"opset {opset} has no {what}")
    error = OpsetTooOld(f"opset {opset} has no {what}; opset {first} has")
    error.needed = first
    return error


def type_code(dtype: DType | None) -> int:
    return 0 if dtype is None else int(onnx.helper.np_dtype_to_tensor_dtype(dtype))


def type_name(code: int) -> str:
    """As schemas list it."""
    return f"tensor({onnx.TensorProto.DataType.Name(code).lower()})"


@cache
def schema_at(op_type: str, opset: int) -> onnx.defs.OpSchema:
    if onnx.defs.has(op_type, opset):
        return onnx.defs.get_schema(op_type, opset)
    raise lacking(opset, op_type, partial(onnx.defs.has, op_type))


@cache
def allows(op_type: str, opset: int, dtype: DType, index: int = 0) -> bool:
    """Whether the opset has the op, and its input `index` may be of `dtype`."""
    name = type_name(type_code(dtype))
    return onnx.defs.has(op_type, opset) and name in schema_at(op_type, opset).inputs[index].types


def has_kernel(op_type: str, opset: int, dtype: DType, index: int = 0) -> bool:
    return allows(op_type, opset, dtype, index) and (is_float(dtype) or dtype in _KERNELS.get(op_type, [dtype]))


def _holds(wide: DType, narrow: DType) -> bool:
    return extremes(wide)[0] <= extremes(narrow)[0] and extremes(narrow)[1] <= extremes(wide)[1]


@cache
def working_type(op_type: str, opset: int, dtype: DType, index: int = 0) -> DType:
    """`dtype` if that will do, or else a type that gives the same results."""
    schema_at(op_type, opset)
    wider = [F32] if is_float(dtype) else [each for each in _INTEGERS if _holds(each, dtype)]
    wider += [I64] if op_type in _MODULAR and not is_float(dtype) else []
    # These only pick elements, and f32 holds every short integer.
    wider += [F32] if op_type == "MaxPool" and dtype != BOOL and dtype.itemsize <= 2 else []
    candidates = [dtype, *(each for each in wider if each.itemsize >= dtype.itemsize)]
    for test in (has_kernel, allows):
        for candidate in candidates:
            if test(op_type, opset, candidate, index):
                return candidate
    raise NetwrightError(f"in opset {opset}, {op_type} takes no {element_type(dtype)} elements")
