"""A scalar op that both code generators can translate, and one that neither can."""

from xdsl.dialects.builtin import f32
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def

from netwright import extend as x


@irdl_op_definition
class SquareOp(IRDLOperation):
    name = "scalar.square"
    input = operand_def(f32)
    result = result_def(f32)


@irdl_op_definition
class CubeOp(IRDLOperation):
    name = "scalar.cube"
    input = operand_def(f32)
    result = result_def(f32)


x.register_dialect(Dialect("scalar", [SquareOp, CubeOp]))


@x.llvm_translation
def square_in_llvm(op: SquareOp, builder, value):
    return builder.fmul(value, value, "square")


@x.python_translation
def square_in_python(op: SquareOp, writer):
    writer.define(op.result, f"np.square({writer[op.input]})")
