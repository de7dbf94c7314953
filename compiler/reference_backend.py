"""The reference back end: each `nn` op's own meaning, with no pass in between."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from netwright.compiler.backends import define_backend
from netwright.compiler.lazy_module import LazyModule
from netwright.compiler.model import CompiledModel, Options
from netwright.dialects import nn
from netwright.interpret.interpreter import Interpreter
from netwright.ir.functions import entry_function, signature_of
from netwright.ir.levels import is_lowered
from netwright.ir.locations import where
from netwright.rewrite.pass_manager import run_quickly
from netwright.runtime.arrays import Array, Held
from netwright.support.errors import NetwrightError
from netwright.transforms import parse_pipeline


@define_backend("reference")
class ReferenceModel(CompiledModel):
    def __init__(self, module: ModuleOp, options: Options) -> None:
        if options.places or options.cpu:
            raise NetwrightError("the reference back end runs no kernels, and so takes no places")
        if options.inference:
            run_quickly(module, parse_pipeline("remove-asserts"))
        function = entry_function(module)
        if is_lowered(function):
            raise NetwrightError("the reference back end runs `nn` graphs, and this is lowered IR", where(function))
        super().__init__(signature_of(function), options)
        self._module = LazyModule(module)
        self._function: FuncOp | None = function

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_function": None}

    def graph(self) -> ModuleOp:
        return self._module.copy()

    def run_after_prints(self, arrays: list[Held], printed: int) -> list[Held]:
        """For a run whose compiled code has failed a guard. It leaves out the prints that the code has made."""
        return self._interpret(_PrintSkippingInterpreter(printed), arrays)

    def _execute(self, arrays: list[Held], sizes: dict[str, int]) -> list[Held]:
        return self._interpret(Interpreter(), arrays)

    def _interpret(self, interpreter: Interpreter, arrays: list[Held]) -> list[Held]:
        function = self._function = self._function or entry_function(self._module.copy())
        return [self._copy_out(output) for output in interpreter(function.body, *arrays)]

    def _copy_out(self, output: Held) -> Held:
        if not isinstance(output, np.ndarray):
            return None if output is None else list(map(self._copy_out, output))
        # A meaning may give a view of an input or of a weight.
        copy: Array = np.ndarray(output.shape, output.dtype, self.context.host.allocate(output.nbytes))
        copy[...] = output
        return copy


class _PrintSkippingInterpreter(Interpreter):
    def __init__(self, printed: int) -> None:
        super().__init__()
        self._to_skip = printed

    def run_op(self, op: Operation, operands: list[Array]) -> Sequence[Array]:
        self._to_skip -= isinstance(op, nn.PrintOp)
        return [] if isinstance(op, nn.PrintOp) and self._to_skip >= 0 else super().run_op(op, operands)
