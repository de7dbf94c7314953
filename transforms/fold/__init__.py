"""Passes that compute at compile time what does not depend on the inputs."""

PASSES = {
    "adaptive-pool2d-convert-global": "adaptive_pool:AdaptivePool2dConvertGlobal",
    "fold-batch-norm": "batch_norm:FoldBatchNorm",
    "fold-clips": "clips:FoldClips",
    "fold-constant-chains": "chains:FoldConstantChains",
    "fold-constants": "constants:FoldConstants",
    "fold-input-scales": "input_scales:FoldInputScales",
    "fold-matmul-transposes": "matmul_transposes:FoldMatmulTransposes",
    "fold-output-scales": "output_scales:FoldOutputScales",
    "fold-pads": "pads:FoldPads",
    "fold-shapes": "shapes:FoldShapes",
}
