// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @sum_of_booleans(%x: tensor<3xi1>) {
  // expected-error @+1 {{expected numeric elements}}
  %y = nn.cumulative %x {axis = 0}
  return
}

// -----

func.func @not_square(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{the matrices must be square, but are 2 x 3}}
  %y = nn.determinant %x
  return
}
