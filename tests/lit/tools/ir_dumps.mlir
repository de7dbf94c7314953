// RUN: netwright-opt %s -cse -dce -mlir-print-ir-before-all -mlir-print-ir-after=dce -mlir-timing -o /dev/null 2>&1 | filecheck %s
// RUN: netwright-opt %s -p 'func.func(cse,dce)' --mlir-print-ir-after-all --mlir-print-ir-after-change --mlir-print-op-generic --mlir-print-debuginfo -o /dev/null 2>&1 | filecheck %s --check-prefix=CHANGE
// RUN: not netwright-opt %s --dce --bufferize --mlir-print-ir-after-failure 2>&1 | filecheck %s --check-prefix=FAILURE

// CHECK: // -----// IR Dump Before Cse (cse) //----- //
// CHECK-NOT: After
// CHECK: IR Dump Before Dce (dce)
// CHECK: nn.exp
// CHECK: IR Dump After Dce (dce)
// CHECK-NOT: nn.exp
// CHECK: Execution time report
// CHECK: Pass cse took

// CHANGE-NOT: (cse)
// CHANGE: IR Dump After Dce (dce)
// CHANGE: "nn.neg"(%x) {{.*}} loc("{{.*}}ir_dumps.mlir":

// FAILURE-NOT: (dce)
// FAILURE: IR Dump After Bufferize Failed (bufferize)
// FAILURE: error: cannot bufferize a graph
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %unused = nn.exp %x
  %y = nn.neg %x
  return %y : tensor<4xf32>
}
