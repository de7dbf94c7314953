"""Ops that no pattern builds, in every opset and mostly with their defaults, which a higher opset may change."""

from functools import partial

import numpy as np

from tests.fuzz.builder import F32, F64, I64, static
from tests.fuzz.motifs.from_data import finite
from tests.fuzz.motifs.registry import any_motif, motif
from tests.fuzz.runtime import has_kernel

single = partial(motif, kind="single ops", since=7)
maps = partial(single, (4, 3), f64=False)


def _some(g, **attributes):
    return {name: value for name, value in attributes.items() if g.one_in(2)}


def _axis(g, x):
    return g.axis(x) if g.opset >= 11 else g.between(0, x.rank - 1)


@single(share=3)
def curve(g, x):
    kinds = "Softplus Softsign Elu Selu Celu LeakyRelu ThresholdedRelu HardSigmoid HardSwish Mish Gelu Swish"
    kinds += " Shrink" * (x.dtype != F64)  # ONNX Runtime rounds that to f32.
    kind = g.runnable(x.dtype, *kinds.split(), "Sigmoid", "Erf", "Atan", "Asinh", "Round", "Ceil", "Sign")
    if kind in ("Elu", "Selu", "Celu", "LeakyRelu", "ThresholdedRelu", "HardSigmoid", "Swish"):
        return g.op(kind, x, shape=x.shape, **_some(g, alpha=g.pick(0.5, 2.0)))
    return g.op(kind, x, shape=x.shape, **(_some(g, bias=0.25, lambd=1.0) if kind == "Shrink" else {}))


@single((3, 2, 4), share=2)
def along_an_axis(g, x):
    """Before opset 13, the first three take all axes from that one on."""
    kind = g.runnable(x.dtype, "Softmax", "LogSoftmax", "Hardmax", "LpNormalization", "ArgMax", "ArgMin")
    options = _some(g, axis=_axis(g, x))
    if kind.startswith("Arg"):
        options |= _some(g, keepdims=0) | (_some(g, select_last_index=1) if g.opset >= 12 else {})
        return g.cast(g.op(kind, x, **options), x.dtype)
    return g.op(kind, x, **options, **(_some(g, p=1) if kind == "LpNormalization" else {}))


@single(share=3)
def any_reduction(g, x):
    names = "Mean L2 L1 SumSquare LogSumExp LogSum Prod Sum Max Min"
    kind, options = g.runnable(x.dtype, *(f"Reduce{name}" for name in names.split())), _some(g, keepdims=0)
    x = g.op("Abs", x) if kind == "ReduceLogSum" else x
    if g.one_in(3):
        skips = g.opset >= 18 and kind in ("ReduceSum", "ReduceMax", "ReduceMean") and g.one_in(3)
        return g.op(kind, x, **options, **({"noop_with_empty_axes": 1, "shape": x.shape} if skips else {}))
    return g.with_axes(kind, x, [_axis(g, x)], **options)


@single()
def of_several(g, x):
    kind = g.runnable(x.dtype, "Mean", "Sum", "Max", "Min")
    return g.op(kind, x, *[g.pick(x, g.other(x)) for _ in range(g.between(1, 3) * (kind != "Identity"))])


@single(f64=False, share=3)
def attribute_that_became_an_operand(g, x):
    def op(kind, since, dtype=I64, **operands):
        if g.opset < since:
            return g.op(kind, x, **operands)
        return g.op(kind, x, *(g.constant(values, dtype) for values in operands.values()))

    match g.pick("Clip", "Pad", "Slice", "Dropout", "TopK", "Split", "Unsqueeze"):
        case "Clip" if g.opset >= 12 or x.dtype == F32:
            return op("Clip", 11, x.dtype, **g.pick({"min": -0.5, "max": 1.0}, {"min": 0.25}, {}))
        case "Pad":
            return op("Pad", 11, pads=g.rng.integers(0, 2, 2 * x.rank).tolist())
        case "Slice":
            return op("Slice", 10, starts=[g.pick(0, -1, -2)], ends=[1000], axes=[_axis(g, x)])
        case "Dropout":
            return op("Dropout", 12, F32, **_some(g, ratio=0.25))
        case "TopK":
            k = {"k": 1} if g.opset < 10 else {}
            return g.op("TopK", x, None if k else g.ints([1]), results=2, **k, **_some(g, axis=_axis(g, x)))[0]
        case "Split":
            count = {"num_outputs": 2} if g.opset >= 18 else {}
            return g.op("Split", g.op("Concat", x, g.op("Neg", x), axis=0), results=2, **count)[1]
    return g.with_axes("Unsqueeze", x, [_axis(g, x)]) if x.rank < 4 else g.op("Flatten", x)


