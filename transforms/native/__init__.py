"""Passes from the nests that are placed on x86 or arm to vector loops, which LLVM compiles."""

PASSES = {
    "pack-operands": "pack:PackOperands",
    "outline-kernels": "outline:OutlineKernels",
    "tile-kernels": "tile:TileKernels",
    "expand-math": "expand_math:ExpandMath",
    "vectorize": "vectorize:Vectorize",
    "group-calls": "group_calls:GroupCalls",
}
