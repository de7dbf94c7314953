// RUN: netwright-opt %s -p fold-batch-norm | filecheck %s
// RUN: %check-numbers %s fold-batch-norm

// k = [4, 3] / sqrt([3, 0] + 1) = [2, 3], and the bias is ([1, 2] - [3, 1]) * k + [0.5, 1].
// CHECK-LABEL: @grouped_with_a_bias(
// CHECK-NEXT: %[[W:.*]] = nn.constant
// CHECK-SAME: {{\[\[\[2.0, 4.0\]\], \[\[9.0, 12.0\]\]\]}}
// CHECK-NEXT: %[[B:.*]] = nn.constant [-3.5, 4.0]
// CHECK-NEXT: %[[Y:.*]] = nn.conv %x, %[[W]], %[[B]] {strides = [2], pads = [1, 0], groups = 2}
// CHECK-NEXT: return %[[Y]] :
func.func @grouped_with_a_bias(%x: tensor<?x2x5xf32, #nn.sizes<N>>) -> tensor<?x2x3xf32, #nn.sizes<N>> {
  %w = nn.constant [[[1.0, 2.0]], [[3.0, 4.0]]] : tensor<2x1x2xf32>
  %b = nn.constant [1.0, 2.0] : tensor<2xf32>
  %scale = nn.constant [4.0, 3.0] : tensor<2xf32>
  %shift = nn.constant [0.5, 1.0] : tensor<2xf32>
  %mean = nn.constant [3.0, 1.0] : tensor<2xf32>
  %variance = nn.constant [3.0, 0.0] : tensor<2xf32>
  %c = nn.conv %x, %w, %b {strides = [2], pads = [1, 0], groups = 2}
  %y = nn.batch_norm %c, %scale, %shift, %mean, %variance {epsilon = 1.0}
  return %y : tensor<?x2x3xf32, #nn.sizes<N>>
}

// The other convolution must still see the old weight.
// CHECK-LABEL: @shared_weight_without_a_bias(
// CHECK-NEXT: %w = nn.constant 3.0
// CHECK-NEXT: %[[W:.*]] = nn.constant 6.0
// CHECK-NEXT: %[[B:.*]] = nn.constant -4.0
// CHECK-NEXT: %[[Y:.*]] = nn.conv %x, %[[W]], %[[B]]
// CHECK-NEXT: %z = nn.conv %x, %w
// CHECK-NEXT: return %[[Y]], %z :
func.func @shared_weight_without_a_bias(%x: tensor<1x1x2x2xf32>) -> (tensor<1x1x2x2xf32>, tensor<1x1x2x2xf32>) {
  %w = nn.constant 3.0 : tensor<1x1x1x1xf32>
  %s = nn.constant 4.0 : tensor<1xf32>
  %c = nn.conv %x, %w
  %y = nn.batch_norm %c, %s, %s, %s, %s {epsilon = 0.0}
  %z = nn.conv %x, %w
  return %y, %z : tensor<1x1x2x2xf32>, tensor<1x1x2x2xf32>
}

// CHECK-LABEL: @keeps_a_shared_convolution(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %s = nn.constant
// CHECK-NEXT: %c = nn.conv %x, %w
// CHECK-NEXT: %y = nn.batch_norm %c, %s, %s, %s, %s
// CHECK-NEXT: return %y, %c
func.func @keeps_a_shared_convolution(%x: tensor<1x1x3xf32>) -> (tensor<1x2x3xf32>, tensor<1x2x3xf32>) {
  %w = nn.constant [[[1.0]], [[2.0]]] : tensor<2x1x1xf32>
  %s = nn.constant [1.0, 4.0] : tensor<2xf32>
  %c = nn.conv %x, %w
  %y = nn.batch_norm %c, %s, %s, %s, %s
  return %y, %c : tensor<1x2x3xf32>, tensor<1x2x3xf32>
}

// CHECK-LABEL: @keeps_an_op_in_between(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %s = nn.constant
// CHECK-NEXT: %p = nn.conv %x, %w
// CHECK-NEXT: %c = nn.relu %p
// CHECK-NEXT: %y = nn.batch_norm %c, %s, %s, %s, %s
// CHECK-NEXT: return %y
func.func @keeps_an_op_in_between(%x: tensor<1x1x3xf32>) -> tensor<1x2x3xf32> {
  %w = nn.constant [[[1.0]], [[2.0]]] : tensor<2x1x1xf32>
  %s = nn.constant [1.0, 4.0] : tensor<2xf32>
  %p = nn.conv %x, %w
  %c = nn.relu %p
  %y = nn.batch_norm %c, %s, %s, %s, %s
  return %y : tensor<1x2x3xf32>
}

