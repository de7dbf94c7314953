"""Running an ONNX model whose ranks or axes come from data, with each stage on the interpreter of the check."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from xdsl.dialects.builtin import ModuleOp

from netwright.checking.programs import Bounded, CheckedProgram
from netwright.compiler.factory import ModelFactory
from netwright.compiler.model import CompiledModel, Options
from netwright.compiler.staged_model import StagedModel
from netwright.formats.onnx.functions import called_functions, functions_of
from netwright.formats.onnx.importer.known_values import NeedsBinding
from netwright.formats.onnx.importer.model import OnnxModel
from netwright.formats.onnx.nodes import all_nodes, node_name, subgraphs
from netwright.ir.locations import describe, node_location, where
from netwright.runtime.arrays import Held

_Current: TypeAlias = Callable[[], Bounded]
_STEPS_TO_IMPORT = 100


class _CheckedStage(CompiledModel):
    def __init__(self, program: CheckedProgram, options: Options, interpreter: _Current) -> None:
        super().__init__(program.signature, options)
        self._program, self._interpreter = program, interpreter

    def _execute(self, arrays: list[Held], sizes: dict[str, int]) -> list[Held]:
        return self._interpreter()(self._program.function.body, *arrays)


@dataclass(frozen=True, kw_only=True)
class _StageBuilder(ModelFactory):
    interpreter: _Current

    def build(self, module: ModuleOp) -> CompiledModel:
        self.interpreter().spend_steps(_STEPS_TO_IMPORT)
        return _CheckedStage(CheckedProgram(module, stands_in=True), self.options, self.interpreter)


class StagedProgram(CheckedProgram):
    """`outline` is the model with the nodes that need data left opaque. It tells what inputs to make."""

    def __init__(self, source: OnnxModel, need: NeedsBinding, outline: ModuleOp) -> None:
        super().__init__(outline, stands_in=True)
        self._running = running = list[Bounded]()
        self._model = StagedModel(source, _StageBuilder("reference", Options(), interpreter=lambda: running[-1]), need)
        graph, functions = source.proto.graph, functions_of(source.proto)
        nodes = all_nodes(
            [*graph.node, *(node for each in called_functions(graph.node, functions) for node in each.node)]
        )
        bodies = (
            {describe(node_location(node_name(x))) for x in body.node if x.op_type not in ("Identity", "Constant")}
            for node in nodes
            for body in subgraphs(node)
        )
        self._bodies = list(filter(None, bodies))
        self.region_count = len(self._bodies)

    def regions_run(self, interpreter: Bounded) -> set[int]:
        """Stages are made as the model runs, so a branch is known by the names of its nodes."""
        places = {where(op) for block in interpreter.blocks_run for op in block.ops}
        return {number for number, names in enumerate(self._bodies) if names & places}

    def _interpret(self, inputs: Mapping[str, Held], interpreter: Bounded) -> Sequence[Held]:
        self._running.append(interpreter)
        try:
            return list(self._model.run(inputs).values())
        finally:
            self._running.pop()
