// RUN: netwright-opt %s -p eliminate-casts | filecheck %s
// RUN: %check-numbers %s eliminate-casts

// CHECK-LABEL: @round_trips(
// CHECK-NEXT: return %h, %m, %i :
func.func @round_trips(%h: tensor<3xf16>, %m: tensor<3xi1>, %i: tensor<3xi32>)
    -> (tensor<3xf16>, tensor<3xi1>, tensor<3xi32>) {
  %a = nn.cast %h {to = f32}
  %x = nn.cast %a {to = f16}
  %b = nn.cast %m {to = bf16}
  %y = nn.cast %b {to = i1}
  %d = nn.cast %i {to = f64}
  %z = nn.cast %d {to = i32}
  return %x, %y, %z : tensor<3xf16>, tensor<3xi1>, tensor<3xi32>
}

// CHECK-LABEL: @widening_first(
// CHECK-NEXT: %y = nn.cast %x {to = f32}
// CHECK-NEXT: return %y :
func.func @widening_first(%x: tensor<3xui8>) -> tensor<3xf32> {
  %a = nn.cast %x {to = i16}
  %y = nn.cast %a {to = f32}
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @narrowing_twice(
// CHECK-NEXT: %x = nn.constant
// CHECK-NEXT: %y = nn.cast %x {to = i8}
// CHECK-NEXT: return %y :
func.func @narrowing_twice() -> tensor<2xi8> {
  %x = nn.constant [4294967551, -129] : tensor<2xi64>
  %a = nn.cast %x {to = ui32}
  %y = nn.cast %a {to = i8}
  return %y : tensor<2xi8>
}

// CHECK-LABEL: @keeps_casts_that_lose_values(
// CHECK-NEXT: %a = nn.cast %x {to = i32}
// CHECK-NEXT: %whole = nn.cast %a {to = f32}
// CHECK-NEXT: %b = nn.cast %h {to = bf16}
// CHECK-NEXT: %short = nn.cast %b {to = f16}
// CHECK-NEXT: %d = nn.cast %i {to = f32}
// CHECK-NEXT: %rounded = nn.cast %d {to = i32}
// CHECK-NEXT: return %whole, %short, %rounded :
func.func @keeps_casts_that_lose_values(%x: tensor<3xf32>, %h: tensor<3xf16>, %i: tensor<3xi32>)
    -> (tensor<3xf32>, tensor<3xf16>, tensor<3xi32>) {
  %a = nn.cast %x {to = i32}
  %whole = nn.cast %a {to = f32}
  %b = nn.cast %h {to = bf16}
  %short = nn.cast %b {to = f16}
  %d = nn.cast %i {to = f32}
  %rounded = nn.cast %d {to = i32}
  return %whole, %short, %rounded : tensor<3xf32>, tensor<3xf16>, tensor<3xi32>
}

// CHECK-LABEL: @keeps_a_change_of_sign(
// CHECK-NEXT: %x = nn.constant
// CHECK-NEXT: %a = nn.cast %x {to = ui32}
// CHECK-NEXT: %y = nn.cast %a {to = i64}
// CHECK-NEXT: return %y :
func.func @keeps_a_change_of_sign() -> tensor<2xi64> {
  %x = nn.constant [-1, 1] : tensor<2xi8>
  %a = nn.cast %x {to = ui32}
  %y = nn.cast %a {to = i64}
  return %y : tensor<2xi64>
}

// CHECK-LABEL: @keeps_a_float_that_may_be_out_of_range(
// CHECK-NEXT: %a = nn.cast %x {to = f32}
// CHECK-NEXT: %y = nn.cast %a {to = i8}
// CHECK-NEXT: return %y :
func.func @keeps_a_float_that_may_be_out_of_range(%x: tensor<3xi16>) -> tensor<3xi8> {
  %a = nn.cast %x {to = f32}
  %y = nn.cast %a {to = i8}
  return %y : tensor<3xi8>
}

// CHECK-LABEL: @compared_with_an_f32(
// CHECK-NOT: nn.cast
// CHECK: nn.less %x,
func.func @compared_with_an_f32(%x: tensor<3xf32>) -> tensor<3xi1> {
  %limit = nn.constant 0.5 : tensor<f64>
  %wide = nn.cast %x {to = f64}
  %y = nn.less %wide, %limit
  return %y : tensor<3xi1>
}

// CHECK-LABEL: @keeps_a_comparison_with_a_finer_number(
// CHECK: nn.less %wide,
func.func @keeps_a_comparison_with_a_finer_number(%x: tensor<3xf32>) -> tensor<3xi1> {
  %limit = nn.constant 0.1 : tensor<f64>
  %wide = nn.cast %x {to = f64}
  %y = nn.less %wide, %limit
  return %y : tensor<3xi1>
}
