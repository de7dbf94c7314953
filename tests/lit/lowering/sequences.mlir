// RUN: netwright-opt %s -p lower | filecheck %s
// RUN: %check-numbers %s convert-nn-to-linalg lower lower-to-loops
// RUN: %check-numbers %s optimize

// A sequence keeps its type all the way down, and only kernels touch it.
// CHECK-LABEL: @gathered(
// CHECK: %[[EMPTY:.*]] = func.call @make_sequence() {{.*}} -> !nn.sequence<f32>
// CHECK: %[[OWN:.*]] = func.call @sequence_to_grow(%[[EMPTY]])
// CHECK: scf.for {{.*}} iter_args(%{{.*}} = %[[OWN]]) -> (!nn.sequence<f32>)
// CHECK: func.call @sequence_grow
// CHECK: func.call @concat_sequence
func.func @gathered(%x: tensor<?xf32, #nn.sizes<N>>) -> (tensor<?xf32, #nn.sizes<K>>, tensor<i64>) {
  %empty = nn.sequence {of = f32}
  %heads = nn.loop %empty {trips = [N], counter = [i]} body(%so_far: !nn.sequence<f32>) {
    %head = nn.slice %x {starts = [0], sizes = [i + 1]}
    %square = nn.mul %head, %head
    %longer = nn.sequence_insert %so_far, %square
    nn.yield %longer
  }
  %y = nn.concat_sequence %heads {shape = [K], new_sizes = [K], axis = 0}
  %length = nn.sequence_length %heads
  return %y, %length : tensor<?xf32, #nn.sizes<K>>, tensor<i64>
}

// A nest that writes over a tensor from a sequence must not change the sequence.
// CHECK-LABEL: @read_twice(
// CHECK: func.call @split_sequence
// CHECK: func.call @sequence_erase
// CHECK: func.call @sequence_at
func.func @read_twice(%x: tensor<3x2xi32>) -> (tensor<2xi32>, tensor<2x2xi32>) {
  %one = nn.constant 1 : tensor<i64>
  %rows = nn.split_sequence %x, %one {axis = 0, keep_dims = false}
  %rest = nn.sequence_erase %rows, %one
  %last = nn.sequence_at %rest, %one {shape = [2]}
  %double = nn.add %last, %last
  %both = nn.concat_sequence %rest {shape = [2, 2], axis = 0, new_axis = true}
  return %double, %both : tensor<2xi32>, tensor<2x2xi32>
}

// CHECK-LABEL: @maybe(
// CHECK: scf.if {{.*}} -> (!nn.optional<f32>)
// CHECK: func.call @has_value
// CHECK: func.call @value_of
func.func @maybe(%c: tensor<i1>, %x: tensor<2xf32>) -> tensor<2xf32> {
  %optional = nn.if %c then {
    %negative = nn.neg %x
    %some = nn.optional %negative {of = f32}
    nn.yield %some
  } otherwise {
    %none = nn.optional {of = f32}
    nn.yield %none
  }
  %has = nn.has_value %optional
  %y = nn.if %has then {
    %value = nn.value_of %optional {shape = [2]}
    nn.yield %value
  } otherwise {
    nn.yield %x
  }
  return %y : tensor<2xf32>
}
