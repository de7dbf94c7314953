"""A small network as ONNX Runtime's quantiser writes it, in both of its forms."""

import numpy as np
import onnx
import pytest
from onnxruntime import quantization

import netwright as nw
from netwright.formats.onnx.importer import rules  # noqa: F401 (importing the rules registers them)
from netwright.formats.onnx.interfaces import IMPORTS
from tests import oracle
from tests.helpers import BACKENDS, normal, onnx_model

NODES = """
    c = Conv<pads=[1, 1, 1, 1]>(x, w, b)  l = LeakyRelu<alpha=0.2>(c)  s = Sigmoid(c)  m = Mul(l, s)  a = Add(m, c)
    j = Concat<axis=1>(a, l)  p = AveragePool<kernel_shape=[2, 2], strides=[2, 2]>(j)
    q = MaxPool<kernel_shape=[2, 2], strides=[2, 2]>(j)  v = Where(keep, p, q)
    g = GlobalAveragePool(v)  f = Flatten(g)  z = Gemm<transB=1>(f, u, k)  y = Softmax(z)
"""


class Samples(quantization.CalibrationDataReader):
    def __init__(self):
        self.rest = ({"x": normal(4, 3, 6, 6, seed=seed)} for seed in range(4))

    def get_next(self):
        return next(self.rest, None)


@pytest.mark.parametrize("form", [quantization.QuantFormat.QOperator, quantization.QuantFormat.QDQ])
def test_every_op_is_within_one_code_of_onnx_runtime(form, tmp_path):
    weights = {"w": normal(4, 3, 3, 3) / 4, "b": normal(4), "u": normal(5, 8), "k": normal(5)}
    source = onnx_model("float[N,3,6,6] x", NODES, "float[N,5] y", 17, keep=normal(8, 3, 3) > -1, **weights)
    types = {"activation_type": quantization.QuantType.QUInt8, "weight_type": quantization.QuantType.QUInt8}
    quantization.quantize_static(
        source, tmp_path / "q.onnx", Samples(), form, **types, extra_options={"ForceQuantizeNoInputCheck": True}
    )
    model = onnx.load(tmp_path / "q.onnx")
    if form == quantization.QuantFormat.QOperator:
        contributed = {op for domain, op in IMPORTS if domain and op.startswith(("QLinear", "QGemm"))}
        contributed.remove("QLinearConv")  # The quantiser writes the standard's.
        assert {node.op_type for node in model.graph.node if node.domain} == contributed

    # A rounding can flip, and later steps would magnify that. So a node of each op gets ONNX Runtime's inputs.
    steps = [node for node in model.graph.node if node.output[0] != "y"]
    model.graph.output.extend(onnx.helper.make_empty_tensor_value_info(node.output[0]) for node in steps)
    values = {"x": normal(3, 3, 6, 6, seed=9)}
    values |= zip((output.name for output in model.graph.output), oracle.session(model).run(None, values))
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in {node.op_type: node for node in model.graph.node}.values():
        inputs = {name: values[name] for name in node.input if name in values}
        infos = [
            onnx.helper.make_tensor_value_info(name, onnx.helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in inputs.items()
        ]
        outputs = [onnx.helper.make_empty_tensor_value_info(node.output[0])]
        own = [constants[name] for name in set(node.input) & constants.keys()]
        alone = onnx.helper.make_model(
            onnx.helper.make_graph([node], "step", infos, outputs, own), opset_imports=model.opset_import
        )
        for backend in BACKENDS:
            (got,), wanted = nw.compile(alone, backend).run(inputs).values(), values[node.output[0]]
            assert got.dtype == wanted.dtype
            tolerance = 1 if got.dtype.kind in "iu" else 1e-5 * np.abs(wanted).max()
            np.testing.assert_allclose(got.astype(float), wanted, rtol=0, atol=tolerance, err_msg=node.op_type)

    whole = nw.compile(tmp_path / "q.onnx").run({"x": values["x"]})["y"].ravel()
    assert whole @ values["y"].ravel() / np.linalg.norm(whole) / np.linalg.norm(values["y"]) > 0.999
