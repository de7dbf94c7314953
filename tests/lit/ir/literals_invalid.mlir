// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @too_large() {
  // expected-error @+1 {{128 is not a value of type int8}}
  %y = nn.constant 128 : tensor<i8>
  return
}

// -----

func.func @negative_unsigned() {
  // expected-error @+1 {{-1 is not a value of type uint8}}
  %y = nn.constant -1 : tensor<ui8>
  return
}

// -----

func.func @fraction() {
  // expected-error @+1 {{1.5 is not a value of type int32}}
  %y = nn.constant 1.5 : tensor<i32>
  return
}

// -----

func.func @overflowing_float() {
  // expected-error @+1 {{70000.0 is not a value of type float16}}
  %y = nn.constant 70000.0 : tensor<f16>
  return
}

// -----

func.func @too_many_bits() {
  // expected-error @+1 {{0x10000 is not a value of type float16}}
  %y = nn.constant 0x10000 : tensor<f16>
  return
}

// -----

func.func @ragged() {
  // expected-error @+1 {{the rows of this literal differ in length}}
  %y = nn.constant [[1], [2, 3]] : tensor<2x2xi8>
  return
}
