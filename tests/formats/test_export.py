"""What an exported file keeps of its source, and how small its graph is. ONNX Runtime gives the right values."""

import itertools
from pathlib import Path

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.compiler.code_generation import compile_to_source
from netwright.compiler.model import Options
from netwright.formats.onnx.exporter import export, files
from netwright.ir.functions import signature_of
from netwright.runtime.samples import random_inputs
from netwright.testing import assert_close
from tests import oracle
from tests.helpers import normal, onnx_model, op_names, parse, reparsed

CASES = sorted((Path(__file__).parents[1] / "cases").glob("*.onnxtxt"))


def optimized(source, opset=None, **options):
    model = export(reparsed(nw.optimize(source, **options)), opset).whole()
    onnx.checker.check_model(model, full_check=True)
    return model


def assert_same_results(model, original, *all_inputs):
    sessions = oracle.session(model), oracle.session(original)
    for inputs in all_inputs:
        for got, wanted in zip(*(session.run(None, inputs) for session in sessions), strict=True):
            assert_close(got, wanted)


def samples(model, sizes=(1, 3, 4)):
    signature = signature_of(nw.load(model).body.block.first_op)
    names = signature.size_names
    choices = enumerate(itertools.product(sizes, repeat=len(names)))
    return [random_inputs(signature, dims=dict(zip(names, choice)), seed=seed) for seed, choice in choices]


def op_types(model):
    return [node.op_type for node in model.graph.node]


def shapes(infos):
    return {x.name: [d.dim_param or d.dim_value or None for d in x.type.tensor_type.shape.dim] for x in infos}


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_traps(path):
    original = onnx.parser.parse_model(path.read_text())
    module, inputs = reparsed(nw.optimize(path)), samples(original)
    for exported in (export(module), export(module, 24), export(nw.optimize(path, keep_nodes=False))):
        onnx.checker.check_model(model := exported.whole(), full_check=True)
        assert_same_results(model, original, *inputs)
        assert [x.name for x in model.graph.output] == [x.name for x in original.graph.output]
        assert model.ByteSize() < original.ByteSize() + 2000


def annotated():
    nodes = '["first/add"] s = Add(x, w) ["act"] y = LeakyRelu<alpha=0.2>(s) z = Identity(x)'
    model = onnx_model(
        "float[N, ?, 3] x, float[3] w", nodes, "float[rows, ?, 3] y, float[N, ?, ?] z", 15, w=[1.0, 2, 3]
    )
    model.producer_name, model.producer_version, model.domain, model.model_version = "me", "1.2", "org.me", 7
    model.doc_string, model.graph.doc_string, model.graph.name = 'a "model"\né', "a graph", "my graph"
    model.graph.input[0].doc_string, model.graph.node[0].doc_string = "the input", "a node"
    model.graph.node[1].metadata_props.add(key="scope", value="net.act")
    onnx.helper.set_model_props(model, {"labels": '["cat", "猫"]'})
    return model


@pytest.mark.parametrize("route", ["onnx", "mlir onnx"])
def test_metadata_and_names_survive(route, tmp_path):
    original = annotated()
    module = nw.optimize(original)
    for suffix in route.split():
        nw.save(module, tmp_path / f"model.{suffix}")
        module = nw.load(tmp_path / f"model.{suffix}")
    model = onnx.load(tmp_path / "model.onnx")
    for field in ("producer_name", "producer_version", "domain", "model_version", "doc_string", "metadata_props"):
        assert getattr(model, field) == getattr(original, field)
    assert (model.graph.name, model.graph.doc_string, model.opset_import) == (
        "my graph",
        "a graph",
        original.opset_import,
    )
    assert model.graph.input == original.graph.input
    assert shapes(model.graph.output) == {"y": ["rows", None, 3], "z": ["N", None, 3]}
    assert [(node.name, node.doc_string) for node in model.graph.node][:2] == [("first/add", "a node"), ("act", "")]
    assert model.graph.node[1].metadata_props == original.graph.node[1].metadata_props
    assert_same_results(model, original, {"x": normal(2, 4, 3)}, {"x": normal(1, 2, 3), "w": normal(3)})


