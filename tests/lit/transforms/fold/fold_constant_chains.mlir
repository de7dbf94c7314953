// RUN: netwright-opt %s -p fold-constant-chains | filecheck %s
// RUN: %check-numbers %s fold-constant-chains

// CHECK-LABEL: @two_scales(
// CHECK-NEXT: %y = nn.constant 0.125
// CHECK-NEXT: %[[A:.*]] = nn.mul %x, %y
// CHECK-NEXT: return %[[A]] :
func.func @two_scales(%x: tensor<?xf32, #nn.sizes<N>>) -> tensor<?xf32, #nn.sizes<N>> {
  %half = nn.constant 0.5 : tensor<f32>
  %four = nn.constant 4.0 : tensor<f32>
  %a = nn.mul %x, %half
  %y = nn.div %a, %four
  return %y : tensor<?xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @scales_of_both_matrices(
// CHECK-NEXT: %y = nn.constant 0.25
// CHECK-NEXT: %[[A:.*]] = nn.mul %x, %y
// CHECK-NEXT: %[[B:.*]] = nn.matmul %[[A]], %z
// CHECK-NEXT: return %[[B]] :
func.func @scales_of_both_matrices(%x: tensor<2x3xf32>, %z: tensor<3x2xf32>) -> tensor<2x2xf32> {
  %half = nn.constant 0.5 : tensor<f32>
  %a = nn.mul %x, %half
  %b = nn.mul %z, %half
  %y = nn.matmul %a, %b
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @integers_that_wrap(
// CHECK-NEXT: %y = nn.constant -56
// CHECK-NEXT: %[[A:.*]] = nn.add %x, %y
// CHECK-NEXT: return %[[A]] :
func.func @integers_that_wrap(%x: tensor<3xi8>) -> tensor<3xi8> {
  %k = nn.constant 100 : tensor<i8>
  %a = nn.add %x, %k
  %y = nn.add %a, %k
  return %y : tensor<3xi8>
}

// CHECK-LABEL: @keeps_a_scale_that_undoes_an_overflow(
// CHECK-NEXT: %k = nn.constant
// CHECK-NEXT: %a = nn.mul %x, %k
// CHECK-NEXT: %y = nn.div %a, %k
// CHECK-NEXT: return %y :
func.func @keeps_a_scale_that_undoes_an_overflow(%x: tensor<3xf16>) -> tensor<3xf16> {
  %k = nn.constant 60000.0 : tensor<f16>
  %a = nn.mul %x, %k
  %y = nn.div %a, %k
  return %y : tensor<3xf16>
}

// CHECK-LABEL: @keeps_a_product_that_would_overflow(
// CHECK-NEXT: %k = nn.constant
// CHECK-NEXT: %a = nn.mul %x, %k
// CHECK-NEXT: %y = nn.mul %a, %k
// CHECK-NEXT: return %y :
func.func @keeps_a_product_that_would_overflow(%x: tensor<3xf16>) -> tensor<3xf16> {
  %k = nn.constant 300.0 : tensor<f16>
  %a = nn.mul %x, %k
  %y = nn.mul %a, %k
  return %y : tensor<3xf16>
}

// CHECK-LABEL: @keeps_float_sums_and_integer_quotients(
// CHECK-NEXT: %big = nn.constant
// CHECK-NEXT: %two = nn.constant
// CHECK-NEXT: %a = nn.add %x, %big
// CHECK-NEXT: %y = nn.add %a, %big
// CHECK-NEXT: %b = nn.div %i, %two
// CHECK-NEXT: %z = nn.mul %b, %two
// CHECK-NEXT: return %y, %z :
func.func @keeps_float_sums_and_integer_quotients(%x: tensor<3xf32>, %i: tensor<3xi32>)
    -> (tensor<3xf32>, tensor<3xi32>) {
  %big = nn.constant 1.0e8 : tensor<f32>
  %two = nn.constant 2 : tensor<i32>
  %a = nn.add %x, %big
  %y = nn.add %a, %big
  %b = nn.div %i, %two
  %z = nn.mul %b, %two
  return %y, %z : tensor<3xf32>, tensor<3xi32>
}

// CHECK-LABEL: @keeps_the_scale_of_one_matrix(
// CHECK-NEXT: %half = nn.constant
// CHECK-NEXT: %a = nn.mul %x, %half
// CHECK-NEXT: %y = nn.matmul %a, %x
// CHECK-NEXT: return %y :
func.func @keeps_the_scale_of_one_matrix(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %half = nn.constant 0.5 : tensor<f32>
  %a = nn.mul %x, %half
  %y = nn.matmul %a, %x
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @keeps_the_scales_of_narrow_matrices(
// CHECK-NEXT: %k = nn.constant
// CHECK-NEXT: %a = nn.mul %x, %k
// CHECK-NEXT: %b = nn.mul %x, %k
// CHECK-NEXT: %y = nn.matmul %a, %b
// CHECK-NEXT: %l = nn.constant
// CHECK-NEXT: %c = nn.mul %u, %l
// CHECK-NEXT: %d = nn.mul %u, %l
// CHECK-NEXT: %z = nn.matmul %c, %d
// CHECK-NEXT: return %y, %z :
func.func @keeps_the_scales_of_narrow_matrices(%x: tensor<2x2xf16>, %u: tensor<2x2xbf16>)
    -> (tensor<2x2xf16>, tensor<2x2xbf16>) {
  %k = nn.constant 0.59375 : tensor<f16>
  %a = nn.mul %x, %k
  %b = nn.mul %x, %k
  %y = nn.matmul %a, %b
  %l = nn.constant 0.59375 : tensor<bf16>
  %c = nn.mul %u, %l
  %d = nn.mul %u, %l
  %z = nn.matmul %c, %d
  return %y, %z : tensor<2x2xf16>, tensor<2x2xbf16>
}

// CHECK-LABEL: @keeps_the_factors_of_an_angle(
// CHECK: %a = nn.mul %x, %pi
// CHECK-NEXT: %b = nn.mul %a, %k
func.func @keeps_the_factors_of_an_angle(%x: tensor<6xf32>) -> tensor<2x3xf32> {
  %pi = nn.constant 3.14159265 : tensor<f32>
  %k = nn.constant 3000.0 : tensor<f32>
  %a = nn.mul %x, %pi
  %b = nn.mul %a, %k
  %c = nn.add %b, %x
  %d = nn.reshape %c {shape = [2, 3]}
  %y = nn.cos %d
  return %y : tensor<2x3xf32>
}
