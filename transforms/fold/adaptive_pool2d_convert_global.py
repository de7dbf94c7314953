"""An adaptive pool with one output cell covers the whole input: it is a global pool."""

from typing import ClassVar

from netwright.dialects import nn
from netwright.ir.versions import EQ, Compatibility
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, ensure, pattern


@pattern(exact=False)
def one_adaptive_cell_is_global(pool: nn.Pool2dOp) -> Replacement:
    ensure(pool.adaptive, "the pool is not adaptive")
    ensure(pool.ksize == (1, 1), "the output has more than one cell")
    return pool.rebuilt(pool.x, adaptive=False, global_pooling=True)


@define_pass("adaptive-pool2d-convert-global")
class AdaptivePool2dConvertGlobal(PatternPass):
    """Turn adaptive pooling to 1x1 into global pooling."""

    COMPATIBLE_WITH: ClassVar[Compatibility] = [[EQ(nn.Pool2dOp, 0)]]

    def patterns(self) -> list[Pattern]:
        return [one_adaptive_cell_is_global]
