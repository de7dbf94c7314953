"""ONNX models in which a rank or an axis is known only to a run. They are compiled as they run, in stages.

A stage takes the values at hand, and reaches up to the next node that cannot be imported without a later value.
That node is a stage of its own: compiled for the values that it needs, or else stepped through in Python.
"""

from __future__ import annotations

import os
from collections import ChainMap, OrderedDict
from collections.abc import Callable, Hashable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import onnx
from xdsl.dialects.builtin import ModuleOp

from netwright.compiler.factory import ModelFactory
from netwright.compiler.model import CACHED_VERSIONS, CompiledModel, OpProfile
from netwright.compiler.onnx_node_interpreter import STEPPERS, Typed, step_through_function
from netwright.compiler.plugins import entry_point
from netwright.dialects.nn.opaque import OPAQUE_KERNELS, unsupported_ops
from netwright.formats.onnx.exporter import export
from netwright.formats.onnx.functions import called_functions, function_key, functions_of, inlined_opsets
from netwright.formats.onnx.importer.known_values import NeedsBinding
from netwright.formats.onnx.importer.model import Bindings, OnnxModel, is_understood
from netwright.formats.onnx.importer.source_graph import SourceGraph, whole_graph
from netwright.formats.onnx.nodes import all_nodes, domain_of, kind_of, node_name
from netwright.ir.functions import entry_function
from netwright.ir.types import spec_of
from netwright.ir.verify import verify
from netwright.runtime.arrays import Held
from netwright.runtime.kernels import KernelError
from netwright.runtime.kernels.sequences import unshared
from netwright.runtime.signature import Input
from netwright.support.errors import NetwrightError, errors_at
from netwright.support.locks import Lock

_Run: TypeAlias = Callable[[CompiledModel, dict[str, Held]], dict[str, Held]]
_Sizes: TypeAlias = tuple[int | None, ...]


def onnx_form(module: ModuleOp) -> OnnxModel:
    """For a module with nodes that its import could not open. Only their ONNX form says all about them."""
    verify(module)
    exported = export(module)
    return OnnxModel(exported.model).with_weights(exported.weights)


def imported_or_staged(source: OnnxModel | ModuleOp, builder: ModelFactory) -> ModuleOp | CompiledModel:
    source = onnx_form(source) if isinstance(source, ModuleOp) else source
    try:
        return source.to_module(Bindings())
    except NeedsBinding as need:
        _check_is_understood(source.proto)
        return StagedModel(source, builder, need)


def _check_is_understood(model: onnx.ModelProto) -> None:
    """Now, and not in the first run that comes so far."""
    functions = functions_of(model)
    opsets = inlined_opsets(model)
    bodies = (model.graph.node, *(called.node for called in called_functions(model.graph.node, functions)))
    nodes = (node for body in bodies for node in all_nodes(body) if function_key(node) not in functions)
    unknown = [node for node in nodes if not is_understood(node, opsets.get(domain_of(node), 1))]
    kinds = {kind_of(node): node for node in unknown}
    if missing := [kind for kind in kinds if kind not in OPAQUE_KERNELS]:
        raise unsupported_ops(missing, f"node {node_name(kinds[missing[0]])!r}")


@dataclass(frozen=True)
class _Version:
    end: int
    """The index of the node after the stage."""
    model: CompiledModel | None = None
    """None for a node that is stepped through."""
    outputs: Sequence[Typed] = ()


