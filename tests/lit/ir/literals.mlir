// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @floats_keep_their_bits(
func.func @floats_keep_their_bits() {
  // CHECK-NEXT: %zeros = nn.constant [0.0, -0.0] : tensor<2xf32>
  %zeros = nn.constant [0.0, -0.0] : tensor<2xf32>
  // CHECK-NEXT: %neighbours = nn.constant [1.0000001, 1.0e-45, 3.4028235e+38] : tensor<3xf32>
  %neighbours = nn.constant [0x3F800001, 0x00000001, 0x7F7FFFFF] : tensor<3xf32>
  // CHECK-NEXT: %special = nn.constant [0x7F800000, 0xFF800000, 0x7FC00123] : tensor<3xf32>
  %special = nn.constant [inf, -inf, 0x7FC00123] : tensor<3xf32>
  // CHECK-NEXT: %half = nn.constant [1.001, 0xFE01] : tensor<2xf16>
  %half = nn.constant [0x3C01, 0xFE01] : tensor<2xf16>
  // CHECK-NEXT: %double = nn.constant [0.30000000000000004, 5.0e-324] : tensor<2xf64>
  %double = nn.constant [0.30000000000000004, 5.0e-324] : tensor<2xf64>
  return
}

// CHECK-LABEL: @integers_keep_their_range(
func.func @integers_keep_their_range() {
  // CHECK-NEXT: %signed = nn.constant [-9223372036854775808, 9223372036854775807] : tensor<2xi64>
  %signed = nn.constant [-9223372036854775808, 9223372036854775807] : tensor<2xi64>
  // CHECK-NEXT: %unsigned = nn.constant 18446744073709551615 : tensor<ui64>
  %unsigned = nn.constant 18446744073709551615 : tensor<ui64>
  // CHECK-NEXT: %booleans = nn.constant [true, false] : tensor<2xi1>
  %booleans = nn.constant [1, 0] : tensor<2xi1>
  return
}

// CHECK-LABEL: @shapes(
func.func @shapes() {
  // CHECK-NEXT{LITERAL}: %nested = nn.constant [[1, 2], [3, 4]] : tensor<2x2xi8>
  %nested = nn.constant [[1, 2], [3, 4]] : tensor<2x2xi8>
  // CHECK-NEXT: %splat = nn.constant 7 : tensor<3xi8>
  %splat = nn.constant [7, 7, 7] : tensor<3xi8>
  // CHECK-NEXT: %empty = nn.constant [] : tensor<2x0xf32>
  %empty = nn.constant [] : tensor<2x0xf32>
  return
}
