// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @update_cache(
func.func @update_cache(%past: tensor<2x3x?x4xf32, #nn.sizes<P>>, %new: tensor<2x3x1x4xf32>, %n: tensor<2xi64>) {
  // CHECK-NEXT: %grown = nn.update_cache %past, %new, %n {length = [P + 1]} : tensor<2x3x?x4xf32, #nn.sizes<P + 1>>
  %grown = nn.update_cache %past, %new, %n {length = [P + 1]}
  // CHECK-NEXT: %slid = nn.update_cache %past, %new, %n, %n {length = [5]} : tensor<2x3x5x4xf32>
  %slid = nn.update_cache %past, %new, %n, %n {length = [5]}
  return
}