def test_the_plain_path_keeps_nodes_and_compiles_without_them(tmp_path):
    nodes = "c = Conv(x, w) r = Relu(c) a = LeakyRelu<alpha=0.2>(r) y = Reshape(a, shape)"
    original = onnx_model("float[1,2,4,4] x, int64[2] shape", nodes, "float[?,?] y", w=normal(3, 2, 1, 1))
    module, x = nw.optimize(nw.load(original)), normal(1, 2, 4, 4)
    nw.save(module, tmp_path / "out.onnx")
    model = onnx.load(tmp_path / "out.onnx")
    assert [node.name for node in model.graph.node] == list("cray") and op_types(model) == op_types(original)
    assert_same_results(model, original, {"x": x, "shape": np.array([-1, 6])})
    nw.save(module, tmp_path / "out.mlir")
    inputs = {"x": x, "shape": np.array([8, 6])}
    oracle.assert_agrees(nw.compile(tmp_path / "out.mlir"), oracle.session(original), inputs)


def test_keeping_nodes_changes_neither_the_graph_nor_its_code():
    original = onnx_model("float[2,4] x", "p = MatMul(x, w) r = Relu(p) y = LeakyRelu(r)", w=normal(4, 4))
    whole, expanded = nw.load(original), nw.load(original, keep_nodes=False)
    assert ("kept.node" in op_names(whole), "kept.node" in op_names(expanded)) == (True, False)
    assert nw.equal(whole, expanded) and nw.equal(whole, original)
    assert nw.equal(nw.optimize(whole, keep_nodes=False), nw.optimize(expanded))
    assert compile_to_source(whole, Options()).text == compile_to_source(expanded, Options()).text


def test_a_fixed_size_is_a_number_everywhere():
    for source in (annotated(), nw.load(annotated())):
        model = optimized(source, dims={"N": 2})
        assert shapes([model.graph.input[0], *model.graph.output]) == {name: [2, None, 3] for name in "xyz"}
    with pytest.raises(nw.NetwrightError, match="unknown size 'M'"):
        nw.optimize(annotated(), dims={"M": 2})


def test_text_is_exact_or_refused(tmp_path):
    original = onnx_model("float[5] x", "y = Mul(x, c)", c=[1 / 3, -0.0, 1e-40, -np.inf, 16777215])
    nw.save(original, path := tmp_path / "model.onnxtxt")
    codes = np.arange(-8, 7).astype(onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.INT4))
    with pytest.raises(nw.NetwrightError, match="text form cannot hold this model"):
        nw.save(onnx_model("float s", "y = DequantizeLinear(codes, s)", opset=21, codes=codes), path)
    assert nw.equal(path, original)


@pytest.mark.parametrize("limit", [files.LARGEST_MESSAGE, 30_000])
def test_weights_go_beside_a_model_that_is_too_large(limit, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "LARGEST_MESSAGE", limit)
    original = onnx_model("float[2, 99] x", "p = MatMul(x, a) y = MatMul(p, b)", a=normal(99, 77), b=normal(77, 55))
    nw.save(original, path := tmp_path / "model.onnx")
    assert (tmp_path / "model.onnx.data").exists() == (limit == 30_000)
    onnx.checker.check_model(path, full_check=True)
    assert_same_results(path, original, {"x": normal(2, 99)})
    assert nw.equal(path, original)


def test_a_cut_off_file_with_large_weights_is_refused(tmp_path):
    data = onnx_model("float[99, 99] x", "y = Add(x, a)", a=normal(99, 99)).SerializeToString()
    (tmp_path / "model.onnx").write_bytes(data[:20_000])
    with pytest.raises(nw.NetwrightError, match="cut off"):
        nw.load(tmp_path / "model.onnx")


