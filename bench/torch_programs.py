"""Small PyTorch programs, each with its inputs: what torch-mlir makes of them shows what we must read."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torch.nn import functional as F

torch.manual_seed(0)
r = torch.randn


def ints(high: int, *shape: int, low: int = 0) -> torch.Tensor:
    return torch.randint(low, high, shape)


def gradient(function: Callable[..., Any]) -> Callable[..., Any]:
    return torch.func.grad(lambda *inputs: function(*inputs).square().sum())


def trained(layer: nn.Module) -> nn.Module:
    for tensor in (*layer.parameters(), *layer.buffers()):
        if tensor.is_floating_point():
            nn.init.uniform_(tensor, 0.5, 1.5)
    return layer


class Decoder(nn.TransformerDecoderLayer):
    def __init__(self) -> None:
        super().__init__(8, 2, 16, batch_first=True)

    def forward(self, x: torch.Tensor, memory: torch.Tensor) -> torch.Tensor:
        return super().forward(x, memory, torch.ones(x.shape[1], x.shape[1], dtype=torch.bool).triu(1))


def experts(x: torch.Tensor, router: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    shares, chosen = (x @ router).softmax(1).topk(2)
    return torch.einsum("tk,td,tkde->te", shares, x, weights[chosen])


_UNARY = """abs acos asin asinh atan atanh ceil cos cosh erf exp exp2 expm1 floor frac isinf isnan neg reciprocal round
sigmoid sign sin sinh square tan tanh trunc signbit logical_not nan_to_num"""
_POSITIVE = "acosh log log10 log1p log2 rsqrt sqrt"
_ACTIVATIONS = """celu elu gelu glu hardshrink hardsigmoid hardswish hardtanh leaky_relu logsigmoid mish relu relu6 selu
silu softplus softshrink"""
_BINARY = "add atan2 copysign div eq floor_divide fmax fmod ge logaddexp lt maximum minimum mul ne remainder sub"
_INTEGER = (
    "add bitwise_and bitwise_left_shift bitwise_right_shift bitwise_xor div floor_divide fmod gt maximum pow remainder"
)
_ALONG = (
    "amax amin argmax argmin argsort cumprod cumsum log_softmax logsumexp max mean min prod softmax sort std sum var"
)

PROGRAMS: dict[str, tuple[Any, ...]] = {
    **{name: (getattr(torch, name), torch.rand(3, 5) * 1.8 - 0.9) for name in _UNARY.split()},
    **{name: (getattr(torch, name), torch.rand(3, 5) + 1) for name in _POSITIVE.split()},
    **{name: (getattr(F, name), r(3, 6) * 3) for name in _ACTIVATIONS.split()},
    **{name: (getattr(torch, name), r(3, 5) * 3, r(5)) for name in _BINARY.split()},
    **{f"{n}_int": (getattr(torch, n), ints(9, 3, 5, low=-9), ints(4, 5, low=1)) for n in _INTEGER.split()},
    **{name: (lambda x, name=name: getattr(torch, name)(x, 1), r(3, 5, 4)) for name in _ALONG.split()},
    "gelu_tanh": (nn.GELU("tanh"), r(3, 5)),
    "powers": (lambda x: (x**3, x.abs() ** 1.5, 2**x, x**-2), r(3, 5)),
    "casts": (lambda x: (x.int(), x.bool(), x.half().float(), x.double(), x.abs().byte().long()), r(3, 5) * 9),
    "bytes": (lambda x: (x + x, x > 100, x.float()), ints(256, 3, 5).byte()),
    "masks": (lambda x: ((x > 0).any(1), (x > -1).all(0), (x > 0).sum(), x.masked_fill(x < 0, 2)), r(3, 5)),
    "argmax_ties": (lambda x: (x.argmax(), x.argmin(1), x.max(0)), ints(3, 4, 6)),
    "clamp": (lambda x: x.clamp(-0.5, 0.5), r(3, 5)),
    "norms": (lambda x: (x.norm(dim=1), F.normalize(x), x.norm(1)), r(3, 5)),
    "mm": (torch.matmul, r(3, 5), r(5, 4)),
    "bmm": (torch.matmul, r(2, 1, 3, 5), r(3, 5, 4)),
    "mv": (lambda a, v: (a @ v, v @ a.T, v @ v, torch.outer(v, v)), r(3, 5), r(5)),
    "mm_int": (torch.matmul, ints(9, 3, 5), ints(9, 5, 4)),
    "einsum": (lambda a, b: torch.einsum("bij,bkj->kib", a, b), r(2, 3, 5), r(2, 4, 5)),
    "linear": (nn.Linear(5, 4), r(2, 3, 5)),
    "conv1d": (nn.Conv1d(3, 4, 3, 2, 1), r(2, 3, 9)),
    "conv2d": (nn.Conv2d(3, 4, (3, 2), (2, 1), (2, 1), (1, 2)), r(2, 3, 9, 8)),
    "conv3d": (nn.Conv3d(2, 3, 2, padding=1), r(1, 2, 4, 5, 3)),
    "conv_groups": (nn.Conv2d(4, 6, 3, groups=2), r(2, 4, 6, 6)),
    "conv_depthwise": (nn.Conv2d(4, 4, 3, 2, 1, groups=4), r(2, 4, 7, 6)),
    "conv_depthwise1d": (nn.Conv1d(4, 4, 3, groups=4), r(2, 4, 7)),
    "conv_multiplier": (nn.Conv2d(2, 6, 3, groups=2), r(2, 2, 6, 6)),
    "conv_transposed": (nn.ConvTranspose2d(3, 2, 3, 2, 1, 1), r(2, 3, 4, 5)),
    "max_pool1d": (nn.MaxPool1d(3, 2, 1), r(2, 3, 9)),
    "max_pool2d": (nn.MaxPool2d(3, 2, 1, ceil_mode=True), r(2, 3, 8, 9)),
    "max_pool3d": (nn.MaxPool3d(2), r(1, 2, 4, 4, 6)),
    "max_pool_indices": (nn.MaxPool2d(2, return_indices=True), r(2, 3, 4, 6)),
    "avg_pool1d": (nn.AvgPool1d(3, 2, 1), r(2, 3, 9)),
    "avg_pool2d": (nn.AvgPool2d(3, 2, 1, count_include_pad=False), r(2, 3, 8, 9)),
    "avg_pool3d": (nn.AvgPool3d(2), r(1, 2, 4, 4, 6)),
    "adaptive_avg_pool": (nn.AdaptiveAvgPool2d((3, 2)), r(2, 3, 7, 5)),
    "adaptive_max_pool": (nn.AdaptiveMaxPool2d((3, 2)), r(2, 3, 7, 5)),
    "batch_norm": (trained(nn.BatchNorm2d(3)), r(2, 3, 4, 4)),
    "layer_norm": (trained(nn.LayerNorm(6)), r(2, 3, 6)),
    "group_norm": (trained(nn.GroupNorm(2, 4)), r(2, 4, 3, 3)),
    "instance_norm": (nn.InstanceNorm2d(4), r(2, 4, 3, 3)),
    "rms_norm": (trained(nn.RMSNorm(6)), r(2, 3, 6)),
    "nearest": (nn.Upsample(scale_factor=2), r(1, 2, 3, 4)),
    "bilinear": (nn.Upsample((5, 7), mode="bilinear"), r(1, 2, 3, 4)),
    "grid_sample": (lambda x, grid: F.grid_sample(x, grid, align_corners=False), r(1, 2, 4, 4), r(1, 3, 3, 2)),
    "pixel_shuffle": (nn.PixelShuffle(2), r(1, 8, 2, 3)),
    "unfold": (lambda x: x.unfold(1, 3, 2), r(2, 9)),
    **{
        f"pad_{m}": (lambda x, m=m: F.pad(x, (1, 2, 2, 0), m), r(1, 2, 4, 5))
        for m in ("reflect", "replicate", "circular")
    },
    "pad_negative": (lambda x: F.pad(x, (-1, 2), value=3.0), r(3, 5)),
    "slices": (lambda x: (x[1], x[:, 1::2], x[..., -1], x.flip(0, 2), x.roll(2, 1)), r(3, 5, 4)),
    "joins": (lambda x: (torch.cat([x, x * 2], 1), torch.stack([x, -x]), x.repeat(2, 3), x.T.flatten()), r(3, 5)),
    "triangles": (lambda x: (x.tril(), x.triu(1), x.diagonal(), torch.diag_embed(x), x + torch.eye(4)), r(4, 4)),
    "ranges": (lambda x: x + torch.arange(5) + torch.linspace(0, 1, 5), r(3, 5)),
    "slice_scatter": (lambda x, y: x.slice_scatter(y, 1, 1, 5, 2), r(3, 5), r(3, 2)),
    "embedding": (nn.Embedding(9, 4), ints(9, 2, 3)),
    "gather": (lambda x, i: x.gather(1, i), r(3, 5), ints(5, 3, 2)),
    "index_select": (lambda x, i: x.index_select(1, i), r(3, 5, 2), ints(5, 4)),
    "index": (lambda x, i, j: (x[i, j], x[:, j]), r(3, 5, 2), ints(3, 4, low=-3), ints(5, 4)),
    "one_hot": (lambda i: F.one_hot(i, 5), ints(5, 4)),
    "scatter": (lambda x, y: x.scatter(1, torch.tensor([[0, 3], [4, 1], [2, 0]]), y), r(3, 5), r(3, 2)),
    "scatter_add": (lambda x, i, y: x.scatter_add(1, i, y), r(3, 5), ints(5, 3, 7), r(3, 7)),
    "scatter_max": (lambda x, i, y: x.scatter_reduce(1, i, y, "amax"), r(3, 5), ints(5, 3, 7), r(3, 7)),
    "index_put": (lambda x, i, y: x.index_put((i,), y, accumulate=True), r(3, 5), ints(3, 4), r(4, 5)),
    "sort_descending": (lambda x: x.sort(descending=True), r(3, 7)),
    "sort_ties": (lambda x: x.sort(), ints(3, 2, 7)),
    "topk": (lambda x: x.topk(3), r(3, 7)),
    "cross_entropy": (F.cross_entropy, r(4, 5), ints(5, 4)),
    "attention": (F.scaled_dot_product_attention, r(2, 2, 3, 4), r(2, 2, 5, 4), r(2, 2, 5, 4)),
    "attention_causal": (lambda x: F.scaled_dot_product_attention(x, x, x, is_causal=True), r(2, 2, 3, 4)),
    "attention_masked": (lambda x, m: F.scaled_dot_product_attention(x, x, x, m), r(2, 2, 3, 4), r(3, 3)),
    "encoder": (nn.TransformerEncoderLayer(8, 2, 16, batch_first=True), r(2, 3, 8)),
    "rnn": (nn.RNN(3, 4), r(3, 2, 3)),
    "gru": (nn.GRU(3, 4, bidirectional=True), r(3, 2, 3)),
    "lstm": (nn.LSTM(3, 4, 2), r(3, 2, 3)),
    "lstm_cell": (nn.LSTMCell(3, 4), r(2, 3)),
    "lstm_bidirectional": (nn.LSTM(3, 4, batch_first=True, bidirectional=True), r(2, 3, 3)),
    "gru_cell": (nn.GRUCell(3, 4), r(2, 3)),
    "decoder": (Decoder(), r(2, 3, 8), r(2, 5, 8)),
    "rotary": (lambda x: x * x[0].cos() + torch.cat([-x[..., 2:], x[..., :2]], -1) * x[0].sin(), r(2, 3, 4)),
    "attention_grouped": (
        lambda q, k: F.scaled_dot_product_attention(q, k, k, enable_gqa=True),
        r(1, 4, 3, 4),
        r(1, 2, 3, 4),
    ),
    "attention_boolean": (lambda x: F.scaled_dot_product_attention(x, x, x, x[:, :1, :, :3] > 0), r(2, 2, 3, 4)),
    "experts": (experts, r(5, 4), r(4, 3), r(3, 4, 2)),
    "embedding_bag": (nn.EmbeddingBag(9, 4, mode="sum"), ints(9, 5), torch.tensor([0, 2])),
    "index_add": (lambda x, i, y: x.index_add(0, i, y), r(3, 5), ints(3, 4), r(4, 5)),
    "assign": (lambda x, i: x.index_put((i, i), torch.tensor(2.0)), r(3, 5), ints(3, 4)),
    "kthvalue": (lambda x: x.kthvalue(2), r(3, 7)),
    "sort_columns": (lambda x: x.gather(0, x.argsort(0, descending=True)), r(5, 3)),
    "logcumsumexp": (lambda x: x.logcumsumexp(1), r(3, 5)),
    "nonzero": (torch.nonzero, ints(2, 9)),
    "masked_select": (lambda x: x[x > 0], r(9)),
    "bincount": (torch.bincount, ints(5, 9)),
    "repeat_interleave": (lambda x: x.repeat_interleave(2, 1), r(3, 5)),
    "im2col": (nn.Unfold(2), r(1, 2, 4, 4)),
    "col2im": (nn.Fold((4, 4), 2), r(1, 8, 9)),
    "max_unpool": (lambda x: F.max_unpool3d(*F.max_pool3d(x, 2, return_indices=True), 2), r(1, 2, 2, 4, 4)),
    "bicubic": (nn.Upsample((5, 7), mode="bicubic"), r(1, 2, 3, 4)),
    "conv_transposed1d": (nn.ConvTranspose1d(4, 2, 3, 2, groups=2), r(2, 4, 5)),
    "prelu": (nn.PReLU(3), r(2, 3, 4)),
    "losses": (
        lambda x, y: (F.mse_loss(x, y), F.l1_loss(x, y), F.binary_cross_entropy_with_logits(x, y)),
        r(3, 5),
        r(3, 5),
    ),
    "determinant": (torch.linalg.det, r(4, 4)),
    "spectrum": (lambda x: torch.fft.rfft(x).abs(), r(2, 8)),
    "half": (lambda x: (x.half() @ x.half().T).softmax(1).float(), r(3, 5)),
    "double": (lambda x: F.gelu(x @ x.T).logsumexp(1), r(3, 5).double()),
    "grad_lstm": (gradient(lambda x, w, u: torch.lstm_cell(x, (x, x), w, u)[0]), r(2, 3), r(12, 3), r(12, 3)),
    "grad_attention": (gradient(lambda x: (x @ x.mT).softmax(-1) @ x), r(2, 3, 4)),
    "grad_batch_norm": (gradient(lambda x: F.batch_norm(x, None, None, training=True).tanh()), r(2, 3, 4, 4)),
    "grad_avg_pool": (gradient(lambda x: F.avg_pool2d(x, 2)), r(2, 2, 4, 4)),
    "grad_depthwise": (gradient(lambda w, x: F.conv2d(x, w, padding=1, groups=2)), r(2, 1, 3, 3), r(2, 2, 5, 5)),
    "grad_gather": (gradient(lambda x, i: x.gather(1, i)), r(3, 5), ints(5, 3, 7)),
    "grad_slices": (gradient(lambda x: x[1:, ::2] * x[0, :3]), r(3, 5)),
    "grad_mlp": (gradient(lambda w, x: (x @ w).tanh().softmax(1)), r(5, 4), r(3, 5)),
    "grad_conv": (gradient(lambda x, w: F.conv2d(x, w, stride=2, padding=1).relu()), r(2, 2, 6, 6), r(3, 2, 3, 3)),
    "grad_conv_weight": (gradient(lambda w, x: F.conv2d(x, w, stride=2)), r(3, 2, 3, 3), r(2, 2, 7, 7)),
    "grad_pool": (gradient(lambda x: F.max_pool2d(x, 2)), r(2, 2, 4, 4)),
    "grad_layer_norm": (gradient(lambda x: F.gelu(F.layer_norm(x, (5,)))), r(3, 5)),
    "grad_embedding": (gradient(lambda w, i: F.embedding(i, w)), r(5, 3), ints(5, 2, 4)),
    "grad_cross_entropy": (gradient(F.cross_entropy), r(4, 5), ints(5, 4)),
}
_DYNAMIC = """adaptive_avg_pool add argmax attention attention_causal avg_pool2d batch_norm bilinear bmm conv2d
conv_groups conv_transposed cross_entropy cumsum embedding gather gru_cell index index_put index_select joins
layer_norm linear lstm_cell masks max_pool2d mean mm nearest pad_reflect scatter_add slices softmax sort topk var"""
DYNAMIC = _DYNAMIC.split()
"""These are exported a second time, with sizes that are left open."""
