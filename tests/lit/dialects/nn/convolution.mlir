// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @one_axis(
func.func @one_axis(%x: tensor<?x4x?xf32, #nn.sizes<N, L>>, %w: tensor<6x4x3xf32>, %b: tensor<6xf32>) {
  // CHECK-NEXT: %valid = nn.conv %x, %w, %b : tensor<?x6x?xf32, #nn.sizes<N, L - 2>>
  %valid = nn.conv %x, %w, %b
  // CHECK-NEXT: %same = nn.conv %x, %w {pads = [1, 1]} : tensor<?x6x?xf32, #nn.sizes<N, L>>
  %same = nn.conv %x, %w {pads = [1, 1]}
  // CHECK-NEXT: %strided = nn.conv %x, %w {strides = [2], pads = [1, 1]} : tensor<?x6x?xf32, #nn.sizes<N, floordiv(L + 1, 2)>>
  %strided = nn.conv %x, %w {strides = [2], pads = [1, 1]}
  return
}

// Rows: (9 + 1 + 2 - 3) / 2 + 1. Columns: 8 + 0 + 1 - 4 + 1.
// CHECK-LABEL: @two_axes(
func.func @two_axes(%x: tensor<1x4x9x8xf16>, %w: tensor<6x2x3x2xf16>) {
  // CHECK-NEXT: %y = nn.conv %x, %w {strides = [2, 1], dilations = [1, 3], pads = [1, 0, 2, 1], groups = 2} : tensor<1x6x5x6xf16>
  %y = nn.conv %x, %w {strides = [2, 1], dilations = [1, 3], pads = [1, 0, 2, 1], groups = 2}
  return
}

// CHECK-LABEL: @three_axes(
func.func @three_axes(%x: tensor<2x1x3x4x5xi32>, %w: tensor<7x1x3x2x1xi32>) {
  // CHECK-NEXT: %y = nn.conv %x, %w : tensor<2x7x1x3x5xi32>
  %y = nn.conv %x, %w
  return
}
