"""A model that runs generated Python, which may call native code.

It imports the compiler, and xDSL, only when a guard fails or a profile is asked for.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from netwright.compiler.backends import BACKENDS
from netwright.compiler.folder_writer import is_cheap, write_folder
from netwright.compiler.lazy_module import LazyModule
from netwright.compiler.model import CACHED_VERSIONS, CompiledModel, OpProfile, Options
from netwright.runtime.arrays import Array, DType, read_only
from netwright.runtime.cache import as_plain
from netwright.runtime.cpus import CPUS, runs_here
from netwright.runtime.folder import Folder, StoredModule, read_folder
from netwright.runtime.program import GuardFailed, Program
from netwright.runtime.signature import Signature
from netwright.runtime.tensor import Tensor
from netwright.support.errors import NetwrightError
from netwright.support.locks import delaying_forks

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

    from netwright.compiler.reference_backend import ReferenceModel

_Sizes: TypeAlias = tuple[tuple[str, int], ...]


class GeneratedModel(CompiledModel):
    """One version serves all sizes. Only inputs that fail one of its guards get a version of their own."""

    def __init__(
        self,
        signature: Signature,
        options: Options,
        program: Program,
        weights: Sequence[Array],
        module: LazyModule | None,
    ) -> None:
        """`module` is what `program` was compiled from."""
        super().__init__(signature, options)
        self._program = program
        self._weight_names = [f"weights[{index}]" for index in range(len(weights))]
        for name, weight in zip(self._weight_names, weights):
            self.scope[name] = weight
        self._set_module(module)

    def _set_module(self, module: LazyModule | None) -> None:
        self._module, self._graph = module, module if module and module.is_graph else None
        self._views: tuple[list[Tensor | None], list[Array]] = [], []
        # Not methods: a cycle would hold the weights and the arena until the collector runs.
        self._version_for = lru_cache(CACHED_VERSIONS)(partial(_compile_for, self._graph, self.options))
        self._speculates = cache(partial(_has_speculation, self._graph))
        self._reference = cache(partial(_reference_model, self._graph, self.options))

    @property
    def source(self) -> str:
        """The generated Python."""
        return self._program.text

    @delaying_forks()
    def save(self, folder: str | os.PathLike[str], keep_graph: bool | None = None) -> None:
        if keep_graph and not self._graph:
            raise NetwrightError("this model has no graph to keep; compile it from its source")
        options, kept = self.options, self._graph if keep_graph else self._fallback()
        if kept and keep_graph is None and not is_cheap(kept.released_bytes(), self._weights()):
            keep_graph = False
        graph = kept.stored() if kept and keep_graph is not False else None
        contents = Folder(self.signature, self._program, self._weights(), options.places, options.inference, graph)
        write_folder(Path(folder), contents, keep_graph)

    def graph(self) -> "ModuleOp | None":
        return self._graph.copy() if self._graph else None

    def _weights(self) -> list[Array]:
        """The same arrays from run to run, until one is replaced in the scope."""
        tensors, (known, views) = list(map(self.scope.local.get, self._weight_names)), self._views
        if tensors != known:
            views = [read_only(self.scope[name].numpy()) for name in self._weight_names]
            self._views = tensors, views
        return views

    def _fallback(self) -> LazyModule | None:
        """The graph, if some inputs could need a version of their own."""
        return self._graph if self._program.has_guards and (self.signature.size_names or self._speculates()) else None

    @property
    def _growing(self) -> Mapping[str, str]:
        growing: Mapping[str, str] = self._program.names.get("GROWING", {})
        return growing

    def _execute(self, arrays: list[Array], sizes: dict[str, int]) -> list[Array]:
        try:
            return self._program.run(arrays, self._weights(), self.context)
        except GuardFailed as error:
            # What grows in place is for the first version alone, and has not told its sizes.
            arrays, sizes = self.signature.bind({x.name: as_plain(y) for x, y in zip(self.signature.inputs, arrays)})
            if not self._graph:
                raise error.at(sizes) from None
            printed = error.prints
        except (TypeError, LookupError, AttributeError, ArithmeticError) as error:
            # IR that came lowered may give NumPy, or a kernel, any arguments. From a graph, that is a fault of ours.
            if self._graph or not self._module:
                raise
            raise NetwrightError(f"the lowered code failed: {error}") from error
        for fixed in [()] * self._speculates() + _specializations(sizes):
            if (version := self._version_for(fixed)) is None:
                break
            try:
                return version[0].run(arrays, version[1], self.context, printed)
            except GuardFailed as error:
                printed = max(printed, error.prints)
        # The interpreter checks only the ops that run.
        return self._reference().run_after_prints(arrays, printed)

    def _profile(self, arrays: list[Array], sizes: dict[str, int], runs: int) -> list[OpProfile]:
        from netwright.compiler.profile import profile

        if self._module is None:
            raise NetwrightError(
                "a profile needs the graph, which was not kept; use --keep-graph, or the model's source"
            )
        others = [()] * self._speculates() + _specializations(sizes) if self._fallback() else []
        for fixed, speculates in [((), True), *((each, False) for each in others)]:
            try:
                options = replace(self.options, speculates=speculates)
                return profile(self._module.copy(dict(fixed)), options, arrays, runs)
            except GuardFailed as error:
                failure = error.at(sizes)
        raise failure

    def __getstate__(self) -> dict[str, Any]:
        state = {name: vars(self)[name] for name in ("signature", "options", "scope", "_program", "_weight_names")}
        if graph := self._fallback():
            # Most of the graph's weights are the program's too, and are pickled once.
            tensors = {_memory(x.numpy()): x for x in self.scope.local.values() if x.numpy().flags.c_contiguous}
            stored = graph.stored()
            weights: dict[str, Any] = {
                key: _SameMemory(tensors[_memory(array)], array) if _memory(array) in tensors else array
                for key, array in stored.weights.items()
            }
            state["graph"] = StoredModule(stored.text, weights)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        graph = state.pop("graph", None)
        vars(self).update(state)
        self._set_module(graph and LazyModule(graph))


def open_folder(path: Path, options: Options) -> CompiledModel:
    folder = read_folder(path, options.threads)
    options = replace(options, places=folder.places, inference=folder.inference)
    graph = LazyModule(folder.graph) if folder.graph else None
    try:
        folder.program.load()
    except NetwrightError:
        if graph is None:
            raise
        return _compile_for_this_machine(graph, options)
    return GeneratedModel(folder.signature, options, folder.program, folder.weights, graph)


def _compile_for_this_machine(graph: LazyModule, options: Options) -> CompiledModel:
    """For a folder whose machine code cannot run here."""
    has_native = find_spec("llvmlite") is not None and any(map(runs_here, CPUS.values()))
    return BACKENDS["native" if has_native else "numpy"](graph.copy(), replace(options, places=()))


def _compile_for(graph: LazyModule | None, options: Options, sizes: _Sizes) -> tuple[Program, list[Array]] | None:
    """None if these sizes are wrong for an op that may never run."""
    from netwright.compiler.code_generation import compile_to_source
    from netwright.dialects import nn

    assert graph is not None
    try:
        source = compile_to_source(graph.copy(dict(sizes)), replace(options, speculates=False))
    except NetwrightError:
        if any(isinstance(op, nn.IfOp | nn.LoopOp | nn.WhileOp) for op in graph.copy().walk()):
            return None
        raise
    return source.program(options.threads), source.weights


def _has_speculation(graph: LazyModule | None) -> bool:
    """Whether the first version assumed something of the data, so that one which does not may serve all sizes."""
    if graph is None:
        return False
    from netwright.transforms.lower.assume_appended_caches import may_append

    return any(map(may_append, graph.copy().walk()))


def _reference_model(graph: LazyModule | None, options: Options) -> "ReferenceModel":
    from netwright.compiler.reference_backend import ReferenceModel

    assert graph is not None
    return ReferenceModel(graph.copy(), replace(options, places=(), cpu=""))


def _specializations(sizes: dict[str, int]) -> list[_Sizes]:
    """Most guards fail because an axis broadcasts or is empty, and one version then serves all other sizes."""
    degenerate = tuple((name, size) for name, size in sizes.items() if size <= 1)
    return list(filter(None, dict.fromkeys([degenerate, tuple(sizes.items())])))


def _memory(array: Array) -> tuple[int, int]:
    return array.ctypes.data, array.nbytes


class _SameMemory:
    """Unpickles as an array like `array` that views `tensor`."""

    def __init__(self, tensor: Tensor, array: Array) -> None:
        self._arguments = tensor, array.dtype, array.shape

    def __reduce__(self) -> tuple[Callable[..., Array], tuple[object, ...]]:
        return _view_of, self._arguments


def _view_of(tensor: Tensor, dtype: DType, shape: tuple[int, ...]) -> Array:
    return tensor.numpy().reshape(-1).view(np.uint8).view(dtype).reshape(shape)
