// RUN: netwright-opt %s -p remove-asserts | filecheck %s
// RUN: %check-numbers %s remove-asserts

// %X is the token of the op X. Layer norm serves as an op with several results.

// CHECK-LABEL: @first(
// CHECK-NEXT: %D, {{.*}} = ctrl.node {
// CHECK-NEXT: nn.layer_norm %x
// CHECK: %E, {{.*}} = ctrl.node {
// CHECK-NEXT: nn.layer_norm %y
// CHECK-NEXT: ctrl.yield
// CHECK-NEXT: }
// CHECK-NEXT: %B, %b = ctrl.node after(%D, %E) {
// CHECK: %f = nn.exp %dm
// CHECK-NEXT: %g = nn.exp %em
// CHECK-NEXT: %H, %h = ctrl.node after(%D, %E) {
// CHECK: %I, %i = ctrl.node after(%D, %E) {
func.func @first(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %D, %d, %dm = ctrl.node { %0:3 = nn.layer_norm %x, %x, %x {begin_norm_axis = 0, begin_params_axis = 0}  ctrl.yield %0#0, %0#1 }
  %E, %e, %em = ctrl.node { %0:3 = nn.layer_norm %y, %y, %y {begin_norm_axis = 0, begin_params_axis = 0}  ctrl.yield %0#0, %0#1 }
  %C, %c = ctrl.node { %0 = nn.max %d, %e  %1 = nn.equal %0, %0  ctrl.yield %1 }
  %A = ctrl.node { nn.assert %c }
  %B, %b = ctrl.node after(%A) { %0 = nn.neg %x  ctrl.yield %0 }
  %f = nn.exp %dm
  %g = nn.exp %em
  %H, %h = ctrl.node after(%C) { %0 = nn.abs %x  ctrl.yield %0 }
  %I, %i = ctrl.node after(%C) { %0 = nn.abs %y  ctrl.yield %0 }
  return %b : tensor<2xf32>
}

// CHECK-LABEL: @second(
// CHECK-NEXT: %C, %c = ctrl.node {
// CHECK: %E, %e = ctrl.node {
// CHECK: %[[G:[0-9]+]], %g, %gm, %gv = ctrl.node {
// CHECK-NEXT: nn.layer_norm
// CHECK-NEXT: ctrl.yield
// CHECK-NEXT: }
// CHECK-NEXT: %B, %b = ctrl.node after(%[[G]], %E, %C) {
// CHECK: %F, %f = ctrl.node after(%[[G]], %E) {
// CHECK: %h = nn.exp %gm
func.func @second(%x: tensor<2xf32>) -> tensor<2xf32> {
  %C, %c = ctrl.node { %0 = nn.sin %x  ctrl.yield %0 }
  %E, %e = ctrl.node { %0 = nn.cos %x  ctrl.yield %0 }
  %g, %gm, %gv = nn.layer_norm %x, %x, %x {begin_norm_axis = 0, begin_params_axis = 0}
  %D, %d = ctrl.node after(%E) { %0 = nn.equal %g, %g  ctrl.yield %0 }
  %A = ctrl.node after(%C) { nn.assert %d }
  %B, %b = ctrl.node after(%A) { %0 = nn.neg %x  ctrl.yield %0 }
  %F, %f = ctrl.node after(%D) { %0 = nn.abs %x  ctrl.yield %0 }
  %h = nn.exp %gm
  return %b : tensor<2xf32>
}

// CHECK-LABEL: @third(
// CHECK-NEXT: %[[E:[0-9]+]], %e, %em, %ev = ctrl.node {
// CHECK: %[[F:[0-9]+]], %f, %fm, %fv = ctrl.node {
// CHECK-NEXT: nn.layer_norm
// CHECK-NEXT: ctrl.yield
// CHECK-NEXT: }
// CHECK-NEXT: %B, %b = ctrl.node after(%[[E]], %[[F]]) {
// CHECK: %g = nn.exp %fm
// CHECK-NEXT: %h = nn.exp %em
// CHECK-NEXT: %I, %i = ctrl.node after(%[[E]], %[[F]]) {
func.func @third(%x: tensor<2xf32>) -> tensor<2xf32> {
  %e, %em, %ev = nn.layer_norm %x, %x, %x {begin_norm_axis = 0, begin_params_axis = 0}
  %f, %fm, %fv = nn.layer_norm %x, %x, %x {begin_norm_axis = 0, begin_params_axis = 0}
  %C, %c, %other = ctrl.node { %0 = nn.equal %e, %e  %1 = nn.neg %e  ctrl.yield %0, %1 }
  %D, %d = ctrl.node { %0 = nn.add %other, %f  ctrl.yield %0 }
  %A = ctrl.node { nn.assert %c, %d }
  %B, %b = ctrl.node after(%A) { %0 = nn.neg %x  ctrl.yield %0 }
  %g = nn.exp %fm
  %h = nn.exp %em
  %I, %i = ctrl.node after(%D) { %0 = nn.abs %x  ctrl.yield %0 }
  return %b : tensor<2xf32>
}

// CHECK-LABEL: @no_edge_is_left(
// CHECK-NEXT: %y = nn.neg %x
// CHECK-NEXT: return %y
func.func @no_edge_is_left(%x: tensor<2xf32>) -> tensor<2xf32> {
  %limit = nn.constant 1000.0 : tensor<f32>
  %ok = nn.less %x, %limit
  %A = ctrl.node { nn.assert %ok }
  %B, %b = ctrl.node after(%A) { %y = nn.neg %x  ctrl.yield %y }
  return %b : tensor<2xf32>
}

// CHECK-LABEL: @keeps_an_output_and_an_effect(
// CHECK-NEXT: %ok = nn.equal %x, %x
// CHECK-NEXT: %P, %p = ctrl.node {
// CHECK-NEXT: nn.print
// CHECK-NEXT: ctrl.yield %x
// CHECK-NEXT: }
// CHECK-NEXT: return %ok
func.func @keeps_an_output_and_an_effect(%x: tensor<2xf32>) -> tensor<2xi1> {
  %ok = nn.equal %x, %x
  %P, %p = ctrl.node { nn.print {message = "seen"}  ctrl.yield %x }
  nn.assert %ok, %p
  return %ok : tensor<2xi1>
}

// The node has no edge left, but is what puts the second print after the first.
// CHECK-LABEL: @keeps_a_node_that_orders_its_readers(
// CHECK-NEXT: %P, %p = ctrl.node {
// CHECK: nn.print %p
func.func @keeps_a_node_that_orders_its_readers(%x: tensor<2xf32>) {
  %ok = nn.equal %x, %x
  %A = ctrl.node { nn.assert %ok }
  %P, %p = ctrl.node after(%A) { nn.print {message = "first"}  ctrl.yield %x }
  nn.print %p
  return
}
