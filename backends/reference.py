"""The reference back end: each `nn` op's own meaning, with no pass in between."""

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from netwright.backends.base import CompiledModel, Runner
from netwright.ir.evaluate import evaluate_block
from netwright.ir.functions import entry_function, is_lowered
from netwright.ir.locations import where
from netwright.runtime.errors import NetwrightError


class ReferenceModel(CompiledModel):
    def __init__(self, module: ModuleOp, threads: int | None = None) -> None:
        super().__init__(module, threads)
        if is_lowered(function := entry_function(module)):
            raise NetwrightError("the reference back end runs `nn` graphs, and this is lowered IR", where(function))

    def _prepare(self, module: ModuleOp) -> Runner:
        block = entry_function(module).body.block
        # A meaning may give a view of an input or of a weight.
        return lambda arrays: [np.array(output, order="C") for output in evaluate_block(block, arrays)]
