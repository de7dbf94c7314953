"""ONNX models whose ranks or axes depend on their inputs. They are compiled as they run, once for each case."""

import os
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

from netwright.backends.base import CACHED_VERSIONS, CompiledModel, OpProfile
from netwright.backends.building import Builder
from netwright.frontends.onnx import Bindings, NeedsBinding, OnnxModel
from netwright.runtime.arrays import Array
from netwright.runtime.errors import NetwrightError
from netwright.runtime.locks import Lock


def compile_onnx(source: OnnxModel, builder: Builder) -> CompiledModel:
    try:
        module = source.to_module(Bindings())
    except NeedsBinding as need:
        return DeferredModel(source, builder, need)
    return builder.build(module)


class DeferredModel(CompiledModel):
    def __init__(self, source: OnnxModel, builder: Builder, need: NeedsBinding) -> None:
        super().__init__(source.signature(), builder.options)
        self._source = source
        self._builder = builder
        self._reason = need.cause, need.where
        self._bound_inputs: frozenset[str] = frozenset(need.inputs)
        self._binds_shapes = False
        self._versions: OrderedDict[Hashable, CompiledModel] = OrderedDict()
        self._lock = Lock()

    def __getstate__(self) -> dict[str, Any]:
        """Only the version that ran last goes along, since each has weights of its own."""
        with self._lock:
            return vars(self) | {"_versions": OrderedDict(list(self._versions.items())[-1:])}

    def save(self, folder: str | os.PathLike[str], keep_graph: bool | None = None) -> None:
        cause, where = self._reason
        remedy = "state the inputs' shapes in the model, and fix their sizes with --dim NAME=N (dims= in Python)"
        if self._bound_inputs:
            names = ", ".join(map(repr, sorted(self._bound_inputs)))
            remedy = f"fix the value of {names} with --constant NAME=FILE.npy (constants= in Python)"
        raise NetwrightError(f"{cause}. A folder cannot compile as it runs, so {remedy}", where)

    def _execute(self, arrays: list[Array], sizes: dict[str, int]) -> list[Array]:
        version, inputs = self._select(arrays)
        return list(version.run(inputs).values())

    def _profile(self, arrays: list[Array], sizes: dict[str, int], runs: int) -> list[OpProfile]:
        version, inputs = self._select(arrays)
        return version.profile(inputs, runs)

    def _select(self, arrays: list[Array]) -> tuple[CompiledModel, dict[str, Array]]:
        inputs = {input.name: array for input, array in zip(self.signature.inputs, arrays)}
        with self._lock:
            return self._version_for(inputs), inputs

    def _version_for(self, inputs: dict[str, Array]) -> CompiledModel:
        while True:
            values = {name: inputs[name] for name in sorted(self._bound_inputs)}
            shapes = {name: array.shape for name, array in inputs.items() if self._binds_shapes}
            key = tuple((name, x.shape, x.tobytes()) for name, x in values.items()), tuple(shapes.values())
            try:
                if key not in self._versions:
                    self._versions[key] = self._builder.build(self._source.to_module(Bindings(values, shapes)))
                break
            except NeedsBinding as need:
                if not need.inputs <= self._bound_inputs:
                    self._bound_inputs |= need.inputs
                elif not self._binds_shapes:
                    self._binds_shapes = True
                else:
                    raise NetwrightError(need.cause, need.where) from None
        self._versions.move_to_end(key)
        if len(self._versions) > CACHED_VERSIONS:
            self._versions.popitem(last=False)
        return self._versions[key]
