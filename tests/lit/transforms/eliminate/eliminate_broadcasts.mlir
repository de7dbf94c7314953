// RUN: netwright-opt %s -p eliminate-broadcasts | filecheck %s
// RUN: %check-numbers %s eliminate-broadcasts

// CHECK-LABEL: @the_other_operand_is_as_large(
// CHECK-NEXT: %y = nn.add %x, %row
// CHECK-NEXT: return %y :
func.func @the_other_operand_is_as_large(%x: tensor<?x3xf32, #nn.sizes<N>>, %row: tensor<3xf32>)
    -> tensor<?x3xf32, #nn.sizes<N>> {
  %a = nn.broadcast %row {shape = [N, 3]}
  %y = nn.add %x, %a
  return %y : tensor<?x3xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @batch_of_matrices(
// CHECK-NEXT: %y = nn.matmul %x, %w
// CHECK-NEXT: return %y :
func.func @batch_of_matrices(%x: tensor<?x2x3xf32, #nn.sizes<N>>, %w: tensor<3x4xf32>)
    -> tensor<?x2x4xf32, #nn.sizes<N>> {
  %a = nn.broadcast %w {shape = [N, 3, 4]}
  %y = nn.matmul %x, %a
  return %y : tensor<?x2x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @work_before_repetition(
// CHECK-NEXT: %two = nn.constant
// CHECK-NEXT: %y = nn.mul %x, %two
// CHECK-NEXT: %[[A:.*]] = nn.broadcast %y {shape = [1, 4, 3]}
// CHECK-NEXT: return %[[A]] :
func.func @work_before_repetition(%x: tensor<3xf32>) -> tensor<1x4x3xf32> {
  %two = nn.constant 2.0 : tensor<1x1x1xf32>
  %a = nn.broadcast %x {shape = [4, 3]}
  %y = nn.mul %a, %two
  return %y : tensor<1x4x3xf32>
}

// CHECK-LABEL: @twice(
// CHECK-NEXT: %y = nn.broadcast %x {shape = [2, 4, 3]}
// CHECK-NEXT: return %y :
func.func @twice(%x: tensor<1x3xf32>) -> tensor<2x4x3xf32> {
  %a = nn.broadcast %x {shape = [4, 3]}
  %y = nn.broadcast %a {shape = [2, 4, 3]}
  return %y : tensor<2x4x3xf32>
}

// N may be 1.
// CHECK-LABEL: @keeps_what_the_user_would_not_repeat(
// CHECK-NEXT: %a = nn.broadcast %row {shape = [5, 3]}
// CHECK-NEXT: %y = nn.add %x, %a
// CHECK-NEXT: return %y :
func.func @keeps_what_the_user_would_not_repeat(%x: tensor<?x3xf32, #nn.sizes<N>>, %row: tensor<3xf32>)
    -> tensor<5x3xf32> {
  %a = nn.broadcast %row {shape = [5, 3]}
  %y = nn.add %x, %a
  return %y : tensor<5x3xf32>
}

// CHECK-LABEL: @keeps_repeated_columns_of_a_matrix(
// CHECK-NEXT: %a = nn.broadcast %x {shape = [2, 3]}
// CHECK-NEXT: %y = nn.matmul %a, %w
// CHECK-NEXT: return %y :
func.func @keeps_repeated_columns_of_a_matrix(%x: tensor<2x1xf32>, %w: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %a = nn.broadcast %x {shape = [2, 3]}
  %y = nn.matmul %a, %w
  return %y : tensor<2x4xf32>
}

// CHECK-LABEL: @keeps_a_shared_broadcast(
// CHECK-NEXT: %a = nn.broadcast %x {shape = [4, 3]}
// CHECK-NEXT: %y = nn.exp %a
// CHECK-NEXT: return %y, %a :
func.func @keeps_a_shared_broadcast(%x: tensor<3xf32>) -> (tensor<4x3xf32>, tensor<4x3xf32>) {
  %a = nn.broadcast %x {shape = [4, 3]}
  %y = nn.exp %a
  return %y, %a : tensor<4x3xf32>, tensor<4x3xf32>
}
