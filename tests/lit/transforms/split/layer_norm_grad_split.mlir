// RUN: netwright-opt %s -p layer-norm-grad-split | filecheck %s --check-prefixes=CHECK,APART
// RUN: netwright-opt %s -p 'layer-norm-grad-split{share-normalized=true}' | filecheck %s --check-prefixes=CHECK,SHARED
// RUN: %check-numbers %s layer-norm-grad-split 'layer-norm-grad-split{share-normalized=true}'

// CHECK-LABEL: @axes_differ(
// APART-NEXT: %dx = nn.layer_norm_x_backprop %x, %dy, %variance, %mean, %gamma {begin_norm_axis = 1, begin_params_axis = 2, epsilon = 9.0}
// APART-NEXT: %dg, %db = nn.layer_norm_beta_gamma_backprop %x, %dy, %variance, %mean {begin_norm_axis = 1, begin_params_axis = 2, epsilon = 9.0, shape_gamma = [4]}
// SHARED-NEXT: %dx, %[[H:.*]] = nn.layer_norm_x_backprop %x, %dy, %variance, %mean, %gamma {begin_norm_axis = 1, begin_params_axis = 2, epsilon = 9.0, share_normalized = true}
// SHARED-NEXT: %dg, %db = nn.layer_norm_beta_gamma_backprop %dy, %[[H]] {begin_norm_axis = 1, begin_params_axis = 2, epsilon = 9.0, shape_gamma = [4], share_normalized = true}
// CHECK-NEXT: return %dx, %dg, %db :
func.func @axes_differ(%x: tensor<2x3x4xf32>, %dy: tensor<2x3x4xf32>, %variance: tensor<2x1x1xf32>, %mean: tensor<2x1x1xf32>, %gamma: tensor<4xf32>) -> (tensor<2x3x4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %dx, %dg, %db = nn.layer_norm_grad %x, %dy, %variance, %mean, %gamma {begin_norm_axis = 1, begin_params_axis = 2, epsilon = 9.0}
  return %dx, %dg, %db : tensor<2x3x4xf32>, tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @only_dx(
// CHECK-NEXT: nn.layer_norm_x_backprop
// CHECK-NEXT: return
func.func @only_dx(%x: tensor<2x3xf32>, %s: tensor<2x1xf32>, %gamma: tensor<3xf32>) -> tensor<2x3xf32> {
  %dx, %dg, %db = nn.layer_norm_grad %x, %x, %s, %s, %gamma {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 9.0}
  return %dx : tensor<2x3xf32>
}

// CHECK-LABEL: @only_dgamma(
// SHARED-NEXT: nn.layer_norm_x_backprop
// CHECK-NEXT: nn.layer_norm_beta_gamma_backprop
// CHECK-NEXT: return
func.func @only_dgamma(%x: tensor<2x3xf32>, %s: tensor<2x1xf32>, %gamma: tensor<3xf32>) -> tensor<3xf32> {
  %dx, %dg, %db = nn.layer_norm_grad %x, %x, %s, %s, %gamma {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 9.0}
  return %dg : tensor<3xf32>
}

// Without h, the second half does not read gamma, and the second print would no longer wait for the first.
// CHECK-LABEL: @keeps_an_ordering_through_gamma(
// APART: nn.layer_norm_grad
// SHARED: nn.layer_norm_beta_gamma_backprop
func.func @keeps_an_ordering_through_gamma(%x: tensor<2x3xf32>, %s: tensor<2x1xf32>, %g: tensor<3xf32>) -> tensor<2x3xf32> {
  %t, %gamma = ctrl.node {
    nn.print {message = "first"}
    ctrl.yield %g
  }
  %dx, %dg, %db = nn.layer_norm_grad %x, %x, %s, %s, %gamma {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 9.0}
  nn.print %dg
  return %dx : tensor<2x3xf32>
}

// CHECK-LABEL: @keeps_sizes_that_may_differ(
// APART-NEXT: nn.layer_norm_x_backprop
// SHARED-NEXT: nn.layer_norm_grad
func.func @keeps_sizes_that_may_differ(%x: tensor<2x3xf32>, %dy: tensor<?x3xf32, #nn.sizes<N>>, %s: tensor<2x1xf32>, %gamma: tensor<3xf32>) -> tensor<2x3xf32> {
  %dx, %dg, %db = nn.layer_norm_grad %x, %dy, %s, %s, %gamma {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 9.0}
  return %dx : tensor<2x3xf32>
}
