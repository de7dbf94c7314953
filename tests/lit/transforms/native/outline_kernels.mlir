// RUN: netwright-opt %s -p 'select-kernels{places=x86,host},convert-nn-to-linalg,fuse-elementwise,bufferize,outline-kernels{cpu=avx2}' | filecheck %s
// RUN: %check-numbers %s 'select-kernels{places=%here,host},convert-nn-to-linalg,fuse-elementwise,bufferize,outline-kernels'

// The sums have another type than the result, and get their buffer inside the kernel.
// CHECK-LABEL: @epilogue_of_another_type(
// CHECK-NOT: memref<3xf32>
// CHECK: call @reduce_0(
// CHECK-NEXT: return
func.func @epilogue_of_another_type(%x: tensor<3x9xf32>) -> tensor<3xf16> {
  %s = nn.reduce_max %x {axes = [1]}
  %y = nn.cast %s {to = f16}
  return %y : tensor<3xf16>
}

// CHECK-LABEL: @equal_layers_share_a_kernel(
// CHECK-NOT: linalg.
// CHECK: call @products_0(%{{.*}}, %x, %w, %b)
// CHECK-NOT: linalg.
// CHECK: call @products_0(
// CHECK-NEXT: return
func.func @equal_layers_share_a_kernel(%x: tensor<2x4xf32>, %w: tensor<4x4xf32>, %b: tensor<4xf32>) -> tensor<2x4xf32> {
  %h = nn.fc %x, %w, %b {activation = "relu"}
  %y = nn.fc %h, %w, %b {activation = "relu"}
  return %y : tensor<2x4xf32>
}

// CHECK-LABEL: @sums_straight_into_a_padding(
// CHECK: %[[PADDED:.*]] = memref.alloc() : memref<4x4xf32>
// CHECK: %[[INNER:.*]] = memref.subview %[[PADDED]]
// CHECK-NEXT: call @products_{{.*}}(%[[INNER]],
func.func @sums_straight_into_a_padding(%x: tensor<2x4xf32>, %w: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %zero = nn.constant 0.0 : tensor<f32>
  %h = nn.fc %x, %w {activation = "relu"}
  %y = nn.pad %h, %zero {low = [1, 0], high = [1, 0]}
  return %y : tensor<4x4xf32>
}

// The difference is written over %h, which the product still reads.
// CHECK-LABEL: @keeps_an_epilogue_that_overwrites_a_factor(
// CHECK: call @map_
// CHECK: call @products_
// CHECK-NEXT: call @map_
func.func @keeps_an_epilogue_that_overwrites_a_factor(%x: tensor<2x4xf32>, %w: tensor<4x4xf32>) -> tensor<2x4xf32> {
  %h = nn.neg %x
  %p = nn.matmul %h, %w
  %y = nn.sub %h, %p
  return %y : tensor<2x4xf32>
}

// CHECK-LABEL: @keeps_what_is_on_the_host(
// CHECK: math.sin
func.func @keeps_what_is_on_the_host(%x: tensor<4xf64>) -> tensor<4xf64> {
  %y = nn.sin %x
  return %y : tensor<4xf64>
}

// CHECK: func.func private @products_0({{.*}}) attributes {nw.cpu = "avx2"}
// CHECK: linalg.fill
// CHECK: arith.mulf
// CHECK: arith.maximumf
