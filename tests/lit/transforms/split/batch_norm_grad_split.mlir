// RUN: netwright-opt %s -p batch-norm-grad-split | filecheck %s
// RUN: %check-numbers %s batch-norm-grad-split

// CHECK-LABEL: @both(
// CHECK-NEXT: %dx = nn.batch_norm_x_backprop %x, %dy, %variance, %mean, %scale {epsilon = 9.0, training = true}
// CHECK-NEXT: %dscale, %dshift = nn.batch_norm_scale_shift_backprop %x, %dy, %variance, %mean {epsilon = 9.0}
// CHECK-NEXT: return %dx, %dscale, %dshift :
func.func @both(%x: tensor<2x3x4xf32>, %dy: tensor<2x3x4xf32>, %variance: tensor<3xf32>, %mean: tensor<3xf32>, %scale: tensor<3xf32>) -> (tensor<2x3x4xf32>, tensor<3xf32>, tensor<3xf32>) {
  %dx, %dscale, %dshift = nn.batch_norm_grad %x, %dy, %variance, %mean, %scale {epsilon = 9.0, training = true}
  return %dx, %dscale, %dshift : tensor<2x3x4xf32>, tensor<3xf32>, tensor<3xf32>
}

// CHECK-LABEL: @only_dx(
// CHECK-NEXT: nn.batch_norm_x_backprop
// CHECK-NEXT: return
func.func @only_dx(%x: tensor<2x3xf32>, %c: tensor<3xf32>) -> tensor<2x3xf32> {
  %dx, %dscale, %dshift = nn.batch_norm_grad %x, %x, %c, %c, %c {epsilon = 9.0}
  return %dx : tensor<2x3xf32>
}

// CHECK-LABEL: @only_dscale(
// CHECK-NEXT: nn.batch_norm_scale_shift_backprop
// CHECK-NEXT: return
func.func @only_dscale(%x: tensor<2x3xf32>, %c: tensor<3xf32>) -> tensor<3xf32> {
  %dx, %dscale, %dshift = nn.batch_norm_grad %x, %x, %c, %c, %c {epsilon = 9.0}
  return %dscale : tensor<3xf32>
}

// The second half does not read the scale, and the second print would no longer wait for the first.
// CHECK-LABEL: @keeps_an_ordering_through_the_scale(
// CHECK: nn.batch_norm_grad
func.func @keeps_an_ordering_through_the_scale(%x: tensor<2x3xf32>, %c: tensor<3xf32>, %s: tensor<3xf32>) -> tensor<2x3xf32> {
  %t, %scale = ctrl.node {
    nn.print {message = "first"}
    ctrl.yield %s
  }
  %dx, %dscale, %dshift = nn.batch_norm_grad %x, %x, %c, %c, %scale {epsilon = 9.0}
  nn.print %dscale
  return %dx : tensor<2x3xf32>
}
