"""What every back end gives: a model that takes and returns arrays by name."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp

from netwright.ir.functions import defined_functions, entry_function, signature_of
from netwright.ir.specialize import specialize
from netwright.runtime.arrays import Array
from netwright.runtime.errors import NetwrightError

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

CACHED_SIZES = 8
"""How many versions for particular sizes a model keeps."""

Runner = Callable[[list[Array]], list[Array]]


@cache
def _thread_pools() -> "ThreadpoolController":
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def isolate(module: ModuleOp, entry: str | None = None) -> ModuleOp:
    """A copy of `module` in which the entry function is the only one with a body."""
    copy = module.clone()
    function = entry_function(copy, entry)
    for other in defined_functions(copy):
        if other is not function:
            copy.body.block.erase_op(other)
    return copy


class CompiledModel:
    """A model that is ready to run. `nw.compile` makes one."""

    def __init__(self, module: ModuleOp, threads: int | None = None) -> None:
        """Takes over `module`, which has one function."""
        if threads is not None and (not isinstance(threads, int) or threads < 1):
            raise NetwrightError(f"threads must be a positive integer or None, not {threads!r}")
        self.signature = signature_of(entry_function(module))
        self.threads = threads
        self._module = module
        self._runners = lru_cache(CACHED_SIZES)(self._prepare_for)

    def run(self, inputs: Mapping[str, ArrayLike]) -> dict[str, Array]:
        """The outputs by name, in the graph's order. They share memory with nothing."""
        arrays, sizes = self.signature.bind(inputs)
        arrays = [_read_only(array) for array in arrays]
        try:
            with self._thread_limit():
                return dict(zip(self.signature.outputs, self._execute(arrays, sizes), strict=True))
        except MemoryError as error:
            raise NetwrightError(f"the model needs more memory than there is: {error}") from None

    def _thread_limit(self) -> AbstractContextManager[object]:
        return nullcontext() if self.threads is None else _thread_pools().limit(limits=self.threads, user_api="blas")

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
