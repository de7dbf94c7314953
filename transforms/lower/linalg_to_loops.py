"""xDSL's lowering of nests to loops, under our driver so that locations survive."""

from dataclasses import dataclass

from xdsl.pattern_rewriter import RewritePattern
from xdsl.transforms.convert_linalg_to_loops import LowerLinalgStructuredOpPattern

from netwright.transforms.driver import PatternPass


@dataclass(frozen=True)
class ConvertLinalgToLoops(PatternPass):
    """Turn linalg on memrefs into scalar `scf.for` loops."""

    name = "convert-linalg-to-loops"

    def patterns(self) -> list[RewritePattern]:
        return [LowerLinalgStructuredOpPattern()]
