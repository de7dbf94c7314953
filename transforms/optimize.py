"""The default graph passes, in order."""

from dataclasses import dataclass

from xdsl.passes import ModulePass

from netwright.transforms.manager import Pipeline
from netwright.transforms.registry import parse_pipeline


@dataclass(frozen=True)
class Optimize(Pipeline):
    """The default graph passes."""

    name = "optimize"
    inference: bool = False
    """Also remove asserts."""

    def passes(self) -> list[ModulePass]:
        return parse_pipeline(
            "remove-asserts," * self.inference + "prune-control-edges, dce,"
            "fold-shapes, fold-constants, canonicalize, cse,"
            "adaptive-pool2d-convert-global, fold-batch-norm, fuse,"
            "fold-constants, cse"
        )
