// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @no_indices(%x: tensor<3xf32>) {
  // expected-error @+1 {{there must be an index tensor}}
  %y = nn.gather_nd %x
  return
}

// -----

func.func @float_indices(%x: tensor<3xf32>) {
  // expected-error @+1 {{the indices must be signed integers}}
  %y = nn.gather_nd %x, %x
  return
}

// -----

func.func @too_many_indices(%x: tensor<3xf32>, %i: tensor<2xi64>) {
  // expected-error @+1 {{the indexed tensor must have rank 2 or more}}
  %y = nn.gather_nd %x, %i, %i
  return
}

// -----

func.func @too_many_updates(%x: tensor<3xf32>, %i: tensor<2xi64>) {
  // expected-error @+1 {{the updates must have the shape [2], but has [3]}}
  %y = nn.scatter_nd %x, %x, %i
  return
}

// -----

func.func @mean_of_booleans(%x: tensor<2xi1>, %i: tensor<2xi64>) {
  // expected-error @+1 {{expected numeric elements}}
  %y = nn.scatter_nd %x, %x, %i {reduction = "mean"}
  return
}
