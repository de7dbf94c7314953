// RUN: netwright prove %s -p eliminate-casts --variants 5 | filecheck %s

// CHECK: lossless_cast_can_be_skipped: exact; {{[1-5]}} variants proved
// CHECK: narrowest_integer_decides_the_wrap: nothing was shown
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %wide = nn.cast %x {to = f64}
  %y = nn.cast %wide {to = f32}
  return %y : tensor<2xf32>
}
