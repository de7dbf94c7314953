// RUN: netwright-opt %s -p lower -o %t.mlir && filecheck %s --check-prefix=LOWER < %t.mlir
// RUN: not netwright run %s --entry main --dim N=4 2>&1 | filecheck %s --check-prefix=FAILS
// RUN: netwright-opt %s -p 'optimize{inference=true},lower' | netwright run - --dim N=4 | filecheck %s
// RUN: %check-numbers %s lower lower-to-loops

// LOWER-NOT: ctrl.
// LOWER: call @show{{.*}} {message = "first"}
// LOWER: call @check{{.*}} {message = "too long"}
// LOWER: call @show{{.*}} {message = "second"}

// CHECK: first: [4]
// CHECK-NEXT: second: [0, 1, 2, 3]
// CHECK-NEXT: output0: float32[4]

// FAILS: first: [4]
// FAILS-NEXT: effects.mlir:25:5: error: assertion failed: too long: [4]
// FAILS-NOT: second
func.func @main(%x: tensor<?xf32, #nn.sizes<N>>) -> tensor<?xf32, #nn.sizes<N>> {
  %n = nn.shape %x
  %limit = nn.constant 3 : tensor<i64>
  %ok = nn.less %n, %limit
  %first = ctrl.node { nn.print %n {message = "first"} }
  // The second print waits for the first only through the assert.
  %checked = ctrl.node after(%first) {
    nn.assert %ok, %n {message = "too long"}
  }
  %i = nn.iota {shape = [N]}
  %second = ctrl.node after(%checked) { nn.print %i {message = "second"} }
  %y = nn.neg %x
  return %y : tensor<?xf32, #nn.sizes<N>>
}
