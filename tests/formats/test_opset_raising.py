"""A node gives in a newer opset what it gave in its own, wherever it stands."""

from collections import ChainMap, defaultdict
from itertools import pairwise

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.formats.onnx.exporter import export
from netwright.formats.onnx.exporter.graph import Names
from netwright.formats.onnx.exporter.node_upgrade import Facts
from netwright.formats.onnx.exporter.op_versions import CONVERSIONS, HARMLESS
from netwright.formats.onnx.exporter.opsets import Converter
from netwright.formats.onnx.nodes import op_counts
from netwright.formats.onnx.schemas import OLDEST_OPSET
from tests import oracle
from tests.formats.test_export import assert_same_results, optimized, samples, with_contrib
from tests.helpers import normal, onnx_model


def steps():
    versions = defaultdict(list)
    for schema in sorted(onnx.defs.get_all_schemas_with_history(), key=lambda schema: schema.since_version):
        if not schema.domain:
            versions[schema.name].append(schema)
    pairs = (pair for schemas in versions.values() for pair in pairwise(schemas))
    return {(new.name, new.since_version): (old, new) for old, new in pairs if new.since_version > OLDEST_OPSET}


def test_every_version_of_every_op_has_one_verdict():
    assert not steps().keys() - HARMLESS - CONVERSIONS.keys()
    assert not HARMLESS & CONVERSIONS.keys()


def test_a_harmless_version_keeps_attributes_defaults_and_positions():
    for key, (old, new) in steps().items():
        if key in HARMLESS:
            defaults = [{name: x.default_value for name, x in each.attributes.items()} for each in (old, new)]
            assert defaults[0].items() <= defaults[1].items(), key
            assert not any(new.attributes[name].required for name in defaults[1].keys() - defaults[0]), key
            assert new.min_input <= old.min_input and new.max_input >= old.max_input, key
            assert new.min_output <= old.min_output and new.max_output >= old.max_output and not new.deprecated, key


def test_a_version_without_a_verdict_is_declined(monkeypatch):
    monkeypatch.setattr("netwright.formats.onnx.exporter.opsets.HARMLESS", HARMLESS - {("Elu", 22)})
    assert "Elu" not in op_counts(optimized(onnx_model("float[2] x", "y = Elu(x)"), 22))
    with pytest.raises(nw.NetwrightError, match=r"Elu has changed between opsets 18 and 22.*version 22 is not known"):
        converted(onnx_model("float[2] x", "y = Elu(x)"), 22)


def converted(original, opset):
    """As in the subgraph of an unknown op, where no shape is known and no meaning can stand in."""
    model = onnx.ModelProto()
    model.CopyFrom(original)
    known = ChainMap({x.name: Facts(x.type.tensor_type.elem_type) for x in model.graph.input})
    nodes = Converter(opset, {}, Names(), known).nodes(list(model.graph.node), model.opset_import[0].version)
    graph = onnx.helper.make_graph(nodes, "g", model.graph.input, model.graph.output, model.graph.initializer)
    return onnx.helper.make_model(graph, ir_version=10, opset_imports=[onnx.helper.make_opsetid("", opset)])


NEAREST = 'coordinate_transformation_mode="tf_half_pixel_for_nn", nearest_mode="floor"'
NOTHING = np.zeros(0, np.float32)
CHANGED = [
    (7, "y = Upsample<scales=[1.0, 1.0, 2.0, 1.5]>(x)", {}),
    (9, 'y = Upsample<mode="linear">(x, s)', {"s": [1.0, 1, 2, 2]}),
    (10, "y = Resize(x, s)", {"s": [1.0, 1, 1.7, 1]}),
    (11, f"y = Resize<{NEAREST}>(x, none, none, s)", {"none": NOTHING, "s": [1, 3, 7, 4]}),
    (10, 'y = Pad<mode="edge", pads=[0, 0, 1, 0, 0, 0, 0, 2]>(x)', {}),
    (10, "n = Neg(x) y = Pad<value=2.5, pads=[0, 0, 1, 0, 0, 0, 0, 2]>(n)", {}),
    (9, "y = Clip<min=0.25>(x)", {}),
    (9, "y = Dropout<ratio=0.25>(x)", {}),
    (7, "y = BatchNormalization<spatial=1>(x, v, v, v, v)", {"v": [1.0, 2, 3, 4]}),
    (9, "y = Slice<starts=[1], ends=[-1], axes=[1]>(x)", {}),
    (9, "y = Scatter<axis=1>(x, i, u)", {"i": [[[[2]]]], "u": [[[[9.0]]]]}),
    (9, "y, i = TopK<k=2>(x)", {}),
    (11, "y = LogSoftmax<axis=3>(x)", {}),
    (11, "y, z = Split<axis=1, split=[1, 3]>(x)", {}),
    (13, "y, z = Split<axis=1>(x)", {}),
    (11, "s = Squeeze<axes=[0]>(x) y = Unsqueeze<axes=[2]>(s)", {}),
    (11, "y = ReduceL2<axes=[1]>(x)", {}),
    (10, "y = RoiAlign(x, box, image)", {"box": [[0.0, 0.5, 1, 2]], "image": [0]}),
    (16, 'y = GridSample<mode="bilinear">(x, g)', {"g": normal(1, 2, 2, 2)}),
    (17, "y = DFT(x)", {}),
    (13, 's = Squeeze(x, a) "", y = RNN<hidden_size=2>(s, w, w)', {"a": [0], "w": normal(1, 2, 2)}),
]
SPELLED_OUT = [
    (10, "y = Resize(x, s)", {"s": [1.0, 0.6, 1.7, 1]}),
    (9, "z, y = Dropout(x)", {}),
    (11, "y = Softmax(x)", {}),
    (11, "y = Hardmax<axis=2>(x)", {}),
]


