// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @sources(
func.func @sources(%x: tensor<?x3xf32, #nn.sizes<N>>, %s: tensor<f32>) {
  // CHECK-NEXT: %constant = nn.constant [1.5, -2.0] : tensor<2xf32>
  %constant = nn.constant [1.5, -2.0] : tensor<2xf32>
  // CHECK-NEXT: %sizes = nn.sizes {values = [N, 2*N + 1, -1]} : tensor<3xi64>
  %sizes = nn.sizes {values = [N, 2*N + 1, -1]}
  // CHECK-NEXT: %size = nn.sizes {values = [N], scalar = true} : tensor<i64>
  %size = nn.sizes {values = [N], scalar = true}
  // CHECK-NEXT: %shape = nn.shape %x : tensor<2xi64>
  %shape = nn.shape %x
  // CHECK-NEXT: %no_axes = nn.shape %s : tensor<0xi64>
  %no_axes = nn.shape %s
  // CHECK-NEXT: %iota = nn.iota {shape = [2, N]} : tensor<2x?xi64, #nn.sizes<N>>
  %iota = nn.iota {shape = [2, N]}
  return
}
