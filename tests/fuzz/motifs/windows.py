"""Convolutions and pools, with the pads before them and the epilogues after them."""

import math

import numpy as np

from tests.fuzz.builder import static
from tests.fuzz.motifs.movement import pad
from tests.fuzz.motifs.products import epilogue
from tests.fuzz.motifs.registry import motif

MAPS = {"ranks": (4, 3, 4, 4, 5, 4), "static": (1,), "f64": False}


def _window(g, x, dilates=True):
    """A window that fits at every size. ONNX Runtime needs a pool's pads to be smaller than its kernel."""
    kernel, dilations, low, high = [], [], [], []
    for size in static(x.shape)[2:]:
        taps = g.pick(3, 1, 2)
        dilation = g.pick(1, 1, 2) if dilates else 1
        before, after = (g.pick(0, taps // 2, taps - 1) for _ in range(2))
        if size + before + after < (taps - 1) * dilation + 1:
            dilation, before, after = 1, taps // 2, (taps - 1) // 2
        kernel, dilations, low, high = [*kernel, taps], [*dilations, dilation], [*low, before], [*high, after]
    window = {"kernel_shape": kernel, "strides": [g.pick(1, 1, 2) for _ in kernel]}
    if max(dilations) > 1:
        return window | {"pads": low + high, "dilations": dilations}
    return window | ({"auto_pad": g.pick("SAME_UPPER", "SAME_LOWER")} if g.one_in(6) else {"pads": low + high})


def _padded(g, x, fill=0):
    return pad(g, x, g.near(2, 0), fill) if g.one_in(3) else x


def _groups(g, x):
    return g.pick(1, 1, x.shape[1], 2 - x.shape[1] % 2) if x.shape[1] <= 32 else 1


def _convolved(g, x, filters, groups, window):
    shape = filters, x.shape[1] // groups, *window["kernel_shape"]
    bias = g.weight([filters]) if g.one_in(2) else None
    return g.op("Conv", x, g.weight(shape, math.prod(shape[1:]) ** -0.5), bias, group=groups, **window)


@motif(**MAPS, share=5)
def convolution(g, x):
    if g.one_in(6):
        x = g.either_way(g.pick("Mul", "Add"), x, g.weight(g.pick((), (x.shape[1],) + (1,) * (x.rank - 2))))
    x = _padded(g, x)
    groups = _groups(g, x)
    filters = groups * (g.pick(3, 1, 4, 2) if groups == 1 else g.pick(1, 2))
    return epilogue(g, _convolved(g, x, filters, groups, _window(g, x)), 1)


@motif(**MAPS, share=2)
def wide_convolutions(g, x):
    """Blocks as in real networks, large enough for the lowering to choose other algorithms and layouts."""
    if x.rank != 4 or x.shape[1] < 16:
        side = g.between(8, 20)
        x = g.instead_of(
            x, (g.pick(1, "N", 2), g.pick(32, 16, 24, 33), *g.near((side, g.pick(side, 9, 14)), ("H", "W")))
        )
    y = x
    for _ in range(g.between(1, 3)):
        channels = y.shape[1]
        taps, groups = g.pick((3, 1), (3, 1), (3, 1), (1, 1), (3, channels), (3, 2 - channels % 2))
        pads = [taps // 2] * 4
        window = {"kernel_shape": [taps] * 2, "pads": pads, "strides": g.near([1, 1], [2, 2], [1, 2])}
        if min(static(y.shape)[2:]) >= 5:
            window |= {"pads": g.near(pads, [0] * 4, [0, 1, 2, 0]), "dilations": g.near([1, 1], [2, 2])}
        y = _convolved(g, y, channels if groups > 1 else g.pick(channels, 16, 32), groups, window)
        y = g.add(y, x) if y.shape == x.shape and None not in x.shape and g.one_in(3) else epilogue(g, y, 1)
        if y.rank != 4 or not y.is_static(1):
            return y
        if y.shape[::2] + y.shape[3:] == x.shape[::2] + x.shape[3:] and None not in x.shape and g.one_in(5):
            y = g.op("Concat", *g.pick((x, y), (y, x)), axis=1)
    return pool(g, y) if g.one_in(3) else y


@motif(**MAPS, share=2)
def transposed_convolution(g, x):
    groups, spatial = _groups(g, x), range(x.rank - 2)
    kernel, strides = [g.pick(2, 3, 1) for _ in spatial], [g.pick(1, 2) for _ in spatial]
    window = {
        "strides": strides,
        "dilations": [g.pick(1, 1, 2) for _ in spatial],
        "pads": [g.between(0, (taps - 1) // 2) for taps in kernel * 2],
        "output_padding": [g.between(0, stride - 1) for stride in strides],
    }
    filters = g.pick(2, 1, min(x.shape[1] // groups, 4))
    weight = g.weight((x.shape[1], filters, *kernel), 0.5)
    bias = g.weight([filters * groups]) if g.one_in(2) else None
    return epilogue(g, g.op("ConvTranspose", x, weight, bias, group=groups, **window), 1)


@motif(**MAPS, share=3)
def pool(g, x):
    kind = g.pick("MaxPool", "AveragePool")
    if g.one_in(8):
        return g.op(f"Global{kind}", x)
    x = _padded(g, x, g.pick(0, -np.inf) if kind == "MaxPool" else 0)
    window = _window(g, x, dilates=kind == "MaxPool" or g.opset >= 19)
    if x.is_static(*range(2, x.rank)) and g.one_in(5):
        window = {"kernel_shape": [max(size - g.near(0, 1), 1) for size in x.shape[2:]], "strides": x.shape[2:]}
    elif "auto_pad" in window:
        # ONNX Runtime crops where a stride above the kernel size makes the padding negative.
        window["strides"] = list(map(min, window["strides"], window["kernel_shape"]))
    elif "dilations" in window:
        # A window of nothing but padding has no defined value.
        window["dilations"] = list(map(min, window["dilations"], static(x.shape)[2:]))
    elif min(window["kernel_shape"]) > 1 and not any(window["pads"][x.rank - 2 :]):
        window["ceil_mode"] = g.pick(0, 1)
    if kind == "AveragePool":
        window["count_include_pad"] = g.pick(0, 1)
    return g.op(kind, x, **window)
