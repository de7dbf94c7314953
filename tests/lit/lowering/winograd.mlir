// RUN: netwright-opt %s -p select-kernels,convert-nn-to-linalg | filecheck %s
// RUN: %check-numbers %s lower

// tests/lowering/test_winograd.py checks the numbers on varied weights and special values.
// CHECK-LABEL: @whole_tiles(
// CHECK-SAME: tensor<6x6x32x32xf32>
// CHECK: call @winograd_conv
// CHECK-NOT: tensor.extract_slice
func.func @whole_tiles(%x: tensor<1x12x12x32xf32>) -> tensor<1x12x12x32xf32> {
  %w = nn.constant 0.3 : tensor<3x3x32x32xf32>
  %y = nn.conv %x, %w {layout = "NHWC", pads = [1, 1, 1, 1]}
  return %y : tensor<1x12x12x32xf32>
}

// CHECK-LABEL: @symbolic_sizes(
// CHECK: call @winograd_conv
// CHECK: tensor.extract_slice
func.func @symbolic_sizes(%x: tensor<?x?x13x32xf32, #nn.sizes<N, H>>, %b: tensor<32xf32>) -> tensor<?x?x13x32xf32, #nn.sizes<N, H>> {
  %w = nn.constant 0.3 : tensor<3x3x32x32xf32>
  %y = nn.conv %x, %w, %b {layout = "NHWC", pads = [2, 0, 0, 2], activation = "relu"}
  return %y : tensor<?x?x13x32xf32, #nn.sizes<N, H>>
}

// CHECK-LABEL: @keeps_strides_small_maps_and_weights_that_vary(
// CHECK-NOT: call
// CHECK: return
func.func @keeps_strides_small_maps_and_weights_that_vary(%x: tensor<1x26x14x32xf32>, %small: tensor<1x9x9x32xf32>, %given: tensor<3x3x32x32xf32>)
    -> (tensor<1x12x12x32xf32>, tensor<1x7x7x32xf32>, tensor<1x24x12x32xf32>) {
  %w = nn.constant 0.3 : tensor<3x3x32x32xf32>
  %a = nn.conv %x, %w {layout = "NHWC", strides = [2, 1]}
  %b = nn.conv %small, %w {layout = "NHWC"}
  %c = nn.conv %x, %given {layout = "NHWC"}
  return %a, %b, %c : tensor<1x12x12x32xf32>, tensor<1x7x7x32xf32>, tensor<1x24x12x32xf32>
}

// CHECK-LABEL: @keeps_exact_sums_and_those_before_a_step(
// CHECK-NOT: call
// CHECK: return
func.func @keeps_exact_sums_and_those_before_a_step(%x: tensor<1x14x14x32xf32>) -> (tensor<1x12x12x32xf32>, tensor<1x12x12x32xf32>) {
  %short = nn.constant 0.5 : tensor<3x3x32x32xf32>
  %long = nn.constant 0.3 : tensor<3x3x32x32xf32>
  %a = nn.conv %x, %short {layout = "NHWC"}
  %b = nn.conv %x, %long {layout = "NHWC"}
  %c = nn.neg %b
  %d = nn.floor %c
  return %a, %d : tensor<1x12x12x32xf32>, tensor<1x12x12x32xf32>
}
