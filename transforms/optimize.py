"""The default graph passes, in order."""

from xdsl.passes import ModulePass

from netwright.rewrite.pass_manager import Pipeline
from netwright.rewrite.pass_registry import define_pass, parse_pipeline, passes_at

_ELIMINATE = """
    canonicalize, eliminate-broadcasts, fold-constants, eliminate-constant-conditions, eliminate-neutral-operands,
    eliminate-casts, eliminate-slices, eliminate-concats, canonicalize, eliminate-regrouping, eliminate-reshapes
"""
_FOLD = "fold-clips, fold-pads, fold-matmul-transposes, fold-output-scales, fold-batch-norm"

# Equal weights merge only after the folds, which leave a shared weight alone.
_BEFORE_FUSION = f"{_ELIMINATE}, {_FOLD}, adaptive-pool2d-convert-global, cse, {_ELIMINATE}"

# These passes would take apart the shapes that the fusions match: the last factor of a GELU could join the next fc.
_AFTER_FUSION = f"""
    eliminate-reshapes, sink-transposes, eliminate-unit-axes, {_ELIMINATE}, {_FOLD}, fold-output-scales,
    fold-input-scales, fold-constant-chains, eliminate-neutral-operands, cse, dce
"""


@define_pass("optimize")
class Optimize(Pipeline):
    """The default graph passes."""

    inference: bool = False
    """Also remove asserts."""

    def passes(self) -> list[ModulePass]:
        first = "convert-linalg-to-nn, " + "remove-asserts, " * self.inference + "prune-control-edges, dce, fold-shapes"
        return [
            *parse_pipeline(first),
            *passes_at("start"),
            *parse_pipeline(_BEFORE_FUSION),
            *passes_at("before-fusion"),
            *parse_pipeline("fuse"),
            *passes_at("after-fusion"),
            *parse_pipeline(_AFTER_FUSION),
            *passes_at("end"),
            *parse_pipeline("fuse-epilogues"),
        ]
