// RUN: netwright-opt %s -p lower | filecheck %s
// RUN: %check-numbers %s lower lower-to-loops 'lower{places=host/f64,host}'

// CHECK-LABEL: @f32_calls_the_kernel
// CHECK: func.call @rope_rotate
func.func @f32_calls_the_kernel(%x: tensor<2x?x6xf32, #nn.sizes<N>>, %cos: tensor<?x6xf32, #nn.sizes<N>>, %sin: tensor<6xf32>) -> tensor<2x?x6xf32, #nn.sizes<N>> {
  %y = rope.rotate %x, %cos, %sin
  func.return %y : tensor<2x?x6xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @f64_takes_a_nest_for_each_half
// CHECK-NOT: func.call
// CHECK: arith.subf
// CHECK: arith.addf
func.func @f64_takes_a_nest_for_each_half(%x: tensor<?x6xf64, #nn.sizes<N>>, %cos: tensor<2x1x6xf64>, %sin: tensor<6xf64>) -> tensor<2x?x6xf64, #nn.sizes<N>> {
  %y = rope.rotate %x, %cos, %sin
  func.return %y : tensor<2x?x6xf64, #nn.sizes<N>>
}

// CHECK-LABEL: @f16_is_widened
// CHECK: arith.extf
func.func @f16_is_widened(%x: tensor<3x2xf16>, %cos: tensor<2xf16>, %sin: tensor<2xf16>) -> tensor<3x2xf16> {
  %y = rope.rotate %x, %cos, %sin
  func.return %y : tensor<3x2xf16>
}
