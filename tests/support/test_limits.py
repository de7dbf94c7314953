"""A model at a limit works at every stage, and one step further it is refused with the place and the limit."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.support import limits
from netwright.testing import assert_close
from netwright.text.prescan import screen_mlir
from netwright.text.printer import PrintOptions, module_text
from tests.helpers import after, normal, onnx_model, parse

VECTOR = "tensor<2xf32>"
X = np.float32([1, -2])


def assert_refused(limit, place, action, *arguments):
    with pytest.raises(nw.NetwrightError) as caught:
        action(*arguments)
    assert f"Netwright allows at most {limit.most:,} {limit.what}" in caught.value.message
    assert re.search(place, caught.value.where)


def assert_works(source, inputs, expected, folder):
    module = nw.load(source)
    for generic in (False, True):
        assert nw.equal(module, parse(module_text(module, PrintOptions(generic=generic))))
    nw.save(nw.optimize(module), exported := folder / "exported.onnx")
    models = [nw.compile(module, backend) for backend in ("reference", "numpy", "native")]
    for model in (*models, nw.compile(exported, "reference")):
        (actual,) = model.run(inputs).values()
        assert_close(actual, expected)


def function(body, arguments=f"%x: {VECTOR}", result=VECTOR):
    return f"func.func @main({arguments}) -> {result} {{\n{body}\nreturn %y : {result}\n}}"


def nested(branches, loops=0):
    """Each loop has a condition that is data, which is the form that costs the importer most."""
    nodes = "y0 = Neg(x)"
    for level in range(1, branches + 1):
        result = f"(float[2] y{level - 1})"
        if level <= loops:
            body = f"(int64 i{level}, bool b{level}) => (bool go{level}, {result[1:]}"
            loop = f"s{level} = Loop(one, c)<body = g {body} {{ go{level} = Not(c) {nodes} }}>"
            nodes = f"{loop} y{level} = ReduceSum<keepdims = 0>(s{level}, first)"
        else:
            otherwise = f"else_branch = e () => (float[2] z{level}) {{ z{level} = Abs(x) }}"
            nodes = f"y{level} = If(c)<then_branch = t () => {result} {{ {nodes} }}, {otherwise}>"
    return onnx_model("float[2] x, bool c", nodes, f"y{branches}", one=1, first=[0])


def test_branches_and_loops(tmp_path):
    most, loops = limits.CONTROL_NESTING.most, limits.LOOP_NESTING.most
    assert_works(nested(most), {"x": X, "c": True}, -X, tmp_path)
    assert_works(nested(loops, loops), {"x": X, "c": True}, -X, tmp_path)
    assert_refused(limits.CONTROL_NESTING, r"node 'y1' \(If\)", nw.load, nested(most + 1))
    assert_refused(limits.LOOP_NESTING, r"node 's1' \(Loop\)", nw.load, nested(loops + 1, loops + 1))


@pytest.mark.parametrize(
    ("limit", "opening", "closing"),
    [
        (limits.CONTROL_NESTING, "nn.if %c then {", "nn.yield } otherwise { nn.yield }"),
        (limits.LOOP_NESTING, "nn.loop {trips = [1], counter = [iN]} body {", "nn.yield }"),
        (limits.REGION_NESTING, "ctrl.node {", "}"),
    ],
)
def test_regions_in_text(limit, opening, closing):
    def text(depth):
        lines = [
            *(opening.replace("N", str(n)) for n in range(depth)),
            "%no = nn.not %c nn.assert %no",
            *[closing] * depth,
        ]
        return function("\n".join([*lines, "%y = nn.neg %x"]), f"%x: {VECTOR}, %c: tensor<i1>")

    module = parse(module_text(parse(text(limit.most)), PrintOptions(generic=True)))
    assert nw.equal(module, parse(module_text(module)))
    for backend in ("reference", "numpy", "native"):
        with pytest.raises(nw.NetwrightError, match="assertion failed"):
            nw.compile(module, backend).run({"x": X, "c": True})
    assert_refused(limit, f"test.mlir:{limit.most + 2}:", parse, text(limit.most + 1))


def calling(depth, calls=1, last="Neg"):
    model = onnx_model("float[2] x", "y = my.F0(x)")
    model.opset_import.add(domain="my", version=1)
    for level in range(depth):
        callee = f"my.F{level + 1}" if level + 1 < depth else last
        body = " ".join(f"x{n + 1} = {callee}(x{n})" for n in range(calls))
        header = '<domain: "my", opset_import: ["" : 18, "my" : 1]>'
        model.functions.append(onnx.parser.parse_function(f"{header} F{level} (x0) => (x{calls}) {{ {body} }}"))
    return model


def test_functions(tmp_path):
    assert_works(calling(limits.CALL_NESTING.most), {"x": X}, -X, tmp_path)
    assert_refused(limits.CALL_NESTING, r"node 'x1' \(F32\)", nw.load, calling(limits.CALL_NESTING.most + 1))
    with pytest.raises(nw.NetwrightError, match="the function 'F1' calls itself: F1 -> F2 -> F1"):
        nw.load(calling(3, last="my.F1"))


@pytest.mark.parametrize("depth", [14, 18, 30])
def test_functions_that_each_call_the_next_twice(depth):
    assert_refused(limits.OPS_PER_BYTE, "node 'x", nw.load, calling(depth, calls=2))


def test_nodes_that_unroll_count_against_the_size_of_the_file(monkeypatch):
    monkeypatch.setattr(limits.OPS_PER_BYTE, "free", 0)
    nw.load(overlapping(8))
    assert_refused(limits.OPS_PER_BYTE, "node 'y'", nw.load, overlapping(200))
    assert_refused(limits.PARTS, "node 'y'", nw.load, overlapping(10**6))


def overlapping(taps):
    return onnx_model(f"float[1, {taps}, 2] x", "y = Col2Im(x, image, block)", image=[1, taps + 1], block=[1, taps])


def test_ops(monkeypatch, tmp_path):
    """A million take too long for a test."""
    monkeypatch.setattr(limits.OPS, "most", 16)
    assert_works(calling(4, calls=2), {"x": X}, X, tmp_path)
    text = module_text(nw.load(calling(4, calls=2)))
    monkeypatch.setattr(limits.OPS, "most", 15)
    assert_refused(limits.OPS, "node 'x2'", nw.load, calling(4, calls=2))
    assert_refused(limits.OPS, "test.mlir:18:", parse, text)
    assert_refused(limits.OPS, "node 's'", nw.load, rows(16))


def rows(count, attributes=""):
    nodes = f"s = SplitToSequence{attributes}(x) y = SequenceAt(s, last)"
    return onnx_model(f"float[{count}, 2] x", nodes, last=-1)


def test_parts(monkeypatch, tmp_path):
    sizes = onnx_model(f"float[2] x, int64[{10**9}] s", "y = Expand(x, s)")
    assert_refused(limits.PARTS, "node 'y'", nw.load, sizes)
    for model in rows(10**9), rows(10**9, "<keepdims = 0>"):
        assert len(list(nw.load(model).walk())) < 20
    monkeypatch.setattr(limits.PARTS, "most", 50)
    for count in 50, 51:
        assert_works(rows(count), {"x": normal(count, 2)}, normal(count, 2)[-1:], tmp_path)


def test_rank(tmp_path):
    def model(rank):
        nodes = "t = Transpose(x) p = MatMul(x, w) s = Softmax(p) m = ReduceMax(t, first) y = Add(s, m)"
        return onnx_model(f"float[2, {'1, ' * (rank - 3)}2, 2] x", nodes, w=normal(2, 2), first=[1])

    x = normal(8).reshape(2, *[1] * (limits.RANK.most - 3), 2, 2)
    powers = np.exp(x @ normal(2, 2))
    expected = powers / powers.sum(-1, keepdims=True) + x.T.max(1, keepdims=True)
    assert_works(model(x.ndim), {"x": x}, expected, tmp_path)
    assert_refused(limits.RANK, "input 'x'", nw.load, model(x.ndim + 1))
    assert_refused(limits.RANK, "node 'y'", nw.load, onnx_model("float[1] x", "y = Reshape(x, s)", s=[1] * 33))
    assert_refused(limits.RANK, "test.mlir:1:", parse, f"func.func private @f(memref<{'1x' * 33}f32>)")


def test_loops_in_generated_python():
    def loops(rank):
        return after("lower-to-loops", onnx_model(f"float[{', '.join('N' * rank)}] x", "y = Neg(x)"))

    x = np.ones([1] * limits.PYTHON_LOOP_NESTING.most, np.float32)
    assert_close(nw.compile(loops(x.ndim)).run({"x": x})["y"], -x)
    assert_refused(limits.PYTHON_LOOP_NESTING, "node 'y'", nw.compile, loops(x.ndim + 1))


def sized(size, names="N"):
    arguments = ", ".join(f"%{name}: tensor<?xf32, #nn.sizes<{name}>>" for name in names.split())
    return function(f"%y = nn.sizes {{values = [{size}]}}", arguments, "tensor<1xi64>")


def test_functions_in_a_size(tmp_path):
    def text(depth):
        return sized("floordiv(3*" * depth + "N" + ", 2)" * depth)

    expected = 2
    for _ in range(limits.SIZE_NESTING.most):
        expected = 3 * expected // 2
    assert_works(parse(text(limits.SIZE_NESTING.most)), {"N": X}, np.int64([expected]), tmp_path)
    assert_refused(limits.SIZE_NESTING, "test.mlir:2:", parse, text(limits.SIZE_NESTING.most + 1))


@pytest.mark.parametrize(
    ("limit", "size"),
    [
        (limits.SIZE_TERMS, "*".join(f"({' + '.join(f'{x}{n}' for n in range(33))})" for x in "ab")),
        (limits.SIZE_LENGTH, "*".join(f"({'a' * 40}{n} + b{n})" for n in range(12))),
        (limits.SIZE_BITS, "*".join(["4294967296"] * 100)),
        (limits.SIZE_BITS, "*".join(["(4294967296*N)"] * 100)),
    ],
    ids=range(4),
)
def test_sizes_that_multiply_out(limit, size):
    assert_refused(limit, "test.mlir:2:", parse, sized(size))


def test_a_size_that_a_graph_squares_again_and_again_is_left_to_the_run():
    nodes = " ".join(f"s{n + 1} = Mul(s{n}, s{n})" for n in range(40))
    model = onnx_model("float[N] x", f"s0 = Shape(x) {nodes} y = Expand(x, s40)")
    assert "nn.read_sizes" in module_text(nw.load(model))


def test_layers_that_crop_keep_their_sizes_short():
    layer = "c{0} = Conv(x{0}, w) s{0} = Slice(x{0}, two, end, two) x{1} = Add(c{0}, s{0})"
    nodes = " ".join(layer.format(n, n + 1) for n in range(50))
    model = onnx_model("float[1, 1, N] x0", nodes, "x50", two=[2], end=[2**62], w=normal(1, 1, 3))
    assert "#nn.sizes<N - 100>" in module_text(nw.load(model))


def tagged(attribute, aliases=""):
    return aliases + function(f"%y = nn.neg %x attributes {{tag = {attribute}}}")


@pytest.mark.parametrize(("opening", "middle", "closing"), [("[", "", "]"), ("tuple<", "", ">"), ("{a = ", "1", "}")])
def test_brackets(opening, middle, closing, tmp_path):
    def text(depth):
        # The function and the dictionary are two, and a module that is printed adds its own.
        return tagged(opening * (depth - 2) + middle + closing * (depth - 2))

    assert_works(parse(text(limits.BRACKET_NESTING.most - 1)), {"x": X}, -X, tmp_path)
    assert_refused(limits.BRACKET_NESTING, "test.mlir:2:", parse, text(limits.BRACKET_NESTING.most + 1))


def test_brackets_in_strings_and_comments_do_not_count():
    parse(tagged(f'"{"[" * 999}"', f"// {'(' * 999}\n"))


def test_every_bracket_of_our_files_is_seen_to_close():
    module = after("lower{cpu=avx2}", onnx_model("float[N, 4] x", "y = Softmax(x)"))
    texts = [path.read_text() for path in Path(__file__).parents[1].rglob("*.mlir") if "invalid" not in path.name]
    for text in [*texts, *(module_text(module, PrintOptions(generic)) for generic in (False, True))]:
        assert screen_mlir(f"{text}\n{'[' * 50}", "text", {}).depth == 50


def test_signs_do_not_nest():
    assert nw.equal(parse(sized("-" * 5000 + "N")), parse(sized("N")))


@pytest.mark.parametrize("opening", ["seq(", "y = If(c)<then_branch = g () => (y) {"])
def test_brackets_in_onnx_text(opening, tmp_path):
    start = "g (" if opening == "seq(" else "g (bool c) => (y) {"
    (path := tmp_path / "deep.onnxtxt").write_text(
        f'<ir_version: 8, opset_import: ["" : 17]>\n{start}{opening * 10**5}'
    )
    assert_refused(limits.BRACKET_NESTING, "deep.onnxtxt:2:", nw.load, path)


def test_aliases():
    def chain(length, copies):
        lines = (f"#a{n + 1} = [{', '.join([f'#a{n}'] * copies)}]\n" for n in range(length))
        return tagged(f"#a{length}", "#a0 = 1\n" + "".join(lines))

    assert module_text(parse(chain(8, 2))).count("1 : i64") == 256
    assert_refused(limits.ALIAS_LENGTH, "test.mlir:13:", parse, chain(60, 2))
    assert_refused(limits.BRACKET_NESTING, "test.mlir:82:", parse, chain(90, 1))
    assert_refused(limits.BRACKET_NESTING, "test.mlir:82:", parse, chain(79, 1))


def test_affine_maps():
    def text(depth):
        return tagged(f"affine_map<(i, j) -> ({' + '.join('ij'[n % 2] for n in range(depth + 1))})>")

    module = parse(text(limits.AFFINE_NESTING.most))
    assert nw.equal(module, parse(module_text(module)))
    assert_refused(limits.AFFINE_NESTING, "test.mlir:2:", parse, text(limits.AFFINE_NESTING.most + 1))


@pytest.mark.parametrize("form", ["nn.constant 1.5", "arith.constant dense<1.5>", 'arith.constant dense<"0x0000C03F">'])
def test_filled_constants(form, monkeypatch):
    def text(*counts):
        return "\n".join(f"%c{n} = {form} : tensor<{count}xf32>" for n, count in enumerate(counts))

    assert_refused(limits.FILLED_BYTES, "test.mlir:1:", parse, text(10**12))
    monkeypatch.setattr(limits.FILLED_BYTES, "most", 400)
    assert module_text(parse(text(50, 50))).count("1.5") == 2
    assert_refused(limits.FILLED_BYTES, "test.mlir:2:", parse, text(50, 51))


def test_lanes_and_the_loops_of_a_nest():
    def vector(lanes):
        return f"%one = arith.constant 1.0 : f32\n%v = vector.broadcast %one : f32 to vector<{lanes}xf32>"

    def product(loops):
        names = [f"d{n}" for n in range(loops)]
        halves = names[: loops // 2], names[loops // 2 :]
        maps = ", ".join(f"affine_map<({', '.join(names)}) -> ({', '.join(axes)})>" for axes in (*halves, []))
        a, b = (f"memref<{'1x' * len(axes)}f32>" for axes in halves)
        body = f"""%y = memref.alloc() : memref<f32>
            linalg.generic {{indexing_maps = [{maps}], iterator_types = [{", ".join(['"reduction"'] * loops)}]}}
                ins(%a, %b : {a}, {b}) outs(%y : memref<f32>) {{
              ^bb0(%p: f32, %q: f32, %out: f32):
                %product = arith.mulf %p, %q : f32
                linalg.yield %product : f32
            }}"""
        return function(body, f"%a: {a}, %b: {b}", "memref<f32>")

    parse(vector(limits.LANES.most))
    assert_refused(limits.LANES, "test.mlir:2:", parse, vector(limits.LANES.most + 1))
    x = np.full([1] * (limits.NEST_LOOPS.most // 2), 3, np.float32)
    assert nw.compile(parse(product(limits.NEST_LOOPS.most))).run({"a": x, "b": x})["output0"] == 9
    assert_refused(limits.NEST_LOOPS, "test.mlir:3:", parse, product(limits.NEST_LOOPS.most + 1))
