// RUN: netwright-opt %s --load %S/Inputs/plain_dialect.py --split-input-file --verify-diagnostics

func.func @other_type(%x: tensor<2xf32>) {
  // expected-error @+1 {{'plain.square': the result is tensor<2xf32>, not tensor<3xf32>}}
  %y = "plain.square"(%x) : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'plain.square': expected floating-point elements, but got i32}}
  %y = "plain.square"(%x) : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

func.func @zero(%x: tensor<2xf32>) {
  // expected-error @+1 {{'plain.scale': the factor is 0}}
  %y = "plain.scale"(%x) <{factor = 0.0 : f32}> : (tensor<2xf32>) -> tensor<2xf32>
  return
}
