// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @recurrences(
func.func @recurrences(%x: tensor<?x3x3xf32, #nn.sizes<N>>) {
  // CHECK-NEXT: %products = nn.cumulative %x {axis = 1, reduction = "mul"} : tensor<?x3x3xf32, #nn.sizes<N>>
  %products = nn.cumulative %x {axis = 1, reduction = "mul"}
  // CHECK-NEXT: %volumes = nn.determinant %x : tensor<?xf32, #nn.sizes<N>>
  %volumes = nn.determinant %x
  return
}
