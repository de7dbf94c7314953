"""The cases of `op_families.py`. Each gives a model and its inputs, at a usual size times n."""

from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSET = 21
random = np.random.default_rng(0)


@dataclass
class Constant:
    array: np.ndarray


def node(kind, *operands, outputs=1, **attributes):
    """Arrays are inputs. Lists, numbers and `Constant`s are initializers, and None is left out."""
    names = ["" if x is None else f"x{index}" for index, x in enumerate(operands)]
    inputs = {name: x for name, x in zip(names, operands) if isinstance(x, np.ndarray)}
    known = {name: getattr(x, "array", x) for name, x in zip(names, operands) if name and name not in inputs}
    results = [f"y{index}" for index in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(kind, names, results, **attributes)],
        kind,
        [
            helper.make_tensor_value_info(k, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for k, x in inputs.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in results],
        [numpy_helper.from_array(np.asarray(x), name) for name, x in known.items()],
    )
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", OPSET)]), inputs


def parsed(text, **inputs):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {OPSET}]> {text}'), inputs


def normal(*shape, dtype="f4"):
    return random.standard_normal(shape, np.float32).astype(dtype)


def uniform(*shape, low=0.1, high=0.9, dtype="f4"):
    return (random.random(shape, np.float32) * (high - low) + low).astype(dtype)


def integers(high, *shape, low=0, dtype="i8"):
    return random.integers(low, high, shape, dtype)


def weight(*shape, dtype="f4"):
    return Constant(normal(*shape, dtype=dtype) / 16)


def rows(n, dtype="f4"):
    return normal(256 * n, 768, dtype=dtype)


def image(n, channels=64, side=56):
    return normal(n, channels, side, side)


def boxes(count, side, largest):
    corners = uniform(count, 2, low=0, high=side - largest)
    return np.hstack([corners, corners + uniform(count, 2, low=largest / 8, high=largest)])


def suppression(n, classes, limit):
    return node("NonMaxSuppression", boxes(1000 * n, 640, 100)[None], uniform(1, classes, 1000 * n), [limit], [HALF])


def recurrent(kind, gates, n, batch=1, size=128, **attributes):
    count = 2 if attributes.get("direction") == "bidirectional" else 1
    weights = weight(count, gates * size, 64), weight(count, gates * size, size), weight(count, 2 * gates * size)
    return node(kind, normal(100 * n, batch, 64), *weights, hidden_size=size, **attributes)


def quantized(*shape):
    return integers(256, *shape, dtype="u1"), np.float32(0.02), np.uint8(128)


def quantized_weight(*shape):
    return Constant(integers(64, *shape, low=-64, dtype="i1")), np.float32(0.01), np.int8(0)


def scatter(n, reduction, *row):
    count = 100_000 * n // int(np.prod(row))
    indices = random.permutation(count)[:, None] if reduction == "none" else integers(count, count, 1)
    return node("ScatterND", normal(count, *row), indices, normal(count, *row), reduction=reduction)


def roi_align(n, **attributes):
    regions = boxes(30 * n, 50, 24), np.zeros(30 * n, np.int64)
    return node("RoiAlign", image(1, 256, 50), *regions, output_height=7, output_width=7, **attributes)


def resize(n, scale, **attributes):
    return node("Resize", image(n, 16), None, Constant(np.float32([1, 1, scale, scale])), **attributes)


HALF = np.float32(0.5)
EARLY_EXIT = """
loop (float[64] x, int64 limit) => (float[64] last, float[?, 64] all) {
    go = Constant<value = bool {1}>()
    last, all = Loop("", go, x) <body = body (int64 i, bool go_in, float[64] h) => (bool on, float[64] a, float[64] b) {
        a = Tanh(h)
        b = Identity(a)
        on = Less(i, limit)
    }>
}"""
SCAN = """
scan (float[64] x, float[N, 64] steps) => (float[64] last, float[N, 64] all) {
    last, all = Scan(x, steps) <num_scan_inputs = 1, body = body (h, s) => (a, b) {
        sum = Add(h, s)
        a = Tanh(sum)
        b = Identity(a)
    }>
}"""
SNAKE = "snake (float[N, 768] x) => (y) { s = Sin(x) square = Mul(s, s) y = Add(x, square) }"
INDEXED = """
indexed (float[N, B, 64] x, float[B, 64] first, int64 count) => (last) {
    last = Loop(count, "", first) <body = body (int64 i, bool go, h) => (on, a) {
        on = Identity(go)
        row = Gather(x, i)
        sum = Add(h, row)
        a = Tanh(sum)
    }>
}"""
SEQUENCE = """
sequence (float[N, 768] x) => (float[?, 768] y) {
    parts = SplitToSequence(x)
    y = ConcatFromSequence<axis = 0>(parts)
}"""

