"""Functions that call each other run on every back end, and from a folder."""

import numpy as np
import pytest

import netwright as nw
from tests.helpers import BACKENDS, normal, parse

REPEATED = """!t = tensor<?x2xf32, #nn.sizes<N>>
func.func private @again(%x: !t, %times: tensor<i64>) -> !t {
  %one = nn.constant 1 : tensor<i64>
  %done = nn.less %times, %one
  %y = nn.if %done then {
    nn.yield %x
  } otherwise {
    %w = nn.constant [[0.0, 1.0], [-1.0, 0.0]] : tensor<2x2xf32>
    %turned = nn.matmul %x, %w
    %fewer = nn.sub %times, %one
    %rest = func.call @again(%turned, %fewer) : (!t, tensor<i64>) -> !t
    nn.yield %rest
  }
  return %y : !t
}
func.func @model(%x: !t, %times: tensor<i64>) -> !t {
  %y = func.call @again(%x, %times) : (!t, tensor<i64>) -> !t
  return %y : !t
}"""

BY_HAND = """
func.func private @"double it"(%a: memref<2xf32>, %i: index) -> memref<2xf32> {
  %v = memref.load %a[%i] : memref<2xf32>
  %twice = arith.addf %v, %v : f32
  memref.store %twice, %a[%i] : memref<2xf32>
  return %a : memref<2xf32>
}
func.func @main(%x: memref<2xf32>) -> memref<2xf32> {
  %i = arith.constant 1 : index
  %own = memref.alloc() : memref<2xf32>
  linalg.copy ins(%x : memref<2xf32>) outs(%own : memref<2xf32>)
  %y = func.call @"double it"(%own, %i) : (memref<2xf32>, index) -> memref<2xf32>
  return %y : memref<2xf32>
}"""


@pytest.mark.parametrize("backend", [*BACKENDS, "native"])
def test_recursion(backend):
    model, x = nw.compile(parse(REPEATED), backend), normal(3, 2)
    np.testing.assert_array_equal(model.run({"x": x, "times": np.int64(6)})["output0"], -x)
    with pytest.raises(nw.NetwrightError, match="at most 64 calls inside each other"):
        model.run({"x": x, "times": np.int64(10**6)})


def test_fixed_sizes_and_a_folder(tmp_path):
    nw.compile(parse(REPEATED), dims={"N": 3}).save(tmp_path / "folder")
    x = normal(3, 2)
    np.testing.assert_array_equal(nw.compile(tmp_path / "folder").run({"x": x, "times": np.int64(2)})["output0"], -x)


def test_calls_on_buffers():
    model = nw.compile(parse(BY_HAND))
    first, second = (model.run({"x": np.float32([1, n])})["output0"] for n in (3, 5))
    assert (first.tolist(), second.tolist()) == ([1, 6], [1, 10])


def test_a_small_file_cannot_inline_without_end():
    call = "func.call @f{}(%{}) : (tensor<f32>) -> tensor<f32>"
    head = "func.func private @f{}(%x: tensor<f32>) -> tensor<f32>"
    bodies = [f"%y = {call.format(n + 1, 'x')} %z = {call.format(n + 1, 'y')}" for n in range(40)] + ["%z = nn.exp %x"]
    text = "".join(f"{head.format(n)} {{ {body} return %z : tensor<f32> }}\n" for n, body in enumerate(bodies))
    with pytest.raises(nw.NetwrightError, match="at most 1,000,000 graph ops"):
        nw.run_passes(parse(text), "inline")
