"""An adaptive pool with one output cell covers the whole input: it is a global pool."""

from dataclasses import dataclass
from typing import ClassVar

from netwright.dialects import nn
from netwright.ir.versions import EQ, Compatibility
from netwright.transforms.driver import PatternPass
from netwright.transforms.patterns import Pattern, Replacement, ensure, pattern


@pattern
def one_adaptive_cell_is_global(pool: nn.Pool2dOp) -> Replacement:
    ensure(pool.adaptive, "the pool is not adaptive")
    ensure(pool.ksize == (1, 1), "the output has more than one cell")
    return pool.rebuilt(pool.x, adaptive=False, global_pooling=True)


@dataclass(frozen=True)
class AdaptivePool2dConvertGlobal(PatternPass):
    """Turn adaptive pooling to 1x1 into global pooling."""

    name = "adaptive-pool2d-convert-global"
    COMPATIBLE_WITH: ClassVar[Compatibility] = [[EQ(nn.Pool2dOp, 0)]]

    def patterns(self) -> list[Pattern]:
        return [one_adaptive_cell_is_global]
