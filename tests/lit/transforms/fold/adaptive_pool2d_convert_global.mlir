// RUN: netwright-opt %s -p adaptive-pool2d-convert-global | filecheck %s
// RUN: %check-numbers %s adaptive-pool2d-convert-global optimize,lower

// CHECK-LABEL: @average(
// CHECK-NEXT: %y = nn.pool2d %x {kind = "avg", ksize = [1, 1], global_pooling = true} : tensor<1x92x1x1xf32>
func.func @average(%x: tensor<1x92x28x28xf32>) -> tensor<1x92x1x1xf32> {
  %y = nn.pool2d %x {kind = "avg", ksize = [1, 1], adaptive = true}
  return %y : tensor<1x92x1x1xf32>
}

// CHECK-LABEL: @maximum_with_channels_last(
// CHECK-NEXT: %y = nn.pool2d %x {layout = "NHWC", kind = "max", ksize = [1, 1], global_pooling = true} : tensor<1x1x1x3xf32>
func.func @maximum_with_channels_last(%x: tensor<1x?x?x3xf32, #nn.sizes<H, W>>) -> tensor<1x1x1x3xf32> {
  %y = nn.pool2d %x {layout = "NHWC", kind = "max", ksize = [1, 1], adaptive = true}
  return %y : tensor<1x1x1x3xf32>
}

// CHECK-LABEL: @keeps_two_cells(
// CHECK-NEXT: %y = nn.pool2d %x {kind = "avg", ksize = [2, 1], adaptive = true}
func.func @keeps_two_cells(%x: tensor<1x92x28x28xf32>) -> tensor<1x92x2x1xf32> {
  %y = nn.pool2d %x {kind = "avg", ksize = [2, 1], adaptive = true}
  return %y : tensor<1x92x2x1xf32>
}

// CHECK-LABEL: @keeps_a_window_of_one(
// CHECK-NEXT: %y = nn.pool2d %x {kind = "avg", ksize = [1, 1]}
func.func @keeps_a_window_of_one(%x: tensor<1x92x28x28xf32>) -> tensor<1x92x28x28xf32> {
  %y = nn.pool2d %x {kind = "avg", ksize = [1, 1]}
  return %y : tensor<1x92x28x28xf32>
}
