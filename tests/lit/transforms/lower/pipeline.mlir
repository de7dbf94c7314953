// RUN: netwright-opt %s -p optimize,lower | filecheck %s --check-prefix=LOWER
// RUN: netwright-opt %s -p optimize,lower-to-loops | filecheck %s --check-prefix=LOOPS
// RUN: %check-numbers %s optimize,lower optimize,lower-to-loops

// LOWER-LABEL: @classifier(%x: memref<?x1x4xf32>
// LOWER-NOT: nn.
// LOWER: %[[ARENA:.*]] = memref.alloc({{.*}} : memref<?xi8>
// LOWER: memref.view %[[ARENA]]
// LOWER: linalg.generic
// LOWER: %[[Y:.*]] = memref.alloc({{.*}}) : memref<?x2xf32>
// LOWER: arith.addf
// LOWER: memref.dealloc %[[ARENA]]
// LOWER: arith.addf
// LOWER-NEXT: arith.constant 0.0
// LOWER-NEXT: arith.maximumf
// LOWER: return %[[Y]] :

// LOOPS-LABEL: @classifier(%x: memref<?x1x4xf32>
// LOOPS-NOT: linalg.
// LOOPS: scf.for
// LOOPS: memref.load %x[
// LOOPS-NOT: linalg.
// LOOPS: return

func.func @classifier(%x: tensor<?x1x4xf32, #nn.sizes<N>>) -> tensor<?x2xf32, #nn.sizes<N>> {
  %k = nn.constant 1.5 : tensor<1x1x2xf32>
  %two = nn.constant 2.0 : tensor<1xf32>
  %four = nn.mul %two, %two
  %c = nn.conv %x, %k
  %n = nn.batch_norm %c, %four, %four, %four, %four {epsilon = 0.0}
  %dead = nn.exp %n
  %flat = nn.reshape %n {shape = [0, -1]}
  %rows = nn.constant [[1.0, 2.0, 3.0], [-4.0, -5.0, -6.0]] : tensor<2x3xf32>
  %w = nn.transpose %rows {perm = [1, 0]}
  %b = nn.constant [0.5, -0.5] : tensor<2xf32>
  %p = nn.matmul %flat, %w
  %a = nn.add %b, %p
  %y = nn.relu %a
  return %y : tensor<?x2xf32, #nn.sizes<N>>
}
