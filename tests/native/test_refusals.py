"""What native code refuses, and what it says."""

import subprocess
import sys

import numpy as np
import pytest

import netwright as nw
from netwright.runtime.cpus import this_target
from tests.helpers import netwright, normal, onnx_model, parse

PRODUCT = onnx_model("float[N, 4] x", "y = MatMul(x, w)", w=normal(4, 20))
LAYER = """
    func.func @main(%x: tensor<2x4xf32>, %w: tensor<4x3xf32>) -> tensor<2x3xf32> {
      %y = nn.fc %x, %w
      return %y : tensor<2x3xf32>
    }"""


def copying(source, target, preparation="", subscript="d0"):
    """Lowered IR by hand, with a native nest from `source` to `target`, each a name and a type."""
    return parse(f"""
        func.func @main(%x: memref<?xf32>) -> memref<8xf32> {{
          %y = memref.alloc() : memref<8xf32>
          {preparation}
          linalg.generic {{indexing_maps = [affine_map<(d0) -> ({subscript})>, affine_map<(d0) -> (d0)>],
                          iterator_types = ["parallel"]}}
              ins({source}) outs({target}) attrs = {{nw.place = "{this_target()}"}} {{
            ^bb0(%a: f32, %b: f32):
              linalg.yield %a : f32
          }}
          return %y : memref<8xf32>
        }}""")


X, Y = "%x : memref<?xf32>", "%y : memref<8xf32>"


@pytest.mark.parametrize(("subscript", "enough"), [("d0", 8), ("d0 * 2 + 1", 16)])
def test_an_operand_that_is_too_short(subscript, enough):
    model = nw.compile(copying(X, Y, subscript=subscript), "native")
    assert model.run({"x": np.arange(enough, dtype=np.float32)})["output0"][-1] == enough - 1
    with pytest.raises(nw.NetwrightError, match=r"operand\d_size0"):
        model.run({"x": normal(enough - 1)})


def test_a_view_past_the_end():
    part = "memref<8xf32, strided<[1], offset: 4>>"
    preparation = f"""
        %zero = arith.constant 0.0 : f32
        linalg.fill ins(%zero : f32) outs(%y : memref<8xf32>)
        %part = memref.subview %x[4] [8] [1] : memref<?xf32> to {part}"""
    model = nw.compile(copying(f"%part : {part}", Y, preparation), "native")
    assert model.run({"x": np.arange(12, dtype=np.float32)})["output0"][-1] == 11
    with pytest.raises(nw.NetwrightError, match="outside its buffer"):
        model.run({"x": normal(11)})


def test_an_input_is_never_written():
    with pytest.raises(nw.NetwrightError, match="writable"):
        nw.compile(copying(Y, X), "native").run({"x": normal(8)})


@pytest.mark.parametrize("wrong", [np.zeros((1, 4, 16), np.float32), np.zeros((2, 4, 64), np.float32)[..., ::4]])
def test_a_weight_that_was_replaced_by_another_shape_or_layout(wrong):
    model = nw.compile(PRODUCT, "native")
    model.run({"x": normal(2, 4)})
    model.scope["weights[0]"] = wrong
    with pytest.raises(nw.NetwrightError, match="native code needs a float32 array of the shape"):
        model.run({"x": normal(2, 4)})


def test_a_gather_index_out_of_range():
    model = nw.compile(onnx_model("int64[N] i", "g = Gather(w, i) y = Exp(g)", w=normal(4, 20)), "native")
    with pytest.raises(nw.NetwrightError, match="4"):
        model.run({"i": [0, 4]})


WITHOUT_LLVMLITE = f"""
import sys
sys.modules["llvmlite"] = None
from {netwright.__module__} import netwright, netwright_opt

layer = sys.stdin.read()
print(netwright_opt("-p", "lower{{places=arm,host}}", stdin=layer).out)
print(netwright_opt("-t", "llvm", "--cpu", "avx2", stdin=layer).err)
print(netwright("run", "-", "--backend", "native", stdin=layer).err)
"""


def test_without_llvmlite():
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_LLVMLITE], input=LAYER, text=True)
    assert "vector.fma" in printed
    assert printed.count('needs llvmlite: in a clone of Netwright, pip install ".[native]"') == 2


def test_another_machines_cpu():
    other = {"x86": "neon", "arm": "avx2"}[this_target()]
    outcome = netwright("run", "-", "--backend", "native", "--cpu", other, stdin=LAYER)
    assert outcome.status == 1
    assert f"this machine cannot run code for {other}" in outcome.err
    with pytest.raises(nw.NetwrightError, match="unknown CPU 'sse'"):
        nw.compile(PRODUCT, "native", cpu="sse")
