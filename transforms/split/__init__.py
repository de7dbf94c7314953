"""Passes that turn one op into several."""

PASSES = {
    "layer-norm-grad-split": "layer_norm_grad:LayerNormGradSplit",
}
