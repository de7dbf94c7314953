// RUN: netwright-opt %s -p fold-constants | filecheck %s
// RUN: not netwright run %s 2>&1 | filecheck %s --check-prefix=ERROR

// ERROR: constants_failing.mlir:{{[0-9]+}}:3: error: index 2 is out of range for an axis of size 2

// CHECK-LABEL: @keeps_an_op_that_fails(
// CHECK-NEXT: %table = nn.constant
// CHECK-NEXT: %index = nn.constant
// CHECK-NEXT: %y = nn.gather %table, %index
// CHECK-NEXT: return %y
func.func @keeps_an_op_that_fails() -> tensor<f32> {
  %table = nn.constant [1.0, 2.0] : tensor<2xf32>
  %index = nn.constant 2 : tensor<i64>
  %y = nn.gather %table, %index
  return %y : tensor<f32>
}
