"""The graph fusions, in order."""

from xdsl.passes import ModulePass

from netwright.rewrite.pass_manager import Pipeline
from netwright.rewrite.pass_registry import define_pass, parse_pipeline


@define_pass("fuse")
class Fuse(Pipeline):
    """All graph fusions except `fuse-epilogues`. Run `cse` first, since they match repeated uses of one value."""

    def passes(self) -> list[ModulePass]:
        return parse_pipeline(
            # A layer norm holds an RMS norm, and the masked scores of attention may look like an fc.
            "fuse-layer-norm, fuse-rms-norm, fuse-gelu, fuse-silu, fuse-hard-swish,"
            "fuse-softmax, fuse-attention, fuse-fc, fuse-parallel-fc"
        )
