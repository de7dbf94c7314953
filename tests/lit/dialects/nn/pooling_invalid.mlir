// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @average_of_integers(%x: tensor<1x1x4xi32>) {
  // expected-error @+1 {{'nn.pool1d': expected floating-point elements, but got i32}}
  %y = nn.pool1d %x {kind = "avg", ksize = [2]}
  return
}

// -----

func.func @maximum_of_booleans(%x: tensor<1x1x4xi1>) {
  // expected-error @+1 {{expected numeric elements, but got i1}}
  %y = nn.pool1d %x {kind = "max", ksize = [2]}
  return
}

// -----

func.func @unknown_kind(%x: tensor<1x1x4xf32>) {
  // expected-error @+1 {{unknown kind 'min'}}
  %y = nn.pool1d %x {kind = "min", ksize = [2]}
  return
}

// -----

func.func @too_few_axes(%x: tensor<1x1x4xf32>) {
  // expected-error @+1 {{'nn.pool2d': x must have rank 4, but has rank 3}}
  %y = nn.pool2d %x {kind = "max", ksize = [2, 2]}
  return
}

// -----

func.func @no_window(%x: tensor<1x1x2x2x2xf32>) {
  // expected-error @+1 {{'nn.pool3d': the window's sizes must have 3 entries, but has 0}}
  %y = nn.pool3d %x {kind = "max"}
  return
}

// -----

func.func @window_is_too_long(%x: tensor<1x1x4xf32>) {
  // expected-error @+1 {{a window of 5 does not fit an axis of 4}}
  %y = nn.pool1d %x {kind = "max", ksize = [5]}
  return
}

// -----

func.func @only_padding_before(%x: tensor<1x1x4xf32>) {
  // expected-error @+1 {{the padding must be smaller than the window}}
  %y = nn.pool1d %x {kind = "max", ksize = [2], pads = [2, 0]}
  return
}

// -----

func.func @only_padding_after(%x: tensor<1x1x4xf32>) {
  // expected-error @+1 {{the padding must be smaller than the window}}
  %y = nn.pool1d %x {kind = "max", ksize = [2], pads = [0, 2]}
  return
}

// -----

func.func @adaptive_with_strides(%x: tensor<1x1x4x4xf32>) {
  // expected-error @+1 {{a global or adaptive pool takes no strides, pads or dilations}}
  %y = nn.pool2d %x {kind = "max", ksize = [2, 2], strides = [2, 2], adaptive = true}
  return
}

// -----

func.func @adaptive_to_nothing(%x: tensor<1x1x4x4xf32>) {
  // expected-error @+1 {{the output's sizes must be positive}}
  %y = nn.pool2d %x {kind = "max", ksize = [2, 0], adaptive = true}
  return
}

// -----

func.func @adaptive_on_one_axis(%x: tensor<1x1x4x4xf32>) {
  // expected-error @+1 {{ksize must have 2 entries, but has 1}}
  %y = nn.pool2d %x {kind = "max", ksize = [2], adaptive = true}
  return
}

// -----

func.func @adaptive_of_nothing(%x: tensor<1x1x0x4xf32>) {
  // expected-error @+1 {{an adaptive pool needs elements on every axis}}
  %y = nn.pool2d %x {kind = "avg", ksize = [1, 1], adaptive = true}
  return
}

// -----

func.func @unknown_layout(%x: tensor<1x1x4x4xf32>) {
  // expected-error @+1 {{unknown layout 'CHWN'}}
  %y = nn.pool2d %x {kind = "max", ksize = [2, 2], layout = "CHWN"}
  return
}
