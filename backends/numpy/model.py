"""Compiling a module to Python, and running that."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from netwright.backends.base import CACHED_VERSIONS, CompiledModel, Options
from netwright.backends.numpy.source import Source, generate
from netwright.ir.functions import entry_function, is_graph, signature_of
from netwright.ir.specialize import specialize
from netwright.runtime.arrays import Array
from netwright.runtime.errors import NetwrightError
from netwright.runtime.scope import Scope
from netwright.transforms.lower.pipeline import Lower
from netwright.transforms.manager import run_quickly
from netwright.transforms.optimize import Optimize

Runner = Callable[[list[Array]], list[Array]]


class GuardFailed(NetwrightError):
    """The code was compiled on an assumption about sizes that these inputs break."""


def compile_to_source(module: ModuleOp, options: Options) -> Source:
    """Take `module` the rest of the way down, in place, from whichever level it is at."""
    if is_graph(entry_function(module)):
        run_quickly(module, [Optimize(options.inference), Lower(options.places)])
    elif options.places or options.inference:
        raise NetwrightError("this IR is lowered already, so its places and asserts can no longer be changed")
    else:
        run_quickly(module, [Lower()])
    return generate(entry_function(module))


class NumpyModel(CompiledModel):
    """One version serves all sizes. Only inputs that fail one of its guards get a version of their own."""

    def __init__(self, module: ModuleOp, options: Options) -> None:
        """Takes over `module`, which has one function."""
        super().__init__(signature_of(entry_function(module)), options)
        self._module, self._version_for = module, lru_cache(CACHED_VERSIONS)(self._compile_for)
        source = compile_to_source(module.clone(), options)
        self.source = source.text
        self._general = self._load(source, self.scope)

    def _execute(self, arrays: list[Array], sizes: dict[str, int]) -> list[Array]:
        try:
            return self._general(arrays)
        except GuardFailed as error:
            if not sizes or not is_graph(entry_function(self._module)):
                error.message += f", but the inputs have {sizes}" if sizes else ""
                raise
        return self._version_for(tuple(sizes.items()))(arrays)

    def _compile_for(self, sizes: tuple[tuple[str, int], ...]) -> Runner:
        module = self._module.clone()
        specialize(entry_function(module), dict(sizes))
        return self._load(compile_to_source(module, self.options), self.scope.child())

    def _load(self, source: Source, scope: Scope) -> Runner:
        names: dict[str, Any] = {}
        exec(compile(source.text, "<netwright>", "exec"), names)
        main, context = names["main"], self.context
        weight_names = [f"weights[{index}]" for index in range(len(source.weights))]
        for name, weight in zip(weight_names, source.weights):
            scope[name] = weight

        def run(arrays: list[Array]) -> list[Array]:
            weights = [scope[name].numpy() for name in weight_names]
            try:
                outputs: list[Array] = main(
                    *arrays, weights=weights, allocator=context.device, output_allocator=context.host
                )
            except names.get("SizeError", ()) as error:
                raise GuardFailed(*error.args) from None
            except names.get("ModelError", ()) as error:
                raise NetwrightError(*error.args) from None
            except (ValueError, IndexError, ZeroDivisionError) as error:
                # Lowered IR can be written by hand, and nothing verifies its dynamic sizes.
                raise NetwrightError(f"the lowered code failed: {error}") from error
            return [output if output.flags.writeable else output.copy() for output in outputs]

        return run
