"""Small graphs that between them use every kind of native kernel, with sizes that leave every kind of edge."""

from functools import cache

import numpy as np

import netwright as nw
from netwright.runtime.cpus import this_target
from netwright.runtime.samples import random_inputs
from netwright.testing import assert_close
from tests.helpers import normal, onnx_model, parse

PLAINEST = {"x86": "avx2", "arm": "neon"}[this_target()]


def _transformer():
    nodes = """
        p = MatMul(x, w) h = Add(p, b) g = Gelu(h) n = LayerNormalization(g, gamma, b)
        t = Transpose <perm = [0, 2, 1]> (n) s = MatMul(n, t) m = Where(seen, s, far) a = Softmax(m) y = MatMul(a, g)
        e = Erf(x) u = Tanh(e) z = ReduceMin <keepdims = 0> (u, first) wide = MatMul(g, large)
    """
    weights = {"w": normal(5, 37), "b": normal(37), "gamma": normal(37) / 4, "large": normal(37, 1001)}
    inputs = "float[N, S, 5] x, bool[S] seen"
    return onnx_model(inputs, nodes, "y, z, wide", opset=20, far=-30.0, first=[1], **weights)


def _convolutions():
    nodes = """
        a = Conv <strides = [2, 1], pads = [1, 1, 1, 1]> (x, stem, b) r = Relu(a)
        d = Conv <group = 33, pads = [1, 1, 1, 1]> (r, depthwise, b) c = Clip(d, low, high)
        w = Conv <pads = [1, 1, 1, 1]> (c, dense) s = Add(w, r)
        m = MaxPool <kernel_shape = [2, 2], strides = [2, 2], pads = [0, 0, 1, 1]> (s)
        g = Conv <group = 3, dilations = [1, 2], pads = [1, 2, 1, 2]> (m, grouped)
        y = AveragePool <kernel_shape = [2, 2], pads = [1, 1, 0, 0]> (g) z = GlobalAveragePool(s)
    """
    weights = {"stem": normal(33, 3, 3, 3), "b": normal(33), "depthwise": normal(33, 1, 3, 3)}
    weights |= {"dense": normal(33, 33, 3, 3), "grouped": normal(6, 11, 3, 3)}
    return onnx_model("float[N, 3, S, W] x", nodes, "y, z", low=0.0, high=6.0, **weights)


def _gradients():
    x, gamma = "tensor<?x?x19xf32, #nn.sizes<N, S>>", "tensor<19xf32>"
    axes = "{begin_norm_axis = 2, begin_params_axis = 2}"
    return parse(f"""
        func.func @main(%x: {x}, %dy: {x}, %gamma: {gamma}) -> ({x}, {gamma}, {gamma}) {{
          %y, %mean, %variance = nn.layer_norm %x, %gamma, %gamma {axes}
          %dx, %dgamma, %dbeta = nn.layer_norm_grad %x, %dy, %variance, %mean, %gamma {axes}
          return %dx, %dgamma, %dbeta : {x}, {gamma}, {gamma}
        }}""")


def _quantized():
    nodes = """
        q = QuantizeLinear(x, step, zero) d = DequantizeLinear(q, step, zero) w = DequantizeLinear(filters, step)
        y = Conv <pads = [1, 1, 1, 1]> (d, w) z = MatMulInteger(q, matrix, zero)
        wide = Concat <axis = 3> (d, d) r = com.microsoft.MatMulNBits
            <K = 32, N = 19, block_size = 32, accuracy_level = 4> (wide, nibbles, scales)
    """
    draw = np.random.default_rng(0).integers
    weights = {"filters": draw(-128, 128, (17, 5, 3, 3), np.int8), "matrix": draw(-128, 128, (16, 21), np.int8)}
    weights |= {"nibbles": draw(0, 256, (19, 1, 16), np.uint8), "scales": normal(19, 1), "zero": np.uint8(99)}
    return onnx_model("float[N, 5, S, 16] x", nodes, "y, z, r", step=0.03125, **weights)


GRAPHS = {"quantized": _quantized, "transformer": _transformer, "convolutions": _convolutions, "gradients": _gradients}
SIZES = [(2, 33, 18), (1, 1, 1), (3, 7, 5), (1, 67, 2)]


@cache
def graph(name):
    return nw.load(GRAPHS[name]())


@cache
def samples(name):
    """Inputs, each with NumPy's outputs."""
    model = nw.compile(graph(name))
    names = model.signature.size_names
    inputs = [random_inputs(model.signature, dims=dict(zip(names, sizes))) for sizes in SIZES]
    return [(sample, model.run(sample)) for sample in inputs]


def assert_agrees_with_numpy(name, run, count=None):
    """`run` takes the inputs by name, and gives the outputs in order."""
    for inputs, expected in samples(name)[:count]:
        for actual, (output, wanted) in zip(run(inputs), expected.items(), strict=True):
            assert_close(np.asarray(actual), wanted, output)
