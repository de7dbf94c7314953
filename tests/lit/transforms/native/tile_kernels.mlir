// RUN: netwright-opt %s -p 'select-kernels{places=x86},convert-nn-to-linalg,fuse-elementwise,bufferize,pack-operands{cpu=avx2},outline-kernels{cpu=avx2},tile-kernels' | filecheck %s
// RUN: netwright-opt %s -p 'select-kernels{places=x86},convert-nn-to-linalg,fuse-elementwise,bufferize,pack-operands{cpu=avx512},outline-kernels{cpu=avx512},tile-kernels' | filecheck %s --check-prefix=WIDE
// RUN: %check-numbers %s 'select-kernels{places=%here},convert-nn-to-linalg,fuse-elementwise,bufferize,pack-operands,outline-kernels,tile-kernels'

// The sum stays in a value, and the epilogue follows it before the one store.
// CHECK-LABEL: func.func private @products_0(
// CHECK: cf.assert
// CHECK: scf.parallel
// CHECK: scf.parallel
// CHECK: %[[SUM:.*]] = scf.for {{.*}} iter_args
// CHECK: math.fma
// CHECK: %[[BIASED:.*]] = arith.addf %[[SUM]],
// CHECK: memref.store %[[BIASED]],
// CHECK: nw.tile = array<i64: 6, 16>
// WIDE: nw.tile = array<i64: 8, 32>
func.func @product(%x: tensor<?x5xf32, #nn.sizes<N>>, %w: tensor<5x20xf32>, %b: tensor<20xf32>) -> tensor<?x20xf32, #nn.sizes<N>> {
  %y = nn.fc %x, %w, %b
  return %y : tensor<?x20xf32, #nn.sizes<N>>
}

// Ten rows are two tiles of five. Weights that outgrow the cache are fetched ahead.
// CHECK-LABEL: func.func private @products_1(
// CHECK: simd.prefetch
// CHECK: nw.tile = array<i64: 5, 16>
func.func @large_weights(%x: tensor<10x300xf32>) -> tensor<10x200xf32> {
  %w = nn.constant 0.5 : tensor<300x200xf32>
  %y = nn.matmul %x, %w
  return %y : tensor<10x200xf32>
}

// Rows of unknown number end in shorter tiles.
// CHECK-LABEL: func.func private @products_2(
// CHECK: nw.tile = array<i64: 6, 16>
// CHECK: nw.tile = array<i64: 4, 16>
func.func @short_tiles(%x: tensor<?x300xf32, #nn.sizes<N>>) -> tensor<?x200xf32, #nn.sizes<N>> {
  %w = nn.constant 0.5 : tensor<300x200xf32>
  %y = nn.matmul %x, %w
  return %y : tensor<?x200xf32, #nn.sizes<N>>
}

// CHECK-LABEL: func.func private @reduce_0(
// CHECK: scf.reduce(%{{.*}} : f32)
// CHECK: arith.maximumf
// CHECK: nw.tile = array<i64: 1, 32>
func.func @across_lanes(%x: tensor<3x?xf32, #nn.sizes<N>>) -> tensor<3xf32> {
  %y = nn.reduce_max %x {axes = [1]}
  return %y : tensor<3xf32>
}

// Three loops become one of 105 steps.
// CHECK-LABEL: func.func private @map_0(
// CHECK: arith.constant 105 : index
// CHECK-NOT: arith.divui
func.func @loops_merge(%x: tensor<3x5x7xf32>) -> tensor<3x5x7xf32> {
  %y = nn.neg %x
  return %y : tensor<3x5x7xf32>
}
