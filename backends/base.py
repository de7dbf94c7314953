"""What every back end gives: a model that takes and returns arrays by name."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp

from netwright.dialects.nn.opaque import check_runnable
from netwright.ir.functions import defined_functions, entry_function
from netwright.runtime.arrays import Array
from netwright.runtime.context import Context
from netwright.runtime.errors import NetwrightError
from netwright.runtime.scope import Scope
from netwright.runtime.signature import Signature
from netwright.runtime.threads import blas_threads

CACHED_VERSIONS = 8
"""How many versions for particular sizes or values a model keeps."""


def isolate(module: ModuleOp, entry: str | None = None) -> ModuleOp:
    """A copy of `module` in which the entry function is the only one with a body, and can be run."""
    copy = module.clone()
    function = entry_function(copy, entry)
    for other in defined_functions(copy):
        if other is not function:
            copy.body.block.erase_op(other)
    check_runnable(function)
    return copy


@dataclass(frozen=True)
class Options:
    """See `nw.compile`."""

    threads: int | None = None
    places: tuple[str, ...] = ()
    inference: bool = False
    context: Context = field(default_factory=Context)

    def __post_init__(self) -> None:
        if self.threads is not None and (not isinstance(self.threads, int) or self.threads < 1):
            raise NetwrightError(f"threads must be a positive integer or None, not {self.threads!r}")


class CompiledModel:
    """A model that is ready to run. `nw.compile` makes one."""

    def __init__(self, signature: Signature, options: Options) -> None:
        self.signature, self.options = signature, options
        self.scope = Scope()
        """Holds the weights, which all runs share."""

    @property
    def context(self) -> Context:
        """Where the model gets its memory. Its allocators may be replaced at any time."""
        return self.options.context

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
        raise NotImplementedError


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view
