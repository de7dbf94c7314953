"""Three targets: one made by a kernel alone, one in f16 and NHWC, and one with a code generator."""

import numpy as np

from netwright import extend as x
from netwright.extend import nn


@x.library_kernel
def npu_matmul(a, b, out):
    np.matmul(a, b, out=out)


@x.library_kernel
def npu_upload(source, out):
    out[...] = source


@x.lowering(place="npu/f32")
def by_library(b, op: nn.MatMulOp, lhs, rhs):
    return b.call(npu_matmul, [lhs, rhs], x.spec_of(op))


@x.lowering(place="npu")
def upload(b, op: x.ToDeviceOp, source):
    return b.call(npu_upload, [source], x.spec_of(op))


@x.define_target("half")
class Half(x.Target):
    ops = (nn.ConvOp, nn.ReluOp, nn.AddOp, nn.ReshapeOp, nn.NegOp)
    element_types = ("f32",)
    precision, layout, tolerance = "f16", "nhwc", 1e-2

    def check(self, op):
        x.ensure(not isinstance(op, nn.ConvOp) or not op.has_epilogue, "it has no epilogues")


@x.library_kernel
def run_stack_machine(*registers, program):
    for name, *operands in map(str.split, program.split(";")):
        registers += (getattr(np, name)(*(registers[int(number)] for number in operands)),)
    return registers[-1]


@x.define_target("vm")
class StackMachine(x.Target):
    ops = (nn.ExpOp, nn.AddOp)

    def generate(self, function):
        constants = [op for op in function.body.ops if isinstance(op, nn.ConstantOp)]
        steps = [op for op in function.body.ops if isinstance(op, self.ops)]
        registers = [*function.args, *(op.result for op in (*constants, *steps))]
        lines = (" ".join([op.name[3:], *(str(registers.index(v)) for v in op.operands)]) for op in steps)
        return x.Executable(run_stack_machine, [op.data.array for op in constants], {"program": ";".join(lines)})
