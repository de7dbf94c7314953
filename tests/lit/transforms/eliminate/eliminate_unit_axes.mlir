// RUN: netwright-opt %s -p eliminate-unit-axes | filecheck %s
// RUN: %check-numbers %s eliminate-unit-axes

// CHECK-LABEL: @only_unit_axes(
// CHECK-NEXT: %t = nn.reshape %x {shape = [N, 1, 3]}
// CHECK-NEXT: %s = nn.reshape %t {shape = [N, 3]}
// CHECK-NEXT: %y = nn.reshape %s {shape = [1, N, 3], allow_zero = true}
// CHECK-NEXT: return %y :
func.func @only_unit_axes(%x: tensor<?x3x1xf32, #nn.sizes<N>>) -> tensor<1x?x3xf32, #nn.sizes<N>> {
  %t = nn.transpose %x {perm = [0, 2, 1]}
  %s = nn.reduce_max %t {axes = [1]}
  %y = nn.broadcast %s {shape = [1, N, 3]}
  return %y : tensor<1x?x3xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @leading_axes_that_broadcasting_adds(
// CHECK-NEXT: %y = nn.add %x, %row
// CHECK-NEXT: return %y :
func.func @leading_axes_that_broadcasting_adds(%x: tensor<?x3xf32, #nn.sizes<N>>, %row: tensor<3xf32>)
    -> tensor<?x3xf32, #nn.sizes<N>> {
  %r = nn.reshape %row {shape = [1, 3]}
  %y = nn.add %x, %r
  return %y : tensor<?x3xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_trailing_axes_and_a_rank(
// CHECK-NEXT: %column = nn.reshape %v {shape = [3, 1]}
// CHECK-NEXT: %a = nn.add %x, %column
// CHECK-NEXT: %row = nn.reshape %v {shape = [1, 3]}
// CHECK-NEXT: %b = nn.add %v, %row
// CHECK-NEXT: return %a, %b :
func.func @keeps_trailing_axes_and_a_rank(%x: tensor<3x3xf32>, %v: tensor<3xf32>)
    -> (tensor<3x3xf32>, tensor<1x3xf32>) {
  %column = nn.reshape %v {shape = [3, 1]}
  %a = nn.add %x, %column
  %row = nn.reshape %v {shape = [1, 3]}
  %b = nn.add %v, %row
  return %a, %b : tensor<3x3xf32>, tensor<1x3xf32>
}

// CHECK-LABEL: @keeps_sizes_that_only_may_be_one(
// CHECK-NEXT: %t = nn.transpose %x {perm = [1, 0]}
// CHECK-NEXT: %s = nn.reduce_sum %x {axes = [0]}
// CHECK-NEXT: %b = nn.broadcast %x {shape = [N, N, 3]}
// CHECK-NEXT: return %t, %s, %b :
func.func @keeps_sizes_that_only_may_be_one(%x: tensor<?x3xf32, #nn.sizes<N>>)
    -> (tensor<3x?xf32, #nn.sizes<N>>, tensor<3xf32>, tensor<?x?x3xf32, #nn.sizes<N, N>>) {
  %t = nn.transpose %x {perm = [1, 0]}
  %s = nn.reduce_sum %x {axes = [0]}
  %b = nn.broadcast %x {shape = [N, N, 3]}
  return %t, %s, %b : tensor<3x?xf32, #nn.sizes<N>>, tensor<3xf32>, tensor<?x?x3xf32, #nn.sizes<N, N>>
}

// CHECK-LABEL: @keeps_a_symbolic_size_that_moves(
// CHECK-NEXT: %y = nn.transpose %x {perm = [1, 0]}
// CHECK-NEXT: return %y :
func.func @keeps_a_symbolic_size_that_moves(%x: tensor<?x1xf32, #nn.sizes<N>>) -> tensor<1x?xf32, #nn.sizes<N>> {
  %y = nn.transpose %x {perm = [1, 0]}
  return %y : tensor<1x?xf32, #nn.sizes<N>>
}
