// RUN: netwright-opt %s -p fuse-gelu | filecheck %s
// RUN: %check-numbers %s fuse-gelu

// CHECK-LABEL: @erf(
// CHECK-NEXT: %[[Y:.*]] = nn.gelu %x :
// CHECK-NEXT: return %[[Y]] :
func.func @erf(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %root = nn.constant 1.4142135 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %a = nn.div %x, %root
  %e = nn.erf %a
  %gate = nn.add %e, %one
  %p = nn.mul %x, %gate
  %y = nn.mul %p, %half
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @erf_in_another_order(
// CHECK-NEXT: %[[Y:.*]] = nn.gelu %x :
// CHECK-NEXT: return %[[Y]] :
func.func @erf_in_another_order(%x: tensor<4xf32>) -> tensor<4xf32> {
  %root = nn.constant 0.70710677 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %half = nn.constant 2.0 : tensor<f32>
  %a = nn.mul %root, %x
  %e = nn.erf %a
  %gate = nn.add %one, %e
  %p = nn.mul %gate, %x
  %y = nn.div %p, %half
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @keeps_another_slope(
// CHECK-NEXT: %root = nn.constant
// CHECK-NEXT: %one = nn.constant
// CHECK-NEXT: %half = nn.constant
// CHECK-NEXT: %a = nn.div %x, %root
// CHECK-NEXT: %e = nn.erf %a
// CHECK-NEXT: %gate = nn.add %e, %one
// CHECK-NEXT: %p = nn.mul %x, %gate
// CHECK-NEXT: %y = nn.mul %p, %half
// CHECK-NEXT: return %y
func.func @keeps_another_slope(%x: tensor<4xf32>) -> tensor<4xf32> {
  %root = nn.constant 1.414 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %a = nn.div %x, %root
  %e = nn.erf %a
  %gate = nn.add %e, %one
  %p = nn.mul %x, %gate
  %y = nn.mul %p, %half
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @keeps_another_offset(
// CHECK-NEXT: %root = nn.constant
// CHECK-NEXT: %one = nn.constant
// CHECK-NEXT: %half = nn.constant
// CHECK-NEXT: %a = nn.div %x, %root
// CHECK-NEXT: %e = nn.erf %a
// CHECK-NEXT: %gate = nn.add %e, %one
// CHECK-NEXT: %p = nn.mul %x, %gate
// CHECK-NEXT: %y = nn.mul %p, %half
// CHECK-NEXT: return %y
func.func @keeps_another_offset(%x: tensor<4xf32>) -> tensor<4xf32> {
  %root = nn.constant 1.4142135 : tensor<f32>
  %one = nn.constant 2.0 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %a = nn.div %x, %root
  %e = nn.erf %a
  %gate = nn.add %e, %one
  %p = nn.mul %x, %gate
  %y = nn.mul %p, %half
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @keeps_another_scale(
// CHECK-NEXT: %root = nn.constant
// CHECK-NEXT: %one = nn.constant
// CHECK-NEXT: %half = nn.constant
// CHECK-NEXT: %a = nn.div %x, %root
// CHECK-NEXT: %e = nn.erf %a
// CHECK-NEXT: %gate = nn.add %e, %one
// CHECK-NEXT: %p = nn.mul %x, %gate
// CHECK-NEXT: %y = nn.mul %p, %half
// CHECK-NEXT: return %y
func.func @keeps_another_scale(%x: tensor<4xf32>) -> tensor<4xf32> {
  %root = nn.constant 1.4142135 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %half = nn.constant 0.25 : tensor<f32>
  %a = nn.div %x, %root
  %e = nn.erf %a
  %gate = nn.add %e, %one
  %p = nn.mul %x, %gate
  %y = nn.mul %p, %half
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @keeps_a_gate_of_another_tensor(
// CHECK-NEXT: %root = nn.constant
// CHECK-NEXT: %one = nn.constant
// CHECK-NEXT: %half = nn.constant
// CHECK-NEXT: %a = nn.div %z, %root
// CHECK-NEXT: %e = nn.erf %a
// CHECK-NEXT: %gate = nn.add %e, %one
// CHECK-NEXT: %p = nn.mul %x, %gate
// CHECK-NEXT: %y = nn.mul %p, %half
// CHECK-NEXT: return %y
func.func @keeps_a_gate_of_another_tensor(%x: tensor<4xf32>, %z: tensor<4xf32>) -> tensor<4xf32> {
  %root = nn.constant 1.4142135 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %a = nn.div %z, %root
  %e = nn.erf %a
  %gate = nn.add %e, %one
  %p = nn.mul %x, %gate
  %y = nn.mul %p, %half
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @keeps_a_quotient_by_the_gate(
// CHECK-NEXT: %root = nn.constant
// CHECK-NEXT: %one = nn.constant
// CHECK-NEXT: %half = nn.constant
// CHECK-NEXT: %a = nn.div %x, %root
// CHECK-NEXT: %e = nn.erf %a
// CHECK-NEXT: %gate = nn.add %e, %one
// CHECK-NEXT: %p = nn.div %x, %gate
// CHECK-NEXT: %y = nn.mul %p, %half
// CHECK-NEXT: return %y
func.func @keeps_a_quotient_by_the_gate(%x: tensor<4xf32>) -> tensor<4xf32> {
  %root = nn.constant 1.4142135 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %a = nn.div %x, %root
  %e = nn.erf %a
  %gate = nn.add %e, %one
  %p = nn.div %x, %gate
  %y = nn.mul %p, %half
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @keeps_a_constant_that_raises_the_rank(
// CHECK-NEXT: %root = nn.constant
// CHECK-NEXT: %one = nn.constant
// CHECK-NEXT: %half = nn.constant
// CHECK-NEXT: %a = nn.div %x, %root
// CHECK-NEXT: %e = nn.erf %a
// CHECK-NEXT: %gate = nn.add %e, %one
// CHECK-NEXT: %p = nn.mul %x, %gate
// CHECK-NEXT: %y = nn.mul %p, %half
// CHECK-NEXT: return %y
func.func @keeps_a_constant_that_raises_the_rank(%x: tensor<4xf32>) -> tensor<1x4xf32> {
  %root = nn.constant 1.4142135 : tensor<f32>
  %one = nn.constant 1.0 : tensor<1x1xf32>
  %half = nn.constant 0.5 : tensor<f32>
  %a = nn.div %x, %root
  %e = nn.erf %a
  %gate = nn.add %e, %one
  %p = nn.mul %x, %gate
  %y = nn.mul %p, %half
  return %y : tensor<1x4xf32>
}

// CHECK-LABEL: @keeps_a_constant_that_varies(
// CHECK-NEXT: %root = nn.constant
// CHECK-NEXT: %one = nn.constant
// CHECK-NEXT: %half = nn.constant
// CHECK-NEXT: %a = nn.div %x, %root
// CHECK-NEXT: %e = nn.erf %a
// CHECK-NEXT: %gate = nn.add %e, %one
// CHECK-NEXT: %p = nn.mul %x, %gate
// CHECK-NEXT: %y = nn.mul %p, %half
// CHECK-NEXT: return %y
func.func @keeps_a_constant_that_varies(%x: tensor<4xf32>) -> tensor<4xf32> {
  %root = nn.constant 1.4142135 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %half = nn.constant [0.5, 0.5, 0.5, 1.0] : tensor<4xf32>
  %a = nn.div %x, %root
  %e = nn.erf %a
  %gate = nn.add %e, %one
  %p = nn.mul %x, %gate
  %y = nn.mul %p, %half
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @keeps_a_shared_product(
// CHECK-NEXT: %root = nn.constant
// CHECK-NEXT: %one = nn.constant
// CHECK-NEXT: %half = nn.constant
// CHECK-NEXT: %a = nn.div %x, %root
// CHECK-NEXT: %e = nn.erf %a
// CHECK-NEXT: %gate = nn.add %e, %one
// CHECK-NEXT: %p = nn.mul %x, %gate
// CHECK-NEXT: %y = nn.mul %p, %half
// CHECK-NEXT: return %y, %p
func.func @keeps_a_shared_product(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %root = nn.constant 1.4142135 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %a = nn.div %x, %root
  %e = nn.erf %a
  %gate = nn.add %e, %one
  %p = nn.mul %x, %gate
  %y = nn.mul %p, %half
  return %y, %p : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @tanh(
// CHECK-NEXT: %[[Y:.*]] = nn.gelu %x {approximate = "tanh"}
// CHECK-NEXT: return %[[Y]] :
func.func @tanh(%x: tensor<4xf32>) -> tensor<4xf32> {
  %three = nn.constant 3.0 : tensor<f32>
  %k = nn.constant 0.044715 : tensor<f32>
  %slope = nn.constant 0.7978846 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %cube = nn.pow %x, %three
  %term = nn.mul %cube, %k
  %sum = nn.add %x, %term
  %a = nn.mul %sum, %slope
  %t = nn.tanh %a
  %gate = nn.add %t, %one
  %h = nn.mul %x, %half
  %y = nn.mul %h, %gate
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @tanh_with_products(
// CHECK-NEXT: %[[Y:.*]] = nn.gelu %x {approximate = "tanh"}
// CHECK-NEXT: return %[[Y]] :
func.func @tanh_with_products(%x: tensor<4xf32>) -> tensor<4xf32> {
  %k = nn.constant 0.044715 : tensor<f32>
  %slope = nn.constant 0.7978846 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %square = nn.mul %x, %x
  %cube = nn.mul %x, %square
  %term = nn.mul %cube, %k
  %sum = nn.add %term, %x
  %a = nn.mul %sum, %slope
  %t = nn.tanh %a
  %gate = nn.add %t, %one
  %h = nn.mul %x, %half
  %y = nn.mul %h, %gate
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @keeps_a_square(
// CHECK-NEXT: %three = nn.constant
// CHECK-NEXT: %k = nn.constant
// CHECK-NEXT: %slope = nn.constant
// CHECK-NEXT: %one = nn.constant
// CHECK-NEXT: %half = nn.constant
// CHECK-NEXT: %cube = nn.pow %x, %three
// CHECK-NEXT: %term = nn.mul %cube, %k
// CHECK-NEXT: %sum = nn.add %x, %term
// CHECK-NEXT: %a = nn.mul %sum, %slope
// CHECK-NEXT: %t = nn.tanh %a
// CHECK-NEXT: %gate = nn.add %t, %one
// CHECK-NEXT: %h = nn.mul %x, %half
// CHECK-NEXT: %y = nn.mul %h, %gate
// CHECK-NEXT: return %y
func.func @keeps_a_square(%x: tensor<4xf32>) -> tensor<4xf32> {
  %three = nn.constant 2.0 : tensor<f32>
  %k = nn.constant 0.044715 : tensor<f32>
  %slope = nn.constant 0.7978846 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %cube = nn.pow %x, %three
  %term = nn.mul %cube, %k
  %sum = nn.add %x, %term
  %a = nn.mul %sum, %slope
  %t = nn.tanh %a
  %gate = nn.add %t, %one
  %h = nn.mul %x, %half
  %y = nn.mul %h, %gate
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @keeps_another_cubic_coefficient(
// CHECK-NEXT: %three = nn.constant
// CHECK-NEXT: %k = nn.constant
// CHECK-NEXT: %slope = nn.constant
// CHECK-NEXT: %one = nn.constant
// CHECK-NEXT: %half = nn.constant
// CHECK-NEXT: %cube = nn.pow %x, %three
// CHECK-NEXT: %term = nn.mul %cube, %k
// CHECK-NEXT: %sum = nn.add %x, %term
// CHECK-NEXT: %a = nn.mul %sum, %slope
// CHECK-NEXT: %t = nn.tanh %a
// CHECK-NEXT: %gate = nn.add %t, %one
// CHECK-NEXT: %h = nn.mul %x, %half
// CHECK-NEXT: %y = nn.mul %h, %gate
// CHECK-NEXT: return %y
func.func @keeps_another_cubic_coefficient(%x: tensor<4xf32>) -> tensor<4xf32> {
  %three = nn.constant 3.0 : tensor<f32>
  %k = nn.constant 0.0447 : tensor<f32>
  %slope = nn.constant 0.7978846 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %cube = nn.pow %x, %three
  %term = nn.mul %cube, %k
  %sum = nn.add %x, %term
  %a = nn.mul %sum, %slope
  %t = nn.tanh %a
  %gate = nn.add %t, %one
  %h = nn.mul %x, %half
  %y = nn.mul %h, %gate
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @keeps_another_slope_of_tanh(
// CHECK-NEXT: %three = nn.constant
// CHECK-NEXT: %k = nn.constant
// CHECK-NEXT: %slope = nn.constant
// CHECK-NEXT: %one = nn.constant
// CHECK-NEXT: %half = nn.constant
// CHECK-NEXT: %cube = nn.pow %x, %three
// CHECK-NEXT: %term = nn.mul %cube, %k
// CHECK-NEXT: %sum = nn.add %x, %term
// CHECK-NEXT: %a = nn.mul %sum, %slope
// CHECK-NEXT: %t = nn.tanh %a
// CHECK-NEXT: %gate = nn.add %t, %one
// CHECK-NEXT: %h = nn.mul %x, %half
// CHECK-NEXT: %y = nn.mul %h, %gate
// CHECK-NEXT: return %y
func.func @keeps_another_slope_of_tanh(%x: tensor<4xf32>) -> tensor<4xf32> {
  %three = nn.constant 3.0 : tensor<f32>
  %k = nn.constant 0.044715 : tensor<f32>
  %slope = nn.constant 0.8 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %cube = nn.pow %x, %three
  %term = nn.mul %cube, %k
  %sum = nn.add %x, %term
  %a = nn.mul %sum, %slope
  %t = nn.tanh %a
  %gate = nn.add %t, %one
  %h = nn.mul %x, %half
  %y = nn.mul %h, %gate
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @keeps_a_sum_with_another_tensor(
// CHECK-NEXT: %three = nn.constant
// CHECK-NEXT: %k = nn.constant
// CHECK-NEXT: %slope = nn.constant
// CHECK-NEXT: %one = nn.constant
// CHECK-NEXT: %half = nn.constant
// CHECK-NEXT: %cube = nn.pow %x, %three
// CHECK-NEXT: %term = nn.mul %cube, %k
// CHECK-NEXT: %sum = nn.add %z, %term
// CHECK-NEXT: %a = nn.mul %sum, %slope
// CHECK-NEXT: %t = nn.tanh %a
// CHECK-NEXT: %gate = nn.add %t, %one
// CHECK-NEXT: %h = nn.mul %x, %half
// CHECK-NEXT: %y = nn.mul %h, %gate
// CHECK-NEXT: return %y
func.func @keeps_a_sum_with_another_tensor(%x: tensor<4xf32>, %z: tensor<4xf32>) -> tensor<4xf32> {
  %three = nn.constant 3.0 : tensor<f32>
  %k = nn.constant 0.044715 : tensor<f32>
  %slope = nn.constant 0.7978846 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %cube = nn.pow %x, %three
  %term = nn.mul %cube, %k
  %sum = nn.add %z, %term
  %a = nn.mul %sum, %slope
  %t = nn.tanh %a
  %gate = nn.add %t, %one
  %h = nn.mul %x, %half
  %y = nn.mul %h, %gate
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @keeps_another_factor_in_tanh(
// CHECK-NEXT: %three = nn.constant
// CHECK-NEXT: %k = nn.constant
// CHECK-NEXT: %slope = nn.mul %z, %z
// CHECK-NEXT: %one = nn.constant
// CHECK-NEXT: %half = nn.constant
// CHECK-NEXT: %cube = nn.pow %x, %three
// CHECK-NEXT: %term = nn.mul %cube, %k
// CHECK-NEXT: %sum = nn.add %x, %term
// CHECK-NEXT: %a = nn.mul %sum, %slope
// CHECK-NEXT: %t = nn.tanh %a
// CHECK-NEXT: %gate = nn.add %t, %one
// CHECK-NEXT: %h = nn.mul %x, %half
// CHECK-NEXT: %y = nn.mul %h, %gate
// CHECK-NEXT: return %y
func.func @keeps_another_factor_in_tanh(%x: tensor<4xf32>, %z: tensor<4xf32>) -> tensor<4xf32> {
  %three = nn.constant 3.0 : tensor<f32>
  %k = nn.constant 0.044715 : tensor<f32>
  %slope = nn.mul %z, %z
  %one = nn.constant 1.0 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %cube = nn.pow %x, %three
  %term = nn.mul %cube, %k
  %sum = nn.add %x, %term
  %a = nn.mul %sum, %slope
  %t = nn.tanh %a
  %gate = nn.add %t, %one
  %h = nn.mul %x, %half
  %y = nn.mul %h, %gate
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @halves_inside_the_gate(
// CHECK-NEXT: %y = nn.gelu %x
// CHECK-NEXT: func.return %y
func.func @halves_inside_the_gate(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %root = nn.constant 0.70710678 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %a = nn.mul %x, %root
  %e = nn.erf %a
  %h = nn.mul %e, %half
  %g = nn.add %h, %half
  %y = nn.mul %g, %x
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @tanh_with_x_factored_out(
// CHECK-NEXT: %y = nn.gelu %x {approximate = "tanh"}
// CHECK-NEXT: func.return %y
func.func @tanh_with_x_factored_out(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %slope = nn.constant 0.7978845608 : tensor<f32>
  %cubic = nn.constant 0.044715 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %a = nn.mul %x, %slope
  %b = nn.mul %x, %cubic
  %c = nn.mul %b, %x
  %d = nn.add %one, %c
  %e = nn.mul %a, %d
  %t = nn.tanh %e
  %g = nn.add %t, %one
  %h = nn.mul %x, %half
  %y = nn.mul %h, %g
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_shared_erf(
// CHECK-NOT: nn.gelu
func.func @keeps_a_shared_erf(%x: tensor<?x4xf32, #nn.sizes<N>>) -> (tensor<?x4xf32, #nn.sizes<N>>, tensor<?x4xf32, #nn.sizes<N>>) {
  %root = nn.constant 0.70710678 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %a = nn.mul %x, %root
  %e = nn.erf %a
  %g = nn.add %e, %one
  %h = nn.mul %x, %half
  %y = nn.mul %h, %g
  return %y, %e : tensor<?x4xf32, #nn.sizes<N>>, tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_terms_that_cancel(
// CHECK-NOT: nn.gelu
func.func @keeps_terms_that_cancel(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %root = nn.constant 0.70710678 : tensor<f32>
  %large = nn.constant 1.0e8 : tensor<f32>
  %back = nn.constant -1.0e8 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %a = nn.mul %x, %root
  %b = nn.add %a, %large
  %c = nn.add %b, %back
  %e = nn.erf %c
  %g = nn.add %e, %one
  %h = nn.mul %x, %half
  %y = nn.mul %h, %g
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @erfc(
// CHECK-NEXT: %[[Y:.*]] = nn.gelu %x :
// CHECK-NEXT: return %[[Y]] :
func.func @erfc(%x: tensor<4xf32>) -> tensor<4xf32> {
  %root = nn.constant -0.70710677 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %h = nn.mul %half, %x
  %a = nn.mul %x, %root
  %gate = nn.erfc %a
  %y = nn.mul %h, %gate
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @keeps_erfc_of_the_other_sign(
// CHECK: %gate = nn.erfc %a
// CHECK-NEXT: %y = nn.mul %h, %gate
func.func @keeps_erfc_of_the_other_sign(%x: tensor<4xf32>) -> tensor<4xf32> {
  %root = nn.constant 0.70710677 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %h = nn.mul %half, %x
  %a = nn.mul %x, %root
  %gate = nn.erfc %a
  %y = nn.mul %h, %gate
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @rational_erf(
// CHECK-NEXT: %[[Y:.*]] = nn.erf %x :
// CHECK-NEXT: return %[[Y]] :
func.func @rational_erf(%x: tensor<9xf32>) -> tensor<9xf32> {
  %low = nn.constant -4.0 : tensor<f32>
  %high = nn.constant 4.0 : tensor<f32>
  %least = nn.constant -1.0 : tensor<f32>
  %most = nn.constant 1.0 : tensor<f32>
  %z = nn.clip %x, %low, %high
  %square = nn.mul %z, %z
  %p0 = nn.constant -2.72614237e-10 : tensor<f32>
  %pc1 = nn.constant 2.77068146e-8 : tensor<f32>
  %pm1 = nn.mul %p0, %square
  %p1 = nn.add %pm1, %pc1
  %pc2 = nn.constant -2.10102394e-6 : tensor<f32>
  %pm2 = nn.mul %p1, %square
  %p2 = nn.add %pm2, %pc2
  %pc3 = nn.constant -5.69250624e-5 : tensor<f32>
  %pm3 = nn.mul %p2, %square
  %p3 = nn.add %pm3, %pc3
  %pc4 = nn.constant -7.34990637e-4 : tensor<f32>
  %pm4 = nn.mul %p3, %square
  %p4 = nn.add %pm4, %pc4
  %pc5 = nn.constant -2.9546e-3 : tensor<f32>
  %pm5 = nn.mul %p4, %square
  %p5 = nn.add %pm5, %pc5
  %pc6 = nn.constant -0.0160960332 : tensor<f32>
  %pm6 = nn.mul %p5, %square
  %p6 = nn.add %pm6, %pc6
  %q0 = nn.constant -1.45660715e-5 : tensor<f32>
  %qc1 = nn.constant -2.13374049e-4 : tensor<f32>
  %qm1 = nn.mul %q0, %square
  %q1 = nn.add %qm1, %qc1
  %qc2 = nn.constant -0.00168282702 : tensor<f32>
  %qm2 = nn.mul %q1, %square
  %q2 = nn.add %qm2, %qc2
  %qc3 = nn.constant -0.00737332925 : tensor<f32>
  %qm3 = nn.mul %q2, %square
  %q3 = nn.add %qm3, %qc3
  %qc4 = nn.constant -0.0142647391 : tensor<f32>
  %qm4 = nn.mul %q3, %square
  %q4 = nn.add %qm4, %qc4
  %odd = nn.mul %z, %p6
  %quotient = nn.div %odd, %q4
  %y = nn.clip %quotient, %least, %most
  return %y : tensor<9xf32>
}

// CHECK-LABEL: @keeps_a_quotient_that_is_only_near_erf(
// CHECK: %y = nn.clip %quotient
func.func @keeps_a_quotient_that_is_only_near_erf(%x: tensor<9xf32>) -> tensor<9xf32> {
  %low = nn.constant -4.0 : tensor<f32>
  %high = nn.constant 4.0 : tensor<f32>
  %least = nn.constant -1.0 : tensor<f32>
  %most = nn.constant 1.0 : tensor<f32>
  %z = nn.clip %x, %low, %high
  %square = nn.mul %z, %z
  %p0 = nn.constant -2.72614237e-10 : tensor<f32>
  %pc1 = nn.constant 2.77068146e-8 : tensor<f32>
  %pm1 = nn.mul %p0, %square
  %p1 = nn.add %pm1, %pc1
  %pc2 = nn.constant -2.10102394e-6 : tensor<f32>
  %pm2 = nn.mul %p1, %square
  %p2 = nn.add %pm2, %pc2
  %pc3 = nn.constant -5.69250624e-5 : tensor<f32>
  %pm3 = nn.mul %p2, %square
  %p3 = nn.add %pm3, %pc3
  %pc4 = nn.constant -7.34990637e-4 : tensor<f32>
  %pm4 = nn.mul %p3, %square
  %p4 = nn.add %pm4, %pc4
  %pc5 = nn.constant -2.9546e-3 : tensor<f32>
  %pm5 = nn.mul %p4, %square
  %p5 = nn.add %pm5, %pc5
  %pc6 = nn.constant -0.016097 : tensor<f32>
  %pm6 = nn.mul %p5, %square
  %p6 = nn.add %pm6, %pc6
  %q0 = nn.constant -1.45660715e-5 : tensor<f32>
  %qc1 = nn.constant -2.13374049e-4 : tensor<f32>
  %qm1 = nn.mul %q0, %square
  %q1 = nn.add %qm1, %qc1
  %qc2 = nn.constant -0.00168282702 : tensor<f32>
  %qm2 = nn.mul %q1, %square
  %q2 = nn.add %qm2, %qc2
  %qc3 = nn.constant -0.00737332925 : tensor<f32>
  %qm3 = nn.mul %q2, %square
  %q3 = nn.add %qm3, %qc3
  %qc4 = nn.constant -0.0142647391 : tensor<f32>
  %qm4 = nn.mul %q3, %square
  %q4 = nn.add %qm4, %qc4
  %odd = nn.mul %z, %p6
  %quotient = nn.div %odd, %q4
  %y = nn.clip %quotient, %least, %most
  return %y : tensor<9xf32>
}
