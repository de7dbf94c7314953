"""Calls of library kernels, and the declarations that they need."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from xdsl.dialects.builtin import FunctionType, ModuleOp, StringAttr
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Attribute, SSAValue

from netwright.ir.functions import KERNEL, declared_kernels


class KernelDeclarations:
    """A kernel is declared once for each signature that it is called with."""

    def __init__(self, module: ModuleOp) -> None:
        self._module = module
        self._taken = {op.sym_name.data for op in module.ops if isinstance(op, FuncOp)}
        self._numbers: defaultdict[str, Iterator[int]] = defaultdict(count)
        self.kernels = declared_kernels(module)
        self._declared = {
            (self.kernels[op.sym_name.data], op.function_type): op.sym_name.data
            for op in module.ops
            if isinstance(op, FuncOp) and op.sym_name.data in self.kernels
        }

    def call(self, kernel: str, operands: Sequence[SSAValue], results: Sequence[Attribute] = ()) -> CallOp:
        type = FunctionType.from_lists([operand.type for operand in operands], results)
        if (kernel, type) not in self._declared:
            names = (f"{kernel}_{number}" if number else kernel for number in self._numbers[kernel])
            name = next(name for name in names if name not in self._taken)
            declaration = FuncOp.external(name, type.inputs.data, results)
            declaration.attributes[KERNEL] = StringAttr(kernel)
            self._module.body.block.add_op(declaration)
            self._taken.add(name)
            self._declared[kernel, type] = name
        return CallOp(self._declared[kernel, type], operands, results)

    def drop_unused(self) -> None:
        called = {op.callee.string_value() for op in self._module.walk() if isinstance(op, CallOp)}
        for op in self._module.ops:
            if isinstance(op, FuncOp) and KERNEL in op.attributes and op.sym_name.data not in called:
                self._module.body.block.erase_op(op)
