// RUN: netwright-opt %s -p fold-input-scales | filecheck %s
// RUN: %check-numbers %s fold-input-scales

// CHECK-LABEL: @scale_before_a_padded_grouped_convolution(
// CHECK-NEXT: %y = nn.constant {{\[\[\[1.0\], \[2.0\]\], \[\[1.0\], \[2.0\]\], \[\[3.0\], \[4.0\]\], \[\[3.0\], \[4.0\]\]\]}}
// CHECK-NEXT: %[[A:.*]] = nn.conv %x, %y {pads = [1, 1], groups = 2}
// CHECK-NEXT: return %[[A]] :
func.func @scale_before_a_padded_grouped_convolution(%x: tensor<?x4x3xf32, #nn.sizes<N>>)
    -> tensor<?x4x5xf32, #nn.sizes<N>> {
  %w = nn.constant 1.0 : tensor<4x2x1xf32>
  %k = nn.constant [[1.0], [2.0], [3.0], [4.0]] : tensor<4x1xf32>
  %a = nn.mul %x, %k
  %y = nn.conv %a, %w {groups = 2, pads = [1, 1]}
  return %y : tensor<?x4x5xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @scale_before_a_transposed_convolution(
// CHECK-NEXT: %y = nn.constant {{\[\[\[2.0\], \[2.0\]\], \[\[3.0\], \[3.0\]\]\]}}
// CHECK-NEXT: %[[A:.*]] = nn.conv_transpose %x, %y {strides = [2]}
// CHECK-NEXT: return %[[A]] :
func.func @scale_before_a_transposed_convolution(%x: tensor<1x2x3xf32>) -> tensor<1x2x5xf32> {
  %w = nn.constant 1.0 : tensor<2x2x1xf32>
  %k = nn.constant [[2.0], [3.0]] : tensor<2x1xf32>
  %a = nn.mul %x, %k
  %y = nn.conv_transpose %a, %w {strides = [2]}
  return %y : tensor<1x2x5xf32>
}

// CHECK-LABEL: @shift_before_an_unpadded_convolution(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %y = nn.constant -17.0
// CHECK-NEXT: %[[A:.*]] = nn.conv %x, %w, %y, %r {has_residual = true, activation = "tanh"}
// CHECK-NEXT: return %[[A]] :
func.func @shift_before_an_unpadded_convolution(%x: tensor<1x2x3xf32>, %r: tensor<1x1x2xf32>) -> tensor<1x1x2xf32> {
  %w = nn.constant [[[1.0, 2.0], [3.0, 4.0]]] : tensor<1x2x2xf32>
  %s = nn.constant [[1.0], [2.0]] : tensor<2x1xf32>
  %a = nn.sub %x, %s
  %y = nn.conv %a, %w, %r {has_residual = true, activation = "tanh"}
  return %y : tensor<1x1x2xf32>
}

// CHECK-LABEL: @batch_norm_before_a_matrix(
// CHECK-NEXT: %y = nn.constant {{\[\[2.0, 4.0\], \[9.0, 12.0\]\]}}
// CHECK-NEXT: %[[A:.*]] = nn.constant [-7.0, -10.0]
// CHECK-NEXT: %[[B:.*]] = nn.fc %x, %y, %[[A]]
// CHECK-NEXT: return %[[B]] :
func.func @batch_norm_before_a_matrix(%x: tensor<?x2xf32, #nn.sizes<N>>) -> tensor<?x2xf32, #nn.sizes<N>> {
  %w = nn.constant [[1.0, 2.0], [3.0, 4.0]] : tensor<2x2xf32>
  %k = nn.constant [2.0, 3.0] : tensor<2xf32>
  %one = nn.constant 1.0 : tensor<2xf32>
  %n = nn.batch_norm %x, %k, %one, %one, %one {epsilon = 0.0}
  %y = nn.matmul %n, %w
  return %y : tensor<?x2xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_shift_before_padding(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %s = nn.constant
// CHECK-NEXT: %a = nn.add %x, %s
// CHECK-NEXT: %y = nn.conv %a, %w {pads = [1, 0]}
// CHECK-NEXT: %b = nn.add %x, %s
// CHECK-NEXT: %z = nn.conv_transpose %b, %w
// CHECK-NEXT: return %y, %z :
func.func @keeps_a_shift_before_padding(%x: tensor<1x1x3xf32>) -> (tensor<1x1x3xf32>, tensor<1x1x4xf32>) {
  %w = nn.constant 1.0 : tensor<1x1x2xf32>
  %s = nn.constant 1.0 : tensor<f32>
  %a = nn.add %x, %s
  %y = nn.conv %a, %w {pads = [1, 0]}
  %b = nn.add %x, %s
  %z = nn.conv_transpose %b, %w
  return %y, %z : tensor<1x1x3xf32>, tensor<1x1x4xf32>
}

// CHECK-LABEL: @keeps_a_shift_that_cancels_digits(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %mean = nn.constant
// CHECK-NEXT: %a = nn.sub %x, %mean
// CHECK-NEXT: %y = nn.matmul %a, %w
// CHECK-NEXT: return %y :
func.func @keeps_a_shift_that_cancels_digits(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = nn.constant 0.1 : tensor<2x2xf32>
  %mean = nn.constant 10000.0 : tensor<f32>
  %a = nn.sub %x, %mean
  %y = nn.matmul %a, %w
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @keeps_a_scale_of_the_rows(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %k = nn.constant
// CHECK-NEXT: %a = nn.mul %x, %k
// CHECK-NEXT: %y = nn.matmul %a, %w
// CHECK-NEXT: return %y :
func.func @keeps_a_scale_of_the_rows(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = nn.constant 0.1 : tensor<2x2xf32>
  %k = nn.constant [[1.0], [2.0]] : tensor<2x1xf32>
  %a = nn.mul %x, %k
  %y = nn.matmul %a, %w
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @keeps_the_step_of_a_dequantiser(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %step = nn.constant
// CHECK-NEXT: %x = nn.cast %codes {to = f32}
// CHECK-NEXT: %a = nn.mul %x, %step
// CHECK-NEXT: %y = nn.matmul %a, %w
// CHECK-NEXT: return %y :
func.func @keeps_the_step_of_a_dequantiser(%codes: tensor<2x2xi8>) -> tensor<2x2xf32> {
  %w = nn.constant 0.1 : tensor<2x2xf32>
  %step = nn.constant 0.5 : tensor<f32>
  %x = nn.cast %codes {to = f32}
  %a = nn.mul %x, %step
  %y = nn.matmul %a, %w
  return %y : tensor<2x2xf32>
}
