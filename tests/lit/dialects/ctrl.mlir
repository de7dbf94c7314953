// RUN: netwright-opt %s | netwright-opt --print-op-generic | netwright-opt | filecheck %s
// RUN: %check-numbers %s lower lower-to-loops

// CHECK-LABEL: @nodes(
// CHECK-NEXT: %start = ctrl.node {
// CHECK-NEXT: }
// CHECK-NEXT: %t, %y, %same = ctrl.node after(%start) attributes {note} {
// CHECK-NEXT:   %n = nn.neg %x
// CHECK-NEXT:   %inner, %r = ctrl.node {
// CHECK-NEXT:     %a = nn.relu %n
// CHECK-NEXT:     ctrl.yield %a
// CHECK-NEXT:   }
// CHECK-NEXT:   ctrl.yield %r, %x
// CHECK-NEXT: }
// CHECK-NEXT: %end = ctrl.node after(%t, %start) {
// CHECK-NEXT:   nn.print %y
// CHECK-NEXT: }
// CHECK-NEXT: %z = nn.sub %y, %same : tensor<?xf32, #nn.sizes<N>>
func.func @nodes(%x: tensor<?xf32, #nn.sizes<N>>) -> tensor<?xf32, #nn.sizes<N>> {
  %start = ctrl.node {}
  %t, %y, %same = ctrl.node after(%start) attributes {note} {
    %n = nn.neg %x
    %inner, %r = ctrl.node {
      %a = nn.relu %n
      ctrl.yield %a
    }
    ctrl.yield %r, %x
  }
  %end = ctrl.node after(%t, %start) {
    nn.print %y
    ctrl.yield
  }
  %z = nn.sub %y, %same
  return %z : tensor<?xf32, #nn.sizes<N>>
}
