// RUN: netwright-opt %s -p convert-nn-to-linalg | filecheck %s
// RUN: %check-numbers %s convert-nn-to-linalg lower lower-to-loops

// One matrix product gives every window, and shifted copies add them up.
// CHECK-LABEL: @conv_transpose(
// CHECK: linalg.generic {{.*}}"reduction"
// CHECK-NOT: "reduction"
// CHECK: return
func.func @conv_transpose(%x: tensor<1x4x?x2xf32, #nn.sizes<H>>, %w: tensor<4x1x3x2xf32>, %b: tensor<2xf32>)
    -> tensor<1x2x?x8xf32, #nn.sizes<2*H>> {
  %y = nn.conv_transpose %x, %w, %b {strides = [2, 3], dilations = [1, 2], pads = [1, -1, 0, -1], groups = 2}
  return %y : tensor<1x2x?x8xf32, #nn.sizes<2*H>>
}

// CHECK-LABEL: @fourier(
// CHECK: call @dft(
func.func @fourier(%x: tensor<?x3x1xf32, #nn.sizes<L>>) -> tensor<?x3x2xf32, #nn.sizes<L>> {
  %y = nn.dft %x {axis = 0}
  return %y : tensor<?x3x2xf32, #nn.sizes<L>>
}

// CHECK-LABEL: @regions(
// CHECK: call @roi_align(
func.func @regions(%x: tensor<2x3x4x?xf16, #nn.sizes<W>>, %boxes: tensor<2x4xf16>) -> tensor<2x3x2x1xf16> {
  %i = nn.constant [1, 0] : tensor<2xi64>
  %y = nn.roi_align %x, %boxes, %i {kind = "avg", bins = [2, 1], samples = 2}
  return %y : tensor<2x3x2x1xf16>
}
