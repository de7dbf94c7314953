// RUN: netwright-opt %s -p expand-kept-nodes | filecheck %s
// RUN: %check-numbers %s expand-kept-nodes

// CHECK-LABEL: @nested_nodes_and_an_operand_as_result(
// CHECK-NEXT: %[[A:.*]] = nn.neg %x
// CHECK-NEXT: %[[B:.*]] = nn.abs %[[A]]
// CHECK-NEXT: return %[[B]], %x :
func.func @nested_nodes_and_an_operand_as_result(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %y, %z = kept.node %x {node = "", opset = 13} meaning(%a: tensor<2xf32>) {
    %b = nn.neg %a
    %c = kept.node %b {node = "", opset = 13} meaning(%d: tensor<2xf32>) {
      %e = nn.abs %d
      nn.yield %e
    }
    nn.yield %c, %a
  }
  return %y, %z : tensor<2xf32>, tensor<2xf32>
}

// Passes get to see the constants inside.
// CHECK-LABEL: @keeps_a_node_that_defines_a_size(
// CHECK: kept.node %x, %k
// CHECK-NEXT: %[[K:.*]] = nn.constant 2.0
// CHECK-NEXT: nn.mul %a, %[[K]]
func.func @keeps_a_node_that_defines_a_size(%x: tensor<2xf32>) -> tensor<?xf32, #nn.sizes<n>> {
  %k = nn.constant 2.0 : tensor<f32>
  %y = kept.node %x, %k {node = "", opset = 13, shapes = [n], new_sizes = [n]} meaning(%a: tensor<2xf32>, %b: tensor<f32>) {
    %c = nn.mul %a, %b
    nn.yield %c
  }
  return %y : tensor<?xf32, #nn.sizes<n>>
}
