// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @integer_matmul(
func.func @integer_matmul(%a: tensor<2x?x5xui8, #nn.sizes<M>>, %b: tensor<5x3xi8>, %p: tensor<ui8>, %q: tensor<3xi8>) {
  // CHECK-NEXT: %y = nn.integer_matmul %a, %b, %p, %q : tensor<2x?x3xi32, #nn.sizes<M>>
  %y = nn.integer_matmul %a, %b, %p, %q
  return
}

// CHECK-LABEL: @integer_conv(
func.func @integer_conv(%x: tensor<1x4x9xi8>, %w: tensor<6x2x3xui8>, %p: tensor<i8>, %q: tensor<6xui8>) {
  // CHECK-NEXT: %y = nn.integer_conv %x, %w, %p, %q {{.*}} : tensor<1x6x4xi32>
  %y = nn.integer_conv %x, %w, %p, %q {strides = [2], groups = 2}
  return
}

// CHECK-LABEL: @block_matmul(
func.func @block_matmul(%x: tensor<7x32xf32>, %q: tensor<7x16xi8>, %codes: tensor<3x2x8xui8>, %s: tensor<3x2xf16>, %z: tensor<ui8>, %t: tensor<7x2xf32>) {
  // CHECK-NEXT: %y = nn.block_matmul %x, %codes, %s, %z : tensor<7x3xf32>
  %y = nn.block_matmul %x, %codes, %s, %z
  // CHECK-NEXT: %r = nn.block_matmul %q, %codes, %s, %z, %t {bits = 8} : tensor<7x3xf32>
  %r = nn.block_matmul %q, %codes, %s, %z, %t {bits = 8}
  return
}
