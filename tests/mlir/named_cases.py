"""Each named linalg op, in one type and in mixed ones, with strides and dilations."""

import re
import zlib
from dataclasses import replace
from itertools import product

import numpy as np

from netwright.dialects.upstream import linalg_ops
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
NEWER = {
    "conv_2d_nchw_fchw_q": ("n, c, h, w", "f, c, p, q", "n, f, h, w"),
    "conv_2d_nhwgc_gfhwc_q": ("n, h, w, g, c", "g, f, p, q, c", "n, h, w, g, f"),
}
"""MLIR 19 lacks these."""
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


def _by_subscripts(name, subscripts, type, result):
    """The sizes come from our table. MLIR refuses them, or computes something else, if that is wrong."""
    sizes = dict(zip("bcfgkmnxyz", [2, 3, 2, 2, 3, 4, 2, 2, 3, 2])) | dict(zip("dhwDHW", [2, 2, 3, 2, 3, 2]))
    first, *others = re.split(",|->", subscripts.partition(":")[0])
    taps, steps = list(filter(str.isupper, others[0])), name.count("_") > 1
    strides, dilations = ([[1, 1, 1], each][steps][: len(taps)] for each in ([2, 1, 3], [1, 2, 2]))
    image = {
        x.lower(): (sizes[x.lower()] - 1) * s + (sizes[x] - 1) * d + 1 for x, s, d in zip(taps, strides, dilations)
    }
    shapes = [tuple((sizes | image)[x] for x in first), *(tuple(map(sizes.get, x)) or None for x in others[:-1])]
    vector = f"vector<{len(taps)}xi64>"
    front = f"{{strides = dense<{strides}> : {vector}, dilations = dense<{dilations}> : {vector}}}" * bool(
        taps and steps
    )
    types = [type, type, *[result] * (len(others) - 1)]
    return _case(f"linalg.{name}", [*shapes, tuple(map(sizes.get, others[-1]))], types, front)


def _added_to_xdsl():
    for name, subscripts in linalg_ops.PRODUCTS.items():
        yield _by_subscripts(name, subscripts, "f32", "f32")
    for name, subscripts in linalg_ops.QUANTIZED_PRODUCTS.items():
        case = _by_subscripts(name, subscripts, "i8", "i32")
        yield replace(case, for_mlir=_quantized_generic(case, *NEWER[name])) if name in NEWER else case
    for name, subscripts in linalg_ops.POOLS.items():
        yield _by_subscripts(name, subscripts, *["i8" if "unsigned" in name else "f32"] * 2)
    for op in ["abs", "ceil", "floor", "negf", "round", "square", "reciprocal", "erf", "rsqrt", "tanh"]:
        yield _elementwise(op, ["f32"], ULPS * (op in "erf rsqrt tanh"))
    yield from (_elementwise(op, ["f32"] * 2, ULPS * (op == "powf")) for op in ("div", "powf"))
    yield _case("linalg.div_unsigned", [(2,)] * 3, ["i8"] * 3, values=[[-2, 9], [3, -1], [0, 0]])
    yield _case("linalg.broadcast", [(2, 3), (4, 2, 5, 3)], ["f32"] * 2, back="dimensions = [0, 2]")
    yield _case("linalg.reduce", [(2, 3, 4), (3,)], ["f32"] * 2, "{arith.subf}", "dimensions = [0, 2]")
    body = "dimensions = [1] (%x: i8, %most: i8) { %y = arith.maxsi %x, %most : i8\n linalg.yield %y : i8 }"
    yield _case("linalg.reduce", [(2, 3), (2,)], ["i8"] * 2, back=body)
    yield _case("linalg.map", [(2, 3)] * 3, ["f32"] * 3, "{arith.subf}")
    yield _case(
        "linalg.map", [(3,)] * 2, ["f32"] * 2, back="(%x: f32) { %y = math.absf %x : f32\n linalg.yield %y : f32 }"
    )
    maps = "indexing_maps = [{}]".format(", ".join(f"affine_map<(i, j, k) -> ({x})>" for x in ("k, i", "j, k", "i, j")))
    steps = "%p = arith.mulf %x, %w : f32\n%y = arith.addf %old, %p : f32"
    for op in ("linalg.matmul", "linalg.contract"):
        case = _case(op, [(3, 2), (4, 3), (2, 4)], ["f32"] * 3, maps)
        yield replace(case, for_mlir=_generic(case, maps, "ppr", "%x: f32, %w: f32, %old: f32", steps))
    case = _case("linalg.elementwise", [(2, 3)] * 3, ["f32"] * 3, "kind=#linalg.elementwise_kind<sub>")
    yield replace(case, for_mlir="linalg.sub " + case.text[case.text.index("ins(") :])


def _generic(case, maps, kinds, arguments, steps):
    """For the forms that MLIR 19 lacks."""
    loads, operands = case.text[: case.text.index("linalg.")], case.text[case.text.index("ins(") :]
    iterators = ", ".join('"parallel"' if kind == "p" else '"reduction"' for kind in kinds)
    body = f"^bb0({arguments}):\n{steps}\nlinalg.yield %y : {case.output.element}"
    return f"{loads}linalg.generic {{{maps}, iterator_types = [{iterators}]}} {operands} {{\n{body}\n}}"


def _quantized_generic(case, x, w, y):
    loops = f"({y}, c, p, q)"
    x = x.replace("h", "h * 2 + p").replace("w", "w + q * 2")
    maps = ", ".join(f"affine_map<{loops} -> ({each})>" for each in (x, w, "", "", y))
    steps = """%x1 = arith.extsi %x : i8 to i32\n%w1 = arith.extsi %w : i8 to i32
        %x2 = arith.subi %x1, %x0 : i32\n%w2 = arith.subi %w1, %w0 : i32
        %p = arith.muli %x2, %w2 : i32\n%y = arith.addi %old, %p : i32"""
    arguments = "%x: i8, %w: i8, %x0: i32, %w0: i32, %old: i32"
    return _generic(case, f"indexing_maps = [{maps}]", "p" * len(y.split(",")) + "rrr", arguments, steps)


def cases():
    yield from _added_to_xdsl()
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