SMALL = {
    "LeakyRelu Elu PRelu": ("float[N, 3] x", "a = LeakyRelu(x) b = Elu(a) y = PRelu(b, s)", {"s": normal(3)}),
    "HardSigmoid": ("float[N] x", "y = HardSigmoid<alpha=0.3>(x)", {}),
    "IsNaN Tile": ("float[N] x", "a = IsNaN(x) y = Tile(a, r)", {"r": [3]}),
    "Resize": ("float[1, 1, H, W] x", 'y = Resize<mode="linear">(x, , s)', {"s": [1.0, 1, 2, 2]}),
    "Pad": ("float[N, 5] x", 'y = Pad<mode="reflect">(x, p)', {"p": [0, 2, 0, 1]}),
    "Einsum": ("float[N, 2, 3] x", 'y = Einsum<equation="bij,bkj->bik">(x, x)', {}),
    "LSTM": ("float[T, 1, 2] x", "y = LSTM<hidden_size=3>(x, w, r)", {"w": normal(1, 12, 2), "r": normal(1, 12, 3)}),
    "QuantizeLinear DequantizeLinear": (
        "float[N] x",
        "q = QuantizeLinear(x, s) y = DequantizeLinear(q, s)",
        {"s": 0.1},
    ),
    "Split Mul": (
        "float[N, 6] x",
        "a = Slice(x, i, j, k) b = Slice(x, j, e, k) y = Mul(a, b)",
        {"i": [0], "j": [3], "e": [6], "k": [1]},
    ),
    "Slice": ("float[N, M] x", "y = Slice(x, i, j)", {"i": [1, -2], "j": [-1, 2**63 - 1]}),
    "Gemm": (
        "float[3, N] x, float[4, 3] w, float[4] c",
        "a = Transpose(x) b = Transpose(w) p = MatMul(a, b) q = Mul(p, h) d = Mul(c, h) y = Add(q, d)",
        {"h": 0.5},
    ),
    "Reshape": (
        "float[B, S, 6] x",
        "s = Shape<end=2>(x) t = Concat<axis=0>(s, heads) y = Reshape(x, t)",
        {"heads": [2, 3]},
    ),
    "Conv": ("float[1, 1, H, W] x", 'y = Conv<auto_pad="SAME_LOWER", strides=[2, 2]>(x, w)', {"w": normal(2, 1, 3, 3)}),
}


@pytest.mark.parametrize("expected", SMALL)
def test_few_nodes(expected):
    inputs, nodes, constants = SMALL[expected]
    original = onnx_model(inputs, nodes, **constants)
    model = optimized(original)
    assert op_types(model) == expected.split()
    assert_same_results(model, original, *samples(original))


def test_kept_nodes_still_run_and_fold():
    original = onnx_model(
        "float[N] x", "a = Elu(c) b = Compress(x, keep) y = Mul(b, a)", c=-1.0, keep=[True, False, True]
    )
    module = nw.optimize(original)
    assert op_types(export(module).model) == ["Compress", "Mul"]
    for backend in ("reference", "numpy"):
        oracle.assert_agrees(nw.compile(module, backend), oracle.session(original), {"x": normal(3)})


def test_equal_constants_are_one_initializer():
    nodes = "p = MatMul(x, a) r = Tanh(p) y = MatMul(r, b)"
    assert (
        len(export(nw.load(onnx_model("float[2, 4] x", nodes, a=normal(4, 4), b=normal(4, 4)))).model.graph.initializer)
        == 1
    )


@pytest.mark.parametrize("opset", [13, 18])
@pytest.mark.parametrize("target", ["B, S, 2, 3", "S, B, 6", "B*S, 6", "B, 6*S", "6, S, B", "2, 3*S*B"])
def test_reshapes_are_right_at_size_zero(target, opset):
    module = parse(f"""func.func @main(%x: tensor<?x?x6xf32, #nn.sizes<B, S>>) {{
      %y = nn.reshape %x {{shape = [{target}], allow_zero = true}}
      return
    }}""")
    function = module.body.block.first_op
    function.get_return_op().operands = function.body.block.first_op.results
    function.update_function_type()
    model, session = nw.compile(module, "reference"), oracle.session(export(module, opset).whole())
    for sizes in itertools.product((0, 2), (0, 3)):
        oracle.assert_agrees(model, session, {"x": normal(*sizes, 6)})


def test_gelu_of_f64_keeps_its_precision():
    x = np.linspace(-3, 3, 7)
    module = parse(
        """func.func @main(%x: tensor<7xf64> {nw.name = "x"}) -> tensor<7xf64> {
          %y = nn.gelu %x {approximate = "tanh"} : tensor<7xf64>
          func.return %y : tensor<7xf64>
        }"""
    )
    (y,) = oracle.session(optimized(module, 20)).run(None, {"x": x})
    np.testing.assert_allclose(y, x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2, rtol=1e-11)


def test_sizes_from_data_keep_their_whole_meaning():
    targets = ([-1, 2], [0, 6], [6, 2])
    original = onnx_model("float[2, 6] x, int64[2] t", "r = Reshape(x, t) s = Shape(r) y = Mul(s, s)")
    assert_same_results(optimized(original), original, *({"x": normal(2, 6), "t": np.array(t)} for t in targets))


def test_a_node_that_needs_bound_inputs_stays():
    original = onnx_model("float[2, 3] x, int64[1] axes", "s = ReduceSum(x, axes) y = Relu(s)", "float[?, ?] y")
    assert_same_results(optimized(original), original, *({"x": normal(2, 3), "axes": np.array([a])} for a in (0, 1)))


