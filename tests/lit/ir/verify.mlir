// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @use_before_definition() {
  // expected-error @+1 {{%later is not defined before this use}}
  %y = nn.neg %later
  return
}

// -----

func.func @generic_op_uses_itself() {
  // expected-error @+1 {{'nn.neg': operand 0 is used before it is defined}}
  %y = "nn.neg"(%y) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @unbound_symbol(%x: tensor<?xf32, #nn.sizes<N>>) {
  // expected-error @+1 {{'nn.iota': no input has a size called 'M'}}
  %y = nn.iota {shape = [N + M]}
  return
}

// -----

func.func @wrong_result_type(%x: tensor<2xf32>) {
  // expected-error @+1 {{'nn.neg': the result is tensor<2xf32>, not tensor<3xf32>}}
  %y = nn.neg %x : tensor<3xf32>
  return
}

// -----

func.func @wrong_symbol_in_the_result(%x: tensor<?x?xf32, #nn.sizes<N, M>>) {
  // expected-error @+1 {{the result is tensor<?x?xf32, #nn.sizes<N, M>>, not tensor<?x?xf32, #nn.sizes<M, N>>}}
  %y = nn.neg %x : tensor<?x?xf32, #nn.sizes<M, N>>
  return
}

// -----

func.func @too_many_operands(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected the operands (x), but got 2}}
  %y = nn.neg %x, %x
  return
}

// -----

func.func @unknown_attribute(%x: tensor<2xf32>) {
  // expected-error @+1 {{unknown attribute 'axes'}}
  %y = nn.softmax %x {axes = 0}
  return
}

// -----

func.func @attribute_twice(%x: tensor<2xf32>) {
  // expected-error @+1 {{the attribute 'axis' is given twice}}
  %y = nn.softmax %x {axis = 0, axis = 0}
  return
}

// -----

func.func @attribute_too_large(%x: tensor<2xf32>) {
  // expected-error @+1 {{does not fit in 64 bits}}
  %y = nn.softmax %x {axis = 9223372036854775808}
  return
}
