// RUN: netwright-opt %s -p eliminate-neutral-operands | filecheck %s
// RUN: %check-numbers %s eliminate-neutral-operands

// CHECK-LABEL: @arithmetic(
// CHECK-NEXT: return %x :
func.func @arithmetic(%x: tensor<?x3xf32, #nn.sizes<N>>) -> tensor<?x3xf32, #nn.sizes<N>> {
  %zero = nn.constant 0.0 : tensor<3xf32>
  %one = nn.constant 1.0 : tensor<f32>
  %a = nn.add %zero, %x
  %b = nn.sub %a, %zero
  %d = nn.mul %one, %b
  %e = nn.div %d, %one
  %y = nn.pow %e, %one
  return %y : tensor<?x3xf32, #nn.sizes<N>>
}

// Even a divisor may lose these.
// CHECK-LABEL: @zeros_that_keep_the_sign(
// CHECK-NEXT: %y = nn.div %n, %x
// CHECK-NEXT: return %y :
func.func @zeros_that_keep_the_sign(%x: tensor<3xf32>, %n: tensor<3xf32>) -> tensor<3xf32> {
  %plus = nn.constant 0.0 : tensor<f32>
  %minus = nn.constant -0.0 : tensor<f32>
  %a = nn.add %x, %minus
  %b = nn.sub %a, %plus
  %y = nn.div %n, %b
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @zero_before_an_op_that_forgets_the_sign(
// CHECK-NEXT: %b = nn.abs %x
// CHECK-NEXT: %y = nn.div %n, %b
// CHECK-NEXT: return %y :
func.func @zero_before_an_op_that_forgets_the_sign(%x: tensor<3xf32>, %n: tensor<3xf32>) -> tensor<3xf32> {
  %zero = nn.constant 0.0 : tensor<f32>
  %a = nn.add %x, %zero
  %b = nn.abs %a
  %y = nn.div %n, %b
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @broadcast_zeros(
// CHECK-NEXT: return %x :
func.func @broadcast_zeros(%x: tensor<?x3xf32, #nn.sizes<N>>) -> tensor<?x3xf32, #nn.sizes<N>> {
  %zero = nn.constant 0.0 : tensor<f32>
  %zeros = nn.broadcast %zero {shape = [N, 3]}
  %y = nn.add %x, %zeros
  return %y : tensor<?x3xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @bits(
// CHECK-NEXT: return %x, %m :
func.func @bits(%x: tensor<3xui8>, %m: tensor<3xi1>) -> (tensor<3xui8>, tensor<3xi1>) {
  %zero = nn.constant 0 : tensor<ui8>
  %all = nn.constant 255 : tensor<ui8>
  %true = nn.constant true : tensor<i1>
  %a = nn.or %x, %zero
  %b = nn.shift_left %a, %zero
  %y = nn.and %all, %b
  %z = nn.and %m, %true
  return %y, %z : tensor<3xui8>, tensor<3xi1>
}

// CHECK-LABEL: @zero_bias_beside_a_residual(
// CHECK-NEXT: %y = nn.fc %x, %w, %x {has_residual = true}
// CHECK-NEXT: return %y :
func.func @zero_bias_beside_a_residual(%x: tensor<2x3xf32>, %w: tensor<3x3xf32>) -> tensor<2x3xf32> {
  %zero = nn.constant 0.0 : tensor<3xf32>
  %y = nn.fc %x, %w, %zero, %x {has_residual = true}
  return %y : tensor<2x3xf32>
}

// 1 / (-0.0 + 0.0) is inf, and 1 / -0.0 is -inf.
// CHECK-LABEL: @keeps_the_zero_that_clears_the_sign_of_a_divisor(
// CHECK-NEXT: %zero = nn.constant
// CHECK-NEXT: %a = nn.add %x, %zero
// CHECK-NEXT: %b = nn.tanh %a
// CHECK-NEXT: %y = nn.div %n, %b
// CHECK-NEXT: return %y :
func.func @keeps_the_zero_that_clears_the_sign_of_a_divisor(%x: tensor<3xf32>, %n: tensor<3xf32>) -> tensor<3xf32> {
  %zero = nn.constant 0.0 : tensor<f32>
  %a = nn.add %x, %zero
  %b = nn.tanh %a
  %y = nn.div %n, %b
  return %y : tensor<3xf32>
}

// N may be 1.
// CHECK-LABEL: @keeps_operands_that_enlarge(
// CHECK-NEXT: %ones = nn.constant
// CHECK-NEXT: %deep = nn.constant
// CHECK-NEXT: %a = nn.mul %x, %ones
// CHECK-NEXT: %b = nn.add %x, %deep
// CHECK-NEXT: %d = nn.mul %v, %ones
// CHECK-NEXT: return %a, %b, %d :
func.func @keeps_operands_that_enlarge(%x: tensor<?x1xf32, #nn.sizes<N>>, %v: tensor<?xf32, #nn.sizes<N>>)
    -> (tensor<?x3xf32, #nn.sizes<N>>, tensor<1x?x1xf32, #nn.sizes<N>>, tensor<3xf32>) {
  %ones = nn.constant 1.0 : tensor<3xf32>
  %deep = nn.constant 0.0 : tensor<1x1x1xf32>
  %a = nn.mul %x, %ones
  %b = nn.add %x, %deep
  %d = nn.mul %v, %ones
  return %a, %b, %d : tensor<?x3xf32, #nn.sizes<N>>, tensor<1x?x1xf32, #nn.sizes<N>>, tensor<3xf32>
}

// CHECK-LABEL: @keeps_operands_on_the_wrong_side(
// CHECK-NEXT: %zero = nn.constant
// CHECK-NEXT: %one = nn.constant
// CHECK-NEXT: %a = nn.sub %zero, %x
// CHECK-NEXT: %b = nn.div %one, %x
// CHECK-NEXT: %d = nn.pow %one, %x
// CHECK-NEXT: return %a, %b, %d :
func.func @keeps_operands_on_the_wrong_side(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) {
  %zero = nn.constant 0.0 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %a = nn.sub %zero, %x
  %b = nn.div %one, %x
  %d = nn.pow %one, %x
  return %a, %b, %d : tensor<3xf32>, tensor<3xf32>, tensor<3xf32>
}

// CHECK-LABEL: @keeps_near_misses(
// CHECK-NEXT: %most = nn.constant
// CHECK-NEXT: %one = nn.constant
// CHECK-NEXT: %a = nn.fc %x, %w, %most
// CHECK-NEXT: %b = nn.and %i, %one
// CHECK-NEXT: %d = nn.xor %i, %one
// CHECK-NEXT: return %a, %b, %d :
func.func @keeps_near_misses(%x: tensor<2x3xf32>, %w: tensor<3x3xf32>, %i: tensor<3xi32>)
    -> (tensor<2x3xf32>, tensor<3xi32>, tensor<3xi32>) {
  %most = nn.constant [0.0, 1.0, 0.0] : tensor<3xf32>
  %one = nn.constant 1 : tensor<i32>
  %a = nn.fc %x, %w, %most
  %b = nn.and %i, %one
  %d = nn.xor %i, %one
  return %a, %b, %d : tensor<2x3xf32>, tensor<3xi32>, tensor<3xi32>
}
