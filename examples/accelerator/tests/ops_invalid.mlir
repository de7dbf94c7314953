// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @f32(%x: tensor<2x4xf32>) {
  // expected-error @below {{'mxu.pack': tiles hold f16}}
  %tiles = mxu.pack %x
  return
}

// -----

func.func @depths_differ(%x: tensor<2x4xf16>) {
  %tiles = mxu.pack %x
  // expected-error @below {{'mxu.matmul': lhs has 4 columns, but rhs has 2 rows}}
  %product = mxu.matmul %tiles, %tiles {block = 1}
  return
}

// -----

func.func @no_stride(%x: tensor<1x4x4x1xf16>) {
  // expected-error @below {{'mxu.unfold': taps and strides must be positive}}
  %tiles = mxu.unfold %x {taps = [1, 1], strides = [0, 1], pads = [0, 0, 0, 0]}
  return
}
