"""If, Loop and Scan against ONNX Runtime, and models that are compiled as they run."""

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.compiler.model import CACHED_VERSIONS
from netwright.testing import assert_same_numbers
from tests import oracle
from tests.helpers import BACKENDS, after, netwright, normal, onnx_model, op_names, parse, reparsed


def agree(model, *all_inputs, importable=True):
    session = oracle.session(model)
    sources = [model, reparsed(nw.optimize(model)), reparsed(after("lower-to-loops", model))] if importable else [model]
    compiled = [nw.compile(source) for source in sources] + [nw.compile(model, "reference")]
    for inputs in all_inputs:
        for each in compiled:
            oracle.assert_agrees(each, session, {name: np.asarray(value) for name, value in inputs.items()})


def branches(then, otherwise, outputs="r"):
    return f"then_branch = t () => ({outputs}) {{ {then} }}, else_branch = e () => ({outputs}) {{ {otherwise} }}"


def test_if_captures_values_and_its_branches_differ_in_size():
    nodes = f"h = Tanh(x) y = If(c) <{branches('r = Concat<axis=0>(h, x)', 'r = Identity(h)')}> z = Add(h, h)"
    model = onnx_model("bool c, float[N,2] x", nodes, "y, z")
    agree(model, *({"c": c, "x": normal(n, 2)} for c in (True, False) for n in (0, 1, 3)))


def test_sizes_that_only_the_other_branch_forbids_are_fine():
    nodes = f"y = If(c) <{branches('p = Reshape(x, pairs) r = Reshape(p, flat)', 'r = Neg(x)')}>"
    model = onnx_model("bool c, float[N] x", nodes, pairs=[-1, 2], flat=[-1])
    agree(model, {"c": False, "x": normal(3)}, {"c": True, "x": normal(4)})
    for backend in BACKENDS:
        with pytest.raises(nw.NetwrightError, match="node 'p'"):
            nw.compile(model, backend).run({"c": True, "x": normal(3)})


def test_a_known_condition_leaves_one_branch():
    model = onnx_model("float[2] x", f"y = If(c) <{branches('r = Neg(x)', 'r = Exp(x)')}>", c=False)
    assert {"nn.if", "nn.neg", "nn.exp"} & set(op_names(nw.load(model))) == {"nn.exp"}


def test_branches_of_different_ranks_are_chosen_by_the_shape():
    choice = branches("r = Squeeze(x, zero)", "r = Identity(x)")
    nodes = f"s = Shape<end=1>(x) c = Equal(s, one) y = If(c) <{choice}>"
    model = onnx_model("float[N,3] x", nodes, zero=[0], one=[1])
    agree(model, {"x": normal(1, 3)}, {"x": normal(2, 3)}, importable=False)


BODY = "body = b (int64 i, bool go, float[] s) => (bool more, float[] next, float[] seen)"


@pytest.mark.parametrize(
    ("operands", "condition"),
    [("n, , x", "more = Identity(go)"), ("n, c, x", "more = Less(i, two)"), (", c, x", "more = Less(i, two)")],
)
def test_loop_carries_and_stacks(operands, condition):
    body = f"{condition} f = Cast<to=1>(i) scaled = Mul(s, h) next = Add(scaled, f) seen = Neg(next)"
    model = onnx_model(
        "int64 n, bool c, float[N] x", f"h = Tanh(x) y, z = Loop({operands}) <{BODY} {{ {body} }}>", "y, z", two=2
    )
    agree(model, *({"n": n, "c": True, "x": normal(size)} for n in (1, 2, 5) for size in (1, 3)))
    for backend in BACKENDS:
        y, z = nw.compile(model, backend).run({"n": 0, "c": False, "x": normal(3)}).values()
        assert (y == normal(3)).all() and z.shape == (0, 3)


def test_a_carried_value_may_grow():
    body = "more = Identity(go) next = Concat<axis=0>(s, x) seen = ReduceSum(next)"
    model = onnx_model("int64 n, float[N] x", f"y, z = Loop(n, , x) <{BODY} {{ {body} }}>", "y, z")
    agree(model, {"n": 3, "x": normal(2)}, {"n": 1, "x": normal(1)})


def test_carried_values_may_swap_and_nest():
    inner = "body = c (int64 j, bool g, float[2] u) => (bool g2, float[2] v) { g2 = Identity(g) v = Add(u, b) }"
    outer = "(int64 i, bool go, float[2] a, float[2] b) => (bool more, float[2] b2, float[2] a2)"
    body = f"more = Identity(go) b2 = Identity(b) a2 = Loop(i, , a) <{inner}>"
    agree(
        onnx_model("int64 n, float[2] x", f"y, z = Loop(n, , x, x) <body = o {outer} {{ {body} }}>", "y, z"),
        {"n": 4, "x": normal(2)},
    )


@pytest.mark.parametrize(
    "attributes", ["", "scan_input_directions = [1, 0], scan_output_directions = [1],", "scan_output_axes = [-1],"]
)
def test_scan(attributes):
    body = "body = b (float[2] s, float[2] p, float[2] q) => (float[2] t, float[2] o)"
    body += "{ m = Mul(s, p) t = Add(m, q) o = Tanh(t) }"
    nodes = f"y, z = Scan(first, a, b) <num_scan_inputs = 2, scan_input_axes = [0, 1], {attributes} {body}>"
    model = onnx_model("float[2] first, float[N,2] a, float[2,M] b", nodes, "y, z")
    agree(model, *({"first": normal(2), "a": normal(n, 2), "b": normal(2, n)} for n in (1, 4)))
    for backend in BACKENDS:
        with pytest.raises(nw.NetwrightError, match="node 'y'"):
            nw.compile(model, backend).run({"first": normal(2), "a": normal(2, 2), "b": normal(2, 3)})