@dataclass
class _Stage:
    """All that is compiled from one node on, for values of certain types and ranks."""

    sizes: dict[str, _Sizes]
    """A size is a number until it has been seen to change."""
    bound: set[str] = field(default_factory=set)
    """The values that each version is compiled for."""
    is_alone: bool = False
    is_exact: bool = False
    """Whether each version is for one set of shapes."""
    versions: OrderedDict[Hashable, _Version] = field(default_factory=OrderedDict)

    def widen_for(self, values: Mapping[str, Typed]) -> None:
        for name, seen in self.sizes.items():
            sizes = tuple(old if old == new else None for old, new in zip(seen, values[name].shape))
            if sizes != seen and not self.is_exact:
                self.sizes[name] = sizes
                self.versions.clear()

    def isolate(self, reads: Sequence[str], needs: Set[str]) -> None:
        """Keep to the first node, which needs these values, or else its shapes."""
        self.sizes = {name: self.sizes[name] for name in reads}
        self.bound = self.bound.intersection(reads) | needs
        self.is_alone, self.is_exact = True, self.is_exact or not needs
        self.versions.clear()

    def key(self, values: Mapping[str, Typed]) -> Hashable:
        shapes = tuple(values[name].shape for name in self.sizes if self.is_exact)
        return shapes, *((name, values[name].shape, values[name].value.tobytes()) for name in sorted(self.bound))


class _StagedGraph:
    def __init__(self, graph: SourceGraph, builder: ModelFactory, inputs: Sequence[Input] = ()) -> None:
        """A whole stage is compiled for the values of the model's own `inputs`, which seldom change."""
        self._graph, self._builder, self._inputs = graph, builder, {input.name: input for input in inputs}
        self._constants = {name: Typed(array, array.dtype) for name, array in graph.constants.items()}
        self._stages: dict[Hashable, _Stage] = {}
        self._inner: dict[Hashable, _StagedGraph] = {}
        self._lock = Lock()

    def run(self, run: _Run, given: Mapping[str, Typed]) -> list[Typed]:
        values, start = ChainMap(dict(given), self._constants), 0
        while start < len(self._graph.nodes):
            version = self._version(start, {name: values[name] for name in self._graph.read_from(start)})
            if model := version.model:
                outputs = run(model, {input.name: values[input.name].value for input in model.signature.inputs})
                values |= {name: replace(y, value=value) for (name, value), y in zip(outputs.items(), version.outputs)}
            else:
                values |= self._step(run, start, values)
            start = version.end
        return [values[name] for name in self._graph.outputs]

    def _step(self, run: _Run, index: int, values: Mapping[str, Typed]) -> dict[str, Typed]:
        node = self._graph.nodes[index]

        def run_inner(attribute: str | None, *arguments: Typed | None) -> list[Typed]:
            with self._lock:
                if (index, attribute) not in self._inner:
                    self._inner[index, attribute] = _StagedGraph(self._graph.inner(node, attribute), self._builder)
            inner = self._inner[index, attribute]
            given = {name: x for name, x in zip(inner._graph.inputs, arguments) if x}
            outer = {name: values[name] for name in inner._graph.captured}
            return inner.run(run, outer | given)

        stepper = step_through_function if self._graph.calls_a_function(node) else STEPPERS[node.op_type]
        with errors_at(f"node {node_name(node)!r} ({node.op_type})"):
            try:
                results = stepper(node, run_inner, *(values[name] if name else None for name in node.input))
            except KernelError as error:
                raise NetwrightError(str(error)) from None
        return dict(zip(node.output, results))

    def _version(self, start: int, values: Mapping[str, Typed]) -> _Version:
        kinds = start, *((value.dtype, value.container, len(value.shape)) for value in values.values())
        with self._lock:
            if kinds not in self._stages:
                self._stages[kinds] = _Stage({name: self._first_sizes(name, x) for name, x in values.items()})
            stage = self._stages[kinds]
            stage.widen_for(values)
            if stage.key(values) not in stage.versions:
                version = self._compile(start, stage, values)
                # Compiling may have found more for the key to hold.
                stage.versions[stage.key(values)] = version
            stage.versions.move_to_end(key := stage.key(values))
            if len(stage.versions) > CACHED_VERSIONS:
                stage.versions.popitem(last=False)
            return stage.versions[key]

    def _first_sizes(self, name: str, value: Typed) -> _Sizes:
        stated = self._inputs[name].sizes if name in self._inputs and not value.container else None
        return value.shape if stated is None else tuple(size if isinstance(size, int) else None for size in stated)

    def _compile(self, start: int, stage: _Stage, values: Mapping[str, Typed]) -> _Version:
        graph, end = self._graph, len(self._graph.nodes)
        while True:
            end = start + 1 if stage.is_alone else end
            try:
                return self._compiled(start, end, stage, values)
            except NeedsBinding as need:
                index, node = graph.producer_of(need.outputs)
                new = need.inputs - stage.bound
                if new and new <= self._inputs.keys():
                    stage.bound |= new
                elif index > start:
                    end = index
                elif graph.calls_a_function(node) or (not domain_of(node) and node.op_type in STEPPERS):
                    return _Version(start + 1)
                elif new or not stage.is_exact:
                    stage.isolate(graph.read_by(start, start + 1), new)
                else:
                    raise NetwrightError(need.cause, need.where) from None

    def _compiled(self, start: int, end: int, stage: _Stage, values: Mapping[str, Typed]) -> _Version:
        def input_for(name: str) -> Input:
            value, default = values[name], self._inputs[name].default if name in self._inputs else None
            sizes = value.shape if stage.is_exact else stage.sizes[name]
            return Input(name, value.dtype, tuple("?" if n is None else n for n in sizes), default, value.container)

        part = self._graph.part(start, end, list(map(input_for, self._graph.read_by(start, end))))
        module = part.to_module(Bindings({name: values[name].value for name in stage.bound}))
        specs = map(spec_of, entry_function(module).function_type.outputs)
        builder = self._builder
        if stage.is_exact:
            # Its shapes may be new in every run, and the reference back end has nothing to compile.
            builder = replace(builder, backend="reference", options=replace(builder.options, places=(), cpu=""))
        return _Version(end, builder.build(module), [Typed(None, spec.dtype, spec.container) for spec in specs])


