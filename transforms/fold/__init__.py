"""Passes that compute at compile time what does not depend on the inputs."""

PASSES = {
    "adaptive-pool2d-convert-global": "adaptive_pool:AdaptivePool2dConvertGlobal",
    "fold-batch-norm": "batch_norm:FoldBatchNorm",
    "fold-constants": "constants:FoldConstants",
    "fold-shapes": "shapes:FoldShapes",
}