@maps(static=(1,), share=4)
def whole_statistics(g, x):
    channels = x.shape[1:2]
    norms = "InstanceNormalization", "BatchNormalization", "LayerNormalization", "RMSNormalization"
    kind = g.runnable(x.dtype, *norms, "GroupNormalization", "MeanVarianceNormalization", "LRN")
    options = {"shape": x.shape} | _some(g, epsilon=0.25)
    match kind:
        case "BatchNormalization":
            return g.op(kind, x, *(g.weight(channels, positive=True) for _ in range(4)), **options)
        case "GroupNormalization":
            groups = g.pick(1, 2 - x.shape[1] % 2)
            shape = channels if g.opset >= 21 else [groups]
            return g.typed(x, kind, x, g.weight(shape), g.weight(shape), num_groups=groups, **_some(g, epsilon=0.25))
        case "LayerNormalization" if x.is_static(-1):
            y, *statistics = g.op(kind, x, g.weight(x.shape[-1:]), results=3)
            g.outputs += statistics * g.one_in(2)
            return y
        case "RMSNormalization" if x.is_static(-1):
            return g.op(kind, x, g.weight(x.shape[-1:]), **options)
        case "MeanVarianceNormalization" if x.rank == 4 and x.dtype == F32 and static(x.shape)[-1] > 2:
            x = x if x in g.inputs else finite(g, x)  # Of equal numbers ONNX Runtime makes NaN, and the standard 0.
            return g.op(kind, x, shape=x.shape, **_some(g, axes=[2, 3]))
        case "LRN" if x.rank == 4:
            return g.op(kind, x, size=3, **_some(g, alpha=0.5, beta=0.5, bias=2.0))
    return g.op("InstanceNormalization", x, g.weight(channels), g.weight(channels), **options)


@maps(share=2)
def any_pool(g, x):
    kind = g.runnable(x.dtype, "AveragePool", "LpPool", "MaxPool", "GlobalAveragePool", "GlobalLpPool")
    options = _some(g, p=g.pick(1, 3)) if "Lp" in kind else {}
    if not kind.startswith("Global"):
        options["kernel_shape"] = [min(size, 3) for size in static(x.shape)[2:]]
    return g.op(kind, x, **options)


@single((2,), static=(-1,), share=2)
def whole_product(g, x):
    other = g.pick(x, g.other(x))
    if has_kernel("Einsum", g.opset, x.dtype) and g.one_in(2):
        equation, rank = g.pick(("ij,kj->ik", 2), ("ij,ij->i", 1), ("ij,ij", 0), ("ij,ik->kj", 2))
        return g.op("Einsum", x, other, equation=equation, shape=(None,) * rank)
    bias = g.weight(()) if g.opset < 11 or g.one_in(2) else None
    return g.op("Gemm", x, other, bias, transB=1, **_some(g, alpha=2**-7, beta=0.5))


@single((4,), f64=False, share=2)
def resampled(g, x):
    x = finite(g, x)
    scales, options = [1.0, 1.0, g.pick(2.0, 1.0, 4.0), g.pick(2.0, 3.0)], _some(g, mode="linear")
    if g.opset < 9:
        return g.op("Upsample", x, scales=scales, **options)
    if g.opset < 11:
        return g.op("Upsample" if g.opset == 9 else "Resize", x, g.constant(scales, F32), **options)
    if g.opset >= 16 and x.is_static(0) and g.one_in(2):
        grid = g.constant(g.rng.uniform(-1.2, 1.2, (x.shape[0], 2, 3, 2)).round(3))
        modes = ("linear", "cubic") if g.opset >= 20 else ("bilinear", "bicubic")
        return g.op("GridSample", x, grid, **_some(g, mode=g.pick(*modes), padding_mode="border", align_corners=1))
    options |= _some(g, coordinate_transformation_mode=g.pick("asymmetric", "pytorch_half_pixel"))
    return g.op("Resize", x, g.constant([], F32), g.constant(scales, F32), **options)


@single((2, 3), static=(0,), since=9)
def scattered(g, x):
    rows = g.permutation(min(x.shape[0], 8))[:2]
    indices = g.ints(np.reshape(rows, (-1,) + (1,) * (x.rank - 1)))
    if g.opset < 11:
        return g.op("Scatter", x, indices, g.weight(indices.shape))
    options = _some(g, reduction=g.pick("add", "mul")) if g.opset >= 16 and x.dtype in (F32, F64) else {}
    return g.op("ScatterElements", x, indices, g.weight(indices.shape), **options)


@single((3,), static=(-1,), f64=False)
def recurrent(g, x):
    kind, gates = g.pick(("RNN", 1), ("GRU", 3), ("LSTM", 4))
    weights = (g.weight((1, 2 * gates, size), 0.5) for size in (x.shape[-1], 2))
    return g.pick(*g.op(kind, x, *weights, hidden_size=2, results=2, **_some(g, direction="reverse")))


@motif((1,), kind="extreme floats", since=7, f64=False)
def one_op_on_large_numbers(g, x):
    """Its result often fits the type where a square, an exponential or a long sum on the way does not."""
    dtype = g.pick(np.dtype("float16"), np.dtype("float16"), F32, F64)
    mean, spread = g.pick((0, 300), (200, 50), (0, 12), (0, 1e-3), (3e4, 5e3), (1, 0.01))
    shape = g.pick((2, 4), (2, 2, 3, 4), (2, 3, 4), (2, 600), (1, 2, 30, 30), (1, 2, 3000), (1, 70_000))
    with g.computing_in(dtype):
        y = g.input(shape, values=lambda rng, shape: rng.normal(mean, spread, shape).clip(-6e4, 6e4))
        if y.static_size < 8000:
            y = any_motif(g, y, ["single ops"])
        else:
            y = g.op(g.pick("Softmax", "LogSoftmax", "ReduceMean", "ReduceL2", "ReduceLogSumExp"), y)
    g.outputs.append(y)
    return x
