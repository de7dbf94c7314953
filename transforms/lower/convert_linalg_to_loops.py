"""xDSL's lowering of linalg to loops, under our driver so that locations survive."""

from xdsl.pattern_rewriter import RewritePattern
from xdsl.transforms.convert_linalg_to_loops import LowerLinalgStructuredOpPattern

from netwright.rewrite.driver import PatternPass
from netwright.rewrite.pass_registry import define_pass


@define_pass("convert-linalg-to-loops")
class ConvertLinalgToLoops(PatternPass):
    """Turn linalg on memrefs into scalar `scf.for` loops."""

    def patterns(self) -> list[RewritePattern]:
        return [LowerLinalgStructuredOpPattern()]
