"""The ops of ONNX Runtime's own domain that its optimiser and its quantisers write."""

import numpy as np
import onnx
import pytest
from onnxruntime.quantization import quantize_dynamic

import netwright as nw
from netwright.formats.onnx.exporter import export
from tests import oracle
from tests.formats.import_cases import check
from tests.helpers import netwright, normal, onnx_model

BYTES = np.random.default_rng(0).integers(0, 256, 200, np.uint8)
CONSTANTS = {"g": normal(24), "b": normal(24, seed=1), "w": normal(3, 24), "bias": normal(3), "scales": normal(3, 2)}
CONSTANTS |= {f"codes{bits}": BYTES[: 12 * bits].reshape(3, 2, 2 * bits) for bits in (2, 4, 8)}
CONSTANTS |= {"zeros": BYTES[100:103], "owners": np.int32([1, 0] * 12), "matrix": BYTES[:72].reshape(24, 3) // 4}
CONSTANTS |= {"step": 0.5, "zero": np.uint8(7), "whole": BYTES[:48].reshape(2, 24)}
CONSTANTS |= {
    "filters": normal(3, 2, 2),
    "nibbles": BYTES[:36],
    "maxima": normal(5),
    "taps": BYTES[:144].reshape(3, 24, 2),
}
CONSTANTS |= {"fine": 0.001}
BNB4 = "y = @MatMulBnb4<K=24, N=3, block_size=16"
IMAGE = "t = Transpose<perm=[1, 0, 2]>(x) "
CODES = "q = QuantizeLinear(x, step, zero) "
N_BITS = "y = @MatMulNBits<K=24, N=3, block_size=16"


def model_of(nodes):
    model = onnx_model("float[2,N,24] x", nodes.replace("@", "com.microsoft."), **CONSTANTS)
    model.opset_import.add(domain="com.microsoft", version=1)
    return model


@pytest.mark.parametrize(
    "nodes",
    [
        "a = @Gelu(x) c = @BiasGelu(a, b) d = @FastGelu(c, g) y = @QuickGelu(d)",
        "a = @SkipLayerNormalization(x, x, g) y = @SkipLayerNormalization<epsilon=0.1>(a, x, g, b, g)",
        'a, "", "", c = @SkipSimplifiedLayerNormalization(x, x, g, b) y = Add(a, c)',
        "y = @FusedMatMul<transB=1, alpha=0.5>(x, w)",
        "y = @FusedMatMul<transBatchA=1, transBatchB=1, transA=1>(x, x)",
        IMAGE + 'y = @FusedConv<activation="Clip", activation_params=[-0.5, 1.0], pads=[1, 0]>(t, filters, bias)',
        IMAGE
        + 'z = Conv(t, filters) y = @FusedConv<activation="LeakyRelu", activation_params=[0.3]>(t, filters, "", z)',
        'f = Flatten<axis=2>(x) y = @FusedGemm<transB=1, activation="Elu", activation_alpha=2.0>(f, w, bias)',
        'f = Flatten<axis=2>(x) y = @FusedGemm<transB=1, alpha=0.5, activation="Relu">(f, w)',
        CODES + "y = @QLinearConv<channels_last=1>(q, step, zero, taps, fine, zero, step, zero)",
        CODES + "y = @NhwcMaxPool<kernel_shape=[2]>(q)",
        CODES + "y = @QLinearGlobalAveragePool<channels_last=1>(q, step, zero, step, zero)",
        BNB4 + ", quant_type=0>(x, nibbles, maxima)",
        BNB4 + ", quant_type=1>(x, nibbles, maxima)",
        N_BITS + ", bits=2>(x, codes2, scales)",
        N_BITS + ', bits=4>(x, codes4, scales, zeros, "", bias)',
        N_BITS + ", bits=4>(x, codes4, scales, scales, owners)",
        N_BITS + ", bits=8>(x, codes8, scales)",
        "y = @DynamicQuantizeMatMul(x, matrix, step, zero, bias)",
        "y = @MatMulIntegerToFloat(whole, matrix, step, bias, zero, zero, bias)",
        "q = @QuantizeLinear(x, step, zero) y = @DequantizeLinear(q, step, zero)",
    ],
)
def test_agrees_with_onnx_runtime(nodes):
    check(model_of(nodes), [(3, 3)])


@pytest.mark.parametrize("per_channel", [False, True])
def test_dynamically_quantised_lstm(per_channel, tmp_path):
    weights = {"w": normal(2, 8, 4), "r": normal(2, 8, 2), "b": normal(2, 16)}
    nodes = 'y = LSTM<hidden_size=2, direction="bidirectional">(x, w, r, b)'
    source = onnx_model("float[N,1,4] x", nodes, "float[N,2,1,2] y", 14, **weights)
    quantize_dynamic(source, tmp_path / "q.onnx", per_channel=per_channel, reduce_range=True)
    model = onnx.load(tmp_path / "q.onnx")
    assert [node.op_type for node in model.graph.node] == ["DynamicQuantizeLSTM"]
    check(model, [(3, 3)])


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ('@QuickGelu<alpha="a">(x)', "'alpha' must be of type FLOAT"),
        ("SimplifiedLayerNormalization<centre=1>(x, g)", "no attribute 'centre'"),
        ("@MatMulNBits<K=24, N=3, block_size=16, bits=3>(x, codes4, scales)", "codes of 3 bits"),
    ],
)
def test_refusals(node, message):
    with pytest.raises(nw.NetwrightError, match=message):
        nw.compile(model_of(f"y = {node}"))


@pytest.mark.parametrize(
    "node",
    [
        "@MatMulNBits<K=24, N=3, block_size=16, bits=3>(x, codes4, scales)",
        "AveragePool<kernel_shape=[3], dilations=[2], strides=[3], ceil_mode=1, count_include_pad=1>(x)",
    ],
)
def test_a_refused_form_passes_through_optimising(node):
    model = model_of(f"a = {node} y = Identity(a)")
    model.opset_import[0].version = 19
    model.graph.output[0].type.CopyFrom(onnx.helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, [2, "N", None]))
    assert export(nw.optimize(model)).whole().graph.node[0].op_type == model.graph.node[0].op_type


def optimized(model, folder, *options):
    onnx.save(model, folder / "in.onnx")
    return netwright("optimize", folder / "in.onnx", "-o", folder / "out.onnx", *options)


@pytest.mark.parametrize("options", [[], ["--standard-ops"]])
def test_optimising_keeps_them_unless_standard_ops_are_asked_for(options, tmp_path):
    nodes = "a = @Gelu(x) c = SimplifiedLayerNormalization(a, g) d = Softplus(c) e = @SkipLayerNormalization(d, x, g) "
    model = model_of(nodes + N_BITS + ", bits=4>(e, codes4, scales)")
    assert optimized(model, tmp_path, *options).status == 0
    written = onnx.load(tmp_path / "out.onnx")
    kinds = [[node.op_type for node in each.graph.node] for each in (model, written)]
    if options:
        onnx.checker.check_model(written, full_check=True)
        assert [entry.domain for entry in written.opset_import] == [""] and "Softplus" in kinds[1]
    else:
        assert kinds[0] == kinds[1]
    oracle.assert_same(*(oracle.session(each).run(None, {"x": normal(2, 3, 24)}) for each in (written, model)))


def test_an_unknown_op_has_no_standard_form(tmp_path):
    outcome = optimized(model_of("y = @Inverse(x)"), tmp_path, "--standard-ops")
    assert outcome.status == 1 and "cannot be written as standard ops: com.microsoft.Inverse" in outcome.err
    assert not (tmp_path / "out.onnx").exists()
