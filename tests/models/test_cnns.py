"""Small networks in the styles of ResNet and MobileNet, with their batch norms."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

import netwright as nw
from tests import oracle
from tests.helpers import BACKENDS, after, normal, op_names, reparsed


class Network:
    def __init__(self):
        self.nodes, self.weights, self.rng = [], [], np.random.default_rng(0)

    def weight(self, values):
        self.weights.append(numpy_helper.from_array(np.asarray(values, np.float32), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def op(self, kind, *inputs, **attributes):
        self.nodes.append(helper.make_node(kind, inputs, [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def conv_bn(self, x, channels, filters, size, stride=1, group=1):
        shape = (filters, channels // group, size, size)
        kernel = self.weight(self.rng.normal(0, np.sqrt(2 / np.prod(shape[1:])), shape))
        y = self.op("Conv", x, kernel, strides=[stride] * 2, pads=[size // 2] * 4, group=group)
        ranges = [(0.5, 1.5), (-0.5, 0.5), (-0.5, 0.5), (0.2, 2)]
        statistics = (self.weight(self.rng.uniform(*limits, filters)) for limits in ranges)
        return self.op("BatchNormalization", y, *statistics, epsilon=1e-3)

    def classifier(self, x, channels):
        features = self.op("Flatten", self.op("GlobalAveragePool", x))
        y = self.op("Gemm", features, self.weight(normal(10, channels)), self.weight(normal(10)), transB=1)
        image = helper.make_tensor_value_info("image", TensorProto.FLOAT, ["N", 3, "H", "W"])
        outputs = [helper.make_empty_tensor_value_info(name) for name in (y, x)]
        graph = helper.make_graph(self.nodes, "network", [image], outputs, self.weights)
        return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def resnet():
    net = Network()
    x = net.op("Relu", net.conv_bn("image", 3, 8, 7, stride=2))
    x = net.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for channels, stride in [(8, 1), (16, 1), (16, 2)]:
        y = net.op("Relu", net.conv_bn(x, channels, 4, 1))
        y = net.op("Relu", net.conv_bn(y, 4, 4, 3, stride))
        shortcut = x if (channels, stride) == (16, 1) else net.conv_bn(x, channels, 16, 1, stride)
        x = net.op("Relu", net.op("Add", net.conv_bn(y, 4, 16, 1), shortcut))
    return net.classifier(x, 16)


def mobilenet():
    net = Network()
    limits = net.weight(0), net.weight(6)
    x = net.op("Clip", net.conv_bn("image", 3, 8, 3, stride=2), *limits)
    for stride in (1, 2, 1):
        y = net.op("Clip", net.conv_bn(x, 8, 24, 1), *limits)
        y = net.op("Clip", net.conv_bn(y, 24, 24, 3, stride, group=24), *limits)
        y = net.conv_bn(y, 24, 8, 1)
        x = net.op("Add", x, y) if stride == 1 else y
    return net.classifier(x, 8)


both_networks = pytest.mark.parametrize("build", [resnet, mobilenet])


@both_networks
@pytest.mark.parametrize("backend", BACKENDS)
def test_agrees_at_any_size(build, backend):
    model, session = nw.compile(build(), backend), oracle.session(build())
    for batch, height, width in [(1, 32, 32), (3, 17, 22), (2, 1, 1)]:
        oracle.assert_agrees(model, session, {"image": normal(batch, 3, height, width)})


@pytest.mark.exhaustive
@both_networks
def test_agrees_as_scalar_loops(build):
    module = reparsed(after("optimize,lower-to-loops", build()))
    assert not any(name.startswith("linalg.") for name in op_names(module))
    oracle.assert_agrees(nw.compile(module), oracle.session(build()), {"image": normal(1, 3, 9, 6)})


@both_networks
def test_batch_norms_fold(build):
    before, optimized = op_names(nw.load(build())), op_names(nw.optimize(build()))
    assert optimized.count("nn.conv") == before.count("nn.batch_norm") >= 10
    assert "nn.batch_norm" not in optimized
    assert optimized.count("nn.fc") == 1
