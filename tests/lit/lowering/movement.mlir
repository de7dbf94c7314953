// RUN: netwright-opt %s -p convert-nn-to-linalg | filecheck %s
// RUN: %check-numbers %s convert-nn-to-linalg lower lower-to-loops

// CHECK-LABEL: @transpose(
// CHECK: linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d2, d0, d1)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>]
// CHECK-SAME: ins(%x : {{.*}}) outs(%{{.*}} : tensor<2x3x?xf32>)
func.func @transpose(%x: tensor<?x2x3xf32, #nn.sizes<N>>) -> tensor<2x3x?xf32, #nn.sizes<N>> {
  %y = nn.transpose %x {perm = [1, 2, 0]}
  return %y : tensor<2x3x?xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @reshape_goes_through_one_axis(
// CHECK: %[[N:.*]] = tensor.dim %x,
// CHECK: %[[FLAT:.*]] = tensor.collapse_shape %x {{.*}} into tensor<?xi1>
// CHECK-NEXT: %[[Y:.*]] = tensor.expand_shape %[[FLAT]] {{.*}} output_shape [2, %[[N]], 3]
// CHECK-NEXT: return %[[Y]] :
func.func @reshape_goes_through_one_axis(%x: tensor<?x6xi1, #nn.sizes<N>>) -> tensor<2x?x3xi1, #nn.sizes<N>> {
  %y = nn.reshape %x {shape = [2, -1, 3]}
  return %y : tensor<2x?x3xi1, #nn.sizes<N>>
}

// CHECK-LABEL: @reshapes_at_the_edges(
// CHECK: cf.assert %{{.*}}, "the compiled code needs N == 1"
func.func @reshapes_at_the_edges(%s: tensor<f32>, %one: tensor<1x1xf32>, %none: tensor<2x0xf32>, %n: tensor<?xf32, #nn.sizes<N>>)
    -> (tensor<1x1xf32>, tensor<f32>, tensor<0x3xf32>, tensor<f32>, tensor<?xf32, #nn.sizes<N>>) {
  %up = nn.reshape %s {shape = [1, 1]}
  %down = nn.reshape %one {shape = []}
  %empty = nn.reshape %none {shape = [0, 3], allow_zero = true}
  %single = nn.reshape %n {shape = []}
  %unknown = nn.reshape %s {shape = [N], allow_zero = true}
  return %up, %down, %empty, %single, %unknown : tensor<1x1xf32>, tensor<f32>, tensor<0x3xf32>, tensor<f32>, tensor<?xf32, #nn.sizes<N>>
}

// At M = 0 the first entry would copy N.
// CHECK-LABEL: @reshape_guards_a_symbolic_zero(
// CHECK: cf.assert %{{.*}}, "the compiled code needs M != 0"
func.func @reshape_guards_a_symbolic_zero(%x: tensor<?x?xf32, #nn.sizes<N, M>>) -> tensor<?x?xf32, #nn.sizes<M, N>> {
  %y = nn.reshape %x {shape = [M, N]}
  return %y : tensor<?x?xf32, #nn.sizes<M, N>>
}

// CHECK-LABEL: @broadcasts(
// CHECK: cf.assert %{{.*}}, "the compiled code needs N == 2"
// CHECK: indexing_maps = [affine_map<(d0, d1, d2) -> (d1, 0)>,
func.func @broadcasts(%x: tensor<2x1xui16>, %s: tensor<f16>, %n: tensor<?xf32, #nn.sizes<N>>)
    -> (tensor<?x2x3xui16, #nn.sizes<N>>, tensor<?xf16, #nn.sizes<N>>, tensor<3x2xf32>) {
  %a = nn.broadcast %x {shape = [N, 2, 3]}
  %b = nn.broadcast %s {shape = [N]}
  %c = nn.broadcast %n {shape = [3, 2]}
  return %a, %b, %c : tensor<?x2x3xui16, #nn.sizes<N>>, tensor<?xf16, #nn.sizes<N>>, tensor<3x2xf32>
}

// CHECK-LABEL: @slices(
// CHECK: %[[N:.*]] = tensor.dim %x,
// CHECK: %[[BACK:.*]] = tensor.extract_slice %x[0, 4] [%[[N]], 3] [1, -2]
// CHECK: tensor.extract_slice %[[BACK]][
func.func @slices(%x: tensor<?x5xf32, #nn.sizes<N>>, %s: tensor<f32>)
    -> (tensor<?x3xf32, #nn.sizes<N>>, tensor<?xf32, #nn.sizes<2*N>>, tensor<?x0xf32, #nn.sizes<N>>, tensor<f32>) {
  %back = nn.slice %x {starts = [0, 4], sizes = [N, 3], steps = [1, -2]}
  %again = nn.slice %back {starts = [N - 1, 1], sizes = [N, 2], steps = [-1, -1]}
  %flat = nn.reshape %again {shape = [-1]}
  %empty = nn.slice %x {starts = [0, 5], sizes = [N, 0]}
  %scalar = nn.slice %s {starts = [], sizes = []}
  return %back, %flat, %empty, %scalar
    : tensor<?x3xf32, #nn.sizes<N>>, tensor<?xf32, #nn.sizes<2*N>>, tensor<?x0xf32, #nn.sizes<N>>, tensor<f32>
}

// CHECK-LABEL: @slice_guards_its_end(
// CHECK: cf.assert %{{.*}}, "the compiled code needs N - 1 >= 3"
// CHECK: tensor.extract_slice %x[1] [2] [2]
func.func @slice_guards_its_end(%x: tensor<?xf32, #nn.sizes<N>>) -> tensor<2xf32> {
  %y = nn.slice %x {starts = [1], sizes = [2], steps = [2]}
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @concat(
// CHECK: %[[N:.*]] = tensor.dim %a,
// CHECK: cf.assert %{{.*}}, "the compiled code needs M == 2"
// CHECK: %[[E:.*]] = tensor.empty(
// CHECK-NEXT: %[[FIRST:.*]] = tensor.insert_slice %a into %[[E]][0, 0] [2, %[[N]]] [1, 1]
// CHECK-NEXT: %[[Y:.*]] = tensor.insert_slice %b into %[[FIRST]][0, %[[N]]] [%{{.*}}, 3] [1, 1]
// CHECK-NEXT: return %[[Y]] :
func.func @concat(%a: tensor<2x?xf64, #nn.sizes<N>>, %none: tensor<2x0xf64>, %b: tensor<?x3xf64, #nn.sizes<M>>)
    -> tensor<2x?xf64, #nn.sizes<N + 3>> {
  %y = nn.concat %a, %none, %b {axis = 1}
  return %y : tensor<2x?xf64, #nn.sizes<N + 3>>
}

// CHECK-LABEL: @pads(
// CHECK: %[[N:.*]] = tensor.dim %x,
// CHECK: %[[FULL:.*]] = linalg.generic {{.*}} ins(%v : tensor<f32>)
// CHECK: tensor.insert_slice %x into %[[FULL]][1, %[[N]]] [%[[N]], 2] [1, 1]
func.func @pads(%x: tensor<?x2xf32, #nn.sizes<N>>, %v: tensor<f32>, %none: tensor<0xf32>)
    -> (tensor<?x?xf32, #nn.sizes<N + 1, N + 3>>, tensor<2xf32>, tensor<f32>) {
  %y = nn.pad %x, %v {low = [1, N], high = [0, 1]}
  %filled = nn.pad %none, %v {low = [1], high = [1]}
  %scalar = nn.pad %v, %v {low = [], high = []}
  return %y, %filled, %scalar : tensor<?x?xf32, #nn.sizes<N + 1, N + 3>>, tensor<2xf32>, tensor<f32>
}

// CHECK-LABEL: @sources(
// CHECK: %[[I:.*]] = linalg.index 0
// CHECK-NEXT: arith.index_cast %[[I]] : index to i64
func.func @sources(%x: tensor<?x?xf32, #nn.sizes<N, M>>, %s: tensor<f32>)
    -> (tensor<?x2xi64, #nn.sizes<N>>, tensor<i64>, tensor<0xi64>, tensor<2xi64>, tensor<0xi64>, tensor<4xi64>, tensor<i64>) {
  %iota = nn.iota {shape = [N, 2]}
  %zero = nn.iota {shape = []}
  %none = nn.iota {shape = [0]}
  %shape = nn.shape %x
  %no_axes = nn.shape %s
  %sizes = nn.sizes {values = [floordiv(N - 4, 2), min(N, M), max(N, 3), -1]}
  %size = nn.sizes {values = [broadcast(N, min(N, 1)) + N*M], scalar = true}
  return %iota, %zero, %none, %shape, %no_axes, %sizes, %size
    : tensor<?x2xi64, #nn.sizes<N>>, tensor<i64>, tensor<0xi64>, tensor<2xi64>, tensor<0xi64>, tensor<4xi64>, tensor<i64>
}

// CHECK-LABEL: @gather_calls_a_kernel(
// CHECK: %[[AXIS:.*]] = arith.constant 1 : index
// CHECK: %[[E:.*]] = tensor.empty(%{{.*}}) : tensor<2x?xf32>
// CHECK-NEXT: %[[Y:.*]] = func.call @gather(%table, %i, %[[AXIS]], %[[E]])
// CHECK: return %[[Y]],
// CHECK: func.func private @gather({{.*}} attributes {nw.kernel = "gather"}
func.func @gather_calls_a_kernel(%table: tensor<2x3xf32>, %i: tensor<?xi32, #nn.sizes<N>>, %s: tensor<i8>, %none: tensor<0xi64>)
    -> (tensor<2x?xf32, #nn.sizes<N>>, tensor<2x2x3xf32>, tensor<f32>, tensor<0x3xf32>) {
  %y = nn.gather %table, %i {axis = 1}
  %back = nn.constant [[-1, 0], [-2, 1]] : tensor<2x2xi64>
  %rows = nn.gather %table, %back
  %row = nn.gather %table, %s
  %element = nn.gather %row, %s
  %empty = nn.gather %table, %none
  return %y, %rows, %element, %empty : tensor<2x?xf32, #nn.sizes<N>>, tensor<2x2x3xf32>, tensor<f32>, tensor<0x3xf32>
}
