// RUN: netwright-opt %s -p convert-nn-to-linalg,pack-windows | filecheck %s
// RUN: %check-numbers %s convert-nn-to-linalg,pack-windows

// The columns are batch x channel x tap x position, so that depth and columns are each one run of axes.
// CHECK-LABEL: @convolution(
// CHECK: %[[N:.*]] = tensor.dim %x,
// CHECK: %[[E:.*]] = tensor.empty(%[[N]]) : tensor<?x2x2x3xf32>
// CHECK-NEXT: %[[COLUMNS:.*]] = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, (d2 + (d3 * 2)))>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>]
// CHECK-SAME: ins(%x : {{.*}}) outs(%[[E]] :
// CHECK: %[[START:.*]] = linalg.fill
// CHECK-NEXT: %[[Y:.*]] = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d1, d3, d4)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d3, d4, d2)>,
// CHECK-SAME: ins(%w, %[[COLUMNS]] : {{.*}}) outs(%[[START]] :
// CHECK: return %[[Y]] :
func.func @convolution(%x: tensor<?x2x7xf32, #nn.sizes<N>>, %w: tensor<4x2x2xf32>) -> tensor<?x4x3xf32, #nn.sizes<N>> {
  %y = nn.conv %x, %w {strides = [2]}
  return %y : tensor<?x4x3xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @groups_on_a_symbolic_width(
// CHECK: %[[COLUMNS:.*]] = linalg.generic {{.*}} outs(%{{.*}} : tensor<1x2x2x2x2x?xf32>)
// CHECK: linalg.generic {{.*}} ins(%{{.*}}, %[[COLUMNS]] :
func.func @groups_on_a_symbolic_width(%x: tensor<1x2x3x?xf32, #nn.sizes<W>>, %w: tensor<4x1x2x2xf32>)
    -> tensor<1x4x2x?xf32, #nn.sizes<W - 1>> {
  %y = nn.conv %x, %w {groups = 2}
  return %y : tensor<1x4x2x?xf32, #nn.sizes<W - 1>>
}

// CHECK-LABEL: @keeps_a_window_of_one_tap(
// CHECK-NOT: linalg.yield
// CHECK: linalg.generic {{.*}} ins(%w, %x :
func.func @keeps_a_window_of_one_tap(%x: tensor<1x2x3xf32>, %w: tensor<4x2x1xf32>) -> tensor<1x4x3xf32> {
  %y = nn.conv %x, %w
  return %y : tensor<1x4x3xf32>
}

// CHECK-LABEL: @keeps_a_pool(
// CHECK-NOT: linalg.yield
// CHECK: linalg.generic {{.*}} "reduction"{{.*}} ins(%x,
func.func @keeps_a_pool(%x: tensor<1x2x3xf32>) -> tensor<1x2x2xf32> {
  %y = nn.pool1d %x {kind = "max", ksize = [2]}
  return %y : tensor<1x2x2xf32>
}
