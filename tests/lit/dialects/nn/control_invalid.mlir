// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @condition_is_a_vector(%c: tensor<1xi1>) {
  // expected-error @+1 {{the condition must be tensor<i1>, but is tensor<1xi1>}}
  nn.if %c then { nn.yield } otherwise { nn.yield }
  return
}

// -----

func.func @branches_disagree(%c: tensor<i1>, %x: tensor<2xf32>, %z: tensor<3xf32>) {
  // expected-error @+1 {{result 0 is tensor<3xf32>, which does not fit tensor<2xf32>}}
  %y = nn.if %c then { nn.yield %x } otherwise { nn.yield %z }
  return
}

// -----

func.func @branch_yields_too_little(%c: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{expected 1 results, but got 0}}
  %y = nn.if %c then { nn.yield %x } otherwise { nn.yield }
  return
}

// -----

func.func @branch_has_no_yield(%c: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{each region must be one block that ends in nn.yield}}
  nn.if %c then { %n = nn.neg %x } otherwise { nn.yield }
  return
}

// -----

func.func @new_size_has_no_axis(%c: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{the new size K must be the size of exactly one axis}}
  %y = nn.if %c {new_sizes = [K]} then { nn.yield %x } otherwise { nn.yield %x }
  return
}

// -----

func.func @size_leaves_its_branch(%c: tensor<i1>, %s: tensor<i64>) {
  // expected-error @+1 {{no input has a size called 'K'}}
  %y = nn.if %c then { %k = nn.read_sizes %s {sizes = [K]} nn.yield %k } otherwise { %m = nn.read_sizes %s {sizes = [M]} nn.yield %m }
  return
}

// -----

func.func @yield_outside_a_region(%c: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{must be the last operation}}
  nn.yield %x
  return
}

// -----

func.func @carried_value_changes_type(%c: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{carried value 0 is tensor<i1>, which does not fit tensor<2xf32>}}
  %y = nn.loop %x {trips = [3], counter = [i]} body(%s: tensor<2xf32>) { nn.yield %c }
  return
}

// -----

func.func @stack_of_uneven_rows(%c: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{a stacked value must have the same shape in every iteration}}
  %y = nn.loop {trips = [3], counter = [i]} body { %r = nn.iota {shape = [i]} nn.yield %r }
  return
}

// -----

func.func @counter_is_no_name(%c: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{counter must list different, plain names, but is [3]}}
  nn.loop {trips = [3], counter = [3]} body { nn.yield }
  return
}

// -----

func.func @while_yields_no_condition(%c: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{the condition, given and yielded, must be tensor<i1>}}
  %y = nn.while %c, %x body(%s: tensor<2xf32>) { nn.yield %s }
  return
}

// -----

func.func @too_few_names(%s: tensor<2xi64>) {
  // expected-error @+1 {{x has 2 elements, but there are 1 names}}
  %k = nn.read_sizes %s {sizes = [K]}
  return
}

// -----

func.func @size_defined_twice(%s: tensor<?xi64, #nn.sizes<N>>) {
  // expected-error @+1 {{the size 'N' is defined twice}}
  %k = nn.read_sizes %s {sizes = [N]}
  return
}

// -----

func.func @size_used_too_early(%s: tensor<i64>) {
  // expected-error @+1 {{no input has a size called 'K'}}
  %y = nn.iota {shape = [K]}
  %k = nn.read_sizes %s {sizes = [K]}
  return
}

// -----

func.func @opaque_without_a_kind(%c: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{the attribute 'kind' is required}}
  %y = nn.opaque %x : tensor<2xf32>
  return
}
