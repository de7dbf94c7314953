// RUN: netwright-opt %s -p expand-tensor-ops | filecheck %s
// RUN: %check-numbers %s expand-tensor-ops lower

// CHECK-LABEL: @pad_fills_and_inserts(
// CHECK: linalg.generic
// CHECK: tensor.insert_slice %x into %{{.*}}[1] [3] [1]
func.func @pad_fills_and_inserts(%x: tensor<3xf32>) -> tensor<6xf32> {
  %seven = arith.constant 7.0 : f32
  %y = tensor.pad %x low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %seven : f32
  } : tensor<3xf32> to tensor<6xf32>
  return %y : tensor<6xf32>
}

// CHECK-LABEL: @concat_checks_the_other_axes(
// CHECK: tensor.insert_slice %a
// CHECK: cf.assert {{.*}} "the operands of 'tensor.concat' differ in size"
// CHECK: tensor.insert_slice %any
func.func @concat_checks_the_other_axes(%a: tensor<2x3xf32>) -> tensor<4x3xf32> {
  %any = tensor.cast %a : tensor<2x3xf32> to tensor<2x?xf32>
  %y = tensor.concat dim(0) %a, %any : (tensor<2x3xf32>, tensor<2x?xf32>) -> tensor<4x3xf32>
  return %y : tensor<4x3xf32>
}

// CHECK-LABEL: @a_slice_drops_no_axis(
// CHECK-NEXT: tensor.extract_slice %x[1, 0] [1, 3] [1, 1] : tensor<2x3xf32> to tensor<1x3xf32>
// CHECK-NEXT: tensor.collapse_shape
func.func @a_slice_drops_no_axis(%x: tensor<2x3xf32>) -> tensor<3xf32> {
  %y = tensor.extract_slice %x[1, 0] [1, 3] [1, 1] : tensor<2x3xf32> to tensor<3xf32>
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @a_constant_is_a_weight(
// CHECK-SAME: nw.weight = dense<[1, 2]>
// CHECK: linalg.generic
// CHECK: arith.muli %{{.*}} : i32
func.func @a_constant_is_a_weight(%x: tensor<2xi32>) -> tensor<2xi32> {
  %c = arith.constant dense<[1, 2]> : tensor<2xi32>
  %y = arith.muli %x, %c : tensor<2xi32>
  return %y : tensor<2xi32>
}

// CHECK-LABEL: @keeps_a_slice_of_the_same_rank(
// CHECK-NEXT: tensor.extract_slice
// CHECK-NEXT: return
func.func @keeps_a_slice_of_the_same_rank(%x: tensor<2x3xf32>) -> tensor<1x3xf32> {
  %y = tensor.extract_slice %x[1, 0] [1, 3] [1, 1] : tensor<2x3xf32> to tensor<1x3xf32>
  return %y : tensor<1x3xf32>
}
