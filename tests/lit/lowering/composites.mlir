// RUN: netwright-opt %s -p convert-nn-to-linalg | filecheck %s
// RUN: %check-numbers %s convert-nn-to-linalg lower lower-to-loops
// RUN: %check-numbers %s 'lower{places=host/any/nhwc,host}'

// CHECK-LABEL: @conv_epilogues(
// CHECK: arith.mulf
// CHECK: arith.maximumf
// CHECK: arith.minimumf
func.func @conv_epilogues(%x: tensor<1x2x?xf32, #nn.sizes<W>>, %w: tensor<2x2x1xf32>, %b: tensor<2xf32>) -> tensor<1x2x?xf32, #nn.sizes<W>> {
  %y = nn.conv %x, %w, %b, %x {has_residual = true, activation = "clip", low = -0.5, high = 1.0}
  %z = nn.conv %y, %w, %x {has_residual = true, activation = "hard_swish"}
  return %z : tensor<1x2x?xf32, #nn.sizes<W>>
}

// CHECK-LABEL: @fc_epilogue(
// CHECK: arith.mulf {{.*}} : f32
// CHECK: math.exp {{.*}} : f32
func.func @fc_epilogue(%x: tensor<3x2xf16>, %w: tensor<2x2xf16>) -> tensor<3x2xf16> {
  %y = nn.fc %x, %w, %x {has_residual = true, activation = "gelu_tanh"}
  return %y : tensor<3x2xf16>
}

// CHECK-LABEL: @gates_and_rms_norm(
// CHECK: math.sqrt
func.func @gates_and_rms_norm(%x: tensor<3x2xf32>, %g: tensor<2xf32>) -> tensor<3x2xf32> {
  %silu = nn.silu %x
  %hard = nn.hard_swish %silu
  %y = nn.rms_norm %hard, %g {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 0.25}
  return %y : tensor<3x2xf32>
}

// Both masks hide the whole of the second row.
// CHECK-LABEL: @attention(
// CHECK: math.exp
func.func @attention(%q: tensor<3x2xf32>, %k: tensor<2x2xf32>, %v: tensor<2x2xf32>)
    -> (tensor<3x2xf32>, tensor<3x2xf32>, tensor<3x2xf32>, tensor<3x2xf32>, tensor<3x2xf32>, tensor<3x2xf32>) {
  %keep = nn.constant [[true, false], [false, false], [true, true]] : tensor<3x2xi1>
  %bias = nn.constant [[0.5, -inf], [-inf, -inf], [0.0, 1.0]] : tensor<3x2xf32>
  %nan = nn.attention %q, %k, %v, %bias {scale = 0.5}
  %uniform = nn.attention %q, %k, %v, %keep {fill = -1.0e30}
  %added = nn.attention %q, %k, %v, %bias {zero_rows = "masked"}
  %selected = nn.attention %q, %k, %v, %keep {zero_rows = "masked"}
  %guarded = nn.attention %q, %k, %v, %bias {zero_rows = "nan"}
  %empty = nn.attention %q, %k, %v, %bias {zero_rows = "empty"}
  return %nan, %uniform, %added, %selected, %guarded, %empty : tensor<3x2xf32>, tensor<3x2xf32>, tensor<3x2xf32>, tensor<3x2xf32>, tensor<3x2xf32>, tensor<3x2xf32>
}
