// DEFINE: %{load} = --load %S/Inputs/plain_dialect.py
// RUN: netwright-opt %s %{load} -p optimize | filecheck %s
// RUN: netwright-opt %s %{load} -p convert-nn-to-linalg | filecheck %s --check-prefix=LOOPS
// RUN: netwright-opt %s %{load} -p differentiate | filecheck %s --check-prefix=GRAD
// RUN: %check-numbers %s %{load} optimize optimize,lower
// RUN: netwright optimize %s %{load} -o %t.onnxtxt && filecheck %s --check-prefix=ONNX --input-file %t.onnxtxt

// CHECK: %[[W:.*]] = nn.constant [3.0, -6.0]
// CHECK-NEXT: "plain.scale"(%x)
// CHECK-NEXT: "plain.square"
// CHECK-NEXT: math.absf
// CHECK-NEXT: nn.add {{.*}}, %[[W]]

// LOOPS-NOT: plain.
// LOOPS: linalg.generic
// LOOPS: arith.mulf
// LOOPS-NOT: plain.

// GRAD: nw.name = "x.grad"
// GRAD: nn.constant 0.5

// ONNX: Mul
// ONNX: Mul
// ONNX: Abs

!t = tensor<?x2xf32, #nn.sizes<N>>
func.func @main(%x: !t) -> !t {
  %c = nn.constant [1.0, -2.0] : tensor<2xf32>
  %w = "plain.scale"(%c) <{factor = 3.0 : f32}> : (tensor<2xf32>) -> tensor<2xf32>
  %h = "plain.scale"(%x) <{factor = 0.5 : f32}> : (!t) -> !t
  %s = "plain.square"(%h) : (!t) -> !t
  %a = math.absf %s : !t
  %y = nn.add %a, %w
  return %y : !t
}
