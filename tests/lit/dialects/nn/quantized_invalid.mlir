// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @wide_codes(%a: tensor<2x2xi16>, %p: tensor<i16>) {
  // expected-error @+1 {{expected 8-bit integer elements, but got i16}}
  %y = nn.integer_matmul %a, %a, %p, %p
  return
}

// -----

func.func @zero_along_the_sum(%a: tensor<2x2xi8>, %p: tensor<2xi8>) {
  // expected-error @+1 {{lhs_zero must broadcast to [2, 1], but has the shape [2]}}
  %y = nn.integer_matmul %a, %a, %p, %p
  return
}

// -----

func.func @zero_for_each_channel(%x: tensor<2x2x2xi8>, %p: tensor<2xi8>) {
  // expected-error @+1 {{x_zero must have the shape [], but has [2]}}
  %y = nn.integer_conv %x, %x, %p, %p
  return
}

// -----

func.func @other_depth(%x: tensor<1x16xf32>, %c: tensor<3x2x8xui8>, %s: tensor<3x2xf32>) {
  // expected-error @+1 {{x has 16 columns, but a row of the weight has 32 codes}}
  %y = nn.block_matmul %x, %c, %s, %s
  return
}

// -----

func.func @codes_without_scales(%x: tensor<1x32xi8>, %c: tensor<3x2x8xui8>, %s: tensor<3x2xf32>) {
  // expected-error @+1 {{x must be f32, or i8 with f32 scales}}
  %y = nn.block_matmul %x, %c, %s, %s
  return
}

// -----

func.func @three_bits(%x: tensor<1x32xf32>, %c: tensor<3x2x8xui8>, %s: tensor<3x2xf32>) {
  // expected-error @+1 {{bits is 3, but must be 2, 4 or 8}}
  %y = nn.block_matmul %x, %c, %s, %s {bits = 3}
  return
}
