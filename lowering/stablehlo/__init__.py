"""How the ops of StableHLO become ops of `nn`. Importing this package attaches the rules."""

from netwright.lowering.stablehlo import (  # noqa: F401
    bits,
    complex_numbers,
    control,
    custom_calls,
    elementwise,
    indexing,
    layers,
    matrices,
    movement,
    reductions,
    sizes,
    sorting,
    special_functions,
    windows,
)
