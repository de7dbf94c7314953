// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @condition_is_a_number(%x: tensor<2xf32>) {
  // expected-error @+1 {{'nn.assert': the condition must be i1, but is f32}}
  nn.assert %x
  return
}

// -----

func.func @no_condition() {
  // expected-error @+1 {{expected the operands (condition, details), but got 0}}
  nn.assert {message = "what?"}
  return
}

// -----

func.func @print_of_a_scalar(%x: f32) {
  // expected-error @+1 {{'nn.print': expected a ranked tensor, but got f32}}
  nn.print %x
  return
}

// -----

func.func @print_of_nothing() {
  // expected-error @+1 {{'nn.print': there is neither a message nor a value}}
  nn.print {message = ""}
  return
}
