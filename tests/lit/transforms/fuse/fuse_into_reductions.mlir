// RUN: netwright-opt %s -p 'select-kernels{places=x86},convert-nn-to-linalg,fuse-elementwise' | filecheck %s
// RUN: %check-numbers %s 'select-kernels{places=%here},convert-nn-to-linalg,fuse-elementwise'
// RUN: %check-numbers %s 'lower{places=%here,host}'

// Native code computes each term as it adds it.
// CHECK-LABEL: @terms_move_into_their_sum(
// CHECK: linalg.generic {{.*}}"reduction"]} ins(%x :
// CHECK: math.exp
// CHECK-NEXT: arith.addf
// CHECK-NOT: linalg.generic
func.func @terms_move_into_their_sum(%x: tensor<2x3xf32>) -> tensor<2xf32> {
  %e = nn.exp %x
  %y = nn.reduce_sum %e {axes = [1]}
  return %y : tensor<2xf32>
}

// Nothing else says how many terms there are.
// CHECK-LABEL: @keeps_a_repeated_constant(
// CHECK: %[[B:.*]] = linalg.generic
// CHECK: linalg.generic {{.*}}"reduction"]} ins(%[[B]] :
func.func @keeps_a_repeated_constant(%x: tensor<2xf32>) -> tensor<2xf32> {
  %half = nn.constant 0.5 : tensor<f32>
  %b = nn.broadcast %half {shape = [2, 3]}
  %s = nn.reduce_sum %b {axes = [1]}
  %y = nn.add %s, %x
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @keeps_work_on_a_broadcast(
// CHECK: %[[E:.*]] = linalg.generic {{.*}} ins(%x :
// CHECK: linalg.generic {{.*}}"reduction"]} ins(%[[E]] :
func.func @keeps_work_on_a_broadcast(%x: tensor<2x1xf32>) -> tensor<2xf32> {
  %b = nn.broadcast %x {shape = [2, 3]}
  %e = nn.exp %b
  %y = nn.reduce_sum %e {axes = [1]}
  return %y : tensor<2xf32>
}
