// RUN: netwright-opt %s -p optimize,lower | filecheck %s
// RUN: %check-numbers %s optimize,lower

// CHECK-LABEL: @classifier(%x: memref<?x1x4xf32>
// CHECK-NOT: nn.
// CHECK: %[[ARENA:.*]] = memref.alloc({{.*}} : memref<?xi8>
// CHECK: memref.view %[[ARENA]]
// CHECK: linalg.generic
// CHECK: %[[Y:.*]] = memref.alloc({{.*}}) : memref<?x2xf32>
// CHECK: arith.addf
// CHECK: memref.dealloc %[[ARENA]]
// CHECK: arith.addf
// CHECK-NEXT: arith.constant 0.0
// CHECK-NEXT: arith.maximumf
// CHECK: return %[[Y]] :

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
