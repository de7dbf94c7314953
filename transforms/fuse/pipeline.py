"""The graph fusions, in order."""

from dataclasses import dataclass

from xdsl.passes import ModulePass

from netwright.transforms.manager import Pipeline
from netwright.transforms.registry import parse_pipeline


@dataclass(frozen=True)
class Fuse(Pipeline):
    """The fusions of graph ops. They look for one value in several places, so run `cse` first."""

    name = "fuse"

    def passes(self) -> list[ModulePass]:
        return parse_pipeline("fuse-layer-norm, fuse-gelu, fuse-fc")
