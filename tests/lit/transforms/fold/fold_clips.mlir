// RUN: netwright-opt %s -p fold-clips | filecheck %s
// RUN: %check-numbers %s fold-clips

// CHECK-LABEL: @relu_and_bounds(
// CHECK-NEXT: %y = nn.constant 0.0
// CHECK-NEXT: %[[A:.*]] = nn.constant 0.5
// CHECK-NEXT: %[[B:.*]] = nn.clip %x, %y, %[[A]]
// CHECK-NEXT: return %[[B]] :
func.func @relu_and_bounds(%x: tensor<?xf32, #nn.sizes<N>>) -> tensor<?xf32, #nn.sizes<N>> {
  %low = nn.constant -1.0 : tensor<f32>
  %high = nn.constant 0.5 : tensor<f32>
  %a = nn.max %low, %x
  %b = nn.relu %a
  %y = nn.min %b, %high
  return %y : tensor<?xf32, #nn.sizes<N>>
}

// All is 2, but a NaN stays.
// CHECK-LABEL: @ranges_that_do_not_meet(
// CHECK-NEXT: %y = nn.constant 2.0
// CHECK-NEXT: %[[A:.*]] = nn.constant 2.0
// CHECK-NEXT: %[[B:.*]] = nn.clip %x, %y, %[[A]]
// CHECK-NEXT: return %[[B]] :
func.func @ranges_that_do_not_meet(%x: tensor<3xf32>) -> tensor<3xf32> {
  %a = nn.constant -1.0 : tensor<f32>
  %b = nn.constant 1.0 : tensor<f32>
  %two = nn.constant 2.0 : tensor<f32>
  %r = nn.clip %x, %a, %b
  %y = nn.max %r, %two
  return %y : tensor<3xf32>
}

// The upper bound wins.
// CHECK-LABEL: @crossed_bounds(
// CHECK-NEXT: %a = nn.constant
// CHECK-NEXT: %b = nn.constant
// CHECK-NEXT: %r = nn.clip %x, %b, %a
// CHECK-NEXT: return %r :
func.func @crossed_bounds(%x: tensor<3xf32>) -> tensor<3xf32> {
  %a = nn.constant 0.5 : tensor<f32>
  %b = nn.constant 1.0 : tensor<f32>
  %r = nn.clip %x, %b, %a
  %y = nn.min %r, %b
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @integers_beyond_f64(
// CHECK-NEXT: %y = nn.constant 9007199254740993
// CHECK-NEXT: %[[A:.*]] = nn.constant 9223372036854775807
// CHECK-NEXT: %[[B:.*]] = nn.clip %x, %y, %[[A]]
// CHECK-NEXT: return %[[B]] :
func.func @integers_beyond_f64(%x: tensor<3xi64>) -> tensor<3xi64> {
  %a = nn.constant 9007199254740993 : tensor<i64>
  %r = nn.relu %x
  %y = nn.max %r, %a
  return %y : tensor<3xi64>
}

// CHECK-LABEL: @open_bounds(
// CHECK-NEXT: %b = nn.relu %x
// CHECK-NEXT: return %x, %b :
func.func @open_bounds(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %low = nn.constant -inf : tensor<f32>
  %high = nn.constant inf : tensor<f32>
  %zero = nn.constant 0.0 : tensor<f32>
  %a = nn.clip %x, %low, %high
  %b = nn.max %x, %zero
  return %a, %b : tensor<3xf32>, tensor<3xf32>
}

// CHECK-LABEL: @keeps_bounds_that_are_no_one_number(
// CHECK-NEXT: %nan = nn.constant
// CHECK-NEXT: %two = nn.constant
// CHECK-NEXT: %deep = nn.constant
// CHECK-NEXT: %r = nn.relu %x
// CHECK-NEXT: %a = nn.max %r, %nan
// CHECK-NEXT: %b = nn.min %r, %two
// CHECK-NEXT: %d = nn.max %r, %deep
// CHECK-NEXT: %e = nn.min %r, %v
// CHECK-NEXT: return %a, %b, %d, %e :
func.func @keeps_bounds_that_are_no_one_number(%x: tensor<2xf32>, %v: tensor<f32>)
    -> (tensor<2xf32>, tensor<2xf32>, tensor<1x2xf32>, tensor<2xf32>) {
  %nan = nn.constant nan : tensor<f32>
  %two = nn.constant [-1.0, 1.0] : tensor<2xf32>
  %deep = nn.constant 0.0 : tensor<1x1xf32>
  %r = nn.relu %x
  %a = nn.max %r, %nan
  %b = nn.min %r, %two
  %d = nn.max %r, %deep
  %e = nn.min %r, %v
  return %a, %b, %d, %e : tensor<2xf32>, tensor<2xf32>, tensor<1x2xf32>, tensor<2xf32>
}

// They clip the infinities.
// CHECK-LABEL: @keeps_the_largest_finite_bounds(
// CHECK-NEXT: %low = nn.constant
// CHECK-NEXT: %high = nn.constant
// CHECK-NEXT: %y = nn.clip %x, %low, %high
// CHECK-NEXT: return %y :
func.func @keeps_the_largest_finite_bounds(%x: tensor<3xf16>) -> tensor<3xf16> {
  %low = nn.constant -65504.0 : tensor<f16>
  %high = nn.constant 65504.0 : tensor<f16>
  %y = nn.clip %x, %low, %high
  return %y : tensor<3xf16>
}
