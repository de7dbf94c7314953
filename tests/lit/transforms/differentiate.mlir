// RUN: netwright-opt %s -p differentiate | filecheck %s

// CHECK-LABEL: @product(
// CHECK-SAME: {nw.name = "output0.grad"}
// CHECK-SAME: {nw.name = "a.grad"}
// CHECK-SAME: {nw.name = "b.grad"}
// CHECK-NEXT: %y = nn.mul %a, %b
// CHECK-NEXT: %[[DA:.*]] = nn.mul %output0_grad, %b
// CHECK-NEXT: %[[ROWS:.*]] = nn.mul %output0_grad, %a
// CHECK-NEXT: %[[DB:.*]] = nn.reduce_sum %[[ROWS]] {axes = [0]}
// CHECK-NEXT: return %y, %[[DA]], %[[DB]] :
func.func @product(%a: tensor<2x3xf32>, %b: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = nn.mul %a, %b
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @weight_becomes_an_input(
// CHECK-SAME: %w: tensor<2xf32> {nw.name = "w", nw.default = dense<[1.0, 2.0]> : tensor<2xf32>}
// CHECK-SAME: {nw.name = "output0.grad", nw.default = dense<1.0> : tensor<f32>}
// CHECK-SAME: {nw.name = "w.grad"}
// CHECK-NEXT: nn.reduce_sum %w
// CHECK-NEXT: nn.reshape %output0_grad
// CHECK-NEXT: nn.broadcast
func.func @weight_becomes_an_input() -> tensor<f32> {
  %w = nn.constant [1.0, 2.0] : tensor<2xf32>
  %y = nn.reduce_sum %w {axes = [0]}
  return %y : tensor<f32>
}

// CHECK-LABEL: @layer_norm(
// CHECK-NEXT: %y, %mean, %variance = nn.layer_norm
// CHECK-NEXT: nn.layer_norm_grad %x, %output0_grad, %variance, %mean, %gamma
// CHECK-NEXT: return
func.func @layer_norm(%x: tensor<2x3xf32>, %gamma: tensor<3xf32>, %beta: tensor<3xf32>) -> tensor<2x3xf32> {
  %y, %mean, %variance = nn.layer_norm %x, %gamma, %beta {begin_norm_axis = 1, begin_params_axis = 1}
  return %y : tensor<2x3xf32>
}

// The slope of the tanh needs a value that the node did not yield.
// CHECK-LABEL: @inside_a_node(
// CHECK: ctrl.yield %n, %h
func.func @inside_a_node(%x: tensor<2xf32>) -> tensor<2xf32> {
  %first = ctrl.node {
    nn.print {message = "first"}
  }
  %second, %y = ctrl.node after(%first) {
    %h = nn.tanh %x
    %n = nn.neg %h
    ctrl.yield %n
  }
  return %y : tensor<2xf32>
}
