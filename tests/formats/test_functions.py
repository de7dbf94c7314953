"""Calls go to ONNX as its local functions, and those come back as calls. ONNX Runtime gives the right values."""

import numpy as np
import onnx
import pytest

import netwright as nw
from tests import oracle
from tests.compiler.test_calls import REPEATED
from tests.helpers import normal, op_names, parse, reparsed


@pytest.fixture
def saved(tmp_path):
    def save(module):
        nw.save(module, tmp_path / "model.onnx")
        return onnx.load(tmp_path / "model.onnx")

    return save


def with_functions(main, *functions, **weights):
    """`main` and `functions` are in ONNX's text syntax."""
    opsets = 'opset_import: ["" : 18, "local" : 1, "other" : 1]'
    bodies = "".join(f'<domain: "local", {opsets}> {text}' for text in functions)
    model = onnx.parser.parse_model(f"<ir_version: 10, {opsets}> g {main} {bodies}")
    model.graph.initializer.extend(onnx.numpy_helper.from_array(np.asarray(x), name) for name, x in weights.items())
    return model


BRANCH = """(x, c) => (y) { y = If(c) <then_branch = a () => (float[N,4] t) { t = local.Act(x) },
                                       else_branch = b () => (float[N,4] e) { e = Neg(x) }> }"""
LOOP = """y = Loop(n, , x) <body = b (int64 i, bool c, float[N,4] v) => (bool d, float[N,4] u)
                                   { d = Identity(c) u = local.Act(v) }>"""
ACT = "Act (x) => (y) { s = Sigmoid(x) y = Mul(s, x) }"
LAYER = "Layer (x, w) => (y) { p = MatMul(x, w) y = local.Act(p) }"
MODELS = {
    "nested and shared": ("a = local.Layer(x, v) y = local.Layer(a, w)", [LAYER, ACT], 2),
    "other ranks": ("a = local.Act(x) r = ReduceSum(a, axes) f = Squeeze(r, axes) y = local.Act(f)", [ACT], 2),
    "in a branch": ("y = local.Branch(x, c)", ["Branch " + BRANCH, ACT], 2),
    "in a loop": (LOOP, [ACT], 1),
    "axes as an operand": ("y = local.Sum(x, axes)", ["Sum (x, a) => (y) { y = ReduceSum(x, a) }"], 1),
    "a shape as a result": (
        "s = local.Dims(x) y = Expand(c, s)",
        ["Dims (x) => (s) { t = Transpose(x) s = Shape(t) }"],
        None,
    ),
    "a size from data": ("i = local.Find(x) y = Neg(i)", ["Find (x) => (y) { r = Relu(x) y = NonZero(r) }"], 1),
    "a size that no result has": (
        "f = local.Find(x) y = Neg(f)",
        ["Find (x) => (y) { r = Relu(x) i = NonZero(r) y = Concat<axis=1>(i, i) }"],
        0,
    ),
    "left out": ('"", y = local.Two(x)', ["Two (x, low) => (a, b) { a = Neg(x) b = Clip(x, low) }"], 1),
    "a sequence": (
        "s = local.Rows(x) y = ConcatFromSequence<axis=1>(s)",
        ["Rows (x) => (s) { s = SplitToSequence(x) }"],
        1,
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_functions_come_in_and_go_out(name, saved):
    nodes, functions, count = MODELS[name]
    main = f"(float[N,4] x, bool c) => (y) {{ {nodes} }}"
    model = with_functions(main, *functions, v=normal(4, 4), w=normal(4, 4, seed=1), axes=[1], n=3)
    module = reparsed(nw.load(model, keep_functions=True))
    written = saved(nw.optimize(module))
    assert count in (None, len(written.functions))
    original, compiled, session = oracle.session(model), nw.compile(module), oracle.session(written)
    for rows, flag in (1, True), (3, False), (5, True):
        inputs = {"x": normal(rows, 4), "c": np.array(flag)}
        oracle.assert_agrees(compiled, original, inputs)
        oracle.assert_same(session.run(None, inputs), original.run(None, inputs))


def test_an_unknown_op_in_a_function_is_passed_on(saved):
    function = "F (x) => (y) <float[2] m> { m = other.Mystery<k = 2>(x) y = Neg(m) }"
    written = saved(
        nw.load(with_functions("(float[2] x) => (float[2] y) { y = local.F(x) }", function), keep_functions=True)
    )
    assert [node.op_type for node in written.functions[0].node] == ["Mystery", "Neg"]
    assert {"nn.opaque", "nn.neg"} <= set(op_names(nw.load(written)))


def test_one_function_serves_all_sizes_and_its_weights_are_initializers(saved):
    module = parse(f"""!t = tensor<?x20xf32, #nn.sizes<rows>>
    func.func private @Div(%x: !t) -> (!t, !t, tensor<i64>) {{
      %w = nn.constant {normal(20, 20).tolist()} : tensor<20x20xf32>
      %y = nn.matmul %x, %w
      %n = nn.sizes {{values = [rows], scalar = true}}
      return %y, %x, %n : !t, !t, tensor<i64>
    }}
    func.func private @outer(%x: !t) -> !t {{
      %y, %same, %n = func.call @Div(%x) : (!t) -> (!t, !t, tensor<i64>)
      %z = nn.add %y, %same
      return %z : !t
    }}
    func.func @main(%a: tensor<2x20xf32>, %b: tensor<?x20xf32, #nn.sizes<N>>) -> (tensor<2x20xf32>, tensor<i64>) {{
      %y = func.call @outer(%a) : (tensor<2x20xf32>) -> tensor<2x20xf32>
      %p, %q, %n = func.call @Div(%b) : (tensor<?x20xf32, #nn.sizes<N>>)
          -> (tensor<?x20xf32, #nn.sizes<N>>, tensor<?x20xf32, #nn.sizes<N>>, tensor<i64>)
      return %y, %n : tensor<2x20xf32>, tensor<i64>
    }}""")
    model = saved(module)
    assert ([each.name for each in model.functions], len(model.graph.initializer)) == (["Div", "outer"], 1)
    oracle.assert_agrees(nw.compile(module), oracle.session(model), {"a": normal(2, 20), "b": normal(7, 20)})


def test_a_call_that_only_asserts_stays(saved):
    module = parse("""func.func private @check(%ok: tensor<2xi1>) {
      nn.assert %ok {message = "no"}
      return
    }
    func.func @main(%ok: tensor<2xi1>) -> tensor<2xi1> {
      func.call @check(%ok) : (tensor<2xi1>) -> ()
      return %ok : tensor<2xi1>
    }""")
    session = oracle.session(saved(module))
    session.run(None, {"ok": np.array([True, True])})
    with pytest.raises(Exception, match="out of data bounds"):
        session.run(None, {"ok": np.array([True, False])})


def test_recursion_is_refused(saved):
    with pytest.raises(nw.NetwrightError, match="@again is recursive"):
        saved(parse(REPEATED))