def attention_layer(weights="p = Softmax(m)"):
    split = " ".join(f"{x}0 = Reshape({x}, heads) {x}1 = Transpose<perm=[0, 2, 1, 3]>({x}0)" for x in "qkv")
    nodes = f"""{split} kt = Transpose<perm=[0, 1, 3, 2]>(k1) s = MatMul(q1, kt) t = Mul(s, scale) m = Add(t, mask)
        {weights} o = MatMul(p, v1) u = Transpose<perm=[0, 2, 1, 3]>(o) y = Reshape(u, whole)"""
    inputs = ", ".join(f"float[B, S, 8] {x}" for x in "qkv") + ", float[B, 1, 1, S] mask"
    return onnx_model(inputs, nodes, heads=[0, 0, 2, 4], whole=[0, 0, 8], scale=0.5, zero=0.0)


@pytest.mark.parametrize("broken", "qkv")
def test_attention_keeps_its_guard_against_nan(broken):
    original = attention_layer("w = Softmax(m) n = IsNaN(w) p = Where(n, zero, w)")
    model = optimized(original, 23)
    assert "Attention" in op_types(model)
    inputs = {name: normal(2, 3, 8, seed=seed) for seed, name in enumerate("qkv")} | {"mask": normal(2, 1, 1, 3)}
    inputs[broken][:, 1, 2] = np.inf, np.nan
    assert_same_results(model, original, inputs)


@pytest.mark.parametrize("fill", [np.finfo(np.float32).min, np.float32(-np.inf)])
@pytest.mark.parametrize("hidden", [np.nan, np.inf, 3e38])
def test_a_selecting_mask_hides_keys_that_are_not_finite(fill, hidden):
    nodes = "t = Transpose<perm=[0, 2, 1]>(k) s = MatMul(q, t) w = Where(m, s, fill) p = Softmax(w) y = MatMul(p, v)"
    original = onnx_model(", ".join(f"float[1, 2, 2] {x}" for x in "qkv") + ", bool[2] m", nodes, opset=23, fill=fill)
    inputs = {name: np.ones((1, 2, 2), np.float32) for name in "qkv"} | {"m": np.array([True, False])}
    inputs["k"][0, 1] = hidden
    assert "nn.attention" in op_names(nw.optimize(original))
    assert oracle.session(optimized(original)).run(None, inputs)[0].tolist() == [[[1, 1], [1, 1]]]


@pytest.mark.parametrize("hidden", [-1e4, np.finfo(np.float32).min, -np.inf])
def test_attention_takes_in_its_heads_and_keeps_hidden_rows(hidden):
    model = optimized(attention_layer(), 23)
    assert op_types(model)[-1] == "Attention"
    assert not {"Transpose", "Reshape"} & set(op_types(model))
    mask = np.array([[0, hidden, 0], [hidden] * 3], np.float32).reshape(2, 1, 1, 3)
    inputs = {name: normal(2, 3, 8, seed=seed) for seed, name in enumerate("qkv")} | {"mask": mask}
    got, wanted = (oracle.session(each).run(None, inputs)[0] for each in (model, attention_layer()))
    assert_close(got, wanted, tolerance=1e-3 if hidden == -1e4 else None)


@pytest.mark.parametrize(
    ("op_type", "opset", "nodes"),
    [
        ("HardSwish", 14, "h = HardSigmoid<alpha=0.16666667>(x) y = Mul(x, h)"),
        (
            "LayerNormalization",
            17,
            "m = ReduceMean<axes=[-1]>(x) d = Sub(x, m) s = Mul(d, d) "
            "v = ReduceMean<axes=[-1]>(s) e = Add(v, eps) r = Sqrt(e) y = Div(d, r)",
        ),
        ("Gelu", 20, "d = Div(x, root) e = Erf(d) a = Add(e, one) m = Mul(x, a) y = Mul(m, half)"),
        (
            "RMSNormalization",
            23,
            "s = Mul(x, x) v = ReduceMean<axes=[-1]>(s) e = Add(v, eps) r = Sqrt(e) y = Div(x, r)",
        ),
        ("Swish", 24, "s = Sigmoid(x) y = Mul(x, s)"),
    ],
)
def test_a_newer_opset_gives_fused_nodes(op_type, opset, nodes):
    original = onnx_model("float[N, 4] x", nodes, opset=13, eps=1e-5, root=2**0.5, one=1.0, half=0.5)
    older, newer = optimized(original, opset - 1), optimized(original, opset)
    assert op_types(newer) == [op_type]
    assert len(op_types(older)) <= len(op_types(original))
    for model in (older, newer):
        assert_same_results(model, original, *samples(original))


