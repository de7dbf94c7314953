// RUN: netwright-opt %s -p 'select-kernels{places=x86},convert-nn-to-linalg,fuse-elementwise,bufferize,outline-kernels{cpu=avx2},tile-kernels,vectorize' | filecheck %s
// RUN: %check-numbers %s 'select-kernels{places=%here},convert-nn-to-linalg,fuse-elementwise,bufferize,outline-kernels,tile-kernels,vectorize'

// One vector of the right side serves both rows.
// CHECK-LABEL: func.func private @products_0(
// CHECK: scf.for {{.*}} -> (vector<16xf32>, vector<16xf32>)
// CHECK-COUNT-2: memref.load
// CHECK: %[[ROW:.*]] = vector.load {{.*}} vector<16xf32>
// CHECK: vector.fma %{{.*}}, %[[ROW]],
// CHECK: vector.fma %{{.*}}, %[[ROW]],
// CHECK-COUNT-2: vector.store
// CHECK: vector.create_mask
// CHECK: vector.maskedload
// CHECK-COUNT-2: vector.maskedstore
func.func @product(%a: tensor<2x5xf32>, %b: tensor<5x19xf32>) -> tensor<2x19xf32> {
  %y = nn.matmul %a, %b
  return %y : tensor<2x19xf32>
}

// CHECK-LABEL: func.func private @map_0(
// CHECK: simd.cmpf
// CHECK: simd.select
// CHECK: scf.if
// CHECK: vector.maskedstore
func.func @symbolic_length(%x: tensor<?xf32, #nn.sizes<N>>, %y: tensor<?xf32, #nn.sizes<N>>) -> tensor<?xf32, #nn.sizes<N>> {
  %less = nn.less %x, %y
  %z = nn.select %less, %x, %y
  return %z : tensor<?xf32, #nn.sizes<N>>
}

// CHECK-LABEL: func.func private @reduce_0(
// CHECK: vector.reduction <add>
// CHECK: memref.load
func.func @sum(%x: tensor<3x70xf32>) -> tensor<3xf32> {
  %y = nn.reduce_sum %x {axes = [1]}
  return %y : tensor<3xf32>
}

// CHECK-LABEL: func.func private @map_1(
// CHECK-COUNT-8: vector.load {{.*}} vector<8xf32>
// CHECK-COUNT-24: vector.shuffle
// CHECK-COUNT-8: vector.store
// CHECK: memref.store
func.func @transpose(%x: tensor<20x30xf32>) -> tensor<30x20xf32> {
  %y = nn.transpose %x {perm = [1, 0]}
  return %y : tensor<30x20xf32>
}

// CHECK-LABEL: func.func private @map_2(
// CHECK-NOT: vector.
func.func @keeps_a_narrow_transpose_scalar(%x: tensor<3x30xf32>) -> tensor<30x3xf32> {
  %y = nn.transpose %x {perm = [1, 0]}
  return %y : tensor<30x3xf32>
}
