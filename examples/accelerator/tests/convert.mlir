// RUN: netwright-opt %s -p convert-nn-to-mxu | filecheck %s --check-prefix=UNPLACED
// RUN: netwright-opt %s -p partition{places=mxu,host},convert-nn-to-mxu | filecheck %s
// RUN: %check-numbers %s partition{places=mxu,host},convert-nn-to-mxu lower{places=mxu,host}

// UNPLACED-NOT: mxu.

// CHECK-LABEL: private @mxu_part(
// CHECK: %[[HIDDEN:.*]] = mxu.matmul {{.*}} {relu = true, block = 4}
// CHECK-NOT: mxu.unpack
// CHECK: mxu.matmul %[[HIDDEN]],
func.func @tiles_stay_tiles(%x: tensor<?x40xf32, #nn.sizes<N>>, %w: tensor<40x40xf32>, %bias: tensor<40xf32>) -> tensor<?x40xf32, #nn.sizes<N>> {
  %hidden = nn.fc %x, %w, %bias {activation = "relu"}
  %y = nn.fc %hidden, %w, %x {has_residual = true}
  return %y : tensor<?x40xf32, #nn.sizes<N>>
}

// CHECK-LABEL: private @mxu_part_1(
// CHECK: %[[PLAIN:.*]] = mxu.unpack
// CHECK-NEXT: mxu.pack %[[PLAIN]] {batch = 1}
func.func @other_batch_axes_are_packed_again(%x: tensor<2x3x4xf32>, %w: tensor<4x4xf32>, %z: tensor<5x1x4x2xf32>) -> tensor<5x2x3x2xf32> {
  %hidden = nn.matmul %x, %w
  %y = nn.matmul %hidden, %z
  return %y : tensor<5x2x3x2xf32>
}

// CHECK-LABEL: private @mxu_part_2(
// CHECK: mxu.unfold {{.*}} {taps = [3, 2], strides = [2, 1], pads = [1, 0, 2, 1]} : !mxu.tiles<tensor<1x4x6x12xf16>, 0 : i64>
func.func @a_convolution_is_a_product(%x: tensor<1x2x7x6xf32>, %w: tensor<3x2x3x2xf32>) -> tensor<1x3x4x6xf32> {
  %y = nn.conv %x, %w {strides = [2, 1], pads = [1, 0, 2, 1]}
  return %y : tensor<1x3x4x6xf32>
}
