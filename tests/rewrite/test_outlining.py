"""Outlining any set of ops keeps the results, or is refused and changes nothing."""

import random

import pytest

import netwright as nw
from netwright.extend import outline
from netwright.testing import assert_same_numbers
from tests.helpers import op_names, parse, reparsed

GRAPH = """
func.func @main(%x: tensor<?x4xf32, #nn.sizes<N>>, %z: tensor<?x4xf32, #nn.sizes<M>>) -> (tensor<f32>, tensor<i64>) {
  %both = nn.concat %x, %z {axis = 0}
  %w = nn.constant [1.0, -2.0, 3.0, 0.5] : tensor<4xf32>
  %scaled = nn.mul %both, %w
  %flat = nn.reshape %scaled {shape = [4*M + 4*N]}
  %zero = nn.constant 0.0 : tensor<f32>
  %positive = nn.less %zero, %flat
  %where = nn.non_zero %positive {count = [found]}
  %turned = nn.transpose %where {perm = [1, 0]}
  %places = nn.reduce_sum %turned {axes = [0, 1]}
  %power = nn.loop %zero {trips = [N], counter = [i]} body(%sum: tensor<f32>) {
    %all = nn.reduce_sum %flat {axes = [0]}
    %next = nn.add %sum, %all
    nn.yield %next
  }
  return %power, %places : tensor<f32>, tensor<i64>
}"""

PRINTS = """
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  nn.print %x {message = "first"}
  nn.print %x {message = "second"}
  nn.print %x {message = "third"}
  return %x : tensor<f32>
}"""


def ops_of(module):
    return list(module.body.block.first_op.body.ops)[:-1]


def test_random_sets_of_ops():
    draws, outlined = random.Random(0), 0
    for _ in range(16):
        module = parse(GRAPH)
        try:
            outline(draws.sample(ops_of(module), draws.randint(1, 6)), "part")
        except nw.NetwrightError:
            assert str(module) == str(parse(GRAPH))
            continue
        outlined += 1
        for pipeline in ("dce", "lower", "inline"):
            assert_same_numbers(parse(GRAPH), reparsed(nw.run_passes(module, pipeline)), sizes=[2])
    assert outlined >= 5


def test_a_name_that_is_taken_gets_a_number():
    module = parse(GRAPH)
    calls = [outline([op], "main") for op in ops_of(module)[:2]]
    assert [str(call.callee) for call in calls] == ["@main_1", "@main_2"]
    assert "func.call" not in op_names(nw.run_passes(module, "inline"))


@pytest.mark.parametrize("text", [GRAPH, PRINTS], ids=["data", "effects"])
def test_a_path_may_not_leave_and_come_back(text):
    ops = ops_of(module := parse(text))
    with pytest.raises(nw.NetwrightError, match="a path leaves the ops to outline, and comes back"):
        outline([ops[0], ops[3 if text is GRAPH else 2]], "part")
    assert str(module) == str(parse(text))
