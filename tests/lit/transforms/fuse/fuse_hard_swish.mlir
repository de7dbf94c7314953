// RUN: netwright-opt %s -p fuse-hard-swish | filecheck %s
// RUN: %check-numbers %s fuse-hard-swish

// CHECK-LABEL: @hard_sigmoid(
// CHECK-NEXT: %y = nn.hard_swish %x
// CHECK-NEXT: func.return %y
func.func @hard_sigmoid(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %sixth = nn.constant 0.16666667 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %zero = nn.constant 0.0 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %a = nn.mul %x, %sixth
  %b = nn.add %a, %half
  %c = nn.clip %b, %zero, %one
  %y = nn.mul %x, %c
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @relu6(
// CHECK-NEXT: %y = nn.hard_swish %x
// CHECK-NEXT: func.return %y
func.func @relu6(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %three = nn.constant 3.0 : tensor<f32>
  %zero = nn.constant 0.0 : tensor<f32>
  %six = nn.constant 6.0 : tensor<f32>
  %b = nn.add %x, %three
  %c = nn.clip %b, %zero, %six
  %p = nn.mul %x, %c
  %y = nn.div %p, %six
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @relu6_divided_first(
// CHECK-NEXT: %y = nn.hard_swish %x
// CHECK-NEXT: func.return %y
func.func @relu6_divided_first(%x: tensor<?x4xf16, #nn.sizes<N>>) -> tensor<?x4xf16, #nn.sizes<N>> {
  %three = nn.constant 3.0 : tensor<f16>
  %zero = nn.constant 0.0 : tensor<f16>
  %six = nn.constant 6.0 : tensor<f16>
  %b = nn.add %x, %three
  %c = nn.clip %b, %zero, %six
  %g = nn.div %c, %six
  %y = nn.mul %g, %x
  return %y : tensor<?x4xf16, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_the_default_slope_of_hard_sigmoid(
// CHECK-NOT: nn.hard_swish
func.func @keeps_the_default_slope_of_hard_sigmoid(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %fifth = nn.constant 0.2 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %zero = nn.constant 0.0 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %a = nn.mul %x, %fifth
  %b = nn.add %a, %half
  %c = nn.clip %b, %zero, %one
  %y = nn.mul %x, %c
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_another_upper_bound(
// CHECK-NOT: nn.hard_swish
func.func @keeps_another_upper_bound(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %three = nn.constant 3.0 : tensor<f32>
  %zero = nn.constant 0.0 : tensor<f32>
  %four = nn.constant 4.0 : tensor<f32>
  %six = nn.constant 6.0 : tensor<f32>
  %b = nn.add %x, %three
  %c = nn.clip %b, %zero, %four
  %p = nn.mul %x, %c
  %y = nn.div %p, %six
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_another_lower_bound(
// CHECK-NOT: nn.hard_swish
func.func @keeps_another_lower_bound(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %three = nn.constant 3.0 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %six = nn.constant 6.0 : tensor<f32>
  %b = nn.add %x, %three
  %c = nn.clip %b, %one, %six
  %p = nn.mul %x, %c
  %y = nn.div %p, %six
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_integers(
// CHECK-NOT: nn.hard_swish
func.func @keeps_integers(%x: tensor<4xi32>) -> tensor<4xi32> {
  %three = nn.constant 3 : tensor<i32>
  %zero = nn.constant 0 : tensor<i32>
  %six = nn.constant 6 : tensor<i32>
  %b = nn.add %x, %three
  %c = nn.clip %b, %zero, %six
  %p = nn.mul %x, %c
  %y = nn.div %p, %six
  return %y : tensor<4xi32>
}
