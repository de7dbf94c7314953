"""What `netwright.eager` gives."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.irdl import OptionalDef, VariadicDef

from netwright.api.compiling import compile
from netwright.api.tracing import apply, trace
from netwright.compiler.model import CompiledModel
from netwright.dialects import new_context, nn
from netwright.ir.functions import entry_function
from netwright.ir.op import GraphOp
from netwright.ir.structure import structure
from netwright.lowering.kernels import Kernel
from netwright.lowering.selection import assign_kernels, best_kernel, candidates
from netwright.runtime.context import Context
from netwright.runtime.places import ANY, Places, parse_places
from netwright.runtime.scope import Scope
from netwright.runtime.tensor import Tensor
from netwright.support.errors import NetwrightError, unknown_name
from netwright.support.registry import Registry

CACHED_KERNELS = 256


@dataclass(frozen=True)
class _KeyedModule:
    """Equal for ops that compile to the same code."""

    key: Hashable
    module: ModuleOp = field(compare=False)


@lru_cache(CACHED_KERNELS)
def _compiled(graph: _KeyedModule) -> CompiledModel:
    return compile(graph.module)


@dataclass(frozen=True)
class OpDescription:
    """An op whose operands and results are names in a scope. A variadic operand takes a list of names."""

    type: str | type[GraphOp]
    inputs: Mapping[str, str | Sequence[str]]
    outputs: Mapping[str, str]
    attributes: Mapping[str, Any] = field(default_factory=dict)

    def attach(self, scope: Scope) -> "AttachedOp":
        """Check the op against the tensors that `scope` has now."""
        return AttachedOp(self, scope)


class AttachedOp:
    """An op whose operands have been found in a scope."""

    def __init__(self, description: OpDescription, scope: Scope) -> None:
        self.description, self.scope = description, scope
        kind = description.type
        op_class = new_context().get_optional_op(kind) if isinstance(kind, str) else kind
        if op_class is None or not issubclass(op_class, GraphOp):
            raise NetwrightError(f"there is no graph op {kind!r}")
        self._class, definition = op_class, op_class.get_irdl_definition()
        self._result_names = [name for name, _ in definition.results]
        for role, given, known in (
            ("input", description.inputs, dict(op_class.operand_definitions())),
            ("output", description.outputs, dict(definition.results)),
        ):
            for name in given.keys() - known.keys():
                raise unknown_name(f"{role} of '{op_class.name}':", name, known)
        self._operand_names: list[str] = []
        for name, operand in op_class.operand_definitions():
            if name not in description.inputs and not isinstance(operand, VariadicDef):
                raise NetwrightError(f"'{op_class.name}' needs the input {name!r}")
            names = description.inputs.get(name, ())
            takes_list = isinstance(operand, VariadicDef) and not isinstance(operand, OptionalDef)
            if name in description.inputs and not (takes_list or isinstance(names, str)):
                raise NetwrightError(f"the input {name!r} of '{op_class.name}' takes one name, not {names!r}")
            self._operand_names += [names] if isinstance(names, str) else names
        self._graph()

    def _graph(self) -> tuple[ModuleOp, GraphOp]:
        """The op alone in a function, for the types that its tensors have now."""

        def alone(*operands: Any) -> Any:
            results = apply(self._class, *operands, **self.description.attributes)
            return results if self._result_names else None

        module = trace(alone, *(self.scope[name].numpy() for name in self._operand_names))
        op = entry_function(module).body.block.first_op
        assert isinstance(op, GraphOp)
        if isinstance(op, nn.WindowOp):
            name, layout = self._operand_names[0], op.layout.lower()
            if (tag := self.scope[name].layout) not in (ANY, layout):
                raise NetwrightError(f"the tensor {name!r} is {tag}, but the op's layout is {layout}")
        return module, op

    def kernels(self, places: Places | None = None) -> list[Kernel]:
        """The kernels that can run the op at one of `places`, best first."""
        return candidates(self._graph()[1], parse_places(places))

    def run(self, kernel: Kernel | None = None, context: Context | None = None) -> None:
        """Run `kernel`, by default the best on `host`, and put the outputs in the scope."""
        module, op = self._graph()
        if kernel is not None and (kernel.op is not self._class or kernel.refusal(op)):
            raise NetwrightError(f"the kernel {kernel} of '{kernel.op.name}' cannot run this '{op.name}'")
        assign_kernels([(op, kernel or best_kernel(op, parse_places(None)))])
        inputs = [self.scope[name] for name in self._operand_names]
        graph = _KeyedModule((structure(entry_function(module)), Registry.plugin_changes), module)
        model = _compiled(graph)._with_context(context or Context())
        outputs = model.run({input.name: tensor for input, tensor in zip(model.signature.inputs, inputs)})
        layout = inputs[0].layout if isinstance(op, nn.ReshapeOp | nn.ElementwiseOp | nn.WindowOp) else ANY
        for result, array in zip(self._result_names, outputs.values()):
            if result in self.description.outputs:
                self.scope[self.description.outputs[result]] = Tensor(array, layout)
