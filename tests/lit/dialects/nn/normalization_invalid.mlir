// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @softmax_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.softmax': expected floating-point elements, but got i32}}
  %y = nn.softmax %x {axis = 0}
  return
}

// -----

func.func @softmax_of_a_scalar(%x: tensor<f32>) {
  // expected-error @+1 {{axis 0 is out of range for rank 0}}
  %y = nn.softmax %x {axis = 0}
  return
}

// -----

func.func @layer_norm_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.layer_norm': expected floating-point elements, but got i32}}
  %y:3 = nn.layer_norm %x, %x, %x {begin_norm_axis = 0, begin_params_axis = 0}
  return
}

// -----

func.func @norm_axis_out_of_range(%x: tensor<2xf32>) {
  // expected-error @+1 {{axis 1 is out of range for rank 1}}
  %y:3 = nn.layer_norm %x, %x, %x {begin_norm_axis = 1, begin_params_axis = 0}
  return
}

// -----

func.func @short_gamma(%x: tensor<2xf32>, %g: tensor<1xf32>) {
  // expected-error @+1 {{gamma must have the shape [2], but has [1]}}
  %y:3 = nn.layer_norm %x, %g, %x {begin_norm_axis = 0, begin_params_axis = 0}
  return
}

// -----

func.func @short_beta(%x: tensor<2xf32>, %b: tensor<1xf32>) {
  // expected-error @+1 {{beta must have the shape [2], but has [1]}}
  %y:3 = nn.layer_norm %x, %x, %b {begin_norm_axis = 0, begin_params_axis = 0}
  return
}

// -----

func.func @batch_norm_types_differ(%x: tensor<1x2xf16>, %c: tensor<2xf32>) {
  // expected-error @+1 {{'nn.batch_norm': the element types f16 and f32 differ}}
  %y = nn.batch_norm %x, %c, %c, %c, %c
  return
}

// -----

func.func @no_channels(%c: tensor<2xf32>) {
  // expected-error @+1 {{x must have rank 2 or more, but has rank 1}}
  %y = nn.batch_norm %c, %c, %c, %c, %c
  return
}

// -----

func.func @long_scale(%x: tensor<1x2xf32>, %c: tensor<2xf32>, %d: tensor<3xf32>) {
  // expected-error @+1 {{scale must have the shape [2], but has [3]}}
  %y = nn.batch_norm %x, %d, %c, %c, %c
  return
}

// -----

func.func @long_variance(%x: tensor<1x2xf32>, %c: tensor<2xf32>, %d: tensor<3xf32>) {
  // expected-error @+1 {{variance must have the shape [2], but has [3]}}
  %y = nn.batch_norm %x, %c, %c, %c, %d
  return
}

// -----

func.func @short_gamma_of_rms_norm(%x: tensor<2xf32>, %g: tensor<1xf32>) {
  // expected-error @+1 {{'nn.rms_norm': gamma must have the shape [2], but has [1]}}
  %y = nn.rms_norm %x, %g {begin_norm_axis = 0, begin_params_axis = 0}
  return
}