// CHECK-LABEL: @keeps_a_variable_weight(
// CHECK-NEXT: %s = nn.constant
// CHECK-NEXT: %c = nn.conv %x, %w
// CHECK-NEXT: %y = nn.batch_norm %c, %s, %s, %s, %s
// CHECK-NEXT: return %y
func.func @keeps_a_variable_weight(%x: tensor<1x1x3xf32>, %w: tensor<2x1x1xf32>) -> tensor<1x2x3xf32> {
  %s = nn.constant [1.0, 4.0] : tensor<2xf32>
  %c = nn.conv %x, %w
  %y = nn.batch_norm %c, %s, %s, %s, %s
  return %y : tensor<1x2x3xf32>
}

// CHECK-LABEL: @keeps_a_variable_bias(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %s = nn.constant
// CHECK-NEXT: %c = nn.conv %x, %w, %b
// CHECK-NEXT: %y = nn.batch_norm %c, %s, %s, %s, %s
// CHECK-NEXT: return %y
func.func @keeps_a_variable_bias(%x: tensor<1x1x3xf32>, %b: tensor<2xf32>) -> tensor<1x2x3xf32> {
  %w = nn.constant [[[1.0]], [[2.0]]] : tensor<2x1x1xf32>
  %s = nn.constant [1.0, 4.0] : tensor<2xf32>
  %c = nn.conv %x, %w, %b
  %y = nn.batch_norm %c, %s, %s, %s, %s
  return %y : tensor<1x2x3xf32>
}

// CHECK-LABEL: @keeps_a_variable_mean(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %s = nn.constant
// CHECK-NEXT: %c = nn.conv %x, %w
// CHECK-NEXT: %y = nn.batch_norm %c, %s, %s, %m, %s
// CHECK-NEXT: return %y
func.func @keeps_a_variable_mean(%x: tensor<1x1x3xf32>, %m: tensor<2xf32>) -> tensor<1x2x3xf32> {
  %w = nn.constant [[[1.0]], [[2.0]]] : tensor<2x1x1xf32>
  %s = nn.constant [1.0, 4.0] : tensor<2xf32>
  %c = nn.conv %x, %w
  %y = nn.batch_norm %c, %s, %s, %m, %s
  return %y : tensor<1x2x3xf32>
}

// CHECK-LABEL: @keeps_a_weight_that_would_overflow(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %s = nn.constant
// CHECK-NEXT: %one = nn.constant
// CHECK-NEXT: %c = nn.conv %x, %w
// CHECK-NEXT: %y = nn.batch_norm %c, %s, %one, %one, %one
// CHECK-NEXT: return %y
func.func @keeps_a_weight_that_would_overflow(%x: tensor<1x1x3xf16>) -> tensor<1x1x3xf16> {
  %w = nn.constant 300.0 : tensor<1x1x1xf16>
  %s = nn.constant 300.0 : tensor<1xf16>
  %one = nn.constant 1.0 : tensor<1xf16>
  %c = nn.conv %x, %w
  %y = nn.batch_norm %c, %s, %one, %one, %one
  return %y : tensor<1x1x3xf16>
}

// Axis 1, which the batch norm scales, is not the axis of the filters here.
// CHECK-LABEL: @keeps_channels_last(
// CHECK: nn.conv
// CHECK-NEXT: nn.batch_norm
func.func @keeps_channels_last(%x: tensor<1x3x2xf32>) -> tensor<1x2x2xf32> {
  %w = nn.constant [[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]]] : tensor<2x2x2xf32>
  %s = nn.constant [1.0, 9.0] : tensor<2xf32>
  %c = nn.conv %x, %w {layout = "NHWC"}
  %y = nn.batch_norm %c, %s, %s, %s, %s
  return %y : tensor<1x2x2xf32>
}

