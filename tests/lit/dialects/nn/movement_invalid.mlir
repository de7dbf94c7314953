// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @two_unknown_sizes(%x: tensor<6xf32>) {
  // expected-error @+1 {{'nn.reshape': only one entry of the target [-1, -1] may be -1}}
  %y = nn.reshape %x {shape = [-1, -1]}
  return
}

// -----

func.func @negative_size(%x: tensor<6xf32>) {
  // expected-error @+1 {{entry 0 of the target is -2}}
  %y = nn.reshape %x {shape = [-2, 3]}
  return
}

// -----

func.func @nothing_to_copy(%x: tensor<6xf32>) {
  // expected-error @+1 {{entry 1 of the target is 0, but the input has rank 1}}
  %y = nn.reshape %x {shape = [6, 0]}
  return
}

// -----

func.func @uneven_rest(%x: tensor<6xf32>) {
  // expected-error @+1 {{4 does not divide 6}}
  %y = nn.reshape %x {shape = [4, -1]}
  return
}

// -----

func.func @rest_of_nothing(%x: tensor<0xf32>) {
  // expected-error @+1 {{the -1 in [0, -1] has no value}}
  %y = nn.reshape %x {shape = [0, -1]}
  return
}

// -----

func.func @counts_differ(%x: tensor<?xf32, #nn.sizes<N>>) {
  // expected-error @+1 {{the input has N elements, but the target [N + 1] has N + 1}}
  %y = nn.reshape %x {shape = [N + 1]}
  return
}

// -----

func.func @short_permutation(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{'nn.transpose': perm must have 2 entries, but has 1}}
  %y = nn.transpose %x {perm = [0]}
  return
}

// -----

func.func @no_permutation(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{the axes [0, 0] name an axis twice}}
  %y = nn.transpose %x {perm = [0, 0]}
  return
}

// -----

func.func @broadcast_drops_an_axis(%x: tensor<1x3xf32>) {
  // expected-error @+1 {{'nn.broadcast': the shape [1, 3] does not broadcast to [3]}}
  %y = nn.broadcast %x {shape = [3]}
  return
}

// -----

func.func @broadcast_shrinks(%x: tensor<3xf32>) {
  // expected-error @+1 {{the shape [3] does not broadcast to [1]}}
  %y = nn.broadcast %x {shape = [1]}
  return
}

// -----

func.func @broadcast_to_a_negative_size(%x: tensor<1xf32>) {
  // expected-error @+1 {{no tensor has the shape [-1]}}
  %y = nn.broadcast %x {shape = [-1]}
  return
}

// -----

func.func @no_starts(%x: tensor<4xf32>) {
  // expected-error @+1 {{'nn.slice': starts must have 1 entries, but has 0}}
  %y = nn.slice %x {starts = [], sizes = [1]}
  return
}

// -----

func.func @no_sizes(%x: tensor<4xf32>) {
  // expected-error @+1 {{sizes must have 1 entries, but has 0}}
  %y = nn.slice %x {starts = [0], sizes = []}
  return
}

// -----

func.func @two_steps(%x: tensor<4xf32>) {
  // expected-error @+1 {{steps must have 1 entries, but has 2}}
  %y = nn.slice %x {starts = [0], sizes = [1], steps = [1, 1]}
  return
}

// -----

func.func @zero_step(%x: tensor<4xf32>) {
  // expected-error @+1 {{a step must not be 0}}
  %y = nn.slice %x {starts = [0], sizes = [1], steps = [0]}
  return
}

// -----

func.func @starts_outside(%x: tensor<?xf32, #nn.sizes<N>>) {
  // expected-error @+1 {{index N lies outside axis 0, of size N}}
  %y = nn.slice %x {starts = [N], sizes = [1]}
  return
}

// -----

func.func @ends_after(%x: tensor<4xf32>) {
  // expected-error @+1 {{index 4 lies outside axis 0, of size 4}}
  %y = nn.slice %x {starts = [0], sizes = [3], steps = [2]}
  return
}

// -----

func.func @ends_before(%x: tensor<4xf32>) {
  // expected-error @+1 {{index -1 lies outside axis 0, of size 4}}
  %y = nn.slice %x {starts = [1], sizes = [3], steps = [-1]}
  return
}

// -----

func.func @concat_types_differ(%a: tensor<2xf32>, %b: tensor<2xi32>) {
  // expected-error @+1 {{'nn.concat': the element types f32 and i32 differ}}
  %y = nn.concat %a, %b {axis = 0}
  return
}

// -----

func.func @concat_ranks_differ(%a: tensor<2xf32>, %b: tensor<2x1xf32>) {
  // expected-error @+1 {{operand 1 has rank 2, not 1}}
  %y = nn.concat %a, %b {axis = 0}
  return
}

// -----

func.func @other_axis_differs(%a: tensor<2x3xf32>, %b: tensor<5x4xf32>) {
  // expected-error @+1 {{operand 1 must have the shape [5, 3], but has [5, 4]}}
  %y = nn.concat %a, %b {axis = 0}
  return
}

// -----

func.func @value_of_another_type(%x: tensor<2xf32>, %v: tensor<f64>) {
  // expected-error @+1 {{'nn.pad': the element types f32 and f64 differ}}
  %y = nn.pad %x, %v {low = [1], high = [1]}
  return
}

// -----

func.func @value_is_no_scalar(%x: tensor<1xf32>) {
  // expected-error @+1 {{the value must have the shape [], but has [1]}}
  %y = nn.pad %x, %x {low = [1], high = [1]}
  return
}

// -----

func.func @two_amounts(%x: tensor<2xf32>, %v: tensor<f32>) {
  // expected-error @+1 {{low must have 1 entries, but has 2}}
  %y = nn.pad %x, %v {low = [1, 1], high = [1]}
  return
}

// -----

func.func @negative_amount(%x: tensor<2xf32>, %v: tensor<f32>) {
  // expected-error @+1 {{high must not be negative}}
  %y = nn.pad %x, %v {low = [1], high = [-1]}
  return
}

// -----

func.func @float_indices(%x: tensor<2xf32>) {
  // expected-error @+1 {{'nn.gather': expected integer elements, but got f32}}
  %y = nn.gather %x, %x
  return
}

// -----

func.func @unsigned_indices(%x: tensor<2xui8>) {
  // expected-error @+1 {{the indices must be signed}}
  %y = nn.gather %x, %x
  return
}

// -----

func.func @gather_axis_out_of_range(%x: tensor<2xi8>) {
  // expected-error @+1 {{axis 1 is out of range for rank 1}}
  %y = nn.gather %x, %x {axis = 1}
  return
}
