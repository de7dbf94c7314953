// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @booleans(%x: tensor<1x1x3xi1>) {
  // expected-error @+1 {{'nn.conv': expected numeric elements, but got i1}}
  %y = nn.conv %x, %x
  return
}

// -----

func.func @no_spatial_axis(%x: tensor<1x1xf32>) {
  // expected-error @+1 {{x must have rank 3, 4 or 5, but has rank 2}}
  %y = nn.conv %x, %x
  return
}

// -----

func.func @four_spatial_axes(%x: tensor<1x1x1x1x1x1xf32>) {
  // expected-error @+1 {{x must have rank 3, 4 or 5, but has rank 6}}
  %y = nn.conv %x, %x
  return
}

// -----

func.func @ranks_differ(%x: tensor<1x1x3xf32>, %w: tensor<1x1x1x1xf32>) {
  // expected-error @+1 {{the weight must have rank 3, but has rank 4}}
  %y = nn.conv %x, %w
  return
}

// -----

func.func @no_groups(%x: tensor<1x1x3xf32>) {
  // expected-error @+1 {{groups must be positive}}
  %y = nn.conv %x, %x {groups = 0}
  return
}

// -----

func.func @uneven_groups(%x: tensor<1x2x3xf32>, %w: tensor<3x1x1xf32>) {
  // expected-error @+1 {{2 groups do not divide 3 filters}}
  %y = nn.conv %x, %w {groups = 2}
  return
}

// -----

func.func @channels_differ(%x: tensor<1x2x3xf32>, %w: tensor<2x2x1xf32>) {
  // expected-error @+1 {{x has 2 channels, but the weight reads 4}}
  %y = nn.conv %x, %w {groups = 2}
  return
}

// -----

func.func @long_bias(%x: tensor<1x1x3xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{the bias must have the shape [1], but has [2]}}
  %y = nn.conv %x, %x, %b
  return
}

// -----

func.func @one_pad(%x: tensor<1x1x3xf32>) {
  // expected-error @+1 {{pads must have 2 entries, but has 1}}
  %y = nn.conv %x, %x {pads = [1]}
  return
}

// -----

func.func @negative_pad(%x: tensor<1x1x3xf32>) {
  // expected-error @+1 {{pads must not be negative}}
  %y = nn.conv %x, %x {pads = [-1, 1]}
  return
}

// -----

func.func @two_strides(%x: tensor<1x1x3xf32>) {
  // expected-error @+1 {{strides must have 1 entries, but has 2}}
  %y = nn.conv %x, %x {strides = [1, 1]}
  return
}

// -----

func.func @zero_stride(%x: tensor<1x1x3xf32>) {
  // expected-error @+1 {{strides must be positive}}
  %y = nn.conv %x, %x {strides = [0]}
  return
}

// -----

func.func @two_dilations(%x: tensor<1x1x3xf32>) {
  // expected-error @+1 {{dilations must have 1 entries, but has 2}}
  %y = nn.conv %x, %x {dilations = [1, 1]}
  return
}

// -----

func.func @zero_dilation(%x: tensor<1x1x3xf32>) {
  // expected-error @+1 {{dilations must be positive}}
  %y = nn.conv %x, %x {dilations = [0]}
  return
}

// -----

func.func @empty_window(%x: tensor<1x1x3xf32>, %w: tensor<1x1x0xf32>) {
  // expected-error @+1 {{the window's sizes must be positive}}
  %y = nn.conv %x, %w
  return
}

// -----

func.func @dilated_window_is_too_long(%x: tensor<1x1x3xf32>) {
  // expected-error @+1 {{a window of 5 does not fit an axis of 3 and its padding}}
  %y = nn.conv %x, %x {dilations = [2]}
  return
}
