// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @heads_differ(%past: tensor<2x3x5x4xf32>, %new: tensor<2x1x1x4xf32>, %n: tensor<2xi64>) {
  // expected-error @+1 {{the past must have}}
  %y = nn.update_cache %past, %new, %n {length = [6]}
  return
}

// -----

func.func @one_count_for_two(%x: tensor<2x1x1x4xf32>, %n: tensor<1xi64>) {
  // expected-error @+1 {{the numbers of entries must have}}
  %y = nn.update_cache %x, %x, %n {length = [2]}
  return
}

// -----

func.func @narrow_counts(%x: tensor<2x1x1x4xf32>, %n: tensor<2xi32>) {
  // expected-error @+1 {{the numbers of entries must be i64}}
  %y = nn.update_cache %x, %x, %n {length = [2]}
  return
}
