// RUN: netwright-opt %s -p eliminate-regrouping | filecheck %s
// RUN: %check-numbers %s eliminate-regrouping

// CHECK-LABEL: @batch_merged_for_a_transpose(
// CHECK-NEXT: %y = nn.transpose %x {perm = [0, 1, 3, 2]}
// CHECK-NEXT: return %y :
func.func @batch_merged_for_a_transpose(%x: tensor<?x2x?x4xf32, #nn.sizes<N, M>>)
    -> tensor<?x2x4x?xf32, #nn.sizes<N, M>> {
  %a = nn.reshape %x {shape = [2*N, M, 4]}
  %t = nn.transpose %a {perm = [0, 2, 1]}
  %y = nn.reshape %t {shape = [N, 2, 4, M]}
  return %y : tensor<?x2x4x?xf32, #nn.sizes<N, M>>
}

// CHECK-LABEL: @split_after_a_transpose(
// CHECK-NEXT: %y = nn.reshape %x {shape = [2, 3, 4]}
// CHECK-NEXT: %[[A:.*]] = nn.transpose %y {perm = [2, 0, 1]}
// CHECK-NEXT: return %[[A]] :
func.func @split_after_a_transpose(%x: tensor<4x6xf32>) -> tensor<4x2x3xf32> {
  %a = nn.reshape %x {shape = [6, 4]}
  %t = nn.transpose %a {perm = [1, 0]}
  %y = nn.reshape %t {shape = [4, 2, 3]}
  return %y : tensor<4x2x3xf32>
}

// CHECK-LABEL: @merge_between_transposes(
// CHECK-NEXT: %y = nn.reshape %x {shape = [6, 4]}
// CHECK-NEXT: return %y :
func.func @merge_between_transposes(%x: tensor<2x3x4xf32>) -> tensor<6x4xf32> {
  %a = nn.transpose %x {perm = [2, 0, 1]}
  %r = nn.reshape %a {shape = [4, 6]}
  %y = nn.transpose %r {perm = [1, 0]}
  return %y : tensor<6x4xf32>
}

// CHECK-LABEL: @split_between_transposes(
// CHECK-NEXT: %y = nn.reshape %x {shape = [2, 3, 4]}
// CHECK-NEXT: %[[A:.*]] = nn.transpose %y {perm = [1, 2, 0]}
// CHECK-NEXT: return %[[A]] :
func.func @split_between_transposes(%x: tensor<6x4xf32>) -> tensor<3x4x2xf32> {
  %a = nn.transpose %x {perm = [1, 0]}
  %r = nn.reshape %a {shape = [4, 2, 3]}
  %y = nn.transpose %r {perm = [2, 0, 1]}
  return %y : tensor<3x4x2xf32>
}

// CHECK-LABEL: @keeps_a_channel_shuffle(
// CHECK-NEXT: %a = nn.reshape %x {shape = [1, 2, 3, 2]}
// CHECK-NEXT: %t = nn.transpose %a {perm = [0, 2, 1, 3]}
// CHECK-NEXT: %y = nn.reshape %t {shape = [1, 6, 2]}
// CHECK-NEXT: return %y :
func.func @keeps_a_channel_shuffle(%x: tensor<1x6x2xf32>) -> tensor<1x6x2xf32> {
  %a = nn.reshape %x {shape = [1, 2, 3, 2]}
  %t = nn.transpose %a {perm = [0, 2, 1, 3]}
  %y = nn.reshape %t {shape = [1, 6, 2]}
  return %y : tensor<1x6x2xf32>
}

// CHECK-LABEL: @keeps_a_reshape_that_cuts_axes(
// CHECK-NEXT: %a = nn.transpose %x {perm = [1, 0]}
// CHECK-NEXT: %r = nn.reshape %a {shape = [2, 3]}
// CHECK-NEXT: %y = nn.transpose %r {perm = [1, 0]}
// CHECK-NEXT: return %y :
func.func @keeps_a_reshape_that_cuts_axes(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %a = nn.transpose %x {perm = [1, 0]}
  %r = nn.reshape %a {shape = [2, 3]}
  %y = nn.transpose %r {perm = [1, 0]}
  return %y : tensor<3x2xf32>
}
