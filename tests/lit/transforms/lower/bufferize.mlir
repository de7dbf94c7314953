// RUN: netwright-opt %s -p convert-nn-to-linalg,bufferize | filecheck %s
// RUN: %check-numbers %s convert-nn-to-linalg,bufferize

// CHECK-LABEL: @in_place_but_never_in_an_argument(
// CHECK-SAME: %x: memref<?xf32>
// CHECK: %[[N:.*]] = memref.dim %x,
// CHECK-NEXT: %[[B:.*]] = memref.alloc(%[[N]]) : memref<?xf32>
// CHECK-NEXT: linalg.generic {{.*}} ins(%x : {{.*}}) outs(%[[B]] :
// CHECK-NOT: memref.alloc
// CHECK: linalg.generic {{.*}} ins(%x, %[[B]] : {{.*}}) outs(%[[B]] :
// CHECK: return %[[B]] :
func.func @in_place_but_never_in_an_argument(%x: tensor<?xf32, #nn.sizes<N>>) -> tensor<?xf32, #nn.sizes<N>> {
  %e = nn.exp %x
  %y = nn.sub %x, %e
  return %y : tensor<?xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_an_operand_that_is_read_later(
// CHECK: %[[E:.*]] = memref.alloc()
// CHECK: %[[N:.*]] = memref.alloc()
// CHECK-NEXT: linalg.generic {{.*}} ins(%[[E]] : {{.*}}) outs(%[[N]] :
// CHECK: linalg.generic {{.*}} ins(%[[N]], %[[E]] : {{.*}}) outs(%[[N]] :
func.func @keeps_an_operand_that_is_read_later(%x: tensor<3xf32>) -> tensor<3xf32> {
  %e = nn.exp %x
  %n = nn.neg %e
  %y = nn.sub %n, %e
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @keeps_an_operand_whose_view_is_read_later(
// CHECK: %[[E:.*]] = memref.alloc()
// CHECK: %[[V:.*]] = memref.collapse_shape %[[E]]
// CHECK-NEXT: %[[N:.*]] = memref.alloc()
// CHECK-NEXT: linalg.generic {{.*}} ins(%[[E]] : {{.*}}) outs(%[[N]] :
// CHECK: return %[[V]], %[[N]] :
func.func @keeps_an_operand_whose_view_is_read_later(%x: tensor<2x2xf32>) -> (tensor<4xf32>, tensor<2x2xf32>) {
  %e = nn.exp %x
  %v = nn.reshape %e {shape = [4]}
  %n = nn.neg %e
  return %v, %n : tensor<4xf32>, tensor<2x2xf32>
}

// CHECK-LABEL: @keeps_an_operand_read_in_another_order(
// CHECK: %[[E:.*]] = memref.alloc()
// CHECK: %[[T:.*]] = memref.alloc()
// CHECK-NEXT: linalg.generic {{.*}} ins(%[[E]] : {{.*}}) outs(%[[T]] :
func.func @keeps_an_operand_read_in_another_order(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %e = nn.exp %x
  %t = nn.transpose %e {perm = [1, 0]}
  return %t : tensor<2x2xf32>
}

// CHECK-LABEL: @keeps_an_operand_that_is_also_read_through_a_view(
// CHECK: %[[E:.*]] = memref.alloc()
// CHECK: %[[R:.*]] = memref.subview %[[E]][3] [4] [-1]
// CHECK-NEXT: %[[Y:.*]] = memref.alloc()
// CHECK-NEXT: linalg.generic {{.*}} ins(%[[E]], %[[R]] : {{.*}}) outs(%[[Y]] :
func.func @keeps_an_operand_that_is_also_read_through_a_view(%x: tensor<4xf32>) -> tensor<4xf32> {
  %e = nn.exp %x
  %r = nn.slice %e {starts = [3], sizes = [4], steps = [-1]}
  %y = nn.sub %e, %r
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @keeps_an_operand_of_another_type(
// CHECK: %[[E:.*]] = memref.alloc()
// CHECK: %[[Y:.*]] = memref.alloc() : memref<3xi32>
// CHECK-NEXT: linalg.generic {{.*}} ins(%[[E]] : {{.*}}) outs(%[[Y]] :
func.func @keeps_an_operand_of_another_type(%x: tensor<3xf32>) -> tensor<3xi32> {
  %e = nn.exp %x
  %y = nn.cast %e {to = i32}
  return %y : tensor<3xi32>
}

// CHECK-LABEL: @a_slice_is_copied_before_a_reshape(
// CHECK-NEXT: %[[S:.*]] = memref.subview %x[0, 1] [3, 2] [1, 1]
// CHECK-NEXT: %[[C:.*]] = memref.alloc() : memref<3x2xf32>
// CHECK-NEXT: linalg.copy ins(%[[S]] : {{.*}}) outs(%[[C]] :
// CHECK-NEXT: memref.collapse_shape %[[C]]
func.func @a_slice_is_copied_before_a_reshape(%x: tensor<3x4xf32>) -> tensor<6xf32> {
  %s = nn.slice %x {starts = [0, 1], sizes = [3, 2]}
  %y = nn.reshape %s {shape = [6]}
  return %y : tensor<6xf32>
}

// CHECK-LABEL: @concat_fills_one_buffer(
// CHECK-NEXT: %[[Y:.*]] = memref.alloc() : memref<5xf32>
// CHECK-NEXT: %[[A:.*]] = memref.subview %[[Y]][0] [2] [1]
// CHECK-NEXT: linalg.copy ins(%a : {{.*}}) outs(%[[A]] :
// CHECK-NEXT: %[[B:.*]] = memref.subview %[[Y]][2] [3] [1]
// CHECK-NEXT: linalg.copy ins(%b : {{.*}}) outs(%[[B]] :
// CHECK-NEXT: return %[[Y]] :
func.func @concat_fills_one_buffer(%a: tensor<2xf32>, %b: tensor<3xf32>) -> tensor<5xf32> {
  %y = nn.concat %a, %b {axis = 0}
  return %y : tensor<5xf32>
}

// CHECK-LABEL: @results_alias_nothing(
// CHECK-SAME: %[[W:[^ ,]+]]: memref<2xf32> {nw.weight
// CHECK-NEXT: %[[E:.*]] = memref.alloc()
// CHECK: %[[V:.*]] = memref.expand_shape %[[E]]
// CHECK-NEXT: %[[C1:.*]] = memref.alloc()
// CHECK-NEXT: linalg.copy ins(%x : {{.*}}) outs(%[[C1]] :
// CHECK-NEXT: %[[C2:.*]] = memref.alloc()
// CHECK-NEXT: linalg.copy ins(%[[W]] : {{.*}}) outs(%[[C2]] :
// CHECK-NEXT: %[[C3:.*]] = memref.alloc()
// CHECK-NEXT: linalg.copy ins(%[[E]] : {{.*}}) outs(%[[C3]] :
// CHECK-NEXT: %[[C4:.*]] = memref.alloc()
// CHECK-NEXT: linalg.copy ins(%[[V]] : {{.*}}) outs(%[[C4]] :
// CHECK-NEXT: return %[[C1]], %[[C2]], %[[E]], %[[C3]], %[[C4]] :
func.func @results_alias_nothing(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<1x2xf32>) {
  %w = nn.constant [1.0, 2.0] : tensor<2xf32>
  %e = nn.exp %x
  %v = nn.reshape %e {shape = [1, 2]}
  return %x, %w, %e, %e, %v : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<1x2xf32>
}

// CHECK-LABEL: @kernel_fills_its_last_operand(
// CHECK: %[[Y:.*]] = memref.alloc() : memref<4x3xf32>
// CHECK-NEXT: func.call @gather{{.*}}(%table, %i, %{{.*}}, %[[Y]]) : ({{.*}}) -> ()
// CHECK-NEXT: return %[[Y]] :
func.func @kernel_fills_its_last_operand(%table: tensor<2x3xf32>, %i: tensor<4xi64>) -> tensor<4x3xf32> {
  %y = nn.gather %table, %i
  return %y : tensor<4x3xf32>
}

// CHECK-LABEL: @accumulators_that_others_see_are_copied(
// CHECK-NEXT: %[[P:.*]] = memref.alloc()
// CHECK-NEXT: linalg.copy ins(%x : {{.*}}) outs(%[[P]] :
// CHECK-NEXT: linalg.matmul ins(%x, %x : {{.*}}) outs(%[[P]] :
// CHECK-NEXT: %[[Q:.*]] = memref.alloc()
// CHECK-NEXT: linalg.copy ins(%[[P]] : {{.*}}) outs(%[[Q]] :
// CHECK-NEXT: linalg.matmul ins(%[[P]], %x : {{.*}}) outs(%[[Q]] :
// CHECK-NEXT: return %[[Q]] :
func.func @accumulators_that_others_see_are_copied(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %p = linalg.matmul ins(%x, %x : tensor<2x2xf32>, tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
  %q = linalg.matmul ins(%p, %x : tensor<2x2xf32>, tensor<2x2xf32>) outs(%p : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %q : tensor<2x2xf32>
}

// CHECK-LABEL: @straight_into_a_concat(
// CHECK: %[[WHOLE:.*]] = memref.alloc() : memref<6xf32>
// CHECK-NEXT: %[[FIRST:.*]] = memref.subview %[[WHOLE]]
// CHECK-NEXT: linalg.generic {{.*}} outs(%[[FIRST]] :
// CHECK: %[[SECOND:.*]] = memref.subview %[[WHOLE]]
// CHECK-NEXT: linalg.copy {{.*}} outs(%[[SECOND]] :
func.func @straight_into_a_concat(%x: tensor<3xf32>) -> (tensor<6xf32>, tensor<3xf32>) {
  %e = nn.exp %x
  %n = nn.neg %e
  // This may not write over %e, which the negation now reads later.
  %a = nn.tanh %e
  %y = nn.concat %n, %a {axis = 0}
  return %y, %a : tensor<6xf32>, tensor<3xf32>
}