_CURVES = "Exp Log Sqrt Tanh Erf Sin Cos Tan Atan Asin Sinh Asinh Atanh Sigmoid Gelu Elu Softplus Mish HardSwish Round"
CASES = {
    **{kind: lambda n, kind=kind: node(kind, uniform(256 * n, 768)) for kind in _CURVES.split()},
    **{
        f"{kind} f64": lambda n, kind=kind: node(kind, uniform(64 * n, 768, dtype="f8"))
        for kind in ("Exp", "Tanh", "Erf", "Log", "Sin")
    },
    **{f"{kind} f16": lambda n, kind=kind: node(kind, rows(n, "f2")) for kind in ("Softmax", "Gelu")},
    "Snake": lambda n: parsed(SNAKE, x=rows(n)),
    "Add": lambda n: node("Add", rows(n), normal(768)),
    "Add f16": lambda n: node("Add", rows(n, "f2"), rows(n, "f2")),
    "Add to rows of 3": lambda n: node("Add", normal(65536 * n, 3), normal(3)),
    "Pow": lambda n: node("Pow", uniform(256 * n, 768), rows(n)),
    "PRelu": lambda n: node("PRelu", image(n), weight(64, 1, 1)),
    "Where": lambda n: node("Where", rows(n) > 0, rows(n), rows(n)),
    "Sign": lambda n: node("Sign", rows(n)),
    "Div i32": lambda n: node(
        "Div", integers(9999, 200_000 * n, dtype="i4"), integers(99, 200_000 * n, low=1, dtype="i4")
    ),
    "Mod i64": lambda n: node("Mod", integers(9999, 200_000 * n), 7),
    "Mod f32": lambda n: node("Mod", rows(n), uniform(768), fmod=1),
    "BitShift": lambda n: node("BitShift", quantized(256 * n, 768)[0], np.uint8(3), direction="RIGHT"),
    "Pow of integers": lambda n: node("Pow", integers(9, 50_000 * n), integers(9, 50_000 * n)),
    "Div u8": lambda n: node("Div", quantized(256 * n, 768)[0], integers(9, 768, low=1, dtype="u1")),
    "Cast to f16": lambda n: node("Cast", rows(n), to=onnx.TensorProto.FLOAT16),
    "Cast to f8": lambda n: node("Cast", rows(n), to=onnx.TensorProto.FLOAT8E4M3FN),
    # Reductions and norms
    "ReduceSum of rows": lambda n: node("ReduceSum", rows(n), [1]),
    "ReduceSum of columns": lambda n: node("ReduceSum", rows(n), [0]),
    "ReduceSum of columns of 3": lambda n: node("ReduceSum", normal(65536 * n, 3), [0]),
    "ReduceMax of all": lambda n: node("ReduceMax", rows(n)),
    "ReduceMax of rows of 3": lambda n: node("ReduceMax", normal(65536 * n, 3), [1]),
    "ReduceL2": lambda n: node("ReduceL2", rows(n), [1]),
    "ReduceLogSumExp": lambda n: node("ReduceLogSumExp", rows(n), [1]),
    "ArgMin of rows of 10": lambda n: node("ArgMin", normal(20_000 * n, 10), axis=1),
    "ArgMax of rows": lambda n: node("ArgMax", rows(n), axis=1),
    "ArgMax of channels": lambda n: node("ArgMax", image(n, 21, 96), axis=1),
    "Softmax": lambda n: node("Softmax", rows(n)),
    "Softmax of rows of 100": lambda n: node("Softmax", normal(2000 * n, 100)),
    "Softmax of rows of 2": lambda n: node("Softmax", normal(65536 * n, 2)),
    "LogSoftmax of channels": lambda n: node("LogSoftmax", image(n), axis=1),
    "Hardmax": lambda n: node("Hardmax", rows(n)),
    "LayerNormalization": lambda n: node("LayerNormalization", rows(n), weight(768), weight(768)),
    "BatchNormalization": lambda n: node("BatchNormalization", image(n), *[Constant(uniform(64))] * 4),
    "LpNormalization": lambda n: node("LpNormalization", image(n), axis=1),
    "InstanceNormalization": lambda n: node("InstanceNormalization", image(n), weight(64), weight(64)),
    "GroupNormalization": lambda n: node("GroupNormalization", image(n), weight(64), weight(64), num_groups=8),
    "LRN": lambda n: node("LRN", image(n), size=5),
    "SoftmaxCrossEntropyLoss": lambda n: node("SoftmaxCrossEntropyLoss", rows(n), integers(768, 256 * n)),
    "CumSum backwards": lambda n: node("CumSum", integers(9, 256 * n, 512), 0, reverse=1, exclusive=1),
    "CumSum of rows": lambda n: node("CumSum", rows(n), 1),
    "CumSum of columns": lambda n: node("CumSum", normal(256 * n, 1024), 0),
    # Products
    "MatMul": lambda n: node("MatMul", normal(64 * n, 384), normal(384, 384)),
    "MatMul of a vector": lambda n: node("MatMul", normal(512 * n, 512), normal(512)),
    "MatMul of 4 x 4": lambda n: node("MatMul", normal(10_000 * n, 4, 4), normal(10_000 * n, 4, 4)),
    "MatMul f64": lambda n: node("MatMul", normal(64 * n, 256, dtype="f8"), normal(256, 256, dtype="f8")),
    "MatMul i32": lambda n: node("MatMul", integers(99, 32 * n, 256, dtype="i4"), integers(99, 256, 256, dtype="i4")),
    "MatMul i64": lambda n: node("MatMul", integers(99, 32 * n, 256), integers(99, 256, 256)),
    "MatMulInteger": lambda n: node("MatMulInteger", quantized(64 * n, 384)[0], quantized_weight(384, 384)[0].array),
    "QLinearMatMul": lambda n: node(
        "QLinearMatMul", *quantized(64 * n, 384), *quantized_weight(384, 384), HALF, np.uint8(128)
    ),
    "Gemm transposed": lambda n: node("Gemm", normal(384, 64 * n), normal(384, 384), transA=1, transB=1),
    "Einsum of three": lambda n: node(
        "Einsum", normal(64 * n, 24), normal(64, 24), normal(24, 24), equation="ij,kl,jl->ik"
    ),
    "Einsum of dots": lambda n: node("Einsum", rows(n), rows(n), equation="ij,ij->i"),
    "Det": lambda n: node("Det", normal(2000 * n, 3, 3)),
    # Windows
    "Conv": lambda n: node("Conv", image(n, 32, 28), weight(32, 32, 3, 3), pads=[1] * 4),
    "Conv depthwise": lambda n: node("Conv", image(n), weight(64, 1, 3, 3), pads=[1] * 4, group=64),
    "Conv depthwise 1-D": lambda n: node("Conv", normal(1, 256, 200 * n), weight(256, 1, 31), group=256),
    "Conv grouped": lambda n: node("Conv", image(n, 64, 28), weight(64, 4, 3, 3), pads=[1] * 4, group=16),
    "Conv dilated 1-D": lambda n: node("Conv", normal(1, 32, 2000 * n), weight(32, 32, 7), dilations=[3]),
    "Conv 3-D": lambda n: node("Conv", normal(n, 8, 16, 16, 16), weight(16, 8, 3, 3, 3), pads=[1] * 6),
    "Conv as a FIR filter": lambda n: node("Conv", normal(1, 1, 16_000 * n), weight(1, 1, 512)),
    "QLinearConv": lambda n: node(
        "QLinearConv", *quantized(n, 32, 28, 28), *quantized_weight(32, 32, 3, 3), HALF, np.uint8(128)
    ),
    "ConvTranspose": lambda n: node(
        "ConvTranspose", image(n, 32, 28), weight(32, 32, 4, 4), strides=[2, 2], pads=[1] * 4
    ),
    "ConvTranspose 1-D": lambda n: node(
        "ConvTranspose", normal(1, 64, 400 * n), weight(64, 32, 16), strides=[8], pads=[4, 4]
    ),
    "ConvTranspose depthwise": lambda n: node(
        "ConvTranspose", image(n, 64, 28), weight(64, 1, 4, 4), strides=[2, 2], pads=[1] * 4, group=64
    ),
    "DeformConv": lambda n: node("DeformConv", image(n, 32, 28), weight(32, 32, 3, 3), image(n, 18, 26)),
    "MaxPool": lambda n: node("MaxPool", image(n), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4),
    "MaxPool with indices": lambda n: node("MaxPool", image(n), kernel_shape=[2, 2], strides=[2, 2], outputs=2),
    "MaxPool 13 x 13": lambda n: node("MaxPool", image(n, 256, 20), kernel_shape=[13, 13], pads=[6] * 4),
    "MaxUnpool": lambda n: node(
        "MaxUnpool",
        image(n, 64, 28),
        4 * np.arange(n * 64 * 784).reshape(n, 64, 28, 28),
        kernel_shape=[2, 2],
        strides=[2, 2],
    ),
    "AveragePool": lambda n: node("AveragePool", image(n), kernel_shape=[3, 3], pads=[1] * 4),
    "GlobalAveragePool": lambda n: node("GlobalAveragePool", image(n, 2048, 7)),
    "LpPool": lambda n: node("LpPool", image(n), kernel_shape=[2, 2], strides=[2, 2]),
    "Col2Im": lambda n: node("Col2Im", normal(n, 32 * 9, 26 * 26), [28, 28], [3, 3]),
    # Sampling
    "Resize nearest": lambda n: resize(n, 2),
    "Resize linear": lambda n: resize(n, 2, mode="linear"),
    "Resize cubic": lambda n: resize(n, 1.5, mode="cubic"),
    "Resize antialiased": lambda n: resize(n, 0.25, mode="linear", antialias=1),
    "GridSample": lambda n: node("GridSample", image(n, 16), uniform(n, 56, 56, 2, low=-1, high=1)),
    "RoiAlign": lambda n: roi_align(n, sampling_ratio=2),
    "RoiAlign adaptive": roi_align,
    "MaxRoiPool": lambda n: node(
        "MaxRoiPool", image(1, 64, 50), np.pad(boxes(10 * n, 50, 24), [(0, 0), (1, 0)]), pooled_shape=[7, 7]
    ),
    # Movement
    "Transpose": lambda n: node("Transpose", rows(n)),
    "Transpose to 3 channels": lambda n: node("Transpose", normal(n, 3, 224, 224), perm=[0, 2, 3, 1]),
    "Transpose of bytes": lambda n: node("Transpose", quantized(n, 480, 640, 3)[0], perm=[0, 3, 1, 2]),
    "Expand": lambda n: node("Expand", normal(256 * n, 1), [1, 768]),
    "Concat of columns": lambda n: node("Concat", *(normal(50_000 * n, 1) for _ in range(4)), axis=1),
    "Concat": lambda n: node("Concat", rows(n), rows(n), axis=1),
    "Split": lambda n: node("Split", rows(n), axis=1, num_outputs=3, outputs=3),
    "Slice with steps": lambda n: node("Slice", image(n), [0, 0], [56, 56], [2, 3], [2, 2]),
    "Tile": lambda n: node("Tile", normal(64 * n, 768), [2, 2]),
    "DepthToSpace": lambda n: node("DepthToSpace", image(n), blocksize=2),
    "Pad": lambda n: node("Pad", image(n), [0, 0, 1, 1] * 2),
    "Pad reflecting": lambda n: node("Pad", image(n), [0, 0, 3, 3] * 2, mode="reflect"),
    "Pad with edges": lambda n: node("Pad", image(n), [0, 0, 1, 1] * 2, mode="edge"),
    "Trilu": lambda n: node("Trilu", normal(n, 512, 512)),
    "OneHot": lambda n: node("OneHot", integers(768, 256 * n), 768, Constant(np.float32([0, 1]))),
    "ReverseSequence": lambda n: node("ReverseSequence", normal(100, 16 * n, 128), integers(100, 16 * n)),
    # Indexing and searching
    "Gather of rows": lambda n: node("Gather", weight(4096, 384), integers(4096, 512 * n)),
    "Gather of columns": lambda n: node("Gather", rows(n), integers(768, 512), axis=1),
    "GatherElements": lambda n: node("GatherElements", rows(n), integers(768, 256 * n, 768), axis=1),
    "GatherND": lambda n: node("GatherND", normal(256, 256, 4), integers(256, 50_000 * n, 2)),
    "ScatterElements": lambda n: node(
        "ScatterElements", rows(n), integers(768, 256 * n, 256), normal(256 * n, 256), axis=1, reduction="add"
    ),
    "ScatterND": lambda n: scatter(n, "none", 16),
    "ScatterND adding elements": lambda n: scatter(n, "add"),
    "ScatterND adding rows": lambda n: scatter(n, "add", 16),
    "ScatterND with max": lambda n: scatter(n, "max", 64),
    "TopK of rows": lambda n: node("TopK", rows(n), [5], outputs=2),
    "TopK of a vocabulary": lambda n: node("TopK", normal(1, 50_000 * n), [50], outputs=2),
    "TopK of few": lambda n: node("TopK", normal(4096 * n, 8), [2], outputs=2),
    "TopK of half": lambda n: node("TopK", normal(64 * n, 512), [256], outputs=2),
    "TopK as a sort": lambda n: node("TopK", normal(10_000 * n), [10_000 * n], outputs=2),
    "NonZero": lambda n: node("NonZero", rows(n) > 1),
    "Compress": lambda n: node("Compress", normal(100_000 * n), normal(100_000 * n) > 0),
    "Unique rows": lambda n: node("Unique", integers(9, 2000 * n, 4), axis=0),
    "Unique": lambda n: node("Unique", integers(1000, 20_000 * n), outputs=4),
    "NonMaxSuppression of 80 classes": lambda n: suppression(n, 80, 100),
    "NonMaxSuppression of one class": lambda n: suppression(n, 1, 300 * n),
    # Quantisation, signals and random numbers
    "QuantizeLinear": lambda n: node("QuantizeLinear", rows(n), HALF, np.uint8(128)),
    "DequantizeLinear": lambda n: node("DequantizeLinear", *quantized(256 * n, 768)),
    "DynamicQuantizeLinear": lambda n: node("DynamicQuantizeLinear", rows(n), outputs=3),
    "DFT": lambda n: node("DFT", normal(64 * n, 512, 1), onesided=1),
    "STFT": lambda n: node("STFT", normal(1, 16_000 * n, 1), 160, weight(512)),
    "Random Multinomial": lambda n: node("Multinomial", normal(8 * n, 32_000), sample_size=16),
    "RandomUniformLike": lambda n: node("RandomUniformLike", rows(n)),
    "RandomNormalLike": lambda n: node("RandomNormalLike", rows(n)),
    # Loops
    "RNN": lambda n: recurrent("RNN", 1, n),
    "GRU": lambda n: recurrent("GRU", 3, n, linear_before_reset=1),
    "LSTM": lambda n: recurrent("LSTM", 4, n),
    "LSTM both ways, batch 8": lambda n: recurrent("LSTM", 4, n, 8, 64, direction="bidirectional"),
    "Loop with an early exit": lambda n: parsed(EARLY_EXIT, x=normal(64), limit=np.array(1000 * n)),
    "Loop over rows": lambda n: parsed(
        INDEXED, x=normal(1000 * n, 2, 64), first=normal(2, 64), count=np.array(1000 * n)
    ),
    "Scan": lambda n: parsed(SCAN, x=normal(64), steps=normal(1000 * n, 64)),
    "Sequence": lambda n: parsed(SEQUENCE, x=rows(n)),
}
