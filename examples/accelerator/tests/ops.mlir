// RUN: netwright-opt %s | netwright-opt | filecheck %s

// CHECK: mxu.pack %x {batch = 1} : !mxu.tiles<tensor<2x?x4xf16, #nn.sizes<N>>, 1 : i64>
// CHECK: mxu.matmul {{.*}} : !mxu.tiles<tensor<2x?x3xf16, #nn.sizes<N>>, 1 : i64>
func.func @a_batch_broadcasts(%x: tensor<2x?x4xf16, #nn.sizes<N>>, %w: tensor<4x3xf16>) -> tensor<2x?x3xf16, #nn.sizes<N>> {
  %lhs = mxu.pack %x {batch = 1}
  %rhs = mxu.pack %w
  %product = mxu.matmul %lhs, %rhs {block = 1}
  %y = mxu.unpack %product
  return %y : tensor<2x?x3xf16, #nn.sizes<N>>
}
