"""Each function that the model calls becomes one in Python."""

from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import SSAValue

from netwright.codegen.python import helpers
from netwright.codegen.python.statements import emit_block
from netwright.codegen.python.writer import PythonWriter
from netwright.ir.calls import called_by
from netwright.ir.locations import errors_in, where
from netwright.ir.op import require
from netwright.loops.nests import buffer_of
from netwright.support import limits


def returned_buffers(function: FuncOp) -> set[SSAValue]:
    return {buffer_of(value) for op in function.body.ops if isinstance(op, ReturnOp) for value in op.operands}


def define_callees(writer: PythonWriter, model: FuncOp) -> None:
    for function in called_by(model):
        name = function.sym_name.data
        # The number keeps it apart from helpers and variables.
        writer.callees[name] = writer.fresh(f"{name}_f" if name.isascii() and name.isidentifier() else "function")
    writer.is_in_callee = True
    for function in called_by(model):
        with errors_in(function):
            require(len(function.body.blocks) == 1, "the numpy back end cannot run a function with branches")
        writer.returned = returned_buffers(function)
        parameters = [*writer.variables(function.args), "allocator", "output_allocator", "depth"]
        with writer.block(f"def {writer.callees[function.sym_name.data]}({', '.join(parameters)})"):
            with writer.block(f"if depth > {limits.CALL_DEPTH.most}"):
                cause = limits.CALL_DEPTH.exceeded().message
                writer.line(f"raise {writer.helper(helpers.ModelError)}({cause!r}, {where(function)!r})")
            writer.line(f"return [{', '.join(emit_block(writer, function.body.block))}]")
        writer.lines += ["", ""]
    writer.is_in_callee = False
