"""Passes from graphs to loops over planned memory."""

PASSES = {
    "lower": "pipeline:Lower",
    "lower-to-loops": "pipeline:LowerToLoops",
    "precompute-weights": "precompute:PrecomputeWeights",
    "convert-nn-to-linalg": "nn_to_linalg:ConvertNnToLinalg",
    "pack-windows": "pack_windows:PackWindows",
    "repeat-rows": "repeat_rows:RepeatRows",
    "bufferize": "bufferize:Bufferize",
    "plan-memory": "plan_memory:PlanMemory",
    "convert-linalg-to-loops": "linalg_to_loops:ConvertLinalgToLoops",
}
