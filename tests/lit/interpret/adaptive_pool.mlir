// RUN: netwright-opt %s -p lower -o %t.mlir && filecheck %s --check-prefix=LOWER < %t.mlir
// RUN: netwright run %t.mlir --entry five_to_three | filecheck %s
// RUN: %check-numbers %s lower lower-to-loops

// LOWER-LABEL: @five_to_three(
// LOWER: call @gather

// The cells are [0, 2), [1, 4) and [3, 5).
// CHECK: [ 3., 8., 10.]
// CHECK: [ 4., 16., 16.]
func.func @five_to_three() -> (tensor<1x1x1x3xf32>, tensor<1x1x1x3xf32>) {
  %x = nn.constant [[[[2.0, 4.0, 4.0, 16.0, 4.0]]]] : tensor<1x1x1x5xf32>
  %avg = nn.pool2d %x {kind = "avg", ksize = [1, 3], adaptive = true}
  %max = nn.pool2d %x {kind = "max", ksize = [1, 3], adaptive = true}
  return %avg, %max : tensor<1x1x1x3xf32>, tensor<1x1x1x3xf32>
}

// LOWER-LABEL: @even_cells_are_windows(
// LOWER-NOT: call
// LOWER: d2 * 2
// LOWER-NOT: call
// LOWER: return
func.func @even_cells_are_windows(%x: tensor<1x2x6x6xf32>) -> tensor<1x2x3x2xf32> {
  %y = nn.pool2d %x {kind = "avg", ksize = [3, 2], adaptive = true}
  return %y : tensor<1x2x3x2xf32>
}

func.func @any_size_with_channels_last(%x: tensor<1x?x?x2xf32, #nn.sizes<H, W>>) -> tensor<1x3x2x2xf32> {
  %y = nn.pool2d %x {layout = "NHWC", kind = "avg", ksize = [3, 2], adaptive = true}
  return %y : tensor<1x3x2x2xf32>
}
