// RUN: netwright-opt %s -p 'differentiate{wrt=x}' --split-input-file --verify-diagnostics

func.func @no_rule(%x: tensor<2x2xf32>) -> tensor<f32> {
  // expected-error @+1 {{'nn.determinant' has no gradient}}
  %y = nn.determinant %x
  return %y : tensor<f32>
}

// -----

func.func @rule_declines(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{'nn.cumulative' has no gradient: only its sums have one}}
  %y = nn.cumulative %x {axis = 0, reduction = "mul"}
  return %y : tensor<2xf32>
}

// -----

func.func @through_bits(%x: tensor<2xf32>) -> tensor<2xf32> {
  %bits = nn.bitcast %x {to = i32}
  // expected-error @+1 {{'nn.bitcast' has no gradient}}
  %y = nn.bitcast %bits {to = f32}
  return %y : tensor<2xf32>
}

// -----

// expected-error @+1 {{the input 'x' has no gradient, since it holds no floats}}
func.func @integers(%x: tensor<2xi32>) -> tensor<2xf32> {
  %y = nn.cast %x {to = f32}
  return %y : tensor<2xf32>
}

// -----

// expected-error @+1 {{unknown input or weight 'x'; the choices are: 'u'}}
func.func @unknown(%u: tensor<2xf32>) -> tensor<2xf32> {
  return %u : tensor<2xf32>
}

// -----

// expected-error @+1 {{@again is recursive, and so has no gradient}}
func.func @again(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = func.call @again(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

func.func @bits_leave_a_loop(%x: tensor<2xf32>) -> tensor<3x2xf32> {
  %all = nn.loop {trips = [3], counter = [i]} body {
    %bits = nn.bitcast %x {to = i32}
    nn.yield %bits
  }
  // expected-error @+1 {{'nn.bitcast' has no gradient}}
  %y = nn.bitcast %all {to = f32}
  return %y : tensor<3x2xf32>
}
