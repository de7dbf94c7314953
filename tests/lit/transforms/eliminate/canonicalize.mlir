// RUN: netwright-opt %s -p canonicalize | filecheck %s
// RUN: %check-numbers %s canonicalize

// CHECK-LABEL: @same_type(
// CHECK-NEXT: return %x :
func.func @same_type(%x: tensor<?x3xf32, #nn.sizes<N>>, %v: tensor<f32>, %none: tensor<?x0xf32, #nn.sizes<N>>)
    -> tensor<?x3xf32, #nn.sizes<N>> {
  %a = nn.reshape %x {shape = [0, -1]}
  %b = nn.broadcast %a {shape = [N, 3]}
  %c = nn.cast %b {to = f32}
  %d = nn.pad %c, %v {low = [0, 0], high = [0, 0]}
  %e = nn.concat %d, %none {axis = 1}
  return %e : tensor<?x3xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_other_types(
// CHECK-NEXT: %a = nn.reshape %x {shape = [1, N]}
// CHECK-NEXT: %b = nn.broadcast %x {shape = [N, N]}
// CHECK-NEXT: %c = nn.pad %x, %v {low = [0, 0], high = [0, 1]}
// CHECK-NEXT: %d = nn.concat %x, %x {axis = 1}
// CHECK-NEXT: return %a, %b, %c, %d
func.func @keeps_other_types(%x: tensor<?x1xf32, #nn.sizes<N>>, %v: tensor<f32>)
    -> (tensor<1x?xf32, #nn.sizes<N>>, tensor<?x?xf32, #nn.sizes<N, N>>, tensor<?x2xf32, #nn.sizes<N>>, tensor<?x2xf32, #nn.sizes<N>>) {
  %a = nn.reshape %x {shape = [1, N]}
  %b = nn.broadcast %x {shape = [N, N]}
  %c = nn.pad %x, %v {low = [0, 0], high = [0, 1]}
  %d = nn.concat %x, %x {axis = 1}
  return %a, %b, %c, %d
    : tensor<1x?xf32, #nn.sizes<N>>, tensor<?x?xf32, #nn.sizes<N, N>>, tensor<?x2xf32, #nn.sizes<N>>, tensor<?x2xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_round_trip_that_rounds(
// CHECK-NEXT: %h = nn.cast %x {to = f16}
// CHECK-NEXT: %y = nn.cast %h {to = f32}
// CHECK-NEXT: return %y
func.func @keeps_a_round_trip_that_rounds(%x: tensor<3xf32>) -> tensor<3xf32> {
  %h = nn.cast %x {to = f16}
  %y = nn.cast %h {to = f32}
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @whole_slice(
// CHECK-NEXT: return %x :
func.func @whole_slice(%x: tensor<?x3xf32, #nn.sizes<N>>) -> tensor<?x3xf32, #nn.sizes<N>> {
  %y = nn.slice %x {starts = [0, 0], sizes = [N, 3], steps = [1, 1]}
  return %y : tensor<?x3xf32, #nn.sizes<N>>
}

// The first has the type of its operand.
// CHECK-LABEL: @keeps_a_reversal_and_a_prefix(
// CHECK-NEXT: %a = nn.slice %x {starts = [2], sizes = [3], steps = [-1]}
// CHECK-NEXT: %b = nn.slice %x {starts = [0], sizes = [2]}
// CHECK-NEXT: return %a, %b
func.func @keeps_a_reversal_and_a_prefix(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<2xf32>) {
  %a = nn.slice %x {starts = [2], sizes = [3], steps = [-1]}
  %b = nn.slice %x {starts = [0], sizes = [2]}
  return %a, %b : tensor<3xf32>, tensor<2xf32>
}

// CHECK-LABEL: @ordered_transpose(
// CHECK-NEXT: return %x :
func.func @ordered_transpose(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %y = nn.transpose %x {perm = [0, -1]}
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @keeps_a_square_transpose(
// CHECK-NEXT: %y = nn.transpose %x {perm = [1, 0]}
// CHECK-NEXT: return %y
func.func @keeps_a_square_transpose(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %y = nn.transpose %x {perm = [1, 0]}
  return %y : tensor<3x3xf32>
}

// In the other order these would give [2, 0, 1], of the same type.
// CHECK-LABEL: @transposes_compose(
// CHECK-NEXT: %[[Y:.*]] = nn.transpose %x {perm = [1, 2, 0]}
// CHECK-NEXT: return %[[Y]] :
func.func @transposes_compose(%x: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %t = nn.transpose %x {perm = [1, 0, 2]}
  %y = nn.transpose %t {perm = [0, 2, 1]}
  return %y : tensor<2x2x2xf32>
}

// CHECK-LABEL: @transposes_cancel_beside_another_user(
// CHECK-NEXT: %t = nn.transpose %x {perm = [1, 2, 0]}
// CHECK-NEXT: return %x, %t :
func.func @transposes_cancel_beside_another_user(%x: tensor<2x3x4xf32>) -> (tensor<2x3x4xf32>, tensor<3x4x2xf32>) {
  %t = nn.transpose %x {perm = [1, 2, 0]}
  %y = nn.transpose %t {perm = [2, 0, 1]}
  return %y, %t : tensor<2x3x4xf32>, tensor<3x4x2xf32>
}

// The 0 copies the 6 in between, not the 2 of %x.
// CHECK-LABEL: @last_reshape_decides(
// CHECK-NEXT: %[[Y:.*]] = nn.reshape %x {shape = [6, 2, 2]}
// CHECK-NEXT: return %[[Y]] :
func.func @last_reshape_decides(%x: tensor<2x12xf32>) -> tensor<6x2x2xf32> {
  %r = nn.reshape %x {shape = [6, 4]}
  %y = nn.reshape %r {shape = [0, 2, -1]}
  return %y : tensor<6x2x2xf32>
}

// CHECK-LABEL: @merged_reshape_has_a_true_zero(
// CHECK-NEXT: %[[Y:.*]] = nn.reshape %x {shape = [0, 3], allow_zero = true}
// CHECK-NEXT: return %[[Y]] :
func.func @merged_reshape_has_a_true_zero(%x: tensor<2x0xf32>) -> tensor<0x3xf32> {
  %r = nn.reshape %x {shape = [-1]}
  %y = nn.reshape %r {shape = [0, 3]}
  return %y : tensor<0x3xf32>
}

// CHECK-LABEL: @keeps_reshapes_around_a_transpose(
// CHECK-NEXT: %r = nn.reshape %x {shape = [2, 3]}
// CHECK-NEXT: %t = nn.transpose %r {perm = [1, 0]}
// CHECK-NEXT: %y = nn.reshape %t {shape = [6]}
// CHECK-NEXT: return %y
func.func @keeps_reshapes_around_a_transpose(%x: tensor<6xf32>) -> tensor<6xf32> {
  %r = nn.reshape %x {shape = [2, 3]}
  %t = nn.transpose %r {perm = [1, 0]}
  %y = nn.reshape %t {shape = [6]}
  return %y : tensor<6xf32>
}

// CHECK-LABEL: @constants_move_right(
// CHECK-NEXT: %c = nn.constant
// CHECK-NEXT: %[[A:.*]] = nn.add %x, %c
// CHECK-NEXT: %[[Y:.*]] = nn.mul %[[A]], %c
// CHECK-NEXT: return %[[Y]] :
func.func @constants_move_right(%x: tensor<3xf32>) -> tensor<3xf32> {
  %c = nn.constant 2.0 : tensor<f32>
  %a = nn.add %c, %x
  %y = nn.mul %c, %a
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @keeps_the_order_of_other_operands(
// CHECK-NEXT: %c = nn.constant
// CHECK-NEXT: %d = nn.constant
// CHECK-NEXT: %both = nn.add %c, %d
// CHECK-NEXT: %difference = nn.sub %c, %x
// CHECK-NEXT: %neither = nn.mul %both, %difference
// CHECK-NEXT: return %neither
func.func @keeps_the_order_of_other_operands(%x: tensor<3xf32>) -> tensor<3xf32> {
  %c = nn.constant 2.0 : tensor<f32>
  %d = nn.constant 3.0 : tensor<f32>
  %both = nn.add %c, %d
  %difference = nn.sub %c, %x
  %neither = nn.mul %both, %difference
  return %neither : tensor<3xf32>
}

// CHECK-LABEL: @pool_of_single_elements(
// CHECK-NEXT: return %x :
func.func @pool_of_single_elements(%x: tensor<1x2x3xf32>) -> tensor<1x2x3xf32> {
  %y = nn.pool1d %x {kind = "avg", ksize = [1]}
  return %y : tensor<1x2x3xf32>
}

// CHECK-LABEL: @keeps_pools_that_skip_or_combine(
// CHECK-NEXT: %a = nn.pool1d %x {strides = [2], kind = "max", ksize = [1]}
// CHECK-NEXT: %b = nn.pool1d %x {pads = [1, 0], kind = "max", ksize = [2]}
// CHECK-NEXT: return %a, %b :
func.func @keeps_pools_that_skip_or_combine(%x: tensor<1x2x4xf32>) -> (tensor<1x2x2xf32>, tensor<1x2x4xf32>) {
  %a = nn.pool1d %x {kind = "max", ksize = [1], strides = [2]}
  %b = nn.pool1d %x {kind = "max", ksize = [2], pads = [1, 0]}
  return %a, %b : tensor<1x2x2xf32>, tensor<1x2x4xf32>
}

// CHECK-LABEL: @repeated_unary_ops(
// CHECK-NEXT: %c = nn.floor %x
// CHECK-NEXT: return %c, %m :
func.func @repeated_unary_ops(%x: tensor<3xf32>, %m: tensor<3xi1>) -> (tensor<3xf32>, tensor<3xi1>) {
  %a = nn.neg %x
  %b = nn.neg %a
  %c = nn.floor %b
  %y = nn.floor %c
  %n = nn.not %m
  %z = nn.not %n
  return %y, %z : tensor<3xf32>, tensor<3xi1>
}

// CHECK-LABEL: @keeps_different_unary_ops(
// CHECK-NEXT: %a = nn.ceil %x
// CHECK-NEXT: %y = nn.floor %a
// CHECK-NEXT: %n = nn.not %i
// CHECK-NEXT: %z = nn.neg %n
// CHECK-NEXT: return %y, %z :
func.func @keeps_different_unary_ops(%x: tensor<3xf32>, %i: tensor<3xi32>) -> (tensor<3xf32>, tensor<3xi32>) {
  %a = nn.ceil %x
  %y = nn.floor %a
  %n = nn.not %i
  %z = nn.neg %n
  return %y, %z : tensor<3xf32>, tensor<3xi32>
}
