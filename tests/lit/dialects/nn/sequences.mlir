// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @sequences(%x: tensor<4x2xf32>, %i: tensor<i64>, %given: !nn.sequence<f32>)
// CHECK-NEXT: %none = nn.sequence {of = ui8} : !nn.sequence<ui8>
// CHECK-NEXT: %pair = nn.sequence %x, %x {of = f32} : !nn.sequence<f32>
// CHECK-NEXT: %parts = nn.split_sequence %x, %i {axis = 0, keep_dims = false} : !nn.sequence<f32>
// CHECK-NEXT: %longer = nn.sequence_insert %given, %x, %i : !nn.sequence<f32>
// CHECK-NEXT: %shorter = nn.sequence_erase %longer, %i : !nn.sequence<f32>
// CHECK-NEXT: %length = nn.sequence_length %shorter : tensor<i64>
// CHECK-NEXT: %one = nn.sequence_at %given, %i {shape = [K, 2], new_sizes = [K]} : tensor<?x2xf32, #nn.sizes<K>>
// CHECK-NEXT: %all = nn.concat_sequence %pair {shape = [2, 4, 2], axis = 0, new_axis = true} : tensor<2x4x2xf32>
func.func @sequences(%x: tensor<4x2xf32>, %i: tensor<i64>, %given: !nn.sequence<f32>) {
  %none = nn.sequence {of = ui8}
  %pair = nn.sequence %x, %x {of = f32}
  %parts = nn.split_sequence %x, %i {axis = 0, keep_dims = false}
  %longer = nn.sequence_insert %given, %x, %i
  %shorter = nn.sequence_erase %longer, %i
  %length = nn.sequence_length %shorter
  %one = nn.sequence_at %given, %i {shape = [K, 2], new_sizes = [K]}
  %all = nn.concat_sequence %pair {shape = [2, 4, 2], axis = 0, new_axis = true}
  return
}

// CHECK-LABEL: @optionals(
// CHECK-NEXT: %some = nn.optional %x {of = f32} : !nn.optional<f32>
// CHECK-NEXT: %none = nn.optional {of = f32, of_sequence = true} : !nn.optional<!nn.sequence<f32>>
// CHECK-NEXT: %has = nn.has_value %none : tensor<i1>
// CHECK-NEXT: %tensor = nn.value_of %some {shape = [2]} : tensor<2xf32>
// CHECK-NEXT: %sequence = nn.value_of %none : !nn.sequence<f32>
func.func @optionals(%x: tensor<2xf32>) {
  %some = nn.optional %x {of = f32}
  %none = nn.optional {of = f32, of_sequence = true}
  %has = nn.has_value %none
  %tensor = nn.value_of %some {shape = [2]}
  %sequence = nn.value_of %none
  return
}
