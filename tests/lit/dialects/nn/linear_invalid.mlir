// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @matmul_of_booleans(%a: tensor<2x2xi1>) {
  // expected-error @+1 {{'nn.matmul': expected numeric elements, but got i1}}
  %y = nn.matmul %a, %a
  return
}

// -----

func.func @vector_on_the_left(%a: tensor<2xf32>, %b: tensor<2x2xf32>) {
  // expected-error @+1 {{lhs must have rank 2 or more, but has rank 1}}
  %y = nn.matmul %a, %b
  return
}

// -----

func.func @vector_on_the_right(%a: tensor<2x2xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{rhs must have rank 2 or more, but has rank 1}}
  %y = nn.matmul %a, %b
  return
}

// -----

func.func @depths_differ(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{lhs has 3 columns, but rhs has 2 rows}}
  %y = nn.matmul %a, %a
  return
}

// -----

func.func @batches_differ(%a: tensor<2x1x1xf32>, %b: tensor<3x1x1xf32>) {
  // expected-error @+1 {{the shapes [2] and [3] do not broadcast}}
  %y = nn.matmul %a, %b
  return
}

// -----

func.func @fc_types_differ(%x: tensor<2x2xf32>, %b: tensor<2xf16>) {
  // expected-error @+1 {{'nn.fc': the element types f32 and f16 differ}}
  %y = nn.fc %x, %x, %b
  return
}

// -----

func.func @no_rows(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{in_num_col_dims is 0, but must lie between 1 and 1}}
  %y = nn.fc %x, %x {in_num_col_dims = 0}
  return
}

// -----

func.func @no_columns(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{in_num_col_dims is 2, but must lie between 1 and 1}}
  %y = nn.fc %x, %x {in_num_col_dims = 2}
  return
}

// -----

func.func @batch_of_weights(%x: tensor<2x2xf32>, %w: tensor<1x2x2xf32>) {
  // expected-error @+1 {{W must have rank 2, but has rank 3}}
  %y = nn.fc %x, %w
  return
}

// -----

func.func @flattened_depth_differs(%x: tensor<2x2x3xf32>, %w: tensor<3x4xf32>) {
  // expected-error @+1 {{K is 6, but W has 3 rows}}
  %y = nn.fc %x, %w
  return
}

// -----

func.func @short_bias(%x: tensor<2x2xf32>, %b: tensor<1xf32>) {
  // expected-error @+1 {{the bias must have the shape [2], but has [1]}}
  %y = nn.fc %x, %x, %b
  return
}

// -----

func.func @column_bias(%x: tensor<2x2xf32>, %b: tensor<2x1xf32>) {
  // expected-error @+1 {{the bias must have the shape [1, 2], but has [2, 1]}}
  %y = nn.fc %x, %x, %b
  return
}

// -----

func.func @unknown_activation(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{unknown activation 'softplus'}}
  %y = nn.fc %x, %x {activation = "softplus"}
  return
}

// -----

func.func @one_row_of_two_hundred(%x: tensor<1x10x20xf32>, %w: tensor<20x20xf32>, %b: tensor<1x10xf32>) {
  // expected-error @+1 {{'nn.fc': K is 200, but W has 20 rows}}
  %y = nn.fc %x, %w, %b {in_num_col_dims = 1}
  return
}

// -----

func.func @missing_residual(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{has_residual is set, but there is no residual}}
  %y = nn.fc %x, %x {has_residual = true}
  return
}

// -----

func.func @unannounced_residual(%x: tensor<2x2xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{a fourth operand is a residual, and needs has_residual}}
  %y = nn.fc %x, %x, %b, %x
  return
}

// -----

func.func @five_operands(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{expected the operands (x, weight, bias, residual), but got 5}}
  %y = nn.fc %x, %x, %x, %x, %x {has_residual = true}
  return
}

// -----

func.func @residual_does_not_broadcast(%x: tensor<2x2xf32>, %r: tensor<2xf32>) {
  // expected-error @+1 {{the residual must have the shape [2, 2], but has [2]}}
  %y = nn.fc %x, %x, %r {has_residual = true}
  return
}

// -----

func.func @bounds_of_relu(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{only the activation 'clip' has bounds}}
  %y = nn.fc %x, %x {activation = "relu", high = 6.0}
  return
}

// -----

func.func @gelu_of_integers(%x: tensor<2x2xi32>) {
  // expected-error @+1 {{expected floating-point elements, but got i32}}
  %y = nn.fc %x, %x {activation = "gelu"}
  return
}
