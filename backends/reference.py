"""The reference back end: each `nn` op's own meaning, with no pass in between."""

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from netwright.backends.base import CompiledModel, Options
from netwright.ir.evaluate import Interpreter
from netwright.ir.functions import entry_function, is_lowered, signature_of
from netwright.ir.locations import where
from netwright.runtime.arrays import Array
from netwright.runtime.errors import NetwrightError
from netwright.transforms.manager import run_quickly
from netwright.transforms.registry import parse_pipeline


class ReferenceModel(CompiledModel):
    def __init__(self, module: ModuleOp, options: Options) -> None:
        if options.places:
            raise NetwrightError("the reference back end runs no kernels, and so takes no places")
        if options.inference:
            run_quickly(module, parse_pipeline("remove-asserts"))
        self._function = function = entry_function(module)
        if is_lowered(function):
            raise NetwrightError("the reference back end runs `nn` graphs, and this is lowered IR", where(function))
        super().__init__(signature_of(function), options)

    def _execute(self, arrays: list[Array], sizes: dict[str, int]) -> list[Array]:
        return [self._hand_over(output) for output in Interpreter()(self._function.body, *arrays)]

    def _hand_over(self, output: Array) -> Array:
        # A meaning may give a view of an input or of a weight.
        copy: Array = np.ndarray(output.shape, output.dtype, self.context.host.allocate(output.nbytes))
        copy[...] = output
        return copy
