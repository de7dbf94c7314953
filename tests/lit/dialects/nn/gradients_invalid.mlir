// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @batch_norm_shapes(%x: tensor<1x64x112x112xf32>, %c: tensor<64xf32>) {
  // expected-error @+1 {{'nn.layer_norm_grad': variance must have the shape [1, 1, 1, 1], but has [64]}}
  %dx, %dg, %db = nn.layer_norm_grad %x, %x, %c, %c, %c {begin_norm_axis = 1, begin_params_axis = 1}
  return
}

// -----

func.func @gamma_per_channel(%x: tensor<1x64x112x112xf32>, %s: tensor<1x1x1x1xf32>, %c: tensor<64xf32>) {
  // expected-error @+1 {{gamma must have the shape [64, 112, 112], but has [64]}}
  %dx, %dg, %db = nn.layer_norm_grad %x, %x, %s, %s, %c {begin_norm_axis = 1, begin_params_axis = 1}
  return
}

// -----

func.func @integers(%x: tensor<1x1xi32>, %gamma: tensor<1xi32>) {
  // expected-error @+1 {{expected floating-point elements, but got i32}}
  %dx, %dg, %db = nn.layer_norm_grad %x, %x, %x, %x, %gamma {begin_norm_axis = 1, begin_params_axis = 1}
  return
}

// -----

func.func @dy_does_not_broadcast(%x: tensor<2x3xf32>, %s: tensor<2x1xf32>, %gamma: tensor<3xf32>) {
  // expected-error @+1 {{'nn.layer_norm_x_backprop': dy must have the shape [2, 3], but has [2, 1]}}
  %dx = nn.layer_norm_x_backprop %x, %s, %s, %s, %gamma {begin_norm_axis = 1, begin_params_axis = 1}
  return
}

// -----

func.func @axis_out_of_range(%x: tensor<2x3xf32>, %s: tensor<2x1xf32>, %gamma: tensor<3xf32>) {
  // expected-error @+1 {{axis 2 is out of range for rank 2}}
  %dx = nn.layer_norm_x_backprop %x, %x, %s, %s, %gamma {begin_norm_axis = 1, begin_params_axis = 2}
  return
}

// -----

func.func @wrong_mean(%x: tensor<2x3xf32>, %s: tensor<2x1xf32>, %gamma: tensor<3xf32>) {
  // expected-error @+1 {{'nn.layer_norm_beta_gamma_backprop': mean must have the shape [2, 1], but has [2, 3]}}
  %dg, %db = nn.layer_norm_beta_gamma_backprop %x, %x, %s, %x {begin_norm_axis = 1, begin_params_axis = 1, shape_gamma = [3]}
  return
}

// -----

func.func @wrong_shape_gamma(%x: tensor<2x3xf32>, %s: tensor<2x1xf32>, %gamma: tensor<3xf32>) {
  // expected-error @+1 {{shape_gamma must be [3]}}
  %dg, %db = nn.layer_norm_beta_gamma_backprop %x, %x, %s, %s {begin_norm_axis = 1, begin_params_axis = 1, shape_gamma = [2]}
  return
}

// -----

func.func @operands_of_the_other_form(%x: tensor<2x3xf32>, %s: tensor<2x1xf32>, %gamma: tensor<3xf32>) {
  // expected-error @+1 {{expected the operands (dy, h), but got 4}}
  %dg, %db = nn.layer_norm_beta_gamma_backprop %x, %x, %s, %s {begin_norm_axis = 1, begin_params_axis = 1, shape_gamma = [3], share_normalized = true}
  return
}

// -----

func.func @layer_norm_shapes(%x: tensor<2x3xf32>, %s: tensor<2x1xf32>, %c: tensor<3xf32>) {
  // expected-error @+1 {{'nn.batch_norm_grad': variance must have the shape [3], but has [2, 1]}}
  %dx, %dscale, %dshift = nn.batch_norm_grad %x, %x, %s, %s, %c
  return
}

// -----

func.func @no_channels(%c: tensor<3xf32>) {
  // expected-error @+1 {{x must have rank 2 or more, but has rank 1}}
  %dx = nn.batch_norm_x_backprop %c, %c, %c, %c, %c
  return
}

// -----

func.func @another_dy(%x: tensor<2x3xf32>, %c: tensor<3xf32>) {
  // expected-error @+1 {{dy must have the shape [2, 3], but has [3]}}
  %dscale, %dshift = nn.batch_norm_scale_shift_backprop %x, %c, %c, %c
  return
}
