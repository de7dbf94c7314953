// RUN: netwright-opt %s -p fold-matmul-transposes | filecheck %s
// RUN: %check-numbers %s fold-matmul-transposes

// CHECK-LABEL: @all_three_cancel(
// CHECK-NEXT: %y = nn.matmul %b, %a
// CHECK-NEXT: return %y :
func.func @all_three_cancel(%a: tensor<?x3x2xf32, #nn.sizes<N>>, %b: tensor<4x3xf32>)
    -> tensor<?x4x2xf32, #nn.sizes<N>> {
  %at = nn.transpose %a {perm = [0, 2, 1]}
  %bt = nn.transpose %b {perm = [1, 0]}
  %p = nn.matmul %at, %bt
  %y = nn.transpose %p {perm = [0, 2, 1]}
  return %y : tensor<?x4x2xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @constant_factor(
// CHECK-NEXT: %y = nn.constant {{\[\[1.0, 3.0\], \[2.0, 4.0\]\]}}
// CHECK-NEXT: %[[A:.*]] = nn.matmul %y, %x
// CHECK-NEXT: return %[[A]] :
func.func @constant_factor(%x: tensor<2x?xf32, #nn.sizes<N>>) -> tensor<2x?xf32, #nn.sizes<N>> {
  %w = nn.constant [[1.0, 2.0], [3.0, 4.0]] : tensor<2x2xf32>
  %t = nn.transpose %x {perm = [1, 0]}
  %p = nn.matmul %t, %w
  %y = nn.transpose %p {perm = [1, 0]}
  return %y : tensor<2x?xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_transpose_of_the_batch(
// CHECK-NEXT: %t = nn.transpose %a {perm = [0, 2, 1]}
// CHECK-NEXT: %p = nn.matmul %t, %a
// CHECK-NEXT: %y = nn.transpose %p {perm = [1, 0, 2]}
// CHECK-NEXT: return %y :
func.func @keeps_a_transpose_of_the_batch(%a: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %t = nn.transpose %a {perm = [0, 2, 1]}
  %p = nn.matmul %t, %a
  %y = nn.transpose %p {perm = [1, 0, 2]}
  return %y : tensor<2x2x2xf32>
}

// CHECK-LABEL: @keeps_what_would_take_as_many(
// CHECK-NEXT: %t = nn.transpose %a {perm = [1, 0]}
// CHECK-NEXT: %p = nn.matmul %t, %b
// CHECK-NEXT: %y = nn.transpose %p {perm = [1, 0]}
// CHECK-NEXT: return %y, %t :
func.func @keeps_what_would_take_as_many(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>)
    -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  %t = nn.transpose %a {perm = [1, 0]}
  %p = nn.matmul %t, %b
  %y = nn.transpose %p {perm = [1, 0]}
  return %y, %t : tensor<2x2xf32>, tensor<2x2xf32>
}
