// RUN: netwright-opt %s --mlir-print-debuginfo | netwright-opt --mlir-print-debuginfo --no-implicit-module | filecheck %s
// RUN: not netwright-opt %s --bufferize 2>&1 | filecheck %s --check-prefix=ERROR

// CHECK: @main(%x: tensor<4xf32> loc("model.py":10:3))
// CHECK-NEXT: nn.relu {{.*}} loc("relu"("model.py":10:3))
// CHECK-NEXT: nn.exp {{.*}} loc(fused<"why">["model.py":10:3, unknown])
// CHECK-NEXT: return {{.*}} loc("range.py":1:2)
// CHECK-NEXT: } loc(callsite("model.py":10:3 at "main.py":1:1))
// ERROR: model.py:10:3: error:
func.func @main(%x: tensor<4xf32> loc(#file)) -> tensor<4xf32> {
  %y = nn.relu %x loc(#name)
  %z = nn.exp %y loc(#fused)
  return %z : tensor<4xf32> loc("range.py":1:2 to :9)
} loc(#call)
// #file = loc("comment.py":1:1)
#file = loc("model.py":10:3)
#name = loc("relu"(#file))
#call = loc(callsite(#file at "main.py":1:1))
#fused = loc(fused<"why">[#file, unknown])
