// RUN: netwright-opt %s -p 'select-kernels{places=x86,host},convert-nn-to-linalg,sink-reductions' | filecheck %s
// RUN: %check-numbers %s 'select-kernels{places=%here,host},convert-nn-to-linalg,sink-reductions'

// CHECK-LABEL: @joins_its_user(
// CHECK: math.exp
// CHECK: linalg.fill
// CHECK: "reduction"
// CHECK: arith.divf
func.func @joins_its_user(%x: tensor<3x5xf32>, %v: tensor<3xf32>) -> tensor<3xf32> {
  %s = nn.reduce_sum %x {axes = [1]}
  %e = nn.exp %v
  %y = nn.div %s, %e
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @keeps_a_result_with_two_users(
// CHECK: "reduction"
// CHECK: math.exp
func.func @keeps_a_result_with_two_users(%x: tensor<3x5xf32>, %v: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %s = nn.reduce_sum %x {axes = [1]}
  %e = nn.exp %v
  %y = nn.div %s, %e
  return %y, %s : tensor<3xf32>, tensor<3xf32>
}
