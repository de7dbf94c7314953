// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @waits_for_a_tensor(%x: tensor<f32>) {
  // expected-error @+1 {{ctrl.token}}
  %t = ctrl.node after(%x) {}
  return
}

// -----

func.func @waits_for_an_argument(%t: !ctrl.token) {
  // expected-error @+1 {{a control edge must come from a node in the same block}}
  %u = ctrl.node after(%t) {}
  return
}

// -----

func.func @waits_for_itself() {
  // expected-error @+1 {{%t is not defined before this use}}
  %t = ctrl.node after(%t) {}
  return
}

// -----

func.func @edge_into_a_region() {
  %t = ctrl.node {}
  // expected-error @+1 {{a control edge must come from a node in the same block}}
  %u = ctrl.node { %v = ctrl.node after(%t) {} }
  return
}

// -----

func.func @token_leaves_its_region() {
  // expected-error @+1 {{a token cannot leave the region that made it}}
  %t, %u = ctrl.node { %v = ctrl.node {} ctrl.yield %v }
  return
}

// -----

func.func @token_as_data() {
  // expected-error @+1 {{only another node may use the token}}
  %t = ctrl.node {}
  "test.op"(%t) : (!ctrl.token) -> ()
  return
}

// -----

func.func @yields_another_type(%x: tensor<f32>) {
  // expected-error @+1 {{the result is !ctrl.token, tensor<f32>, not !ctrl.token, tensor<i1>}}
  %t, %y = "ctrl.node"() ({ ctrl.yield %x }) : () -> (!ctrl.token, tensor<i1>)
  return
}

// -----

func.func @body_with_arguments() {
  // expected-error @+1 {{the body takes no arguments, and ends in ctrl.yield}}
  %t = "ctrl.node"() ({ ^bb0(%a: i1): ctrl.yield }) : () -> !ctrl.token
  return
}
