// RUN: netwright-opt %s -p assume-appended-caches | filecheck %s
// RUN: %check-numbers %s assume-appended-caches assume-appended-caches,lower

// CHECK-LABEL: @one_guard_for_both(
// CHECK: nn.assert {{.*}}is_guard = true
// CHECK-NEXT: nn.concat %keys, %new {axis = 2}
// CHECK-NEXT: nn.concat %values, %new {axis = 2}
// CHECK-NEXT: return
func.func @one_guard_for_both(%keys: tensor<1x2x?x4xf32, #nn.sizes<P>>, %values: tensor<1x2x?x4xf32, #nn.sizes<P>>, %new: tensor<1x2x1x4xf32>) -> (tensor<1x2x?x4xf32, #nn.sizes<P + 1>>, tensor<1x2x?x4xf32, #nn.sizes<P + 1>>) {
  %held = nn.sizes {values = [P]}
  %k = nn.update_cache %keys, %new, %held {length = [P + 1]}
  %v = nn.update_cache %values, %new, %held {length = [P + 1]}
  return %k, %v : tensor<1x2x?x4xf32, #nn.sizes<P + 1>>, tensor<1x2x?x4xf32, #nn.sizes<P + 1>>
}

// CHECK-LABEL: @keeps_a_buffer_with_room(
// CHECK: nn.update_cache
func.func @keeps_a_buffer_with_room(%past: tensor<1x2x8x4xf32>, %new: tensor<1x2x?x4xf32, #nn.sizes<S>>) -> tensor<1x2x8x4xf32> {
  %held = nn.constant [3] : tensor<1xi64>
  %y = nn.update_cache %past, %new, %held {length = [8]}
  return %y : tensor<1x2x8x4xf32>
}

// CHECK-LABEL: @keeps_a_window(
// CHECK: nn.update_cache
func.func @keeps_a_window(%past: tensor<1x2x3x4xf32>, %new: tensor<1x2x1x4xf32>) -> tensor<1x2x4x4xf32> {
  %held = nn.constant [3] : tensor<1xi64>
  %y = nn.update_cache %past, %new, %held, %held {length = [4]}
  return %y : tensor<1x2x4x4xf32>
}
