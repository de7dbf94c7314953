"""Each named linalg op, in one type and in mixed ones, with strides and dilations."""

import zlib
from dataclasses import replace
from itertools import product

import numpy as np

from tests.mlir.runner import Buffer, Case
from tests.mlir.scalar_cases import FLOATS, ULPS, edges

UNIFORM = ["f32", "i1", "i8"]
PRODUCTS = [
    *([type] * 3 for type in ["bf16", "f16", *UNIFORM]),
    *(["i8", "i8", "i32"], ["i8", "i32", "i32"], ["i32", "i8", "i32"], ["i32", "i32", "i8"]),
    *(["f16", "f16", "f32"], ["f32", "i8", "f32"], ["f64", "f32", "f32"]),
]
CASTS = [["i8", "i32"], ["i32", "i8"], ["f16", "f32"], ["f64", "f32"], ["i8", "f32"], ["f32", "i32"]]
SIZES = {"n": 2, "c": 2, "f": 3, "g": 2}
LAYOUTS = {
    "nchw_fchw": "nfhw",
    "ngchw_fgchw": "ngfhw",
    "ngchw_gfchw": "ngfhw",
    "nhwc_fhwc": "nhwf",
    "nhwc_hwcf": "nhwf",
    "nhwgc_gfhwc": "nhwgf",
}
"""Of the input and the filter, and of the output."""
WINDOWS = [((1, 1), (1, 1)), ((2, 3), (3, 2))]
TAPS, PIXELS = (3, 2), (2, 4)


def _case(op, shapes, types, front="", back="", values=None, ulps=0):
    """Floats are small multiples of a half, so that their sums are exact in any order. Integers wrap around."""
    name = f"{op} {front}{back} of {', '.join(types)}"
    random = np.random.default_rng(zlib.crc32(name.encode()))

    def draw(type, shape):
        if type == "i1":
            return random.random(shape) < 0.4
        return random.integers(-3, 4, shape) / 2 if type in FLOATS else random.integers(-128, 128, shape)

    arrays = values or [draw(type, shape or ()) for type, shape in zip(types, shapes)]
    *inputs, output = map(Buffer.of, types, arrays)
    loads = [f"%s{n} = memref.load %a{n}[] : {x.type}" for n, x in enumerate(inputs) if shapes[n] is None]
    names = ", ".join(f"%s{n}" if shape is None else f"%a{n}" for n, shape in enumerate(shapes[:-1]))
    listed = ", ".join(x.element if shape is None else x.type for x, shape in zip(inputs, shapes))
    text = f"{op} {front} ins({names} : {listed}) outs(%out : {output.type}) {back}"
    return Case(name, "\n".join([*loads, text]), inputs, output, ulps)


def _elementwise(op, types, ulps=0):
    columns = list(zip(*product(*map(edges, types))))
    shapes, values = [(len(columns[0]),)] * (len(types) + 1), [*columns, columns[-1]]
    return _case(f"linalg.{op}", shapes, [*types, types[-1]], values=values, ulps=ulps)


def _windowed(op, layouts, types, strides, dilations):
    image = [(pixels - 1) * s + (taps - 1) * d + 1 for pixels, s, taps, d in zip(PIXELS, strides, TAPS, dilations)]
    planes = (dict(zip("hw", sizes)) for sizes in (image, TAPS, PIXELS))
    shapes = [tuple((SIZES | plane)[axis] for axis in layout) for layout, plane in zip(layouts, planes)]
    steps = f"strides = dense<{[*strides]}> : tensor<2xi64>, dilations = dense<{[*dilations]}> : tensor<2xi64>"
    case = _case(op, shapes, types, f"{{{steps}, PLACE}}")
    return replace(case, for_mlir=_with_channels_first(case, steps)) if op.endswith("nhwgc_gfhwc") else case


def _with_channels_first(case, steps):
    lines, types = [], []
    orders = {"a0": (0, 3, 4, 1, 2), "a1": (0, 1, 4, 2, 3), "out": (0, 3, 4, 1, 2)}
    for (name, order), x in zip(orders.items(), [*case.inputs, case.output]):
        view = Buffer(x.element, x.array.transpose(order))
        types.append(f"{view.type[:-1]}, strided<{[step // x.array.itemsize for step in view.array.strides]}>>")
        axes = f"(d0, d1, d2, d3, d4) -> ({', '.join(f'd{axis}' for axis in order)})"
        lines.append(f"%t{name} = memref.transpose %{name} {axes} : {x.type} to {types[-1]}")
    operands = "ins(%ta0, %ta1 : {}, {}) outs(%tout : {})".format(*types)
    return "\n".join([*lines, f"linalg.conv_2d_ngchw_gfchw {{{steps}}} {operands}"])


def cases():
    for op, type in product(["add", "sub", "mul", "max", "min"], UNIFORM):
        yield from [_elementwise(op, [type] * 2)] * (type != "i1" or op in ("add", "mul"))
    yield from (_elementwise(op, [type], ULPS) for op in ("exp", "log", "sqrt") for type in ("f32", "f64"))
    yield from (_elementwise("select", ["i1", type, type]) for type in ("f32", "i8"))
    for types in [*([type] * 2 for type in UNIFORM), *CASTS]:
        yield _case("linalg.fill", [None, (2, 3)], types, "{PLACE}")
        yield _case("linalg.copy", [(2, 9)] * 2, types, "{PLACE}")
        if types[0] != "i1":
            pooled = [types[0], "f32", types[1]]
            yield _windowed("linalg.pooling_nchw_max", ["nchw", "hw", "nchw"], pooled, *WINDOWS[1])
    yield _case("linalg.transpose", [(2, 3, 4), (3, 4, 2)], ["f32"] * 2, back="permutation = [1, 2, 0]")
    for types in PRODUCTS:
        yield _case("linalg.matmul", [(3, 4), (4, 9), (3, 9)], types, "{PLACE}")
    for types in (["i8", "i8", "i32", "i32", "i32"], ["i8", "i32", "i8", "i32", "i64"]):
        yield _case("linalg.quantized_matmul", [(3, 4), (4, 5), None, None, (3, 5)], types)
    for name, output in LAYOUTS.items():
        op, layouts = f"linalg.conv_2d_{name}", [*name.split("_"), output]
        yield _windowed(op, layouts, ["f32"] * 3, *WINDOWS[1])
        yield _windowed(op, layouts, ["i8", "i8", "i32"] if "g" in name else ["f16", "i8", "f32"], *WINDOWS[0])
