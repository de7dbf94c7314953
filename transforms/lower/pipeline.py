"""The way down from graphs."""

from dataclasses import dataclass

from xdsl.passes import ModulePass

from netwright.runtime.places import ANY, parse_places
from netwright.transforms.manager import Pipeline
from netwright.transforms.registry import parse_pipeline


@dataclass(frozen=True)
class Lower(Pipeline):
    """From `nn` to linalg on planned buffers, the level that back ends run."""

    name = "lower"
    places: tuple[str, ...] = ()

    def passes(self) -> list[ModulePass]:
        from netwright.transforms.place.select_kernels import SelectKernels

        is_layout_free = all(place.layout == ANY for place in parse_places(self.places))
        return [
            *parse_pipeline("precompute-weights" + ", choose-layouts" * is_layout_free),
            SelectKernels(self.places),
            *parse_pipeline("convert-nn-to-linalg, fuse-elementwise, pack-windows, repeat-rows"),
            *parse_pipeline("bufferize, plan-memory"),
        ]


@dataclass(frozen=True)
class LowerToLoops(Pipeline):
    """`lower`, and on to scalar `scf.for` loops."""

    name = "lower-to-loops"
    places: tuple[str, ...] = ()

    def passes(self) -> list[ModulePass]:
        return [Lower(self.places), *parse_pipeline("convert-linalg-to-loops")]
