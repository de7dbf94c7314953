// RUN: netwright-opt %s --split-input-file --verify-diagnostics -p optimize | filecheck %s

// No pass sees through the op: the two negations stay.
// CHECK-LABEL: @stays_whole
// CHECK-NEXT: nn.neg %x
// CHECK-NEXT: kept.node %{{.*}} {node = "input: 'x' output: 'y' op_type: 'Neg'", opset = 13} meaning(%a: tensor<2xf32>) {
// CHECK-NEXT: nn.neg %a
func.func @stays_whole(%x: tensor<2xf32>) -> tensor<2xf32> {
  %n = nn.neg %x
  %y = kept.node %n {node = "input: 'x' output: 'y' op_type: 'Neg'", opset = 13} meaning(%a: tensor<2xf32>) {
    %b = nn.neg %a
    nn.yield %b
  }
  return %y : tensor<2xf32>
}

// -----

func.func @other_arguments(%x: tensor<2xf32>) {
  // expected-error @+1 {{the region must take arguments of the operands' types}}
  %y = kept.node %x {node = "", opset = 13} meaning(%a: tensor<3xf32>) {
    nn.yield %a
  }
  return
}
