// RUN: netwright-opt %s -p share-heads | filecheck %s
// RUN: %check-numbers %s share-heads lower

!keys = tensor<2x?x4xf32, #nn.sizes<T>>

// CHECK-LABEL: @expand_and_reshape(
// CHECK: %[[Q:.*]] = nn.reshape %q {shape = [2, 3, 5, 4]}
// CHECK: %[[M:.*]] = nn.reshape %bias {shape = [2, 3, 5, T]
// CHECK: %[[Y:.*]] = nn.attention %[[Q]], %k2, %v2, %[[M]]
// CHECK: nn.reshape %[[Y]] {shape = [6, 5, 4]}
func.func @expand_and_reshape(%q: tensor<6x5x4xf32>, %k: !keys, %v: !keys, %bias: tensor<6x5x?xf32, #nn.sizes<T>>) -> tensor<6x5x4xf32> {
  %k1 = nn.reshape %k {shape = [2, 1, T, 4], allow_zero = true}
  %k2 = nn.broadcast %k1 {shape = [2, 3, T, 4]}
  %k3 = nn.reshape %k2 {shape = [6, T, 4], allow_zero = true}
  %v1 = nn.reshape %v {shape = [2, 1, T, 4], allow_zero = true}
  %v2 = nn.broadcast %v1 {shape = [2, 3, T, 4]}
  %v3 = nn.reshape %v2 {shape = [6, T, 4], allow_zero = true}
  %y = nn.attention %q, %k3, %v3, %bias
  return %y : tensor<6x5x4xf32>
}

// CHECK-LABEL: @heads_after_the_positions(
// CHECK: nn.transpose %k2 {perm = [1, 2, 0, 3]}
// CHECK: %[[Y:.*]] = nn.attention
// CHECK: %[[T:.*]] = nn.transpose %[[Y]] {perm = [2, 0, 1, 3]}
// CHECK: nn.reshape %[[T]] {shape = [5, 6, 4]}
func.func @heads_after_the_positions(%q: tensor<6x5x4xf32>, %k: tensor<7x2x1x4xf32>) -> tensor<5x6x4xf32> {
  %k2 = nn.broadcast %k {shape = [7, 2, 3, 4]}
  %k3 = nn.reshape %k2 {shape = [7, 6, 4]}
  %k4 = nn.transpose %k3 {perm = [1, 0, 2]}
  %y = nn.attention %q, %k4, %k4
  %t = nn.transpose %y {perm = [1, 0, 2]}
  return %t : tensor<5x6x4xf32>
}

// CHECK-LABEL: @keeps_heads_that_take_turns(
// CHECK: %y = nn.attention %q, %k3, %k3
// CHECK: nn.transpose %y
func.func @keeps_heads_that_take_turns(%q: tensor<6x5x4xf32>, %k: tensor<1x2x7x4xf32>) -> tensor<5x6x4xf32> {
  %k2 = nn.broadcast %k {shape = [3, 2, 7, 4]}
  %k3 = nn.reshape %k2 {shape = [6, 7, 4]}
  %y = nn.attention %q, %k3, %k3
  %t = nn.transpose %y {perm = [1, 0, 2]}
  return %t : tensor<5x6x4xf32>
}

// CHECK-LABEL: @keeps_groups_of_two_sizes(
// CHECK: %y = nn.attention %q, %k3, %v3
func.func @keeps_groups_of_two_sizes(%q: tensor<6x5x4xf32>, %k: tensor<2x1x7x4xf32>, %v: tensor<3x1x7x4xf32>) -> tensor<6x5x4xf32> {
  %k2 = nn.broadcast %k {shape = [2, 3, 7, 4]}
  %k3 = nn.reshape %k2 {shape = [6, 7, 4]}
  %v2 = nn.broadcast %v {shape = [3, 2, 7, 4]}
  %v3 = nn.reshape %v2 {shape = [6, 7, 4]}
  %y = nn.attention %q, %k3, %v3
  return %y : tensor<6x5x4xf32>
}