def test_a_size_from_data_is_read_when_the_model_runs():
    nodes = "m = ReduceMax<keepdims=0>(x) n = Cast<to=7>(m) r = Range(zero, n, one) "
    nodes += "s = Unsqueeze(n, axes) t = Concat<axis=0>(s, rest) y = Reshape(x, t)"
    model = onnx_model("float[N] x", nodes, "r, y", zero=0, one=1, axes=[0], rest=[-1])
    agree(model, {"x": np.float32([1, 2, 3, 0, 0, 0])}, {"x": np.float32([2, 2])})


def versions(model):
    return sum(len(stage.versions) for stage in model._graph._stages.values())


@pytest.mark.parametrize("backend", BACKENDS)
def test_axes_from_an_input_are_bound_by_value(backend):
    source = onnx_model("float[N,3,2] x, int64[1] axes", "y = ReduceSum<keepdims=0>(x, axes)")
    model, session = nw.compile(source, backend), oracle.session(source)
    for axis, size in [(0, 2), (1, 4), (0, 5), (-1, 1)]:
        oracle.assert_agrees(model, session, {"x": normal(size, 3, 2), "axes": np.array([axis])})
    assert versions(model) == 3
    with pytest.raises(nw.NetwrightError, match=r"node 'y'.*axis 7 is out of range"):
        model.run({"x": normal(1, 3, 2), "axes": [7]})
    oracle.assert_agrees(nw.compile(nw.load(source), backend), session, {"x": normal(1, 3, 2), "axes": np.array([2])})
    with pytest.raises(nw.NetwrightError, match=r"node 'y'.*'axes' must be constant.*nw.compile"):
        nw.run_passes(source, "lower")


def test_the_cache_of_versions_is_bounded():
    model = nw.compile(onnx_model("float[1] x, float[1] scales", 'y = Resize(x, "", scales)'), "reference")
    for size in range(1, CACHED_VERSIONS + 3):
        assert model.run({"x": [2.0], "scales": [size]})["y"].tolist() == [2.0] * size
    assert versions(model) == CACHED_VERSIONS


def test_an_input_without_a_shape_takes_any_rank(tmp_path):
    source = onnx_model("float[] x", "y = Softmax(x)")
    agree(source, {"x": normal(3)}, {"x": normal(2, 3, 4)}, importable=False)
    onnx.save(source, tmp_path / "m.onnx")
    np.save(tmp_path / "x.npy", normal(2, 3))
    assert "y: float32[2, 3]" in netwright("run", tmp_path / "m.onnx", "--input", f"x={tmp_path / 'x.npy'}").out


def test_freezing_makes_an_initializer_constant():
    source = onnx_model("float[2] x, float[2] gain", "y = Mul(x, gain)", gain=[2.0, 3.0])
    assert [input.name for input in nw.compile(source).signature.inputs] == ["x", "gain"]
    frozen = nw.compile(source, freeze_initializers=True)
    assert frozen.run({"x": [1.0, 1.0]})["y"].tolist() == [2, 3]
    with pytest.raises(nw.NetwrightError, match="unknown input 'gain'"):
        frozen.run({"x": [1.0, 1.0], "gain": [1.0, 1.0]})
    source.ir_version = 3
    assert [input.name for input in nw.compile(source).signature.inputs] == ["x"]


def test_passes_work_inside_regions():
    body = "p = MatMul(x, w) q = Add(p, b) r = Relu(q)"
    model = onnx_model(
        "bool c, float[N,2] x", f"y = If(c) <{branches(body, 'r = Neg(x)')}>", w=normal(2, 2), b=normal(2)
    )
    optimized = nw.optimize(model)
    assert "nn.fc" in op_names(optimized)
    assert_same_numbers(nw.load(model), optimized, inputs={"c": True, "x": normal(3, 2)})


def test_a_shape_that_is_an_overridable_initializer():
    source = onnx_model("float[N,4] x, int64[2] shape", "y = Reshape(x, shape)", shape=[-1, 2])
    agree(source, {"x": normal(3, 4)}, {"x": normal(3, 4), "shape": [0, -1]})
    assert "nn.reshape" in op_names(nw.load(source, freeze_initializers=True))


def test_the_last_row_broadcasts_without_another_version():
    source = onnx_model("float[N,2] x", "last = Slice(x, start, end) y = Div(x, last)", start=[-1], end=[2**63 - 1])
    model = nw.compile(source)
    for size in (1, 4):
        oracle.assert_agrees(model, oracle.session(source), {"x": normal(size, 2)})
    assert model._version_for.cache_info().misses == 0


def test_a_guard_that_fails_late_repeats_no_print(capsys):
    model = nw.compile(
        parse("""func.func @main(%a: tensor<?xf32, #nn.sizes<N>>, %b: tensor<?xf32, #nn.sizes<M>>, %c: tensor<i1>) {
          nn.print {message = "before"}
          nn.if %c then { %sum = nn.add %a, %b  nn.print %sum  nn.yield } otherwise { nn.yield }
          nn.print {message = "before"}
          return
        }""")
    )
    for _ in range(2):
        model.run({"a": np.float32([1, 2]), "b": np.float32([1]), "c": True})
        assert capsys.readouterr().out == "before\n[2., 3.]\nbefore\n"
    assert model._version_for.cache_info().currsize == 1
