// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @one_axis(
func.func @one_axis(%x: tensor<?x4x?xf32, #nn.sizes<N, L>>, %w: tensor<4x3x4xf32>, %b: tensor<6xf32>) {
  // CHECK-NEXT: %full = nn.conv_transpose %x, %w : tensor<?x3x?xf32, #nn.sizes<N, L + 3>>
  %full = nn.conv_transpose %x, %w
  // CHECK-NEXT: %doubled = nn.conv_transpose %x, %w, %b {strides = [2], pads = [1, 1], groups = 2} : tensor<?x6x?xf32, #nn.sizes<N, 2*L>>
  %doubled = nn.conv_transpose %x, %w, %b {strides = [2], pads = [1, 1], groups = 2}
  // CHECK-NEXT: %grown = nn.conv_transpose %x, %w {dilations = [2], pads = [0, -1]} : tensor<?x3x?xf32, #nn.sizes<N, L + 7>>
  %grown = nn.conv_transpose %x, %w {dilations = [2], pads = [0, -1]}
  return
}
