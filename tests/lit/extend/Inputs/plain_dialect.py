"""A dialect in plain xDSL that knows nothing of Netwright, and then its interfaces, attached from outside."""

from xdsl.dialects import math
from xdsl.dialects.builtin import FloatAttr, TensorType
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, prop_def, result_def, traits_def
from xdsl.traits import Pure

from netwright import extend as x


@irdl_op_definition
class ScaleOp(IRDLOperation):
    name = "plain.scale"
    input = operand_def(TensorType)
    factor = prop_def(FloatAttr)
    result = result_def(TensorType)
    traits = traits_def(Pure())


@irdl_op_definition
class SquareOp(IRDLOperation):
    name = "plain.square"
    input = operand_def(TensorType)
    result = result_def(TensorType)
    traits = traits_def(Pure())


PLAIN = Dialect("plain", [ScaleOp, SquareOp])


@x.inference
def like_the_operand(op: ScaleOp | SquareOp, spec):
    x.FLOATS.check(spec)
    return spec


@x.meaning
def scale(op: ScaleOp, array):
    return array * op.factor.value.data


@x.verifier
def check_factor(op: ScaleOp):
    x.require(op.factor.value.data != 0, "the factor is 0")


@x.lowering
def scale_by_loops(b, op: ScaleOp, tensor):
    loops = b.loops(tensor.shape)
    return b.compute(loops, b.elements(loops, tensor)[0] * op.factor.value.data)


@x.gradient
def scale_back(op: ScaleOp, dy, _):
    return dy * op.factor.value.data


@x.onnx_export
def scale_as_a_product(writer, op: ScaleOp):
    return x.Term(op.input) * op.factor.value.data


@x.meaning
def square(op: SquareOp | math.AbsFOp, array):
    return array * array if isinstance(op, SquareOp) else abs(array)


@x.decomposition
def square_is_a_product(op: SquareOp):
    return x.nn.MulOp(op.input, op.input)


@x.decomposition
def their_abs_is_ours(op: math.AbsFOp):
    return x.nn.AbsOp(op.operand)
