// RUN: netwright-opt %s -p fuse-silu | filecheck %s
// RUN: %check-numbers %s fuse-silu

// CHECK-LABEL: @gate(
// CHECK-NEXT: %y = nn.silu %x
// CHECK-NEXT: func.return %y
func.func @gate(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %s = nn.sigmoid %x
  %y = nn.mul %s, %x
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @quotient(
// CHECK-NEXT: %y = nn.silu %x
// CHECK-NEXT: func.return %y
func.func @quotient(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %one = nn.constant 1.0 : tensor<f32>
  %n = nn.neg %x
  %e = nn.exp %n
  %d = nn.add %one, %e
  %y = nn.div %x, %d
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @reciprocal(
// CHECK-NEXT: %y = nn.silu %x
// CHECK-NEXT: func.return %y
func.func @reciprocal(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %one = nn.constant 1.0 : tensor<f32>
  %n = nn.neg %x
  %e = nn.exp %n
  %d = nn.add %one, %e
  %r = nn.div %one, %d
  %y = nn.mul %x, %r
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_steeper_gate(
// CHECK-NOT: nn.silu
func.func @keeps_a_steeper_gate(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %steep = nn.constant 1.702 : tensor<f32>
  %a = nn.mul %x, %steep
  %s = nn.sigmoid %a
  %y = nn.mul %x, %s
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_gate_of_another_tensor(
// CHECK-NOT: nn.silu
func.func @keeps_a_gate_of_another_tensor(%x: tensor<?x4xf32, #nn.sizes<N>>, %z: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %s = nn.sigmoid %z
  %y = nn.mul %x, %s
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_shifted_gate(
// CHECK-NOT: nn.silu
func.func @keeps_a_shifted_gate(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %one = nn.constant 1.0 : tensor<f32>
  %s = nn.sigmoid %x
  %g = nn.add %s, %one
  %y = nn.mul %x, %g
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_shared_sigmoid(
// CHECK-NOT: nn.silu
func.func @keeps_a_shared_sigmoid(%x: tensor<?x4xf32, #nn.sizes<N>>) -> (tensor<?x4xf32, #nn.sizes<N>>, tensor<?x4xf32, #nn.sizes<N>>) {
  %s = nn.sigmoid %x
  %y = nn.mul %x, %s
  return %y, %s : tensor<?x4xf32, #nn.sizes<N>>, tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_the_other_sign(
// CHECK-NOT: nn.silu
func.func @keeps_the_other_sign(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %one = nn.constant 1.0 : tensor<f32>
  %e = nn.exp %x
  %d = nn.add %one, %e
  %y = nn.div %x, %d
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_one_that_raises_the_rank(
// CHECK-NOT: nn.silu
func.func @keeps_a_one_that_raises_the_rank(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<1x?x4xf32, #nn.sizes<N>> {
  %one = nn.constant 1.0 : tensor<1x1x1xf32>
  %n = nn.neg %x
  %e = nn.exp %n
  %d = nn.add %one, %e
  %y = nn.div %x, %d
  return %y : tensor<1x?x4xf32, #nn.sizes<N>>
}
