// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @sum_of_booleans(%x: tensor<2xi1>) {
  // expected-error @+1 {{'nn.reduce_sum': expected numeric elements, but got i1}}
  %y = nn.reduce_sum %x {axes = [0]}
  return
}

// -----

func.func @product_of_booleans(%x: tensor<2xi1>) {
  // expected-error @+1 {{'nn.reduce_prod': expected numeric elements, but got i1}}
  %y = nn.reduce_prod %x {axes = [0]}
  return
}

// -----

func.func @axis_out_of_range(%x: tensor<2xf32>) {
  // expected-error @+1 {{'nn.reduce_max': axis -2 is out of range for rank 1}}
  %y = nn.reduce_max %x {axes = [-2]}
  return
}

// -----

func.func @axis_twice(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{'nn.reduce_min': the axes [1, 1] name an axis twice}}
  %y = nn.reduce_min %x {axes = [1, -1]}
  return
}

// -----

func.func @mean_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.reduce_mean': expected floating-point elements, but got i32}}
  %y = nn.reduce_mean %x {axes = [0]}
  return
}
