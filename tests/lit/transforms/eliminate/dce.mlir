// RUN: netwright-opt %s -p dce | filecheck %s
// RUN: %check-numbers %s dce

// CHECK-LABEL: @dead_chain(
// CHECK-NEXT: %y = nn.neg %x
// CHECK-NEXT: return %y :
func.func @dead_chain(%x: tensor<3xf32>) -> tensor<3xf32> {
  %c = nn.constant 2.0 : tensor<f32>
  %y = nn.neg %x
  %a = nn.mul %y, %c
  %b = nn.exp %a
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @keeps_an_op_with_one_live_result(
// CHECK-NEXT: %y, %mean, %variance = nn.layer_norm %x, %g, %g {begin_norm_axis = 1, begin_params_axis = 1}
// CHECK-NEXT: return %variance
func.func @keeps_an_op_with_one_live_result(%x: tensor<2x3xf32>, %g: tensor<3xf32>) -> tensor<2x1xf32> {
  %y, %mean, %variance = nn.layer_norm %x, %g, %g {begin_norm_axis = 1, begin_params_axis = 1}
  return %variance : tensor<2x1xf32>
}

// CHECK-LABEL: @keeps_writes_and_guards(
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: cf.assert %true, "holds"
// CHECK-NEXT: %y = memref.alloc() : memref<2xf32>
// CHECK-NEXT: linalg.copy ins(%x : memref<2xf32>) outs(%y : memref<2xf32>)
// CHECK-NEXT: return %y
func.func @keeps_writes_and_guards(%x: memref<2xf32>) -> memref<2xf32> {
  %true = arith.constant true
  cf.assert %true, "holds"
  %y = memref.alloc() : memref<2xf32>
  linalg.copy ins(%x : memref<2xf32>) outs(%y : memref<2xf32>)
  return %y : memref<2xf32>
}
