// RUN: netwright-opt %s -p apply-pdl | filecheck %s --check-prefix=PLAIN
// RUN: %check-numbers %s apply-pdl
// RUN: netwright-opt %s --apply-pdl=pdl-file=%s --mlir-print-debuginfo | filecheck %s

// PLAIN-NOT: = nn.neg
// CHECK: %[[Y:.*]] = nn.abs %x : tensor<4xf32> loc("model.py":2:1)
// CHECK-NEXT: nn.abs %[[Y]] : tensor<4xf32> loc("model.py":3:1)
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %n = nn.neg %x loc("model.py":1:1)
  %y = nn.abs %n loc("model.py":2:1)
  %z = nn.abs %y loc("model.py":3:1)
  return %z : tensor<4xf32>
}

pdl.pattern @abs_ignores_the_sign : benefit(1) {
  %type = pdl.type
  %x = pdl.operand
  %neg = pdl.operation "nn.neg" (%x : !pdl.value) -> (%type : !pdl.type)
  %negated = pdl.result 0 of %neg
  %abs = pdl.operation "nn.abs" (%negated : !pdl.value) -> (%type : !pdl.type)
  pdl.rewrite %abs {
    %new = pdl.operation "nn.abs" (%x : !pdl.value) -> (%type : !pdl.type)
    pdl.replace %abs with %new
  }
}