// Axis 1 of the weight has only the filters of one group.
// CHECK-LABEL: @grouped_transposed_convolution(
// CHECK-NEXT: %y = nn.constant {{\[\[\[1.0\], \[2.0\]\], \[\[3.0\], \[4.0\]\]\]}}
// CHECK-NEXT: %[[A:.*]] = nn.constant [0.0, -1.0, -2.0, -3.0]
// CHECK-NEXT: %[[B:.*]] = nn.conv_transpose %x, %y, %[[A]] {groups = 2}
// CHECK-NEXT: return %[[B]] :
func.func @grouped_transposed_convolution(%x: tensor<1x2x3xf32>) -> tensor<1x4x3xf32> {
  %w = nn.constant 1.0 : tensor<2x2x1xf32>
  %k = nn.constant [1.0, 2.0, 3.0, 4.0] : tensor<4xf32>
  %one = nn.constant 1.0 : tensor<4xf32>
  %t = nn.conv_transpose %x, %w {groups = 2}
  %y = nn.batch_norm %t, %k, %one, %one, %one {epsilon = 0.0}
  return %y : tensor<1x4x3xf32>
}

// CHECK-LABEL: @product_with_a_matrix(
// CHECK-NEXT: %y = nn.constant {{\[\[2.0, 6.0\], \[6.0, 12.0\]\]}}
// CHECK-NEXT: %[[A:.*]] = nn.constant [-1.0, -2.0]
// CHECK-NEXT: %[[B:.*]] = nn.fc %x, %y, %[[A]]
// CHECK-NEXT: return %[[B]] :
func.func @product_with_a_matrix(%x: tensor<?x2xf32, #nn.sizes<N>>) -> tensor<?x2xf32, #nn.sizes<N>> {
  %w = nn.constant [[1.0, 2.0], [3.0, 4.0]] : tensor<2x2xf32>
  %k = nn.constant [2.0, 3.0] : tensor<2xf32>
  %one = nn.constant 1.0 : tensor<2xf32>
  %p = nn.matmul %x, %w
  %y = nn.batch_norm %p, %k, %one, %one, %one {epsilon = 0.0}
  return %y : tensor<?x2xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_statistics_of_the_rows(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %k = nn.constant
// CHECK-NEXT: %p = nn.matmul %x, %w
// CHECK-NEXT: %y = nn.batch_norm %p, %k, %k, %k, %k
// CHECK-NEXT: return %y :
func.func @keeps_statistics_of_the_rows(%x: tensor<1x2x2xf32>) -> tensor<1x2x2xf32> {
  %w = nn.constant [[1.0, 2.0], [3.0, 4.0]] : tensor<2x2xf32>
  %k = nn.constant [2.0, 3.0] : tensor<2xf32>
  %p = nn.matmul %x, %w
  %y = nn.batch_norm %p, %k, %k, %k, %k
  return %y : tensor<1x2x2xf32>
}

// CHECK-LABEL: @keeps_a_large_shared_weight(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %k = nn.constant
// CHECK-NEXT: %a = nn.conv %x, %w
// CHECK-NEXT: %y = nn.batch_norm %a, %k, %k, %k, %k
// CHECK-NEXT: %z = nn.conv %x, %w
// CHECK-NEXT: return %y, %z :
func.func @keeps_a_large_shared_weight(%x: tensor<1x8x3xf32>) -> (tensor<1x8x1xf32>, tensor<1x8x1xf32>) {
  %w = nn.constant 0.5 : tensor<8x8x3xf32>
  %k = nn.constant 2.0 : tensor<8xf32>
  %a = nn.conv %x, %w
  %y = nn.batch_norm %a, %k, %k, %k, %k
  %z = nn.conv %x, %w
  return %y, %z : tensor<1x8x1xf32>, tensor<1x8x1xf32>
}

// CHECK-LABEL: @keeps_an_epilogue(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %k = nn.constant
// CHECK-NEXT: %a = nn.conv %x, %w {activation = "relu"}
// CHECK-NEXT: %y = nn.batch_norm %a, %k, %k, %k, %k
// CHECK-NEXT: return %y :
func.func @keeps_an_epilogue(%x: tensor<1x1x3xf32>) -> tensor<1x1x3xf32> {
  %w = nn.constant -0.5 : tensor<1x1x1xf32>
  %k = nn.constant 2.0 : tensor<1xf32>
  %a = nn.conv %x, %w {activation = "relu"}
  %y = nn.batch_norm %a, %k, %k, %k, %k
  return %y : tensor<1x1x3xf32>
}