UNKNOWN = """<ir_version: 10, opset_import: ["" : 13, "com.example" : 3]>
g (float[N, 4] x) => (float[N, 4] y) <float[N, 4] a> {
  n = Neg(x)
  ["mine"] a, "", b = com.example.Mix<f = 0.5, names = ["a", "b"], t = int64[2] {1, 2},
    body = inner (float[4] x) => (float[1] n) {
    %s
  }>(x, "", n)
  y = com.example.Last(b, a)
}"""


def test_unknown_ops_come_back():
    original = onnx.parser.parse_model(UNKNOWN.replace("%s", "n = ReduceMax<axes=[0]>(x)"))
    original.graph.node[1].attribute.add(name="raw", type=onnx.AttributeProto.STRING, s=b"\xff\0")
    original.graph.node[1].attribute.add(name="none", type=onnx.AttributeProto.FLOATS)
    model = optimized(original)
    _, mix, last = model.graph.node
    assert model.opset_import == original.opset_import
    assert (mix.name, mix.domain, list(mix.input), mix.output[1]) == ("mine", "com.example", ["x", "", "n"], "")
    assert list(last.input) == [mix.output[2], mix.output[0]]
    old, new = ({each.name: each for each in node.attribute} for node in (original.graph.node[1], mix))
    assert [node.op_type for node in new.pop("body").g.node] == [node.op_type for node in old.pop("body").g.node]
    assert old == new
    assert shapes(model.graph.value_info) == {mix.output[0]: ["N", 4]}


def test_the_subgraph_of_an_unknown_op_follows_the_opset_and_the_outer_names():
    text = UNKNOWN.replace("%s", "s = Add(x, twice) n = ReduceMax<axes=[0]>(s)").replace(
        "n = Neg(x)", '["doubling"] twice = Add(x, x) n = Neg(x)'
    )
    model = optimized(onnx.parser.parse_model(text), 18)
    (body,) = (each.g for node in model.graph.node for each in node.attribute if each.name == "body")
    add, axes, reduction = body.node
    assert add.input == [body.input[0].name, model.graph.node[0].output[0]]
    assert (reduction.input[1], list(reduction.attribute)) == (axes.output[0], [])


@pytest.mark.parametrize(
    ("opset", "message"),
    [(14, "opset 15, which cannot be lowered to 14"), (12, "between 13 and"), (99, "between 13 and")],
)
def test_bad_opsets(opset, message, tmp_path):
    with pytest.raises(nw.NetwrightError, match=message):
        nw.save(annotated(), tmp_path / "out.onnx", opset)
    assert not list(tmp_path.iterdir())


def test_an_assert_stops_a_runtime_too():
    module = parse("""func.func @main(%ok: tensor<2xi1>) -> tensor<2xi1> {
      nn.assert %ok {message = "no"}
      return %ok : tensor<2xi1>
    }""")
    session = oracle.session(export(module).whole())
    session.run(None, {"ok": np.array([True, True])})
    with pytest.raises(Exception, match="out of data bounds"):
        session.run(None, {"ok": np.array([True, False])})


def test_each_branch_of_an_opaque_if_reads_its_own_outer_value():
    nodes = """a = Neg(x) b = Abs(x) y = If(c) <
        then_branch = yes () => (float[2] t) { t = Identity(a) },
        else_branch = no () => (float e) { e = ReduceSum<keepdims=0>(b) }>"""
    original = onnx_model("float[2] x, bool c", nodes + " z = Size(y) s = ReduceMax<keepdims=0>(y)", "int64 z, float s")
    model = export(nw.load(original)).whole()
    assert_same_results(model, original, *({"x": normal(2), "c": np.array(c)} for c in (True, False)))


def test_the_parts_of_fused_ops_get_their_names_back():
    nodes = """[conv] c = Conv(x, w) [bn] n = BatchNormalization(c, v, v, v, v) [product] p = MatMul(n, m)
        [bias] b = Add(p, v) [gate] s = Sigmoid(b) [gated] y = Mul(b, s)"""
    original = onnx_model("float[N, 2, 4] x", nodes, w=normal(3, 2, 1), v=[1.0, 2, 3], m=normal(4, 3))
    assert [node.name for node in optimized(original).graph.node] == ["conv", "product", "bias", "gate", "gated"]


