"""Each `arith` and `math` op on every combination of edge values, apart from those where MLIR defines no result."""

from dataclasses import replace
from itertools import permutations, product

import ml_dtypes
import numpy as np
from xdsl.dialects import arith

from tests.mlir.runner import Buffer, Case, dtype

FLOATS = ["f16", "bf16", "f32", "f64"]
INTEGERS = ["i4", "i32", "index"]

EXACT_FLOAT_OPS = {
    1: ["arith.negf", *(f"math.{x}" for x in ("absf", "ceil", "floor", "round", "roundeven", "trunc", "sqrt"))],
    2: [
        *(f"arith.{x}f" for x in ("add", "sub", "mul", "div", "rem", "maximum", "minimum", "maxnum", "minnum")),
        "math.copysign",
    ],
    3: ["math.fma"],
}
ROUNDED_FLOAT_OPS = {
    1: "acos acosh asin asinh atan atanh cbrt cos cosh erf exp exp2 expm1 log log10 log1p log2 rsqrt sin sinh tan tanh",
    2: "atan2 powf",
}
INTEGER_OPS = "addi subi muli divsi divui floordivsi ceildivsi remsi remui maxsi maxui minsi minui shli shrsi shrui"
ULPS = 5


def width(type):
    return 64 if type == "index" else int(type.lstrip("bfi"))


