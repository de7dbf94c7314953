"""What every back end gives: a model that takes and returns arrays by name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp

from netwright.ir.functions import defined_functions, entry_function, signature_of
from netwright.ir.specialize import specialize
from netwright.runtime.arrays import Array
from netwright.runtime.context import Context
from netwright.runtime.errors import NetwrightError
from netwright.runtime.scope import Scope
from netwright.runtime.threads import blas_threads

CACHED_SIZES = 8
"""How many versions for particular sizes a model keeps."""

Runner = Callable[[list[Array]], list[Array]]


def isolate(module: ModuleOp, entry: str | None = None) -> ModuleOp:
    """A copy of `module` in which the entry function is the only one with a body."""
    copy = module.clone()
    function = entry_function(copy, entry)
    for other in defined_functions(copy):
        if other is not function:
            copy.body.block.erase_op(other)
    return copy


@dataclass(frozen=True)
class Options:
    """See `nw.compile`."""

    threads: int | None = None
    places: tuple[str, ...] = ()
    inference: bool = False
    context: Context | None = None

    def __post_init__(self) -> None:
        if self.threads is not None and (not isinstance(self.threads, int) or self.threads < 1):
            raise NetwrightError(f"threads must be a positive integer or None, not {self.threads!r}")


class CompiledModel:
    """A model that is ready to run. `nw.compile` makes one."""

    def __init__(self, module: ModuleOp, options: Options) -> None:
        """Takes over `module`, which has one function."""
        self.signature = signature_of(entry_function(module))
        self.options = options
        self.context = options.context or Context()
        self.scope = Scope()
        """Holds the weights, which all runs share."""
        self._module = module
        self._runners = lru_cache(CACHED_SIZES)(self._prepare_for)

    def run(self, inputs: Mapping[str, ArrayLike]) -> dict[str, Array]:
        """The outputs by name, in the graph's order. They share memory with nothing."""
        arrays, sizes = self.signature.bind(inputs)
        arrays = [_read_only(array) for array in arrays]
        try:
            with blas_threads(self.options.threads):
                return dict(zip(self.signature.outputs, self._execute(arrays, sizes), strict=True))
        except MemoryError as error:
            raise NetwrightError(f"the model needs more memory than there is: {error}") from None

    def run_in(self, scope: Scope) -> None:
        """Like `run`, with the inputs looked up in `scope` and the outputs put there."""
        inputs = {input.name: scope[input.name] for input in self.signature.inputs if input.name in scope}
        for name, array in self.run(inputs).items():
            scope[name] = array

    def _execute(self, arrays: list[Array], sizes: dict[str, int]) -> list[Array]:
        """Run a version for exactly these sizes."""
        return self._runners(tuple(sizes.items()))(arrays)

    def _prepare_for(self, sizes: tuple[tuple[str, int], ...]) -> Runner:
        module = self._module.clone()
        specialize(entry_function(module), dict(sizes))
        return self._prepare(module)

    def _prepare(self, module: ModuleOp) -> Runner:
        raise NotImplementedError


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view
