// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @unknown_function(%x: tensor<?xf32, #nn.sizes<N>>) {
  // expected-error @+1 {{unknown size function 'mod'}}
  %y = nn.iota {shape = [mod(N, 2)]}
  return
}

// -----

func.func @too_few_arguments(%x: tensor<?xf32, #nn.sizes<N>>) {
  // expected-error @+1 {{min cannot take 1 arguments}}
  %y = nn.iota {shape = [min(N)]}
  return
}

// -----

func.func @too_many_arguments(%x: tensor<?xf32, #nn.sizes<N>>) {
  // expected-error @+1 {{floordiv cannot take 3 arguments}}
  %y = nn.iota {shape = [floordiv(N, 2, 3)]}
  return
}

// -----

func.func @division_by_zero(%x: tensor<?xf32, #nn.sizes<N>>) {
  // expected-error @+1 {{the size N is divided by zero}}
  %y = nn.iota {shape = [floordiv(N, 0)]}
  return
}

// -----

func.func @missing_term(%x: tensor<?xf32, #nn.sizes<N>>) {
  // expected-error @+1 {{expected a size}}
  %y = nn.iota {shape = [N +]}
  return
}

// -----

func.func @unnamed_size(%x: tensor<?x?xf32, #nn.sizes<n>>) {
  // expected-error @+1 {{needs one name for each '?'}}
  %y = nn.neg %x
  return
}