class StagedModel(CompiledModel):
    def __init__(self, source: OnnxModel, builder: ModelFactory, need: NeedsBinding) -> None:
        super().__init__(source.signature(), builder.options)
        self._source, self._builder = source, builder
        self._reason = need.cause, need.where, need.inputs
        self._open()

    def _open(self) -> None:
        graph = whole_graph(self._source)
        self._graph = _StagedGraph(graph, replace(self._builder, entry=None), self.signature.inputs)

    def __getstate__(self) -> dict[str, Any]:
        """Without the stages, since each has weights of its own."""
        return vars(self) | {"_graph": None}

    @entry_point
    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open()

    def save(self, folder: str | os.PathLike[str], keep_graph: bool | None = None) -> None:
        cause, where, inputs = self._reason
        remedy = "if sizes decide this, state the inputs' shapes and fix them with --dim NAME=N (dims= in Python)"
        if inputs:
            names = ", ".join(map(repr, sorted(inputs)))
            remedy = f"fix the value of {names} with --constant NAME=FILE.npy (constants= in Python)"
        raise NetwrightError(f"{cause}. A folder cannot compile as it runs, so {remedy}", where)

    def _run_stages(self, run: _Run, arrays: list[Held]) -> list[Held]:
        given = {x.name: Typed(value, x.dtype, x.container) for x, value in zip(self.signature.inputs, arrays)}
        return [output.value for output in self._graph.run(run, given)]

    def _execute(self, arrays: list[Held], sizes: dict[str, int]) -> list[Held]:
        made: dict[int, Held] = {}

        def run(model: CompiledModel, inputs: dict[str, Held]) -> dict[str, Held]:
            outputs = model.run(inputs)
            made.clear()
            made.update((id(value), value) for value in outputs.values())
            return outputs

        # What the last stage made shares memory with nothing, unless it is given out twice.
        return [made.pop(id(y)) if id(y) in made else unshared(y) for y in self._run_stages(run, arrays)]

    def _profile(self, arrays: list[Held], sizes: dict[str, int], runs: int) -> list[OpProfile]:
        profiles: list[OpProfile] = []

        def run(model: CompiledModel, inputs: dict[str, Held]) -> dict[str, Held]:
            if model.options is self.options:
                profiles.extend(model.profile(inputs, runs))
            return model.run(inputs)

        self._run_stages(run, arrays)
        return profiles