def test_an_output_may_be_an_input_a_constant_or_listed_twice():
    original = onnx_model("float[2] x", "y = Relu(x)", "float[2] y, float[2] x, float[2] y, float[1] k", k=[1.0])
    assert_same_results(optimized(original), original, {"x": normal(2)})


def test_a_loop_that_cannot_be_imported_stays_whole():
    nodes = """y = Loop(n, , x) <body = step (int64 i, bool c, float[2, 2] a) => (bool d, float[2, 2] b) {
        d = Identity(c) axis = Mod(i, two) b = CumSum(a, axis) }>"""
    original = onnx_model("float[2, 2] x, int64 n", nodes, "float[2, 2] y", two=2)
    assert_same_results(optimized(original), original, {"x": normal(2, 2), "n": np.array(3)})


@pytest.mark.parametrize(("axis", "copies", "count"), [(2, [1, 1, 3, 1, 1], 1), (1, [1, 3, 1, 1, 1], 7)])
def test_attention_takes_in_heads_that_repeat_in_a_row(axis, copies, count):
    repeat = " ".join(f"{x}0 = Unsqueeze({x}, axis) {x}1 = Expand({x}0, n) {x}2 = Reshape({x}1, heads)" for x in "kv")
    nodes = f"{repeat} t = Transpose<perm=[0, 1, 3, 2]>(k2) s = MatMul(q, t) p = Softmax(s) y = MatMul(p, v2)"
    inputs = "float[2, 6, 3, 4] q, float[2, 2, 5, 4] k, float[2, 2, 5, 4] v"
    original = onnx_model(inputs, nodes, axis=[axis], n=copies, heads=[2, 6, 5, 4])
    model = optimized(original, 23)
    assert (op_types(model)[-1], len(model.graph.node)) == ("Attention", count)
    assert_same_results(model, original, *samples(original))


def with_contrib(signature, nodes, opset=17):
    imports = f'"" : {opset}, "com.microsoft" : 1, "ai.onnx.ml" : 1'
    return onnx.parser.parse_model(f"<ir_version: 8, opset_import: [{imports}]> g {signature} {{ {nodes} }}")


@pytest.mark.parametrize(
    ("batch", "unknown", "stale"),
    [
        ("2", "ai.onnx.ml.Scaler<offset=[1.0], scale=[2.0]>", "1, 3, 3"),
        ("2", "com.microsoft.Inverse", "1, 3, 3"),
        ("N", "com.microsoft.Inverse", "8, 3, 3"),
    ],
)
def test_no_pass_builds_on_a_stale_size(batch, unknown, stale):
    signature = f"(float[{batch}, 3, 3] x) => (int64[3] s, float[?, 9] y) <float[{stale}] a>"
    original = with_contrib(signature, f"a = {unknown}(x) s = Shape(a) y = Flatten(a)")
    assert_same_results(optimized(original), original, {"x": normal(2, 3, 3)})


def test_attention_broadcasts_batches_of_one_name():
    nodes = "s = MatMul(q, k) p = Softmax(s) y = MatMul(p, v)"
    original = onnx_model("float[N,3,1] q, float[N,1,3] k, float[N,3,1] v", nodes, "float[N,3,1] y")
    model = optimized(original, 23)
    assert "Attention" in op_types(model)
    assert_same_results(model, original, {"q": normal(1, 3, 1), "k": normal(2, 1, 3), "v": normal(2, 3, 1)})


def test_a_stale_size_of_an_output_is_corrected():
    original = with_contrib("(float[3, 4] x) => (float[3, 7] y)", "y = ai.onnx.ml.OneHotEncoder<cats_int64s=[1, 2]>(x)")
    assert shapes(optimized(original).graph.output) == {"y": [3, 4, 2]}


@pytest.mark.parametrize(
    ("outputs", "nodes"),
    [
        ("y", "y = com.microsoft.Inverse(x)"),
        ("float[] y", "a = com.microsoft.Inverse(x) y = Relu(a)"),
        ("float[3, 3] y", "y = MemcpyFromHost(x)"),
        (
            "float[3, 3] y",
            """y = If(c) <then_branch = t () => (a) { a = com.microsoft.Inverse(x) },
                          else_branch = e () => (b) { b = Neg(x) }>""",
        ),
    ],
)
def test_what_only_the_checker_refuses_is_passed_through(outputs, nodes):
    original = with_contrib(f"(float[3, 3] x, bool c) => ({outputs})", nodes)
    assert_same_results(export(nw.optimize(original)).whole(), original, {"x": normal(3, 3), "c": np.array(True)})
