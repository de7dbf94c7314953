// RUN: netwright-opt %s -p sink-transposes | filecheck %s
// RUN: %check-numbers %s sink-transposes

// CHECK-LABEL: @through_a_diamond_and_a_constant(
// CHECK-NEXT: %s = nn.sigmoid %x
// CHECK-NEXT: %m = nn.mul %x, %s
// CHECK-NEXT: %a = nn.constant {{\[\[\[2.0\], \[3.0\]\]\]}}
// CHECK-NEXT: %[[A:.*]] = nn.add %m, %a
// CHECK-NEXT: return %[[A]] :
func.func @through_a_diamond_and_a_constant(%x: tensor<?x2x3xf32, #nn.sizes<N>>) -> tensor<?x2x3xf32, #nn.sizes<N>> {
  %k = nn.constant [2.0, 3.0] : tensor<2xf32>
  %t = nn.transpose %x {perm = [2, 0, 1]}
  %s = nn.sigmoid %t
  %m = nn.mul %t, %s
  %a = nn.add %m, %k
  %y = nn.transpose %a {perm = [1, 2, 0]}
  return %y : tensor<?x2x3xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @two_become_one(
// CHECK-NEXT: %y = nn.concat %x, %z {axis = 1}
// CHECK-NEXT: %[[A:.*]] = nn.transpose %y {perm = [1, 0]}
// CHECK-NEXT: return %[[A]] :
func.func @two_become_one(%x: tensor<2x3xf32>, %z: tensor<2x4xf32>) -> tensor<7x2xf32> {
  %a = nn.transpose %x {perm = [1, 0]}
  %b = nn.transpose %z {perm = [1, 0]}
  %y = nn.concat %a, %b {axis = 0}
  return %y : tensor<7x2xf32>
}

// CHECK-LABEL: @reduction_of_the_moved_axes(
// CHECK-NEXT: %y = nn.reduce_mean %x {axes = [1, 2]}
// CHECK-NEXT: return %y :
func.func @reduction_of_the_moved_axes(%x: tensor<2x3x4x5xf32>) -> tensor<2x5xf32> {
  %t = nn.transpose %x {perm = [0, 3, 1, 2]}
  %y = nn.reduce_mean %t {axes = [2, 3]}
  return %y : tensor<2x5xf32>
}

// CHECK-LABEL: @reduction_in_between(
// CHECK-NEXT: %s = nn.reduce_sum %x {axes = [2]}
// CHECK-NEXT: return %s :
func.func @reduction_in_between(%x: tensor<2x2x2x2xf32>) -> tensor<2x2x2xf32> {
  %t = nn.transpose %x {perm = [3, 0, 2, 1]}
  %s = nn.reduce_sum %t {axes = [2]}
  %y = nn.transpose %s {perm = [1, 2, 0]}
  return %y : tensor<2x2x2xf32>
}

// CHECK-LABEL: @through_pad_slice_and_softmax(
// CHECK-NEXT: %p = nn.pad %x, %v {low = [0, 1, 0], high = [2, 0, 0]}
// CHECK-NEXT: %s = nn.slice %p {starts = [0, 0, 1], sizes = [4, 4, 2], steps = [1, 1, 2]}
// CHECK-NEXT: %e = nn.softmax %s {axis = 1}
// CHECK-NEXT: return %e :
func.func @through_pad_slice_and_softmax(%x: tensor<2x3x4xf32>, %v: tensor<f32>) -> tensor<4x4x2xf32> {
  %t = nn.transpose %x {perm = [1, 2, 0]}
  %p = nn.pad %t, %v {low = [1, 0, 0], high = [0, 0, 2]}
  %s = nn.slice %p {starts = [0, 1, 0], sizes = [4, 2, 4], steps = [1, 2, 1]}
  %e = nn.softmax %s {axis = 0}
  %y = nn.transpose %e {perm = [2, 0, 1]}
  return %y : tensor<4x4x2xf32>
}

// CHECK-LABEL: @one_stays_for_another_user(
// CHECK-NEXT: %r = nn.relu %x
// CHECK-NEXT: %[[A:.*]] = nn.transpose %r {perm = [1, 0]}
// CHECK-NEXT: return %r, %[[A]] :
func.func @one_stays_for_another_user(%x: tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<3x2xf32>) {
  %t = nn.transpose %x {perm = [1, 0]}
  %r = nn.relu %t
  %y = nn.transpose %r {perm = [1, 0]}
  return %y, %r : tensor<2x3xf32>, tensor<3x2xf32>
}

// The second transpose lies behind an op that the first does not reach.
// CHECK-LABEL: @sum_of_two_branches(
// CHECK-NEXT: %r = nn.relu %x
// CHECK-NEXT: %e = nn.exp %z
// CHECK-NEXT: %y = nn.add %r, %e
// CHECK-NEXT: %[[A:.*]] = nn.transpose %y {perm = [1, 0]}
// CHECK-NEXT: return %[[A]] :
func.func @sum_of_two_branches(%x: tensor<2x3xf32>, %z: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %a = nn.transpose %x {perm = [1, 0]}
  %b = nn.transpose %z {perm = [1, 0]}
  %r = nn.relu %a
  %e = nn.exp %b
  %y = nn.add %r, %e
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @one_element(
// CHECK-NEXT: %y = nn.reduce_mean %x {axes = [0, 1, 2]}
// CHECK-NEXT: return %y :
func.func @one_element(%x: tensor<1x1x1xf32>) -> tensor<f32> {
  %t = nn.transpose %x {perm = [2, 0, 1]}
  %y = nn.reduce_mean %t {axes = [0, 1, 2]}
  return %y : tensor<f32>
}

// CHECK-LABEL: @keeps_a_transpose_that_is_broadcast(
// CHECK-NEXT: %a = nn.transpose %x {perm = [0, 2, 1]}
// CHECK-NEXT: %b = nn.transpose %z {perm = [1, 0]}
// CHECK-NEXT: %s = nn.add %a, %b
// CHECK-NEXT: %y = nn.transpose %s {perm = [0, 2, 1]}
// CHECK-NEXT: return %y :
func.func @keeps_a_transpose_that_is_broadcast(%x: tensor<2x2x2xf32>, %z: tensor<2x2xf32>) -> tensor<2x2x2xf32> {
  %a = nn.transpose %x {perm = [0, 2, 1]}
  %b = nn.transpose %z {perm = [1, 0]}
  %s = nn.add %a, %b
  %y = nn.transpose %s {perm = [0, 2, 1]}
  return %y : tensor<2x2x2xf32>
}

// CHECK-LABEL: @keeps_a_transpose_that_meets_none(
// CHECK-NEXT: %t = nn.transpose %x {perm = [1, 0]}
// CHECK-NEXT: %r = nn.relu %t
// CHECK-NEXT: %y = nn.add %r, %z
// CHECK-NEXT: return %y :
func.func @keeps_a_transpose_that_meets_none(%x: tensor<2x3xf32>, %z: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %t = nn.transpose %x {perm = [1, 0]}
  %r = nn.relu %t
  %y = nn.add %r, %z
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @keeps_what_would_take_as_many(
// CHECK-NEXT: %t = nn.transpose %x {perm = [1, 0]}
// CHECK-NEXT: %s = nn.select %m, %t, %z
// CHECK-NEXT: %y = nn.transpose %s {perm = [1, 0]}
// CHECK-NEXT: return %y :
func.func @keeps_what_would_take_as_many(%x: tensor<2x3xf32>, %z: tensor<3x2xf32>, %m: tensor<3x2xi1>)
    -> tensor<2x3xf32> {
  %t = nn.transpose %x {perm = [1, 0]}
  %s = nn.select %m, %t, %z
  %y = nn.transpose %s {perm = [1, 0]}
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @keeps_an_operand_of_higher_rank(
// CHECK-NEXT: %t = nn.transpose %x {perm = [1, 0]}
// CHECK-NEXT: %s = nn.add %t, %z
// CHECK-NEXT: %y = nn.transpose %s {perm = [0, 2, 1]}
// CHECK-NEXT: return %y :
func.func @keeps_an_operand_of_higher_rank(%x: tensor<2x2xf32>, %z: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %t = nn.transpose %x {perm = [1, 0]}
  %s = nn.add %t, %z
  %y = nn.transpose %s {perm = [0, 2, 1]}
  return %y : tensor<2x2x2xf32>
}
