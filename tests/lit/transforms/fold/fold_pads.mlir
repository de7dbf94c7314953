// RUN: netwright-opt %s -p fold-pads | filecheck %s
// RUN: %check-numbers %s fold-pads

// CHECK-LABEL: @convolution(
// CHECK-NEXT: %y = nn.conv %x, %w {strides = [2, 1], pads = [2, 1, 0, 2]}
// CHECK-NEXT: return %y :
func.func @convolution(%x: tensor<?x1x4x4xf32, #nn.sizes<N>>, %w: tensor<2x1x2x2xf32>)
    -> tensor<?x2x3x6xf32, #nn.sizes<N>> {
  %zero = nn.constant 0.0 : tensor<f32>
  %p = nn.pad %x, %zero {low = [0, 0, 1, 0], high = [0, 0, 0, 2]}
  %y = nn.conv %p, %w {pads = [1, 1, 0, 0], strides = [2, 1]}
  return %y : tensor<?x2x3x6xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @convolution_with_channels_last(
// CHECK-NEXT: %y = nn.conv %x, %w {pads = [1, 2], layout = "NHWC"}
// CHECK-NEXT: return %y :
func.func @convolution_with_channels_last(%x: tensor<1x4x2xf32>, %w: tensor<2x2x3xf32>) -> tensor<1x6x3xf32> {
  %zero = nn.constant 0.0 : tensor<f32>
  %p = nn.pad %x, %zero {low = [0, 1, 0], high = [0, 2, 0]}
  %y = nn.conv %p, %w {layout = "NHWC"}
  return %y : tensor<1x6x3xf32>
}

// CHECK-LABEL: @average(
// CHECK-NEXT: %y = nn.pool1d %x {pads = [1, 2], kind = "avg", ksize = [3], exclusive = false}
// CHECK-NEXT: return %y :
func.func @average(%x: tensor<1x1x4xf32>) -> tensor<1x1x5xf32> {
  %zero = nn.constant 0.0 : tensor<f32>
  %p = nn.pad %x, %zero {low = [0, 0, 1], high = [0, 0, 2]}
  %y = nn.pool1d %p {kind = "avg", ksize = [3]}
  return %y : tensor<1x1x5xf32>
}

// CHECK-LABEL: @maximum(
// CHECK-NEXT: %y = nn.pool1d %x {pads = [2, 1], kind = "max", ksize = [3]}
// CHECK-NEXT: return %y :
func.func @maximum(%x: tensor<1x1x4xf32>) -> tensor<1x1x5xf32> {
  %least = nn.constant -inf : tensor<f32>
  %p = nn.pad %x, %least {low = [0, 0, 1], high = [0, 0, 0]}
  %y = nn.pool1d %p {kind = "max", ksize = [3], pads = [1, 1]}
  return %y : tensor<1x1x5xf32>
}

// CHECK-LABEL: @maximum_after_a_relu(
// CHECK-NEXT: %r = nn.relu %x
// CHECK-NEXT: %y = nn.pool1d %r {pads = [1, 1], kind = "max", ksize = [2]}
// CHECK-NEXT: return %y :
func.func @maximum_after_a_relu(%x: tensor<1x1x4xf32>) -> tensor<1x1x5xf32> {
  %zero = nn.constant 0.0 : tensor<f32>
  %r = nn.relu %x
  %p = nn.pad %r, %zero {low = [0, 0, 1], high = [0, 0, 1]}
  %y = nn.pool1d %p {kind = "max", ksize = [2]}
  return %y : tensor<1x1x5xf32>
}

// CHECK-LABEL: @keeps_ones_and_padded_channels(
// CHECK-NEXT: %zero = nn.constant
// CHECK-NEXT: %one = nn.constant
// CHECK-NEXT: %p = nn.pad %x, %one {low = [0, 0, 1], high = [0, 0, 0]}
// CHECK-NEXT: %a = nn.conv %p, %w
// CHECK-NEXT: %q = nn.pad %x, %zero {low = [0, 1, 0], high = [0, 0, 0]}
// CHECK-NEXT: %b = nn.conv %q, %v
// CHECK-NEXT: return %a, %b :
func.func @keeps_ones_and_padded_channels(%x: tensor<1x1x4xf32>, %w: tensor<1x1x2xf32>, %v: tensor<1x2x2xf32>)
    -> (tensor<1x1x4xf32>, tensor<1x1x3xf32>) {
  %zero = nn.constant 0.0 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %p = nn.pad %x, %one {low = [0, 0, 1], high = [0, 0, 0]}
  %a = nn.conv %p, %w
  %q = nn.pad %x, %zero {low = [0, 1, 0], high = [0, 0, 0]}
  %b = nn.conv %q, %v
  return %a, %b : tensor<1x1x4xf32>, tensor<1x1x3xf32>
}

// CHECK-LABEL: @keeps_zeros_that_pools_treat_otherwise(
// CHECK-NEXT: %zero = nn.constant
// CHECK-NEXT: %p = nn.pad %x, %zero {low = [0, 0, 1], high = [0, 0, 2]}
// CHECK-NEXT: %may_win = nn.pool1d %p {kind = "max", ksize = [3]}
// CHECK-NEXT: %mixed = nn.pool1d %p {pads = [1, 0], kind = "avg", ksize = [4]}
// CHECK-NEXT: %empty = nn.pool1d %p {kind = "avg", ksize = [2]}
// CHECK-NEXT: %late = nn.pool1d %p {strides = [3], kind = "avg", ksize = [3], ceil_mode = true}
// CHECK-NEXT: return %may_win, %mixed, %empty, %late :
func.func @keeps_zeros_that_pools_treat_otherwise(%x: tensor<1x1x4xf32>)
    -> (tensor<1x1x5xf32>, tensor<1x1x5xf32>, tensor<1x1x6xf32>, tensor<1x1x3xf32>) {
  %zero = nn.constant 0.0 : tensor<f32>
  %p = nn.pad %x, %zero {low = [0, 0, 1], high = [0, 0, 2]}
  %may_win = nn.pool1d %p {kind = "max", ksize = [3]}
  %mixed = nn.pool1d %p {kind = "avg", ksize = [4], pads = [1, 0]}
  %empty = nn.pool1d %p {kind = "avg", ksize = [2]}
  %late = nn.pool1d %p {kind = "avg", ksize = [3], strides = [3], ceil_mode = true}
  return %may_win, %mixed, %empty, %late : tensor<1x1x5xf32>, tensor<1x1x5xf32>, tensor<1x1x6xf32>, tensor<1x1x3xf32>
}