def edges(type):
    if type in FLOATS:
        info = ml_dtypes.finfo(dtype(type))
        near_one = 1 + 2.0 ** -(info.nmant // 2 + 1)
        sizes = [0.0, 0.5, 1, near_one, 2.5, 3, 100, float(info.smallest_normal), float(info.max), np.inf]
        return [*sizes, *(-size for size in sizes), np.nan]
    if type == "i1":
        return [0, 1]
    most = 2 ** (width(type) - 1) - 1
    return sorted(
        {x for x in (0, 1, 2, 3, 7, width(type) - 1, most // 3, most, -1, -2, -7, -most - 1) if abs(x) <= most + 1}
    )


def _is_defined(op, types, result, a, b=None, *_):
    if op in ("arith.shli", "arith.shrsi", "arith.shrui"):
        return 0 <= b < width(result)
    if result not in FLOATS and ("div" in op or "rem" in op):
        # MLIR 19 expands ceildivsi with sums that overflow at the ends of the range.
        lowest = -(2 ** (width(result) - 1))
        return b != 0 and (a, b) != (lowest, -1) and not (op == "arith.ceildivsi" and abs(a) >= -1 - lowest)
    if op in ("arith.maxnumf", "arith.minnumf") or (result == "bf16" and "imumf" in op):  # See `runner._passes`.
        return a != 0 or b != 0
    if op in ("arith.fptosi", "arith.fptoui"):
        return 0 <= a < 2 ** width(result) if op.endswith("ui") else abs(a) < 2 ** (width(result) - 1)
    return True


def _case(op, types, result, syntax, ulps=0, values=None):
    rows = [row for row in values or product(*map(edges, types)) if _is_defined(op, types, result, *row)]
    inputs = [Buffer.of(type, column) for type, column in zip(types, zip(*rows))]
    output = Buffer.of(result, [0] * len(rows))
    names = [f"%x{index}" for index in range(len(types))]
    line = f"{op} {syntax.format(', '.join(names))}"
    text = f"""
        linalg.generic {{indexing_maps = [{", ".join(["affine_map<(i) -> (i)>"] * (len(types) + 1))}],
                         iterator_types = ["parallel"]}}
            ins({", ".join(f"%a{index}" for index in range(len(types)))} : {", ".join(x.type for x in inputs)})
            outs(%out : {output.type}) attrs = {{PLACE}} {{
        ^bb0({", ".join(map("{}: {}".format, names, types))}, %old: {result}):
          %y = {line}
          linalg.yield %y : {result}
        }}"""
    return Case(line, text, inputs, output, ulps)


def _uniform(op, count, type, ulps=0):
    if count < 3:
        return _case(op, [type] * count, type, f"{{}} : {type}", ulps)
    pairs = list(product([x for x in edges(type) if not 0 < abs(x) < 0.5], repeat=2))[::3]
    with np.errstate(all="ignore"):
        rounded = [float(dtype(type).type(a * b)) for a, b in pairs]
    triples = [(*pair, c) for pair, near in zip(pairs, rounded) for c in (-near, -0.0, 1, -np.inf)]
    return _case(op, [type] * 3, type, f"{{}} : {type}", values=triples)


def _cast(op, source, target):
    return _case(op, [source], target, f"{{}} : {source} to {target}")


def _with_constant(op, type, constant):
    """The back ends have shorter ways for these."""
    case = _case(op, [type], type, f"{{}}, %k : {type}", ULPS * (op == "math.powf"))
    text = case.text.replace("%y =", f"%k = arith.constant {constant} : {type}\n%y =")
    return replace(case, name=f"{case.name} with {constant}", text=text)


def _through_indices(name):
    """Outside a nest these are Python's integers, which do not wrap by themselves."""
    case = _uniform(f"arith.{name}", 2, "i64")
    lines = f"""
        %i = arith.index_cast %x0 : i64 to index
        %j = arith.index_cast %x1 : i64 to index
        %k = arith.{name} %i, %j : index
        %larger = arith.maxsi %k, %i : index
        %y = arith.index_cast %larger : index to i64"""
    return replace(case, name=f"{name} of indices", text=case.text.replace(f"%y = {case.name}", lines))


def _reduction(name, start):
    """Rows longer than any vector, of one value but for one element."""
    rows = [[usual] * 5 + [odd] + [usual] * 70 for usual, odd in product([0.0, -0.0, 1, -1, np.nan], repeat=2)]
    x, output = Buffer.of("f32", rows), Buffer.of("f32", [7] * len(rows))
    text = f"""
        %first = arith.constant {start} : f32
        linalg.fill ins(%first : f32) outs(%out : {output.type})
        linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
                         iterator_types = ["parallel", "reduction"]}}
            ins(%a0 : {x.type}) outs(%out : {output.type}) attrs = {{PLACE}} {{
        ^bb0(%x: f32, %old: f32):
          %y = arith.{name} %old, %x : f32
          linalg.yield %y : f32
        }}"""
    return Case(f"{name} of rows from {start}", text, [x], output)


def _floats(type):
    yield from [
        _case("math.fpowi", [type, "i32"], type, f"{{}} : {type}, i32", ULPS, list(product([0.5, -3], [0, 3, -2])))
    ] * (type == "f32")
    for count, ops in EXACT_FLOAT_OPS.items():
        yield from (_uniform(op, count, type) for op in ops)
    for count, names in ROUNDED_FLOAT_OPS.items():
        chosen = [name for name in names.split() if width(type) > 16 or name in ("erf", "powf", "rsqrt")]
        yield from (_uniform(f"math.{name}", count, type, ULPS if width(type) > 16 else 1) for name in chosen)
    for other in FLOATS:
        if width(other) != width(type) and (type, other) != ("f64", "bf16"):  # That one needs compiler-rt.
            yield _cast("arith.extf" if width(other) > width(type) else "arith.truncf", type, other)
    for other in ("i8", "i64"):
        yield from (_cast(f"arith.fpto{sign}i", type, other) for sign in "su")
        yield from (_cast(f"arith.{sign}itofp", other, type) for sign in "su" if type != "bf16")
    yield _cast("arith.bitcast", f"i{width(type)}", type)


def _integers(type):
    yield from (_uniform(f"arith.{name}", 2, type) for name in INTEGER_OPS.split())
    if type != "index":
        yield _uniform("math.absi", 1, type)
        yield from (_cast("arith.index_cast", *pair) for pair in permutations([type, "index"]))


def cases():
    for type in FLOATS:
        yield from _floats(type)
    for type in INTEGERS:
        yield from _integers(type)
    for predicate in arith.CMPF_COMPARISON_OPERATIONS:
        yield _case("arith.cmpf", ["f32"] * 2, "i1", f"{predicate}, {{}} : f32")
    for predicate, type in [*product(arith.CMPI_COMPARISON_OPERATIONS, ["i4", "index"]), ("eq", "i1"), ("ne", "i1")]:
        yield _case("arith.cmpi", [type] * 2, "i1", f"{predicate}, {{}} : {type}")
    for op, constant in product(["arith.maximumf", "arith.minimumf", "math.powf"], ["0.0", "-0.0", "0.5", "-1.0"]):
        yield _with_constant(op, "f32", constant)
    for name, type in product(["andi", "ori", "xori"], ["i1", "i4", "index"]):
        yield _uniform(f"arith.{name}", 2, type)
    for type in ["i1", "index", "f32"]:
        yield _case("arith.select", ["i1", type, type], type, f"{{}} : {type}")
    for narrow, wide in [("i4", "i8"), ("i32", "i64")]:
        yield from (_cast(f"arith.ext{sign}i", narrow, wide) for sign in "su")
        yield _cast("arith.trunci", wide, narrow)
    yield from (_cast("arith.extui", "i1", "i8"), _cast("arith.uitofp", "i1", "f32"))
    yield from (_cast(f"arith.{sign}itofp", "i4", "f32") for sign in "su")
    yield _cast("arith.index_castui", "i32", "index")
    counting = _cast("arith.index_cast", "index", "i64")
    yield replace(
        counting,
        text=counting.text.replace(
            "%y = arith.index_cast %x0", "%i = linalg.index 0 : index\n%y = arith.index_cast %i"
        ),
    )
    yield from map(_through_indices, ("addi", "subi", "muli"))
    yield from (_reduction(op, start) for op in ("maximumf", "minimumf") for start in ("0.0", "-0.0"))
