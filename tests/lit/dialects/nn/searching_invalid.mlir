// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @too_few_elements(%x: tensor<3xf32>) {
  // expected-error @+1 {{cannot take 4 of the 3 elements along axis 0}}
  %y = nn.top_k %x {k = [4], axis = 0}
  return
}

// -----

func.func @two_counts(%x: tensor<3xf32>) {
  // expected-error @+1 {{count must have 1 entries}}
  %y = nn.non_zero %x {count = [a, b]}
  return
}

// -----

func.func @no_axis(%x: tensor<f32>) {
  // expected-error @+1 {{x must have rank 1 or more}}
  %a, %b, %c = nn.unique %x {count = [n]}
  return
}

// -----

func.func @a_score_too_few(%b: tensor<1x9x4xf32>, %s: tensor<1x2x8xf32>, %n: tensor<i64>, %t: tensor<f32>) {
  // expected-error @+1 {{the boxes must have the shape [1, 8, 4]}}
  %y = nn.non_max_suppression %b, %s, %n, %t {count = [n]}
  return
}

// -----

func.func @vector_threshold(%b: tensor<1x9x4xf32>, %s: tensor<1x2x9xf32>, %n: tensor<i64>, %t: tensor<1xf32>) {
  // expected-error @+1 {{the limit and the thresholds must be scalars}}
  %y = nn.non_max_suppression %b, %s, %n, %t {count = [n]}
  return
}
