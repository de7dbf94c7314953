// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @attention(
func.func @attention(%q: tensor<2x?x4xf32, #nn.sizes<S>>, %k: tensor<1x5x4xf32>, %v: tensor<5x3xf32>, %bias: tensor<6x1x1x5xf32>, %keep: tensor<5xi1>) {
  // CHECK-NEXT: %plain = nn.attention %q, %k, %v {scale = 0.5} : tensor<2x?x3xf32, #nn.sizes<S>>
  %plain = nn.attention %q, %k, %v {scale = 0.5}
  // CHECK-NEXT: %added = nn.attention %q, %k, %v, %bias {zero_rows = "masked"} : tensor<6x2x?x3xf32, #nn.sizes<S>>
  %added = nn.attention %q, %k, %v, %bias {zero_rows = "masked"}
  // CHECK-NEXT: %filled = nn.attention %q, %k, %v, %keep {fill = -10000.0} : tensor<2x?x3xf32, #nn.sizes<S>>
  %filled = nn.attention %q, %k, %v, %keep {fill = -10000.0}
  return
}
