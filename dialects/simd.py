"""What native code needs and xDSL lacks: some `arith` ops on vectors, prefetching, and products of packed bytes."""

from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    AnyFloat,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    StringAttr,
    TensorType,
    UnitAttr,
    VectorType,
    i1,
    i8,
    i32,
)
from xdsl.ir import Dialect, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    base,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure

from netwright.dialects.upstream.checks import check_comparison, check_lanewise, element_of, need, shape_of
from netwright.ir.definition import register_dialect
from netwright.ir.semantics import verifier


@irdl_op_definition
class CmpfOp(IRDLOperation):
    """Compare lane by lane. `predicate` is numbered as in `arith.cmpf`."""

    name = "simd.cmpf"
    lhs = operand_def(VectorType)
    rhs = operand_def(VectorType)
    predicate = prop_def(IntegerAttr)
    result = result_def(VectorType.constr(i1))
    traits = traits_def(Pure())


@irdl_op_definition
class CmpiOp(IRDLOperation):
    """Compare lane by lane. `predicate` is numbered as in `arith.cmpi`."""

    name = "simd.cmpi"
    lhs = operand_def(VectorType)
    rhs = operand_def(VectorType)
    predicate = prop_def(IntegerAttr)
    result = result_def(VectorType.constr(i1))
    traits = traits_def(Pure())


CASTS = {
    cast.name.removeprefix("arith."): cast
    for cast in (
        *(arith.ExtSIOp, arith.ExtUIOp, arith.TruncIOp),
        *(arith.SIToFPOp, arith.UIToFPOp, arith.FPToSIOp, arith.FPToUIOp),
    )
}


@irdl_op_definition
class VectorCastOp(IRDLOperation):
    """In each lane, the cast of `arith` that `kind` names, such as "sitofp"."""

    name = "simd.cast"
    input = operand_def(VectorType)
    kind = prop_def(StringAttr)
    result = result_def(VectorType)
    traits = traits_def(Pure())


@irdl_op_definition
class VectorSelectOp(IRDLOperation):
    """In each lane, `if_true` where `condition` holds, and otherwise `if_false`."""

    name = "simd.select"
    condition = operand_def(VectorType.constr(i1))
    if_true = operand_def(VectorType)
    if_false = operand_def(VectorType)
    result = result_def(VectorType)
    traits = traits_def(Pure())


@irdl_op_definition
class PrefetchOp(IRDLOperation):
    """A hint that an element will be read. The index may lie outside the memref."""

    name = "simd.prefetch"
    memory = operand_def(MemRefType)
    index = operand_def(IndexType)


@irdl_op_definition
class WordsOp(IRDLOperation):
    """A view of a tensor or memref of bytes, with each four along the last axis as one i32. The first is lowest."""

    name = "simd.words"
    bytes = operand_def(base(TensorType) | base(MemRefType))
    result = result_def(base(TensorType) | base(MemRefType))
    traits = traits_def(Pure())

    def __init__(self, bytes: SSAValue) -> None:
        *outer, length = shape_of(bytes)
        container = TensorType if isinstance(bytes.type, TensorType) else MemRefType
        super().__init__(operands=[bytes], result_types=[container(i32, [*outer, length // 4])])


@irdl_op_definition
class DotOp(IRDLOperation):
    """`addend`, plus the four products of the bytes of the i32 `lhs` and `rhs`; on vectors, lane by lane.

    The bytes of `rhs` are signed, and those of `lhs` only if `signed` is set. Nothing saturates.
    `small` promises that the first two products, and the last two, each have a sum that fits in an i16.
    """

    name = "simd.dot"
    lhs = operand_def()
    rhs = operand_def()
    addend = operand_def()
    signed = opt_prop_def(UnitAttr)
    small = opt_prop_def(UnitAttr)
    result = result_def()
    traits = traits_def(Pure())

    def __init__(self, lhs: SSAValue, rhs: SSAValue, addend: SSAValue, *, signed: bool, small: bool) -> None:
        flags = {name: UnitAttr() for name, is_set in {"signed": signed, "small": small}.items() if is_set}
        super().__init__(operands=[lhs, rhs, addend], result_types=[addend.type], properties=flags)


SIMD = Dialect("simd", [VectorCastOp, CmpfOp, CmpiOp, DotOp, PrefetchOp, VectorSelectOp, WordsOp])
register_dialect(SIMD)


@verifier
def _select(op: VectorSelectOp) -> None:
    need(op.if_true.type == op.if_false.type == op.result.type, "the choices and the result differ in type")
    check_lanewise(op)


@verifier
def _cast(op: VectorCastOp) -> None:
    need((kind := op.kind.data) in CASTS, "there is no cast {!r}", kind)
    source, target = element_of(op.input), element_of(op.result)
    for type, is_float in ((source, kind.startswith("fp")), (target, kind.endswith("fp"))):
        need(isinstance(type, AnyFloat if is_float else IntegerType), "{} cannot cast {} to {}", kind, source, target)
    if isinstance(source, IntegerType) and isinstance(target, IntegerType):
        narrow, wide = (target, source) if kind == "trunci" else (source, target)
        need(narrow.bitwidth < wide.bitwidth, "{} cannot cast {} to {}", kind, source, target)
    check_lanewise(op)


@verifier
def _words(op: WordsOp) -> None:
    *outer, length = shape_of(op.bytes) or [-1]
    need(element_of(op.bytes) == i8 and length >= 0 and length % 4 == 0, "it takes rows of bytes that fill whole words")
    kind = TensorType if isinstance(op.bytes.type, TensorType) else MemRefType
    need(op.bytes.type == kind(i8, [*outer, length]), "it takes no memref with a layout")
    need(op.result.type == kind(i32, [*outer, length // 4]), "the result must have a word for each four bytes")


@verifier
def _dot(op: DotOp) -> None:
    is_lanewise = op.result.type == i32 or (isinstance(op.result.type, VectorType) and element_of(op.result) == i32)
    need(is_lanewise and {*op.operand_types} == {op.result.type}, "it takes and gives i32, or one type of vector of it")


verifier.attach(check_comparison, CmpfOp, CmpiOp)
