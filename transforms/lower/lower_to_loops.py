"""The way down from graphs, to scalar loops."""

from xdsl.passes import ModulePass

from netwright.rewrite.pass_manager import Pipeline
from netwright.rewrite.pass_registry import define_pass, parse_pipeline
from netwright.transforms.lower.lower import Lower


@define_pass("lower-to-loops")
class LowerToLoops(Pipeline):
    """`lower`, and on to scalar `scf.for` loops."""

    places: tuple[str, ...] = ()
    """Where kernels may run, best first; by default `host`."""

    def passes(self) -> list[ModulePass]:
        return [Lower(self.places), *parse_pipeline("convert-linalg-to-loops")]
