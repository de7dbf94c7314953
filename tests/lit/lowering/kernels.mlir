// RUN: netwright-opt %s -p convert-nn-to-linalg | filecheck %s
// RUN: %check-numbers %s convert-nn-to-linalg lower lower-to-loops

// CHECK-LABEL: @gather_and_scatter(
// CHECK: %[[READ:.*]] = func.call @gather_nd(%x, %i, %i)
// CHECK: func.call @scatter_nd(%x, %[[READ]], %i, %i) {{.*}}reduction = "add"
func.func @gather_and_scatter(%x: tensor<2x3x4xui8>, %i: tensor<?xi64, #nn.sizes<N>>) -> tensor<2x3x4xui8> {
  %read = nn.gather_nd %x, %i, %i
  %y = nn.scatter_nd %x, %read, %i, %i {reduction = "add"}
  return %y : tensor<2x3x4xui8>
}

// CHECK-LABEL: @top_k_fills_an_array_of_k(
// CHECK: %[[OUT:.*]] = tensor.empty(%{{.*}}) : tensor<?x3xi64>
// CHECK: func.call @top_k(%{{.*}}, %[[OUT]])
func.func @top_k_fills_an_array_of_k(%x: tensor<?x3xf16, #nn.sizes<N>>) -> tensor<?x3xi64, #nn.sizes<min(2, N)>> {
  %y = nn.top_k %x {k = [min(2, N)], axis = 0}
  return %y : tensor<?x3xi64, #nn.sizes<min(2, N)>>
}

// CHECK-LABEL: @recurrences(
// CHECK: %[[SUMS:.*]] = func.call @cumulative(%x)
// CHECK: func.call @determinant(%[[SUMS]])
func.func @recurrences(%x: tensor<?x3x3xf32, #nn.sizes<N>>) -> tensor<?xf32, #nn.sizes<N>> {
  %sums = nn.cumulative %x {axis = 0}
  %y = nn.determinant %sums
  return %y : tensor<?xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @equal_entries(
// CHECK: func.call @unique(%x)
func.func @equal_entries(%x: tensor<?xi32, #nn.sizes<N>>) -> (tensor<?xi64, #nn.sizes<N>>, tensor<?xi64, #nn.sizes<n>>) {
  %firsts, %groups, %populations = nn.unique %x {count = [n], ascending = false}
  return %groups, %populations : tensor<?xi64, #nn.sizes<N>>, tensor<?xi64, #nn.sizes<n>>
}

// CHECK-LABEL: @suppression(
// CHECK: func.call @non_max_suppression(%boxes, %scores,
func.func @suppression(%boxes: tensor<1x9x4xf32>, %scores: tensor<1x2x9xf32>) -> tensor<?x3xi64, #nn.sizes<n>> {
  %limit = nn.constant 5 : tensor<i64>
  %iou = nn.constant 0.25 : tensor<f32>
  %y = nn.non_max_suppression %boxes, %scores, %limit, %iou {count = [n]}
  return %y : tensor<?x3xi64, #nn.sizes<n>>
}

// No version for the inputs' sizes could settle whether n is 1, so there is no guard.
// CHECK-LABEL: @a_size_from_data_may_broadcast(
// CHECK: %[[WHERE:.*]] = func.call @non_zero(%x)
// CHECK-NOT: cf.assert
// CHECK: func.call @stretch(%[[WHERE]],
func.func @a_size_from_data_may_broadcast(%x: tensor<1xf32>) -> tensor<1x3xi64> {
  %where = nn.non_zero %x {count = [n]}
  %y = nn.broadcast %where {shape = [1, 3]}
  return %y : tensor<1x3xi64>
}
