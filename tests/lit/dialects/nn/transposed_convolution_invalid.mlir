// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @no_spatial_axis(%x: tensor<1x1xf32>) {
  // expected-error @+1 {{x must have rank 3, 4 or 5, but has rank 2}}
  %y = nn.conv_transpose %x, %x
  return
}

// -----

func.func @other_rank(%x: tensor<1x3x2xf32>, %w: tensor<3x1xf32>) {
  // expected-error @+1 {{the weight must have rank 3, but has rank 2}}
  %y = nn.conv_transpose %x, %w
  return
}

// -----

func.func @other_channels(%x: tensor<1x3x2xf32>, %w: tensor<2x1x2xf32>) {
  // expected-error @+1 {{x has 3 channels, but the weight reads 2}}
  %y = nn.conv_transpose %x, %w
  return
}

// -----

func.func @no_groups(%x: tensor<1x3x2xf32>, %w: tensor<3x1x2xf32>) {
  // expected-error @+1 {{groups must be positive}}
  %y = nn.conv_transpose %x, %w {groups = 0}
  return
}

// -----

func.func @uneven_groups(%x: tensor<1x3x2xf32>, %w: tensor<3x1x2xf32>) {
  // expected-error @+1 {{2 groups do not divide 3 channels}}
  %y = nn.conv_transpose %x, %w {groups = 2}
  return
}

// -----

func.func @bias(%x: tensor<1x3x2xf32>, %w: tensor<3x1x2xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{the bias must have the shape [1], but has [3]}}
  %y = nn.conv_transpose %x, %w, %b
  return
}

// -----

func.func @symbolic_window(%x: tensor<1x3x2xf32>, %w: tensor<3x1x?xf32, #nn.sizes<K>>) {
  // expected-error @+1 {{the window's sizes must be positive numbers}}
  %y = nn.conv_transpose %x, %w
  return
}

// -----

func.func @too_much_cut(%x: tensor<1x3x2xf32>, %w: tensor<3x1x2xf32>) {
  // expected-error @+1 {{the pads cut more than there is}}
  %y = nn.conv_transpose %x, %w {pads = [2, 2]}
  return
}
