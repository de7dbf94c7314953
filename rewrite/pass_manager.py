"""Running passes in order, with the IR verified after each."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.utils.exceptions import DiagnosticException

from netwright.dialects import new_context
from netwright.ir.functions import native_functions
from netwright.ir.verify import check_dominance, verify
from netwright.ir.versions import incompatibility
from netwright.rewrite.nested_pass import nested, unnested
from netwright.support.errors import NetwrightError, OwnFault
from netwright.support.registry import ENTRIES, is_ours

Observer: TypeAlias = Callable[[ModulePass, ModuleOp, float], None]
"""Called after each pass, with the module and the seconds that the pass took."""


@dataclass(frozen=True)
class Pipeline(ModulePass):
    """A pass that stands for a list of passes."""

    def passes(self) -> Sequence[ModulePass]:
        raise NotImplementedError

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        run_passes(op, self.passes(), context=ctx)


def flatten(passes: Iterable[ModulePass]) -> Iterator[ModulePass]:
    for anchors, step in map(unnested, passes):
        for leaf in flatten(step.passes()) if isinstance(step, Pipeline) else [step]:
            inner, leaf = unnested(leaf)
            yield nested(anchors + inner, leaf)


def check_compatible(step: type[ModulePass]) -> None:
    if reason := incompatibility(getattr(step, "COMPATIBLE_WITH", ())):
        raise NetwrightError(f"pass '{step.name}' cannot run: it needs {reason}")


def run_passes(
    module: ModuleOp,
    passes: Iterable[ModulePass],
    *,
    context: Context | None = None,
    check: Callable[[ModuleOp], None] | None = verify,
    observers: Sequence[Observer] = (),
) -> None:
    """Change `module` in place, and `check` it after each pass."""
    context = context or new_context()
    steps = list(flatten(passes))
    kinds = [type(unnested(step)[1]) for step in steps]
    for kind in kinds:
        check_compatible(kind)
    for step, kind in zip(steps, kinds):
        start = time.perf_counter()
        _apply(step, context, module)
        seconds = time.perf_counter() - start
        if check:
            try:
                check(module)
            except NetwrightError as error:
                fault = OwnFault if kind.__module__.startswith("netwright.") else NetwrightError
                raise fault(f"pass '{step.name}' left invalid IR: {error.message}", error.where) from None
        for observe in observers:
            observe(step, module, seconds)


def run_quickly(module: ModuleOp, passes: Iterable[ModulePass], *, is_from_graph: bool = False) -> None:
    """Verify in full only at the end: doing so after each pass would double the time to compile.

    Where a plugin has a hand in it, a cycle is caught at once, since the next pass might follow it for ever.
    Otherwise the native functions that come from a graph, which are most of the ops, are left to LLVM's verifier.
    """
    steps = list(flatten(passes))
    modules = {*(type(unnested(step)[1]).__module__ for step in steps), *(entry.module for entry in list(ENTRIES))}
    is_all_ours = all(map(is_ours, modules))
    run_passes(module, steps, check=None if is_all_ours else check_dominance)
    verify(module, set(native_functions(module).values()) if is_all_ours and is_from_graph else ())


def _apply(step: ModulePass, context: Context, module: ModuleOp) -> None:
    try:
        step.apply(context, module)
    except NetwrightError:
        raise
    except (DiagnosticException, NotImplementedError) as error:  # How xDSL's own passes refuse their input.
        raise NetwrightError(f"pass '{step.name}' failed: {error}") from error
    except Exception as error:
        error.add_note(f"in pass '{step.name}'")
        raise
