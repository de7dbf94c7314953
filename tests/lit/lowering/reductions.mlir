// RUN: netwright-opt %s -p convert-nn-to-linalg | filecheck %s
// RUN: %check-numbers %s convert-nn-to-linalg lower lower-to-loops

// CHECK-LABEL: @sum(
// CHECK: %[[ZERO:.*]] = arith.constant 0.0
// CHECK: %[[START:.*]] = linalg.fill ins(%[[ZERO]] : f32)
// CHECK-NEXT: %[[Y:.*]] = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d1, d0, d2)>, affine_map<(d0, d1, d2) -> (d0)>], iterator_types = ["parallel", "reduction", "reduction"]
// CHECK-SAME: ins(%x : {{.*}}) outs(%[[START]] : tensor<3xf32>)
// CHECK-NEXT: ^bb0(%[[X:.*]]: f32, %[[TOTAL:.*]]: f32):
// CHECK-NEXT: %[[R:.*]] = arith.addf %[[TOTAL]], %[[X]]
// CHECK-NEXT: linalg.yield %[[R]] :
// CHECK: return %[[Y]] :
func.func @sum(%x: tensor<?x3x?xf32, #nn.sizes<N, M>>) -> tensor<3xf32> {
  %y = nn.reduce_sum %x {axes = [-1, 0]}
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @neutral_elements(
// CHECK: arith.constant -128 : i8
// CHECK-NEXT: arith.constant -1 : i8
// CHECK: arith.maxsi
// CHECK: arith.minui
// CHECK: arith.maxui
// CHECK: arith.muli
// CHECK: arith.ori
// CHECK: arith.andi
func.func @neutral_elements(%b: tensor<2x3xi1>) -> (tensor<2xi8>, tensor<2x1xui8>, tensor<ui8>, tensor<2xi8>, tensor<3xi1>, tensor<3xi1>) {
  %i = nn.constant [[-5, -100], [100, 3]] : tensor<2x2xi8>
  %u = nn.constant [[200, 130], [5, 255]] : tensor<2x2xui8>
  %largest = nn.reduce_max %i {axes = [1]}
  %smallest = nn.reduce_min %u {axes = [1], keep_dims = true}
  %top = nn.reduce_max %u {axes = [0, 1]}
  %wrapped = nn.reduce_prod %i {axes = [0]}
  %any = nn.reduce_max %b {axes = [0]}
  %all = nn.reduce_min %b {axes = [0]}
  return %largest, %smallest, %top, %wrapped, %any, %all
    : tensor<2xi8>, tensor<2x1xui8>, tensor<ui8>, tensor<2xi8>, tensor<3xi1>, tensor<3xi1>
}

// CHECK-LABEL: @nothing_to_combine(
// CHECK-NOT: "reduction"
// CHECK: return
func.func @nothing_to_combine(%x: tensor<2x1xf64>, %s: tensor<f64>) -> (tensor<2xf64>, tensor<2x1xf64>, tensor<f64>) {
  %unit = nn.reduce_prod %x {axes = [1]}
  %no_axes = nn.reduce_max %x {axes = []}
  %scalar = nn.reduce_mean %s {axes = []}
  return %unit, %no_axes, %scalar : tensor<2xf64>, tensor<2x1xf64>, tensor<f64>
}

// CHECK-LABEL: @empty_axes(
// CHECK-NOT: linalg.generic
// CHECK: return
func.func @empty_axes(%x: tensor<2x0xf32>, %w: tensor<0x3xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<0xf32>, tensor<2x3xf32>) {
  %prod = nn.reduce_prod %x {axes = [1]}
  %min = nn.reduce_min %x {axes = [1]}
  %none = nn.reduce_max %x {axes = [0]}
  %zeros = nn.matmul %x, %w
  return %prod, %min, %none, %zeros : tensor<2xf32>, tensor<2xf32>, tensor<0xf32>, tensor<2x3xf32>
}

// CHECK-LABEL: @mean_over_a_symbolic_size(
// CHECK: %[[N:.*]] = tensor.dim %x,
// CHECK: arith.index_cast %[[N]] : index to i64
// CHECK: arith.sitofp
// CHECK: arith.divf
func.func @mean_over_a_symbolic_size(%x: tensor<?x2xf32, #nn.sizes<N>>) -> tensor<1x2xf32> {
  %y = nn.reduce_mean %x {axes = [0], keep_dims = true}
  return %y : tensor<1x2xf32>
}

// CHECK-LABEL: @matmul_with_batches(
// CHECK: linalg.fill
// CHECK-NEXT: %[[Y:.*]] = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d0, 0, d2, d4)>, affine_map<(d0, d1, d2, d3, d4) -> (d1, d4, d3)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3)>]
// CHECK-SAME: ins(%a, %b :
// CHECK-NEXT: ^bb0(%[[A:.*]]: f32, %[[B:.*]]: f32, %[[TOTAL:.*]]: f32):
// CHECK-NEXT: %[[P:.*]] = arith.mulf %[[A]], %[[B]]
// CHECK-NEXT: arith.addf %[[TOTAL]], %[[P]]
// CHECK: return %[[Y]] :
func.func @matmul_with_batches(%a: tensor<?x1x2x3xf32, #nn.sizes<N>>, %b: tensor<2x3x2xf32>) -> tensor<?x2x2x2xf32, #nn.sizes<N>> {
  %y = nn.matmul %a, %b
  return %y : tensor<?x2x2x2xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @matmul_of_thin_matrices(
// CHECK: arith.muli
func.func @matmul_of_thin_matrices(%row: tensor<1x3xf64>, %column: tensor<3x1xf64>, %square: tensor<?x?xf64, #nn.sizes<K, K>>, %h: tensor<2x2xf16>)
    -> (tensor<2x2xui8>, tensor<1x1xf64>, tensor<3x3xf64>, tensor<?x?xf64, #nn.sizes<K, K>>, tensor<2x2xf16>) {
  %u = nn.constant [[200, 3], [7, 255]] : tensor<2x2xui8>
  %wrapped = nn.matmul %u, %u
  %inner = nn.matmul %row, %column
  %outer = nn.matmul %column, %row
  %squared = nn.matmul %square, %square
  %halves = nn.matmul %h, %h
  return %wrapped, %inner, %outer, %squared, %halves
    : tensor<2x2xui8>, tensor<1x1xf64>, tensor<3x3xf64>, tensor<?x?xf64, #nn.sizes<K, K>>, tensor<2x2xf16>
}

// CHECK-LABEL: @depths_are_guarded(
// CHECK: cf.assert %{{.*}}, "the compiled code needs L == K"
func.func @depths_are_guarded(%a: tensor<2x?xf32, #nn.sizes<K>>, %b: tensor<?x2xf32, #nn.sizes<L>>) -> tensor<2x2xf32> {
  %y = nn.matmul %a, %b
  return %y : tensor<2x2xf32>
}
