"""The named lists of passes."""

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
        # The fusions look for one value in several places, so CSE comes before them.
        return parse_pipeline(
            "remove-asserts," * self.inference + "prune-control-edges, dce,"
            "fold-shapes, fold-constants, canonicalize, cse,"
            "adaptive-pool2d-convert-global, fold-batch-norm, fuse-layer-norm, fuse-gelu, fuse-fc,"
            "fold-constants, cse"
        )


@dataclass(frozen=True)
class Lower(Pipeline):
    """From `nn` to linalg on planned buffers, the level that back ends run."""

    name = "lower"
    places: tuple[str, ...] = ()

    def passes(self) -> list[ModulePass]:
        from netwright.transforms.place.select_kernels import SelectKernels

        steps = parse_pipeline("convert-nn-to-linalg, fuse-elementwise, pack-windows, bufferize, plan-memory")
        return [SelectKernels(self.places), *steps]


@dataclass(frozen=True)
class LowerToLoops(Pipeline):
    """`lower`, and on to scalar `scf.for` loops."""

    name = "lower-to-loops"
    places: tuple[str, ...] = ()

    def passes(self) -> list[ModulePass]:
        return [Lower(self.places), *parse_pipeline("convert-linalg-to-loops")]
