// RUN: netwright-opt %s -p eliminate-reshapes | filecheck %s
// RUN: %check-numbers %s eliminate-reshapes

// CHECK-LABEL: @around_elementwise_ops(
// CHECK-NEXT: %two = nn.constant
// CHECK-NEXT: %y = nn.add %x, %z
// CHECK-NEXT: %[[A:.*]] = nn.mul %y, %two
// CHECK-NEXT: return %[[A]] :
func.func @around_elementwise_ops(%x: tensor<?x6xf32, #nn.sizes<N>>, %z: tensor<?x6xf32, #nn.sizes<N>>)
    -> tensor<?x6xf32, #nn.sizes<N>> {
  %two = nn.constant 2.0 : tensor<f32>
  %a = nn.reshape %x {shape = [N, 2, 3]}
  %b = nn.reshape %z {shape = [N, 2, 3]}
  %s = nn.add %a, %b
  %m = nn.mul %s, %two
  %y = nn.reshape %m {shape = [N, 6]}
  return %y : tensor<?x6xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @around_work_on_rows(
// CHECK-NEXT: %y = nn.matmul %x, %w
// CHECK-NEXT: %[[A:.*]] = nn.add %y, %bias
// CHECK-NEXT: %[[B:.*]] = nn.fc %[[A]], %v {in_num_col_dims = 2}
// CHECK-NEXT: %[[C:.*]] = nn.softmax %[[B]] {axis = 2}
// CHECK-NEXT: return %[[C]] :
func.func @around_work_on_rows(%x: tensor<?x?x3xf32, #nn.sizes<N, M>>, %w: tensor<3x4xf32>, %bias: tensor<4xf32>, %v: tensor<4x2xf32>)
    -> tensor<?x?x2xf32, #nn.sizes<N, M>> {
  %a = nn.reshape %x {shape = [-1, 3]}
  %p = nn.matmul %a, %w
  %s = nn.add %p, %bias
  %f = nn.fc %s, %v
  %e = nn.softmax %f {axis = 1}
  %y = nn.reshape %e {shape = [N, M, 2]}
  return %y : tensor<?x?x2xf32, #nn.sizes<N, M>>
}

// CHECK-LABEL: @keeps_an_operand_along_reshaped_axes(
// CHECK-NEXT: %a = nn.reshape %x {shape = [2, 3]}
// CHECK-NEXT: %s = nn.add %a, %row
// CHECK-NEXT: %y = nn.reshape %s {shape = [3, 2]}
// CHECK-NEXT: return %y :
func.func @keeps_an_operand_along_reshaped_axes(%x: tensor<3x2xf32>, %row: tensor<3xf32>) -> tensor<3x2xf32> {
  %a = nn.reshape %x {shape = [2, 3]}
  %s = nn.add %a, %row
  %y = nn.reshape %s {shape = [3, 2]}
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @keeps_a_softmax_over_other_groups(
// CHECK-NEXT: %a = nn.reshape %x {shape = [2, 4]}
// CHECK-NEXT: %s = nn.softmax %a {axis = 1}
// CHECK-NEXT: %y = nn.reshape %s {shape = [2, 2, 2]}
// CHECK-NEXT: %b = nn.reshape %x {shape = [4, 2]}
// CHECK-NEXT: %t = nn.softmax %b {axis = 0}
// CHECK-NEXT: %z = nn.reshape %t {shape = [2, 2, 2]}
// CHECK-NEXT: return %y, %z :
func.func @keeps_a_softmax_over_other_groups(%x: tensor<2x2x2xf32>) -> (tensor<2x2x2xf32>, tensor<2x2x2xf32>) {
  %a = nn.reshape %x {shape = [2, 4]}
  %s = nn.softmax %a {axis = 1}
  %y = nn.reshape %s {shape = [2, 2, 2]}
  %b = nn.reshape %x {shape = [4, 2]}
  %t = nn.softmax %b {axis = 0}
  %z = nn.reshape %t {shape = [2, 2, 2]}
  return %y, %z : tensor<2x2x2xf32>, tensor<2x2x2xf32>
}

// CHECK-LABEL: @keeps_a_shared_value(
// CHECK-NEXT: %a = nn.reshape %x {shape = [2, 3]}
// CHECK-NEXT: %e = nn.exp %a
// CHECK-NEXT: %y = nn.reshape %e {shape = [6]}
// CHECK-NEXT: return %y, %e :
func.func @keeps_a_shared_value(%x: tensor<6xf32>) -> (tensor<6xf32>, tensor<2x3xf32>) {
  %a = nn.reshape %x {shape = [2, 3]}
  %e = nn.exp %a
  %y = nn.reshape %e {shape = [6]}
  return %y, %e : tensor<6xf32>, tensor<2x3xf32>
}
