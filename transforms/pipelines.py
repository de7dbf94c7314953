"""The named lists of passes."""

from dataclasses import dataclass

from xdsl.passes import ModulePass

from netwright.transforms.manager import Pipeline
from netwright.transforms.registry import parse_pipeline


@dataclass(frozen=True)
class Optimize(Pipeline):
    """The default graph passes."""

    name = "optimize"

    def passes(self) -> list[ModulePass]:
        # The fusions look for one value in several places, so CSE comes before them.
        return parse_pipeline(
            "dce, fold-shapes, fold-constants, canonicalize, cse,"
            "fold-batch-norm, fuse-layer-norm, fuse-gelu, fuse-fc,"
            "fold-constants, cse"
        )


@dataclass(frozen=True)
class Lower(Pipeline):
    """From `nn` to linalg on planned buffers, the level that back ends run."""

    name = "lower"

    def passes(self) -> list[ModulePass]:
        return parse_pipeline("convert-nn-to-linalg, fuse-elementwise, pack-windows, bufferize, plan-memory")


@dataclass(frozen=True)
class LowerToLoops(Pipeline):
    """`lower`, and on to scalar `scf.for` loops."""

    name = "lower-to-loops"

    def passes(self) -> list[ModulePass]:
        return parse_pipeline("lower, convert-linalg-to-loops")