@pytest.mark.parametrize(("opset", "nodes", "constants"), CHANGED + SPELLED_OUT)
def test_a_changed_op_gives_the_same(opset, nodes, constants):
    original = onnx_model("float[1, 4, 3, 2] x", nodes, opset=opset, **constants)
    newest = optimized(original, 21)
    for model in (newest, converted(original, max(opset, 13)), converted(original, 21)):
        assert_same_results(model, original, *samples(original))
    assert len(newest.graph.node) <= len(original.graph.node) or (opset, nodes, constants) in SPELLED_OUT


@pytest.mark.parametrize(
    ("opset", "nodes", "target", "reason"),
    [
        (7, "y = BatchNormalization<spatial=0>(x, x, x, x, x)", 13, "statistics for each pixel"),
        (9, "y = ImageScaler(x)", 13, "an experiment"),
        (18, "y = GroupNormalization<num_groups=1>(x, x, x)", 21, "for each channel"),
        (21, "y = Cast<to=18>(x)", 24, "fnuz"),
        (18, "i = Cast<to=6>(x) y = ReduceLogSum(i)", 28, "lost the type"),
        (18, "y = ReduceMax(x)", 17, "cannot be lowered"),
    ],
)
def test_what_cannot_follow_is_declined(opset, nodes, target, reason):
    with pytest.raises(nw.NetwrightError, match=reason):
        converted(onnx_model("float[2] x", nodes, opset=opset), target)


def raised_results(original, opset, **inputs):
    """By Netwright, for what ONNX Runtime does not run as the standard says."""
    return nw.compile(export(nw.load(original), opset).whole(), "reference").run(inputs)["y"].ravel().tolist()


@pytest.mark.parametrize(("keys", "past"), [("3", ""), ("T", ""), ("3", ", v, v")])
def test_a_mask_of_one_column_still_spans_the_keys(keys, past):
    inputs = f"float[1, 1, 1, 1] q, float[1, 1, {keys}, 1] v, float[1, 1] mask"
    original = onnx_model(inputs, f"y{', a, b' * bool(past)} = Attention(q, v, v, mask{past})", opset=23)
    q, v = np.zeros((1, 1, 1, 1), np.float32), np.array([1, 2, 6], np.float32).reshape(1, 1, 3, 1)
    assert raised_results(original, 24, q=q, v=v, mask=q[0, 0]) == pytest.approx([3])
    assert oracle.session(optimized(original, 24)).run(None, {"q": q, "v": v, "mask": q[0, 0]})[0] == pytest.approx(3)


@pytest.mark.parametrize("node", ["Cast<to=18>(x)", "CastLike(x, zero)", "QuantizeLinear(x, one, zero)"])
def test_an_infinity_still_becomes_nan_in_a_fnuz_type(node):
    zero = np.zeros((), onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.FLOAT8E4M3FNUZ))
    original = onnx_model("float[3] x", f"t = {node} y = Cast<to=1>(t)", opset=21, one=1.0, zero=zero)
    np.testing.assert_equal(raised_results(original, 24, x=np.array([np.inf, 1e9, 2], np.float32)), [np.nan, 240, 2])


def test_a_hamming_window_keeps_its_coefficients():
    original = onnx_model("int32 n", "y = HammingWindow(n)", opset=17)
    assert raised_results(original, 29, n=np.array(4, np.int32))[0] == pytest.approx(4 / 46, rel=1e-6)


FUNCTIONS = """<ir_version: 8, opset_import: ["" : 13, "local" : 1]>
g (float[3, 2, 2] x) => (float[3, ?, ?] y, float[3, ?, ?] z) {
  y, z = Scan<num_scan_inputs = 1, body = b (float[2, 2] t) => (float[?, ?] o, float[?, ?] p) {
    "", o = local.Outer<over = [0]>(t)
    p = local.Mean(t)
  }>(x)
}
<domain: "local", opset_import: ["" : 13, "local" : 1]>
Outer<over>(x, low) => (unused, y) { unused = Neg(x) t = Clip(x, low) y = local.Mean<axes: ints = @over>(t) }
<domain: "local", opset_import: ["" : 13]>
Mean<axes: ints = [1]>(x) => (y) { t = Abs(x) y = ReduceMean<axes: ints = @axes>(t) }"""


