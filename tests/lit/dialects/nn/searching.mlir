// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @searches(
func.func @searches(%x: tensor<?x4xf32, #nn.sizes<N>>) {
  // CHECK-NEXT: %least = nn.top_k %x {k = [min(2, N)], axis = 0, largest = false} : tensor<?x4xi64, #nn.sizes<min(2, N)>>
  %least = nn.top_k %x {k = [min(2, N)], axis = 0, largest = false}
  // CHECK-NEXT: %where = nn.non_zero %x {count = [found]} : tensor<2x?xi64, #nn.sizes<found>>
  %where = nn.non_zero %x {count = [found]}
  // CHECK-NEXT: = nn.unique %x {count = [rows]} : tensor<?xi64, #nn.sizes<rows>>, tensor<?xi64, #nn.sizes<N>>, tensor<?xi64, #nn.sizes<rows>>
  %firsts, %groups, %populations = nn.unique %x {count = [rows]}
  return
}

// CHECK-LABEL: @suppression(
func.func @suppression(%boxes: tensor<1x9x4xf32>, %scores: tensor<1x2x9xf32>, %limit: tensor<i64>, %iou: tensor<f32>) {
  // CHECK-NEXT: %y = nn.non_max_suppression %boxes, %scores, %limit, %iou {count = [kept], centered = true} : tensor<?x3xi64, #nn.sizes<kept>>
  %y = nn.non_max_suppression %boxes, %scores, %limit, %iou {count = [kept], centered = true}
  return
}
