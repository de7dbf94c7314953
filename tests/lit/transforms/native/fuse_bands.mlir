// RUN: netwright-opt %s -p 'select-kernels{places=x86,host},convert-nn-to-linalg,fuse-elementwise,bufferize,fuse-bands{kilobytes=2 threads=1}' | filecheck %s
// RUN: %check-numbers %s 'select-kernels{places=%here,host},convert-nn-to-linalg,fuse-elementwise,bufferize,fuse-bands{kilobytes=2 threads=1}'

// CHECK-LABEL: @window_after_a_map(
// CHECK-NOT: memref<1x32x7x8xf32>
// CHECK-NOT: linalg.
// CHECK: call @bands_0(
func.func @window_after_a_map(%x: tensor<1x30x5x8xf32>, %w: tensor<3x3x1x8xf32>) -> tensor<1x15x3x8xf32> {
  %r = nn.relu %x
  %y = nn.conv %r, %w {layout = "NHWC", groups = 8, strides = [2, 2], pads = [1, 1, 1, 1]}
  return %y : tensor<1x15x3x8xf32>
}

// CHECK-LABEL: @norm_into_a_product(
// CHECK-NOT: math.exp
// CHECK: call @bands_1(
func.func @norm_into_a_product(%x: tensor<?x41x16xf32, #nn.sizes<N>>, %g: tensor<16xf32>, %w: tensor<16x4xf32>) -> tensor<?x41x4xf32, #nn.sizes<N>> {
  %n = nn.softmax %x {axis = 2}
  %y = nn.matmul %n, %w
  return %y : tensor<?x41x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_buffer_that_is_needed_later(
// CHECK-NOT: call
// CHECK: return
func.func @keeps_a_buffer_that_is_needed_later(%x: tensor<1x41x16xf32>, %w: tensor<16x4xf32>) -> (tensor<1x41x4xf32>, tensor<1x41x16xf32>) {
  %r = nn.relu %x
  %y = nn.matmul %r, %w
  return %y, %r : tensor<1x41x4xf32>, tensor<1x41x16xf32>
}

// CHECK-LABEL: @keeps_a_sum_over_the_rows(
// CHECK-NOT: call
// CHECK: return
func.func @keeps_a_sum_over_the_rows(%x: tensor<1x41x16xf32>, %w: tensor<9x41xf32>) -> tensor<1x9x16xf32> {
  %r = nn.relu %x
  %y = nn.matmul %w, %r
  return %y : tensor<1x9x16xf32>
}

// Each band of the result needs three rows of the padded input.
// CHECK-LABEL: func.func private @bands_0(
// CHECK: scf.parallel
// CHECK: memref.alloca() {{.*}} memref<1x3x7x8xf32>
