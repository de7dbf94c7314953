"""The default graph passes, in order."""

from dataclasses import dataclass

from xdsl.passes import ModulePass

from netwright.ir.additions import add, find_plugins
from netwright.runtime.errors import NetwrightError, unknown_name
from netwright.transforms.manager import Pipeline
from netwright.transforms.registry import parse_pipeline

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

_JOINED: dict[str, dict[str, ModulePass]] = {"start": {}, "before-fusion": {}, "after-fusion": {}, "end": {}}
"""The passes of plugins, by stage and name."""


def join_optimize(cls: type[ModulePass], stage: str) -> None:
    if stage not in _JOINED:
        raise unknown_name("stage", stage, _JOINED)
    if cls.required_fields():
        raise NetwrightError(f"'{cls.name}' joins `optimize`, so each of its options needs a default")
    add(_JOINED[stage], cls.name, cls(), f"'{cls.name}' at the stage {stage} of optimize", cls.__module__)


@dataclass(frozen=True)
class Optimize(Pipeline):
    """The default graph passes."""

    name = "optimize"
    inference: bool = False
    """Also remove asserts."""

    def passes(self) -> list[ModulePass]:
        first = "remove-asserts, " * self.inference + "prune-control-edges, dce, fold-shapes"
        find_plugins()
        return [
            *parse_pipeline(first),
            *_JOINED["start"].values(),
            *parse_pipeline(_BEFORE_FUSION),
            *_JOINED["before-fusion"].values(),
            *parse_pipeline("fuse"),
            *_JOINED["after-fusion"].values(),
            *parse_pipeline(_AFTER_FUSION),
            *_JOINED["end"].values(),
            *parse_pipeline("fuse-epilogues"),
        ]
