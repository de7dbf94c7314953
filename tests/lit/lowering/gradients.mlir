// RUN: netwright-opt %s -p convert-nn-to-linalg | filecheck %s
// RUN: %check-numbers %s convert-nn-to-linalg lower lower-to-loops

// dgamma and dbeta are sums along the columns.
// CHECK-LABEL: @whole(
// CHECK-COUNT-2: (d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]
func.func @whole(%x: tensor<2x3xf32>, %dy: tensor<2x3xf32>, %gamma: tensor<3xf32>) -> (tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>) {
  %y, %mean, %variance = nn.layer_norm %x, %gamma, %gamma {begin_norm_axis = 1, begin_params_axis = 1}
  %dx, %dgamma, %dbeta = nn.layer_norm_grad %x, %dy, %variance, %mean, %gamma {begin_norm_axis = 1, begin_params_axis = 1}
  return %dx, %dgamma, %dbeta : tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>
}

// CHECK-LABEL: @halves(
// CHECK-COUNT-2: (d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]
func.func @halves(%x: tensor<2x3xf32>, %dy: tensor<2x3xf32>, %gamma: tensor<3xf32>) -> (tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>) {
  %y, %mean, %variance = nn.layer_norm %x, %gamma, %gamma {begin_norm_axis = 1, begin_params_axis = 1}
  %dx = nn.layer_norm_x_backprop %x, %dy, %variance, %mean, %gamma {begin_norm_axis = 1, begin_params_axis = 1}
  %dgamma, %dbeta = nn.layer_norm_beta_gamma_backprop %x, %dy, %variance, %mean {begin_norm_axis = 1, begin_params_axis = 1, shape_gamma = [3]}
  return %dx, %dgamma, %dbeta : tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>
}

// CHECK-LABEL: @batch_norm(
// CHECK: iterator_types = ["parallel", "reduction", "reduction"]
func.func @batch_norm(%x: tensor<2x3x4xf32>, %dy: tensor<2x3x4xf32>, %c: tensor<3xf32>) -> (tensor<2x3x4xf32>, tensor<3xf32>, tensor<3xf32>, tensor<2x3x4xf32>, tensor<3xf32>, tensor<3xf32>) {
  %variance = nn.mul %c, %c
  %dx, %dscale, %dshift = nn.batch_norm_grad %x, %dy, %variance, %c, %c {training = true}
  %alone = nn.batch_norm_x_backprop %x, %dy, %variance, %c, %c
  %a, %b = nn.batch_norm_scale_shift_backprop %x, %dy, %variance, %c
  return %dx, %dscale, %dshift, %alone, %a, %b : tensor<2x3x4xf32>, tensor<3xf32>, tensor<3xf32>, tensor<2x3x4xf32>, tensor<3xf32>, tensor<3xf32>
}

// CHECK-LABEL: @normal_cdf(
// CHECK: math.exp
func.func @normal_cdf(%x: tensor<9xf32>) -> tensor<9xf32> {
  %y = nn.normal_cdf %x
  return %y : tensor<9xf32>
}

// CHECK-LABEL: @rows_of_an_embedding(
// CHECK: func.call @add_rows(
func.func @rows_of_an_embedding(%table: tensor<3x64xf32>, %rows: tensor<4x64xf32>) -> tensor<3x64xf32> {
  %ids = nn.constant [2, 0, -1, 2] : tensor<4xi64>
  %y = nn.scatter_nd %table, %rows, %ids {reduction = "add"}
  return %y : tensor<3x64xf32>
}

// CHECK-LABEL: @erfc(
// CHECK: math.exp
func.func @erfc(%x: tensor<9xf32>, %wide: tensor<9xf64>) -> (tensor<9xf32>, tensor<9xf64>) {
  %y = nn.erfc %x
  %z = nn.erfc %wide
  return %y, %z : tensor<9xf32>, tensor<9xf64>
}
