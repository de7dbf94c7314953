"""What `netwright.testing` gives."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, TypeAlias

from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from netwright.api import models
from netwright.api.tracing import TypeLike, trace
from netwright.checking.baseline import SIZES, Baseline, NothingCompared, ResultsDiffer
from netwright.checking.differences import Tolerances, difference, magnitudes
from netwright.checking.prove import campaign
from netwright.checking.prove.reports import PatternReport
from netwright.ir.functions import entry_points
from netwright.rewrite.pass_manager import run_passes
from netwright.runtime.arrays import Array
from netwright.text.printer import module_text
from netwright.transforms import parse_pipeline

Graph: TypeAlias = ModuleOp | Callable[..., Any]
Passes: TypeAlias = str | ModulePass | Sequence[ModulePass]


def _steps(passes: Passes) -> Sequence[ModulePass]:
    return parse_pipeline(passes) if isinstance(passes, str) else [passes] if isinstance(passes, ModulePass) else passes


def _tolerances(tolerance: float | None) -> Tolerances:
    return Tolerances() if tolerance is None else Tolerances.everywhere(tolerance)


def assert_close(actual: Array, expected: Array, name: str = "the result", tolerance: float | None = None) -> None:
    """Types, shapes, integers, infinities and NaNs must be equal. `tolerance` is a fraction of the largest value."""
    allowed = _tolerances(tolerance).of(expected.dtype) * magnitudes(expected).max(initial=0)
    if found := difference(actual, expected, allowed):
        raise AssertionError(f"{name} {found.text}")


def assert_same_numbers(
    before: ModuleOp,
    after: ModuleOp,
    *,
    inputs: Mapping[str, ArrayLike] | None = None,
    sizes: Sequence[int] = SIZES,
    tolerance: float | None = None,
) -> None:
    """Each function of `after` must give the results of `before`; see `netwright.checking.Baseline`."""
    for name in (function.sym_name.data for function in entry_points(before)):
        try:
            Baseline(before, inputs, sizes=sizes, tolerances=_tolerances(tolerance), entry=name).check(after)
        except (ResultsDiffer, NothingCompared) as error:
            raise AssertionError(str(error)) from None


def assert_equal(actual: ModuleOp, expected: ModuleOp) -> None:
    """The two modules must be equal as graphs, as `nw.equal` compares them."""
    if (found := models.difference(actual, expected)) is not None:
        raise AssertionError(f"the graph (<) is not the expected one (>): {found}")


def assert_rewrites(
    before: Graph,
    passes: Passes,
    after: Graph,
    *types: TypeLike,
    inputs: Mapping[str, ArrayLike] | None = None,
    tolerance: float | None = None,
) -> ModuleOp:
    """`passes` must turn `before` into the graph `after`, and keep its numbers. Gives the result.

    Each of the two is a module, or a function that is traced on `types`.
    """
    source, expected = (models.load(g) if isinstance(g, ModuleOp) else trace(g, *types) for g in (before, after))
    result = source.clone()
    run_passes(result, _steps(passes))
    assert_equal(result, expected)
    assert_same_numbers(source, result, inputs=inputs, tolerance=tolerance)
    return result


def prove(
    graph: Graph | str | PathLike[str],
    passes: Passes,
    *types: TypeLike,
    variants: int = campaign.VARIANTS,
    seed: int = 0,
) -> list[PatternReport]:
    """No pattern of `passes` may be wrong on a graph near this one, as in `netwright prove`. Says what was shown.

    `graph` is a module, a file, or a function that is traced on `types`.
    """
    module = trace(graph, *types) if callable(graph) else models.load(graph, keep_nodes=False)
    reports = []
    for report in campaign.prove(module, _steps(passes), variants=variants, seed=seed):
        if report.counter_example:
            raise AssertionError("\n".join([*report.lines(), module_text(report.counter_example.case.module)]))
        reports.append(report)
    return reports
