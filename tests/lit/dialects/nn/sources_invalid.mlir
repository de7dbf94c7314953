// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @values_of_another_shape() {
  // expected-error @+1 {{the values have the shape [2], but the type has [3]}}
  %y = nn.constant [1, 2] : tensor<3xi32>
  return
}

// -----

func.func @symbolic_constant(%x: tensor<?xf32, #nn.sizes<N>>) {
  // expected-error @+1 {{expected a static shape}}
  %y = nn.constant 1.0 : tensor<?xf32, #nn.sizes<N>>
  return
}

// -----

func.func @two_values_in_a_scalar() {
  // expected-error @+1 {{'nn.sizes': values must have 1 entries, but has 2}}
  %y = nn.sizes {values = [1, 2], scalar = true}
  return
}

// -----

func.func @shape_of_a_number(%x: f32) {
  // expected-error @+1 {{'nn.shape': expected a ranked tensor, but got f32}}
  %y = nn.shape %x
  return
}

// -----

func.func @negative_size() {
  // expected-error @+1 {{'nn.iota': no tensor has the shape [2, -1]}}
  %y = nn.iota {shape = [2, -1]}
  return
}
