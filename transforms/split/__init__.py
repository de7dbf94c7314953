"""Passes that turn one op into several."""

PASSES = {
    "expand-kept-nodes": "kept_nodes:ExpandKeptNodes",
    "layer-norm-grad-split": "layer_norm_grad:LayerNormGradSplit",
}
