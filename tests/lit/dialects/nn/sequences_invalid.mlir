// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @mixed_types(%x: tensor<2xi32>) {
  // expected-error @+1 {{a !nn.sequence<f32> cannot hold a tensor<2xi32>}}
  %y = nn.sequence %x {of = f32}
  return
}

// -----

func.func @sizes_are_a_matrix(%x: tensor<2xf32>, %sizes: tensor<1x1xi64>) {
  // expected-error @+1 {{the sizes must be a scalar or a vector}}
  %y = nn.split_sequence %x, %sizes {axis = 0}
  return
}

// -----

func.func @inserts_a_sequence(%s: !nn.sequence<f32>) {
  // expected-error @+1 {{expected a tensor, but got !nn.sequence<f32>}}
  %y = nn.sequence_insert %s, %s
  return
}

// -----

func.func @position_is_a_vector(%s: !nn.sequence<f32>, %i: tensor<2xi64>) {
  // expected-error @+1 {{the position must have the shape []}}
  %y = nn.sequence_erase %s, %i
  return
}

// -----

func.func @new_size_has_no_axis(%s: !nn.sequence<f32>, %i: tensor<i64>) {
  // expected-error @+1 {{each new size must be the size of an axis}}
  %y = nn.sequence_at %s, %i {shape = [2], new_sizes = [K]}
  return
}

// -----

func.func @length_of_a_tensor(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected a sequence, but got tensor<2xf32>}}
  %y = nn.sequence_length %x
  return
}

// -----

func.func @axis_is_outside(%s: !nn.sequence<f32>) {
  // expected-error @+1 {{axis 1 is out of range for rank 1}}
  %y = nn.concat_sequence %s {shape = [2], axis = 1}
  return
}

// -----

func.func @holds_the_wrong_kind(%s: !nn.sequence<f32>) {
  // expected-error @+1 {{a !nn.optional<f32> cannot hold a !nn.sequence<f32>}}
  %y = nn.optional %s {of = f32}
  return
}

// -----

func.func @asks_a_tensor(%x: tensor<f32>) {
  // expected-error @+1 {{expected an optional, but got tensor<f32>}}
  %y = nn.has_value %x
  return
}

// -----

func.func @sequence_with_a_shape(%o: !nn.optional<!nn.sequence<f32>>) {
  // expected-error @+1 {{a sequence has no shape}}
  %y = nn.value_of %o {shape = [2]}
  return
}

// -----

func.func @tensor_op_on_a_sequence(%s: !nn.sequence<f32>) {
  // expected-error @+1 {{!nn.sequence<f32>}}
  %y = nn.neg %s
  return
}
