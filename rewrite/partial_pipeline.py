"""A pipeline with some of its passes left out."""

from collections.abc import Iterable, Iterator

from xdsl.passes import ModulePass

from netwright.rewrite.pass_manager import Pipeline
from netwright.support.errors import unknown_name


def _with_lineage(passes: Iterable[ModulePass], outer: tuple[str, ...]) -> Iterator[tuple[ModulePass, tuple[str, ...]]]:
    for step in passes:
        names = (*outer, step.name)
        yield from _with_lineage(step.passes(), names) if isinstance(step, Pipeline) else [(step, names)]


def without(passes: Iterable[ModulePass], skipped: Iterable[str]) -> list[ModulePass]:
    """The name of a pipeline stands for all its passes."""
    steps, unwanted = list(_with_lineage(passes, ())), set(skipped)
    known = dict.fromkeys(name for _, names in steps for name in names)
    if unknown := unwanted - known.keys():
        raise unknown_name("pass to skip", min(unknown), known)
    return [step for step, names in steps if unwanted.isdisjoint(names)]
