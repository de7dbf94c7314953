// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @relu_of_booleans(%x: tensor<2xi1>) {
  // expected-error @+1 {{'nn.relu': expected numeric elements, but got i1}}
  %y = nn.relu %x
  return
}

// -----

func.func @bound_of_another_type(%x: tensor<2xf32>, %high: tensor<f64>) {
  // expected-error @+1 {{'nn.clip': the element types f32 and f64 differ}}
  %y = nn.clip %x, %x, %high
  return
}

// -----

func.func @one_bound(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected the operands (x, low, high), but got 2}}
  %y = nn.clip %x, %x
  return
}

// -----

func.func @sigmoid_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.sigmoid': expected floating-point elements, but got i32}}
  %y = nn.sigmoid %x
  return
}

// -----

func.func @gelu_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.gelu': expected floating-point elements, but got i32}}
  %y = nn.gelu %x
  return
}

// -----

func.func @unknown_approximation(%x: tensor<2xf32>) {
  // expected-error @+1 {{unknown approximate 'fast'}}
  %y = nn.gelu %x {approximate = "fast"}
  return
}

// -----

func.func @cdf_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.normal_cdf': expected floating-point elements, but got i32}}
  %y = nn.normal_cdf %x
  return
}

// -----

func.func @silu_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.silu': expected floating-point elements, but got i32}}
  %y = nn.silu %x
  return
}

// -----

func.func @hard_swish_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.hard_swish': expected floating-point elements, but got i32}}
  %y = nn.hard_swish %x
  return
}
// -----

func.func @erfc_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.erfc': expected floating-point elements, but got i32}}
  %y = nn.erfc %x
  return
}
