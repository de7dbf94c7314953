// RUN: netwright-opt %s -p convert-nn-to-linalg,repeat-rows | filecheck %s
// RUN: %check-numbers %s convert-nn-to-linalg,repeat-rows lower

// CHECK-LABEL: @bias(
// CHECK: %[[ROW:.*]] = linalg.generic {{.*}} ins(%b : tensor<3xf32>) outs(%{{.*}} : tensor<?x3xf32>)
// CHECK: linalg.generic {{.*}} ins(%x, %[[ROW]] :
func.func @bias(%x: tensor<1x?x?x3xf32, #nn.sizes<H, W>>, %b: tensor<3xf32>) -> tensor<1x?x?x3xf32, #nn.sizes<H, W>> {
  %y = nn.add %x, %b
  return %y : tensor<1x?x?x3xf32, #nn.sizes<H, W>>
}

// CHECK-LABEL: @depthwise(
// CHECK: %[[ROWS:.*]] = linalg.generic {{.*}} outs(%{{.*}} : tensor<2x2x4x3xf32>)
// CHECK: linalg.generic {{.*}} ins(%[[ROWS]],
func.func @depthwise(%x: tensor<?x9x5x3xf32, #nn.sizes<N>>, %w: tensor<2x2x1x3xf32>) -> tensor<?x8x4x3xf32, #nn.sizes<N>> {
  %y = nn.conv %x, %w {layout = "NHWC", groups = 3}
  return %y : tensor<?x8x4x3xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_stride(
// CHECK: linalg.generic
// CHECK-NOT: linalg.generic
func.func @keeps_a_stride(%x: tensor<1x9x5x3xf32>, %w: tensor<2x2x1x3xf32>) -> tensor<1x8x2x3xf32> {
  %y = nn.conv %x, %w {layout = "NHWC", groups = 3, strides = [1, 2]}
  return %y : tensor<1x8x2x3xf32>
}

// CHECK-LABEL: @keeps_a_batch_of_sequences(
// CHECK: linalg.generic {{.*}} ins(%x, %b :
func.func @keeps_a_batch_of_sequences(%x: tensor<?x9x3xf32, #nn.sizes<N>>, %b: tensor<3xf32>) -> tensor<?x9x3xf32, #nn.sizes<N>> {
  %y = nn.add %x, %b
  return %y : tensor<?x9x3xf32, #nn.sizes<N>>
}
