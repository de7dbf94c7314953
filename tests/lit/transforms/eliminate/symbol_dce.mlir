// RUN: netwright-opt %s -p symbol-dce | filecheck %s
// RUN: %check-numbers %s symbol-dce

// CHECK-NOT: @unused
// CHECK-NOT: @only_used_by_unused
func.func private @unused(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = func.call @only_used_by_unused(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
func.func private @only_used_by_unused(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = func.call @unused(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK: func.func private @used
func.func private @used(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = nn.relu %x
  return %0 : tensor<2xf32>
}

// CHECK: func.func @main
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = func.call @used(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
