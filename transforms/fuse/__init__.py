"""Passes that turn several ops into one."""

PASSES = {
    "fuse": "pipeline:Fuse",
    "fuse-attention": "attention:FuseAttention",
    "fuse-epilogues": "epilogues:FuseEpilogues",
    "fuse-hard-swish": "hard_swish:FuseHardSwish",
    "fuse-parallel-fc": "parallel_fc:FuseParallelFc",
    "fuse-rms-norm": "rms_norm:FuseRmsNorm",
    "fuse-silu": "silu:FuseSilu",
    "fuse-softmax": "softmax:FuseSoftmax",
    "fuse-fc": "fc:FuseFc",
    "fuse-gelu": "gelu:FuseGelu",
    "fuse-layer-norm": "layer_norm:FuseLayerNorm",
    "fuse-elementwise": "elementwise:FuseElementwise",
}
