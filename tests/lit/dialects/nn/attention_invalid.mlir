// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @mask_of_integers(%x: tensor<2x2xf32>, %m: tensor<2xi32>) {
  // expected-error @+1 {{'nn.attention': the element types f32 and i32 differ}}
  %y = nn.attention %x, %x, %x, %m
  return
}

// -----

func.func @one_query(%x: tensor<2x2xf32>, %q: tensor<2xf32>) {
  // expected-error @+1 {{the query must have rank 2 or more, but has rank 1}}
  %y = nn.attention %q, %x, %x
  return
}

// -----

func.func @features_differ(%x: tensor<2x2xf32>, %k: tensor<2x3xf32>) {
  // expected-error @+1 {{a query has 2 features, but a key has 3}}
  %y = nn.attention %x, %k, %x
  return
}

// -----

func.func @more_values_than_keys(%x: tensor<2x2xf32>, %v: tensor<3x2xf32>) {
  // expected-error @+1 {{there are 2 keys, but 3 values}}
  %y = nn.attention %x, %x, %v
  return
}

// -----

func.func @long_mask(%x: tensor<2x2xf32>, %m: tensor<3xi1>) {
  // expected-error @+1 {{the shapes [2, 2] and [3] do not broadcast}}
  %y = nn.attention %x, %x, %x, %m
  return
}

// -----

func.func @fill_of_an_added_mask(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{only a boolean mask has a fill}}
  %y = nn.attention %x, %x, %x, %x {fill = -1.0}
  return
}

// -----

func.func @masked_rows_without_a_mask(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{zero_rows is 'masked', but there is no mask}}
  %y = nn.attention %x, %x, %x {zero_rows = "masked"}
  return
}

// -----

func.func @masked_rows_with_a_fill(%x: tensor<2x2xf32>, %m: tensor<2xi1>) {
  // expected-error @+1 {{zero_rows is 'masked', but the fill is not -inf}}
  %y = nn.attention %x, %x, %x, %m {fill = -1.0, zero_rows = "masked"}
  return
}

// -----

func.func @negative_cap(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{the softcap must be finite, and not negative}}
  %y = nn.attention %x, %x, %x {softcap = -1.0}
  return
}
