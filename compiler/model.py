"""What every back end gives: a model that takes and returns arrays by name."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

from numpy.typing import ArrayLike

from netwright.runtime.arrays import Array
from netwright.runtime.cache import Cache
from netwright.runtime.context import Context
from netwright.runtime.scope import Scope
from netwright.runtime.signature import Signature
from netwright.runtime.threads import blas_threads
from netwright.support.errors import NetwrightError, memory_errors
from netwright.support.locks import delaying_forks

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

CACHED_VERSIONS = 8
"""How many versions for particular sizes or values a model keeps."""


@dataclass(frozen=True)
class Options:
    """See `nw.compile`."""

    threads: int | None = None
    places: tuple[str, ...] = ()
    inference: bool = False
    speculates: bool = field(default=True, kw_only=True)
    """Whether the code may assume that caches grow at their ends."""
    context: Context = field(default_factory=Context)
    cpu: str = ""
    cross_compile: bool = False

    def __post_init__(self) -> None:
        if self.threads is not None and (not isinstance(self.threads, int) or self.threads < 1):
            raise NetwrightError(f"threads must be a positive integer or None, not {self.threads!r}")


@dataclass(frozen=True)
class OpProfile:
    """One kind of work that was done for one node of the source."""

    node: str
    kind: str
    seconds: float
    operations: int
    """Arithmetic operations, a multiply-add being two. 0 for attention or a library kernel, whose work is not known."""


class CompiledModel:
    """A model that is ready to run. `nw.compile` makes one. Threads may share it, and it can be pickled."""

    def __init__(self, signature: Signature, options: Options) -> None:
        self.signature, self.options = signature, options
        self.scope = Scope()
        """Holds the weights, which all runs share."""

    @property
    def context(self) -> Context:
        """Where the model gets its memory. Its allocators may be replaced at any time."""
        return self.options.context

    def _with_context(self, context: Context) -> Self:
        """The same code and weights, which get their memory from `context`."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), options=replace(self.options, context=context))
        return twin

    def run(self, inputs: Mapping[str, ArrayLike], cache: Cache | None = None) -> dict[str, Array]:
        """The outputs by name, in the graph's order. They share memory with nothing, and no input is changed.

        A `cache` keeps the outputs that it names, and supplies the inputs that they feed.
        """
        with delaying_forks(), memory_errors(), blas_threads(self.options.threads):
            if cache is None:
                return self._outputs(*self.signature.bind(inputs))
            if not isinstance(cache, Cache):
                raise NetwrightError(f"the cache must be an nw.Cache, not {type(cache).__name__}")
            return cache._run(self._outputs, self.signature, inputs, self._growing)

    def _outputs(self, arrays: list[Array], sizes: dict[str, int]) -> dict[str, Array]:
        return dict(zip(self.signature.outputs, self._execute(arrays, sizes), strict=True))

    @property
    def _growing(self) -> Mapping[str, str]:
        """The outputs that can grow in place, each with the input for which `_execute` takes a `GrowingTensor`."""
        return {}

    def graph(self) -> "ModuleOp | None":
        """A copy of the `nn` graph that the model was made from, if it has kept one."""
        return None

    def run_in(self, scope: Scope) -> None:
        """Like `run`, with the inputs looked up in `scope` and the outputs put there."""
        inputs = {input.name: scope[input.name] for input in self.signature.inputs if input.name in scope}
        for name, array in self.run(inputs).items():
            scope[name] = array

    def save(self, folder: str | os.PathLike[str], keep_graph: bool | None = None) -> None:
        """Write a Python package that needs only NumPy, and that `nw.compile` opens too.

        `keep_graph` stores the graph, to recompile when a size check fails. By default it is stored if it is small.
        """
        raise NetwrightError("only a model of the numpy or native back end can be saved as a folder")

    def profile(self, inputs: Mapping[str, ArrayLike], runs: int = 10) -> list[OpProfile]:
        """Where the time goes: medians over `runs` runs, in the order of execution."""
        if runs < 1:
            raise NetwrightError(f"a profile needs at least one run, not {runs}")
        with delaying_forks(), memory_errors(), blas_threads(self.options.threads):
            return self._profile(*self.signature.bind(inputs), runs)

    def _execute(self, arrays: list[Array], sizes: dict[str, int]) -> list[Array]:
        raise NotImplementedError

    def _profile(self, arrays: list[Array], sizes: dict[str, int], runs: int) -> list[OpProfile]:
        raise NetwrightError("this back end gives no profile; the numpy back end does")
