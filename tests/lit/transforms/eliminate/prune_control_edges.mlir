// RUN: netwright-opt %s -p prune-control-edges | filecheck %s
// RUN: %check-numbers %s prune-control-edges

// CHECK-LABEL: @between_pure_ops(
// CHECK-NEXT: %n = nn.neg %x
// CHECK-NEXT: %e = nn.exp %x
// CHECK-NEXT: %y = nn.add %n, %e
func.func @between_pure_ops(%x: tensor<2xf32>) -> tensor<2xf32> {
  %A, %a = ctrl.node { %n = nn.neg %x  ctrl.yield %n }
  %B, %b = ctrl.node after(%A) { %e = nn.exp %x  ctrl.yield %e }
  %y = nn.add %a, %b
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @through_pure_ops(
// CHECK-NEXT: %A = ctrl.node {
// CHECK-NEXT: nn.print {message = "first"}
// CHECK-NEXT: }
// CHECK-NEXT: %n = nn.neg %x
// CHECK-NEXT: %y = nn.exp %n
// CHECK-NEXT: ctrl.node after(%A) {
// CHECK-NEXT: nn.print %y
// CHECK-NEXT: }
// CHECK-NEXT: nn.print %x
func.func @through_pure_ops(%x: tensor<2xf32>) -> tensor<2xf32> {
  %A = ctrl.node { nn.print {message = "first"} }
  %B, %b = ctrl.node after(%A) { %n = nn.neg %x  ctrl.yield %n }
  %y = nn.exp %b
  nn.print %y
  nn.print %x
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @keeps_edges_between_effects(
// CHECK-NEXT: %A = ctrl.node {
// CHECK: %B = ctrl.node after(%A) {
// CHECK: %C = ctrl.node after(%B) {
func.func @keeps_edges_between_effects(%ok: tensor<i1>) {
  %A = ctrl.node { nn.print {message = "first"} }
  %B = ctrl.node after(%A) { nn.print %ok }
  %C = ctrl.node after(%A, %B) { nn.print {message = "last"} }
  return
}
