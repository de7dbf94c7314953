// RUN: netwright-opt %s -p convert-nn-to-linalg | filecheck %s --check-prefix=HOST
// RUN: netwright-opt %s -p 'select-kernels{places=x86/any/nhwc,host},convert-nn-to-linalg' | filecheck %s
// RUN: netwright-opt %s -p 'select-kernels{places=arm,host},convert-nn-to-linalg' | filecheck %s --check-prefix=ARM
// RUN: %check-numbers %s convert-nn-to-linalg lower lower-to-loops 'lower{places=%here,host}'

// tests/native/test_quantized.py checks many more forms, on each kind of CPU.
// HOST-NOT: simd
// ARM-LABEL: @bytes_in_words(
// ARM: arith.xori
// ARM: "simd.dot"({{.*}}) <{signed}>
// CHECK-LABEL: @bytes_in_words(
// CHECK-SAME: tensor<2x3xi32>
// CHECK-NOT: arith.xori
// CHECK: "simd.words"({{.*}}) : (tensor<?x8xi8>) -> tensor<?x2xi32>
// CHECK: "simd.dot"({{[^<]*}}) : (i32, i32, i32) -> i32
func.func @bytes_in_words(%x: tensor<?x6xui8, #nn.sizes<M>>, %p: tensor<ui8>) -> tensor<?x3xi32, #nn.sizes<M>> {
  %w = nn.constant [[-7, 3, 65], [115, -120, -92], [82, 114, -65], [-49, 94, -20], [-59, 83, -63], [-24, 36, 12]] : tensor<6x3xi8>
  %q = nn.constant 0 : tensor<i8>
  %y = nn.integer_matmul %x, %w, %p, %q
  return %y : tensor<?x3xi32, #nn.sizes<M>>
}

// The weights do not fit in an i8 without their zero points, so the windows are summed too.
// CHECK-LABEL: @convolution(
// CHECK: "simd.dot"({{[^<]*}}) :
// CHECK: "simd.dot"({{.*}}) <{small}>
func.func @convolution(%x: tensor<1x3x7xi8>) -> tensor<1x2x7xi32> {
  %w = nn.constant [[[21, 7, 221], [192, 214, 137], [209, 84, 115]], [[201, 31, 77], [31, 116, 250], [34, 98, 103]]] : tensor<2x3x3xui8>
  %p = nn.constant -7 : tensor<i8>
  %q = nn.constant [3, 250] : tensor<2xui8>
  %y = nn.integer_conv %x, %w, %p, %q {pads = [1, 1]}
  return %y : tensor<1x2x7xi32>
}

// A step reads two words of codes and a scale.
// CHECK-LABEL: @blocks(
// CHECK-SAME: tensor<2x1x3x3xi32>
// CHECK-COUNT-16: arith.sitofp
// CHECK-COUNT-4: simd.dot
// CHECK-NOT: simd.dot
func.func @blocks(%x: tensor<2x32xf32>, %rounded: tensor<2x32xi8>, %t: tensor<2x2xf32>) -> (tensor<2x3xf32>, tensor<2x3xf32>) {
  %codes = nn.constant [[[231, 52, 128, 67, 5, 192, 15, 71], [127, 124, 29, 251, 191, 246, 23, 185]], [[75, 138, 236, 70, 185, 41, 82, 248], [107, 132, 74, 29, 108, 159, 116, 198]], [[92, 156, 197, 234, 109, 10, 183, 135], [223, 117, 94, 15, 117, 164, 197, 218]]] : tensor<3x2x8xui8>
  %s = nn.constant [[0.02734375, 0.0703125], [0.09375, 0.03125], [0.0390625, 0.09765625]] : tensor<3x2xf32>
  %z = nn.constant 8 : tensor<ui8>
  %y = nn.block_matmul %x, %codes, %s, %z
  %r = nn.block_matmul %rounded, %codes, %s, %z, %t
  return %y, %r : tensor<2x3xf32>, tensor<2x3xf32>
}

// CHECK-LABEL: @packs_weights_that_vary_in_each_run(
// CHECK: arith.shli
// CHECK: simd.dot
// CHECK: return
func.func @packs_weights_that_vary_in_each_run(%x: tensor<2x4xui8>, %w: tensor<4x3xi8>, %p: tensor<2x1xui8>, %q: tensor<3xi8>) -> tensor<2x3xi32> {
  %y = nn.integer_matmul %x, %w, %p, %q
  return %y : tensor<2x3xi32>
}
