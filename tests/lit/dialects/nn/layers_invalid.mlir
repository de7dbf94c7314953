// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @dft_of_the_parts(%x: tensor<4x2xf32>) {
  // expected-error @+1 {{the last axis holds the parts of a number}}
  %y = nn.dft %x {axis = 1}
  return
}

// -----

func.func @dft_of_three_parts(%x: tensor<4x3xf32>) {
  // expected-error @+1 {{the last axis must have size 1 or 2, but has 3}}
  %y = nn.dft %x {axis = 0}
  return
}

// -----

func.func @roi_align_too_few_boxes(%x: tensor<1x1x4x4xf32>, %boxes: tensor<2x4xf32>, %i: tensor<3xi64>) {
  // expected-error @+1 {{the boxes must have the shape [3, 4], but has [2, 4]}}
  %y = nn.roi_align %x, %boxes, %i {kind = "avg", bins = [1, 1]}
  return
}

// -----

func.func @roi_align_no_bins(%x: tensor<1x1x4x4xf32>, %boxes: tensor<2x4xf32>, %i: tensor<2xi64>) {
  // expected-error @+1 {{bins must be positive}}
  %y = nn.roi_align %x, %boxes, %i {kind = "avg", bins = [1, 0]}
  return
}
