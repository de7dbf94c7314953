"""Models that are hard to draw."""

from pathlib import Path

import onnx
from onnx import TensorProto, helper

CLASSIFIER = Path(__file__).parents[2] / "examples/classifier.onnxtxt"
LIT = Path(__file__).parents[1] / "lit"
_PLACE = LIT / "transforms/place"
PLACED = _PLACE / "generate_code.mlir", "--load", _PLACE / "Inputs/devices.py", "-p", "partition{places=vm,host}"

REGIONS = """
func.func @main(%c: tensor<i1>, %x: tensor<2xf32>, %rows: tensor<?xf32, #nn.sizes<N>>) -> tensor<2xf32> {
  %t0 = ctrl.node { nn.assert %c {message = "bad"} }
  %t1, %a = ctrl.node after(%t0) {
    %n = nn.neg %x
    %r = nn.relu %n
    ctrl.yield %r
  }
  %t2 = ctrl.node after(%t1) {}
  %t3 = ctrl.node after(%t2) { nn.print %x }
  %y = nn.if %c then {
    %e = nn.exp %a
    nn.yield %e
  } otherwise {
    %e = nn.tanh %a
    nn.yield %e
  }
  %last = nn.loop %y {trips = [N], counter = [i]} body(%sum: tensor<2xf32>) {
    %row = nn.slice %rows {starts = [i], sizes = [1]}
    %next = nn.add %sum, %row
    nn.yield %next
  }
  return %last : tensor<2xf32>
}
func.func @other(%z: tensor<2xf32>) -> tensor<2xf32> {
  %k = kept.node %z {node = "input: 'x' output: 'y' op_type: 'Abs'", opset = 13} meaning(%a: tensor<2xf32>) {
    %b = nn.abs %a
    nn.yield %b
  }
  return %k : tensor<2xf32>
}
"""

NAMES = {
    'a "quoted" \\ name\\': 'a "quoted" \\ name\\',
    "two\nlines\r\t": r"two\nlines\r\t",
    "</script><script>alert(1)</script>": "</script><script>alert(1)</script>",
    "<!-- <script> ]]> -->": "<!-- <script> ]]> -->",
    "<img src=x onerror=alert(1)><b>": "<img src=x onerror=alert(1)><b>",
    "&amp; &#60; &nosuch; &": "&amp; &#60; &nosuch; &",
    r"\N \G \E \l \n \\N": r"\N \G \E \l \n \\N",
    "{a|<port> b}; n0 -> n1 [x]": "{a|<port> b}; n0 -> n1 [x]",
    "nul\0\x1b\u2028\u202e\uffff": r"nul\x00\x1b\u2028\u202e\uffff",
    "größe 层 😀": "größe 层 😀",
    "{{script}} ${x} %s": "{{script}} ${x} %s",
}
"""Each with the text that a picture shows for it."""


def save_named_model(path):
    """Each of `NAMES` names an input, its size, a node and, with a mark before it, an output."""
    nodes = [helper.make_node("Neg", [name], [f"-{name}"], name=name) for name in NAMES]
    inputs, outputs = (
        [helper.make_tensor_value_info(mark + name, TensorProto.FLOAT, [name]) for name in NAMES] for mark in ("", "-")
    )
    graph = helper.make_graph(nodes, "g", inputs, outputs)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]), path)
    return path


_LAYER = """
  %k{n} = nn.transpose %x{n} {{perm = [0, 2, 1]}} loc("/{n}/Transpose_1")
  %q{n} = nn.transpose %k{n} {{perm = [0, 2, 1]}} loc("/{n}/Transpose")
  %s{n} = nn.matmul %q{n}, %k{n} loc("/{n}/MatMul")
  %m{n} = nn.add %s{n}, %mask loc("/{n}/Add")
  %p{n} = nn.softmax %m{n} {{axis = 2}} loc("/{n}/Softmax")
  %a{n} = nn.matmul %p{n}, %x{n} loc("/{n}/MatMul_1")
  %unused{n} = nn.sin %a{n} loc("/{n}/Sin")
  %d{n} = nn.div %a{n}, %root loc("/{n}/activation/with/a/long/name/Div")
  %e{n} = nn.erf %d{n} loc("/{n}/activation/with/a/long/name/Erf")
  %g{n} = nn.add %e{n}, %one loc("/{n}/activation/with/a/long/name/Add")
  %h{n} = nn.mul %a{n}, %g{n} loc("/{n}/activation/with/a/long/name/Mul")
  %x{next} = nn.mul %h{n}, %half loc("/{n}/activation/with/a/long/name/Mul_1")
"""
_WIDTH = 12


def encoder(layers=3):
    """A graph that is tall and, at its top, wide, so that most of its picture is empty."""
    masks = [f'%mask{n} = nn.exp %bias loc("/mask/{"long/" * 6}{n}")' for n in range(_WIDTH)]
    return f"""!x = tensor<2x4x8xf32>
func.func @main(%x0: !x, %bias: tensor<1x4xf32>) -> (!x, tensor<{_WIDTH}x4xf32>) {{
  %half = nn.constant 0.5 : tensor<f32>
  %root = nn.constant 1.4142135 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  {" ".join(masks)}
  %masks = nn.concat {", ".join(f"%mask{n}" for n in range(_WIDTH))} {{axis = 0}}
  %mask = nn.neg %mask0 loc("/Mul")
  {"".join(_LAYER.format(n=n, next=n + 1) for n in range(layers))}
  %y = nn.relu %x{layers} loc("/last")
  return %y, %masks : !x, tensor<{_WIDTH}x4xf32>
}}"""
