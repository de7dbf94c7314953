// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @reductions(
func.func @reductions(%x: tensor<?x3x?xf32, #nn.sizes<N, M>>, %b: tensor<2x0xi1>) {
  // CHECK-NEXT: %sum = nn.reduce_sum %x {axes = [1]} : tensor<?x?xf32, #nn.sizes<N, M>>
  %sum = nn.reduce_sum %x {axes = [1]}
  // CHECK-NEXT: %prod = nn.reduce_prod %x {axes = [-1, 0], keep_dims = true} : tensor<1x3x1xf32>
  %prod = nn.reduce_prod %x {axes = [-1, 0], keep_dims = true}
  // CHECK-NEXT: %max = nn.reduce_max %b {axes = [1]} : tensor<2xi1>
  %max = nn.reduce_max %b {axes = [1]}
  // CHECK-NEXT: %min = nn.reduce_min %x {axes = []} : tensor<?x3x?xf32, #nn.sizes<N, M>>
  %min = nn.reduce_min %x {axes = []}
  // CHECK-NEXT: %mean = nn.reduce_mean %x {axes = [0, 1, 2]} : tensor<f32>
  %mean = nn.reduce_mean %x {axes = [0, 1, 2]}
  return
}
