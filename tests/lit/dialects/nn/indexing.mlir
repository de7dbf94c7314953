// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @indices_broadcast(
func.func @indices_broadcast(%x: tensor<5x6x4xf32>, %i: tensor<?x1xi64, #nn.sizes<N>>, %j: tensor<2xi32>) {
  // CHECK-NEXT: %read = nn.gather_nd %x, %i, %j : tensor<?x2x4xf32, #nn.sizes<N>>
  %read = nn.gather_nd %x, %i, %j
  // CHECK-NEXT: %added = nn.scatter_nd %x, %read, %i, %j {reduction = "add"} : tensor<5x6x4xf32>
  %added = nn.scatter_nd %x, %read, %i, %j {reduction = "add"}
  return
}
