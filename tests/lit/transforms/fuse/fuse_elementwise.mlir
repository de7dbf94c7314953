// RUN: netwright-opt %s -p convert-nn-to-linalg,fuse-elementwise | filecheck %s
// RUN: %check-numbers %s convert-nn-to-linalg,fuse-elementwise

// CHECK-LABEL: @chain(
// CHECK-NOT: linalg.yield
// CHECK: %[[Y:.*]] = linalg.generic {{.*}} ins(%x, %b :
// CHECK-NEXT: ^bb0(%[[X:.*]]: f32, %[[B:.*]]: f32, %{{.*}}: f32):
// CHECK-NEXT: %[[S:.*]] = arith.subf %[[X]], %[[B]]
// CHECK-NEXT: %[[E:.*]] = math.exp %[[S]]
// CHECK-NEXT: %[[R:.*]] = arith.divf %[[X]], %[[E]]
// CHECK-NEXT: linalg.yield %[[R]] :
// CHECK-NEXT: }
// CHECK-NEXT: return %[[Y]] :
func.func @chain(%x: tensor<?x3xf32, #nn.sizes<N>>, %b: tensor<3xf32>) -> tensor<?x3xf32, #nn.sizes<N>> {
  %s = nn.sub %x, %b
  %e = nn.exp %s
  %y = nn.div %x, %e
  return %y : tensor<?x3xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @one_producer_read_twice(
// CHECK: ^bb0(%[[X:.*]]: f32, %{{.*}}: f32):
// CHECK-NEXT: %[[E:.*]] = math.exp %[[X]]
// CHECK-NEXT: arith.mulf %[[E]], %[[E]]
func.func @one_producer_read_twice(%x: tensor<3xf32>) -> tensor<3xf32> {
  %e = nn.exp %x
  %y = nn.mul %e, %e
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @transpose_becomes_subscripts(
// CHECK-NOT: linalg.yield
// CHECK: linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d3, d0, d1)>, {{.*}} ins(%x, %w :
// CHECK: linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d2, d0, d1)>, {{.*}} ins(%x :
// CHECK-NEXT: ^bb0(%[[X:.*]]: f32, %{{.*}}: f32):
// CHECK-NEXT: arith.negf %[[X]]
func.func @transpose_becomes_subscripts(%x: tensor<2x2x2xf32>, %w: tensor<2x2xf32>) -> (tensor<2x2x2xf32>, tensor<2x2x2xf32>) {
  %t = nn.transpose %x {perm = [1, 2, 0]}
  %y = nn.matmul %t, %w
  %z = nn.neg %t
  return %y, %z : tensor<2x2x2xf32>, tensor<2x2x2xf32>
}

// CHECK-LABEL: @keeps_a_shared_producer(
// CHECK: %[[E:.*]] = linalg.generic {{.*}} ins(%x :
// CHECK: %[[Y:.*]] = linalg.generic {{.*}} ins(%[[E]] :
// CHECK: return %[[Y]], %[[E]] :
func.func @keeps_a_shared_producer(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %e = nn.exp %x
  %y = nn.neg %e
  return %y, %e : tensor<3xf32>, tensor<3xf32>
}

// CHECK-LABEL: @keeps_work_that_a_broadcast_would_repeat(
// CHECK: %[[E:.*]] = linalg.generic {{.*}} ins(%row :
// CHECK: linalg.generic {{.*}} ins(%x, %[[E]] :
func.func @keeps_work_that_a_broadcast_would_repeat(%x: tensor<2x3xf32>, %row: tensor<3xf32>) -> tensor<2x3xf32> {
  %e = nn.exp %row
  %y = nn.add %x, %e
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @keeps_a_producer_read_in_two_orders(
// CHECK: %[[E:.*]] = linalg.generic {{.*}} ins(%x :
// CHECK: linalg.generic {{.*}} ins(%[[E]], %[[E]] :
func.func @keeps_a_producer_read_in_two_orders(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %e = nn.exp %x
  %t = nn.transpose %e {perm = [1, 0]}
  %y = nn.sub %t, %e
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @keeps_work_around_a_reduction(
// CHECK: %[[E:.*]] = linalg.generic {{.*}} ins(%x :
// CHECK: %[[S:.*]] = linalg.generic {{.*}} ins(%[[E]] :
// CHECK: linalg.generic {{.*}} ins(%[[S]] :
func.func @keeps_work_around_a_reduction(%x: tensor<2x3xf32>) -> tensor<2xf32> {
  %e = nn.exp %x
  %s = nn.reduce_sum %e {axes = [1]}
  %y = nn.neg %s
  return %y : tensor<2xf32>
}

// Nothing else says how many terms the sum has.
// CHECK-LABEL: @keeps_a_broadcast_before_a_reduction(
// CHECK: %[[B:.*]] = linalg.generic {{.*}} ins(%x :
// CHECK: linalg.generic {{.*}} ins(%[[B]] :
func.func @keeps_a_broadcast_before_a_reduction(%x: tensor<2x1xf32>) -> tensor<2xf32> {
  %b = nn.broadcast %x {shape = [2, 3]}
  %y = nn.reduce_sum %b {axes = [1]}
  return %y : tensor<2xf32>
}

// In the other nest, loop 0 is another loop.
// CHECK-LABEL: @keeps_a_producer_that_reads_its_counters(
// CHECK: %[[I:.*]] = linalg.generic
// CHECK: linalg.index 0
// CHECK: linalg.generic {{.*}} ins(%x, %[[I]] :
func.func @keeps_a_producer_that_reads_its_counters(%x: tensor<1x3xi64>) -> tensor<1x3xi64> {
  %i = nn.iota {shape = [3]}
  %y = nn.add %x, %i
  return %y : tensor<1x3xi64>
}

// CHECK-LABEL: @keeps_the_operand_of_a_window(
// CHECK: %[[T:.*]] = linalg.generic {{.*}} ins(%x :
// CHECK: linalg.generic {{.*}} ins(%[[T]], %{{.*}} :
func.func @keeps_the_operand_of_a_window(%x: tensor<1x4x1xf32>) -> tensor<1x1x3xf32> {
  %t = nn.transpose %x {perm = [0, 2, 1]}
  %y = nn.pool1d %t {kind = "max", ksize = [2]}
  return %y : tensor<1x1x3xf32>
}

// CHECK-LABEL: @squares_into_their_sum(
// CHECK: linalg.fill
// CHECK-NEXT: linalg.generic {{.*}} ins(%x :
// CHECK: arith.mulf
// CHECK-NEXT: arith.addf
func.func @squares_into_their_sum(%x: tensor<?x3xf32, #nn.sizes<N>>) -> tensor<?xf32, #nn.sizes<N>> {
  %squares = nn.mul %x, %x
  %y = nn.reduce_sum %squares {axes = [1]}
  return %y : tensor<?xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_sum_of_unknown_length(
// CHECK: arith.mulf
// CHECK-NEXT: linalg.yield
func.func @keeps_a_sum_of_unknown_length(%x: tensor<3x?xf32, #nn.sizes<N>>) -> tensor<3xf32> {
  %squares = nn.mul %x, %x
  %y = nn.reduce_sum %squares {axes = [1]}
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @there_and_back(
// CHECK-NOT: linalg.generic
// CHECK: func.return %x
func.func @there_and_back(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %t = nn.transpose %x {perm = [1, 0]}
  %y = nn.transpose %t {perm = [1, 0]}
  return %y : tensor<2x3xf32>
}