@pytest.mark.parametrize("opset", [13, 18])
def test_functions_in_a_kept_subgraph_follow_with_their_attributes(opset):
    model, x = optimized(onnx.parser.parse_model(FUNCTIONS), opset), normal(3, 2, 2)
    assert op_counts(model)["Scan"] == 1 and not model.functions
    for axis, got in enumerate(oracle.session(model).run(None, {"x": x}), 1):
        np.testing.assert_allclose(got, abs(x).mean(axis, keepdims=True), rtol=1e-6)


def calling(imports, body, own='"" : 17, '):
    return onnx.parser.parse_model(f"""<ir_version: 10, opset_import: [{own}"local" : 1]>
        g (int64[2, 2] x) => (int64[2, 2] y) {{ y = local.F(x) }}
        <domain: "local", opset_import: [{imports}]> F(x, k) => (y) {{ {body} }}""")


ENCODE = "y = ai.onnx.ml.LabelEncoder<keys_int64s = [1, 2], values_int64s = [5, 6]>(x)"


@pytest.mark.parametrize(
    ("original", "opsets", "expected"),
    [
        (calling('"" : 18', "y = Trilu(x, k)"), {"": 17}, [[1, 2], [0, 2]]),
        (calling('"" : 21', "y = Trilu(x, k)", own=""), {"": 21}, [[1, 2], [0, 2]]),
        (calling('"" : 18', "y = BitwiseNot(x)"), {"": 17}, [[-2, -3], [-2, -3]]),
        (calling('"ai.onnx.ml" : 2', ENCODE), {"": 17, "ai.onnx.ml": 2}, [[5, 6], [5, 6]]),
        (
            calling('"ai.onnx.ml" : 2', ENCODE, '"" : 17, "ai.onnx.ml" : 1, '),
            {"": 17, "ai.onnx.ml": 2},
            [[5, 6], [5, 6]],
        ),
    ],
)
def test_a_function_has_its_own_opsets(original, opsets, expected):
    model = optimized(original)
    assert {entry.domain: entry.version for entry in model.opset_import} == opsets
    assert oracle.session(model).run(None, {"x": np.array([[1, 2], [1, 2]])})[0].tolist() == expected


@pytest.mark.parametrize(
    ("opset", "call", "function"),
    [
        (18, "local.F", '<domain: "local", opset_import: ["" : 11]> F(x) => (y) { y = Softmax<axis=1>(x) }'),
        (12, "local.F", '<domain: "local", opset_import: ["" : 13]> F(x) => (y) { y = Softmax<axis=1>(x) }'),
        (18, "Elu", '<domain: "", opset_import: ["" : 18]> Elu(x) => (y) { y = Neg(x) }'),
    ],
)
def test_a_function_that_conflicts_with_the_model_is_read_as_by_onnx_runtime(opset, call, function):
    header = f'<ir_version: 10, opset_import: ["" : {opset}, "local" : 1]>'
    original = onnx.parser.parse_model(f"{header} g (float[2, 3, 4] x) => (y) {{ y = {call}(x) }} {function}")
    oracle.assert_agrees(nw.compile(original, "reference"), oracle.session(original), {"x": normal(2, 3, 4)})
    assert_same_results(optimized(original), original, {"x": normal(2, 3, 4)})


@pytest.mark.parametrize("nodes", ["y = Clip<min=0.0>(a)", "y = Pad<value=1.0, pads=[0, 0, 0, 1]>(a)"])
def test_an_old_node_of_unknown_type_gets_the_opset_that_it_needs(nodes):
    original = with_contrib("(float[3, 3] x) => (float[?, ?] y)", f"a = com.microsoft.Inverse(x) {nodes}", opset=9)
    assert_same_results(optimized(original), original, {"x": normal(3, 3)})
    with pytest.raises(nw.NetwrightError, match=r"node 'y': .* between opsets 9 and 13.* takes opset 15"):
        export(nw.load(original), 13)


def test_a_reshape_from_before_its_shape_was_an_input():
    original = onnx_model("float[3, 4] x", "y = Reshape<shape=[2, -1]>(x)", "float[2, 6] y", opset=4)
    assert_same_results(optimized(original), original, {"x": normal(3, 4)})


@pytest.mark.parametrize(("op", "expected"), [("Softplus", [300, 400]), ("ReduceLogSumExp", [400])])
def test_an_exponential_of_f16_does_not_overflow_in_opset_18(op, expected, tmp_path):
    graph = f"g (float16[2] x) => (float16[{len(expected)}] y) {{ y = {op}(x) }}"
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 13]> {graph}')
    nw.save(nw.optimize(model), path := tmp_path / "raised.onnx", opset=18)
    assert oracle.session(path).run(None, {"x": np.float16([300, 400])})[0].tolist() == expected
