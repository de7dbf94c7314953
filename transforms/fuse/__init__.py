"""Passes that turn several ops into one."""

PASSES = {
    "fuse": "pipeline:Fuse",
    "fuse-fc": "fc:FuseFc",
    "fuse-gelu": "gelu:FuseGelu",
    "fuse-layer-norm": "layer_norm:FuseLayerNorm",
    "fuse-elementwise": "elementwise:FuseElementwise",
}
