// RUN: netwright-opt %s -p convert-nn-to-linalg | filecheck %s
// RUN: %check-numbers %s lower

!list = !nn.sequence<f32>

// The first sequence grows in place, in a copy of the start. The second is read after the insertion.
// CHECK-LABEL: @main
// CHECK: call @{{.*}}sequence_to_grow
// CHECK-NOT: sequence_to_grow
// CHECK: scf.for
// CHECK: call @{{.*}}sequence_grow
// CHECK: call @{{.*}}sequence_insert
func.func @main(%x: tensor<2xf32>) -> (!list, !list, !list, tensor<3xi64>) {
  %start = nn.sequence %x {of = f32}
  %grown, %copied, %lengths = nn.loop %start, %start {trips = [3], counter = [i]} body(%a: !list, %b: !list) {
    %longer_a = nn.sequence_insert %a, %x
    %longer_b = nn.sequence_insert %b, %x
    %length = nn.sequence_length %b
    nn.yield %longer_a, %longer_b, %length
  }
  return %start, %grown, %copied, %lengths : !list, !list, !list, tensor<3xi64>
}
