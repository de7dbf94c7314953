"""The functions that lowerings add to a module: declarations of library kernels, and helpers."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import count

from xdsl.dialects.builtin import FunctionType, ModuleOp, StringAttr
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, Region, SSAValue

from netwright.ir.functions import KERNEL, declared_kernels


class KernelDeclarations:
    """A kernel is declared once for each signature that it is called with."""

    def __init__(self, module: ModuleOp) -> None:
        self._module = module
        self._taken = {op.sym_name.data for op in module.ops if isinstance(op, FuncOp)}
        self._numbers: defaultdict[str, Iterator[int]] = defaultdict(count)
        self._helpers: dict[Hashable, str] = {}
        self.kernels = declared_kernels(module)
        self._declared = {
            (self.kernels[op.sym_name.data], op.function_type): op.sym_name.data
            for op in module.ops
            if isinstance(op, FuncOp) and op.sym_name.data in self.kernels
        }

    def call(self, kernel: str, operands: Sequence[SSAValue], results: Sequence[Attribute] = ()) -> CallOp:
        type = FunctionType.from_lists([operand.type for operand in operands], results)
        if (kernel, type) not in self._declared:
            name = self._new_name(kernel)
            declaration = FuncOp.external(name, type.inputs.data, results)
            declaration.attributes[KERNEL] = StringAttr(kernel)
            self._module.body.block.add_op(declaration)
            self._declared[kernel, type] = name
        return CallOp(self._declared[kernel, type], operands, results)

    def helper(self, stem: str, key: Hashable, body: Callable[[], Block]) -> str:
        """The name of a private function without results, which is defined once for each `key`."""
        if (stem, key) not in self._helpers:
            name = self._helpers[stem, key] = self._new_name(stem)
            (block := body()).add_op(ReturnOp())
            self._module.body.block.add_op(FuncOp(name, (block.arg_types, ()), Region(block), "private"))
        return self._helpers[stem, key]

    def _new_name(self, stem: str) -> str:
        names = (f"{stem}_{number}" if number else stem for number in self._numbers[stem])
        self._taken.add(name := next(name for name in names if name not in self._taken))
        return name

    def drop_unused(self) -> None:
        called = {op.callee.string_value() for op in self._module.walk() if isinstance(op, CallOp)}
        for op in self._module.ops:
            if isinstance(op, FuncOp) and KERNEL in op.attributes and op.sym_name.data not in called:
                self._module.body.block.erase_op(op)
