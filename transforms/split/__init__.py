"""Passes that turn one op into several."""

PASSES = {
    "batch-norm-grad-split": "batch_norm_grad:BatchNormGradSplit",
    "expand-kept-nodes": "kept_nodes:ExpandKeptNodes",
    "layer-norm-grad-split": "layer_norm_grad:LayerNormGradSplit",
}
