// RUN: netwright-opt %s -p lower-to-loops | filecheck %s
// RUN: %check-numbers %s lower-to-loops

// CHECK-LABEL: @dense(%x: memref<?x3xf32>
// CHECK-NOT: linalg.
// CHECK: scf.for
// CHECK: memref.load %x[
// CHECK-NOT: linalg.
// CHECK: return
func.func @dense(%x: tensor<?x3xf32, #nn.sizes<N>>) -> tensor<?x2xf32, #nn.sizes<N>> {
  %w = nn.constant [[1.0, -4.0], [2.0, -5.0], [3.0, -6.0]] : tensor<3x2xf32>
  %p = nn.matmul %x, %w
  %y = nn.relu %p
  return %y : tensor<?x2xf32, #nn.sizes<N>>
}
