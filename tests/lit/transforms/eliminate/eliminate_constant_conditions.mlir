// RUN: netwright-opt %s -p eliminate-constant-conditions | filecheck %s
// RUN: %check-numbers %s eliminate-constant-conditions

// CHECK-LABEL: @select_of_one_side(
// CHECK-NEXT: %a = nn.broadcast %x {shape = [2, 3]}
// CHECK-NEXT: return %a, %z, %x :
func.func @select_of_one_side(%x: tensor<3xf32>, %z: tensor<2x3xf32>, %m: tensor<3xi1>)
    -> (tensor<2x3xf32>, tensor<2x3xf32>, tensor<3xf32>) {
  %true = nn.constant true : tensor<3xi1>
  %false = nn.constant false : tensor<i1>
  %a = nn.select %true, %x, %z
  %b = nn.select %false, %x, %z
  %d = nn.select %m, %x, %x
  return %a, %b, %d : tensor<2x3xf32>, tensor<2x3xf32>, tensor<3xf32>
}

// CHECK-LABEL: @mask_that_hides_nothing(
// CHECK-NEXT: return %x :
func.func @mask_that_hides_nothing(%x: tensor<?x1xf32, #nn.sizes<N>>, %z: tensor<?x1xf32, #nn.sizes<N>>)
    -> tensor<?x1xf32, #nn.sizes<N>> {
  %zero = nn.constant 0 : tensor<i64>
  %i = nn.iota {shape = [N]}
  %r = nn.reshape %i {shape = [N, 1]}
  %m = nn.less_equal %zero, %r
  %y = nn.select %m, %x, %z
  return %y : tensor<?x1xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @branch_with_an_effect(
// CHECK-NEXT: nn.assert %ok
// CHECK-NEXT: %b = nn.neg %x
// CHECK-NEXT: return %b :
func.func @branch_with_an_effect(%x: tensor<3xf32>, %ok: tensor<i1>) -> tensor<3xf32> {
  %false = nn.constant false : tensor<i1>
  %y = nn.if %false then {
    %a = nn.exp %x
    nn.yield %a
  } otherwise {
    nn.assert %ok
    %b = nn.neg %x
    nn.yield %b
  }
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @loops_that_never_run(
// CHECK-NEXT: %rows = nn.constant []
// CHECK-NEXT: return %x, %rows :
func.func @loops_that_never_run(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<0x3xf32>) {
  %false = nn.constant false : tensor<i1>
  %a, %rows = nn.loop %x {trips = [0], counter = [i]} body(%s: tensor<3xf32>) {
    %e = nn.exp %s
    nn.yield %e, %e
  }
  %b = nn.while %false, %a body(%t: tensor<3xf32>) {
    %n = nn.neg %t
    nn.yield %false, %n
  }
  return %b, %rows : tensor<3xf32>, tensor<0x3xf32>
}

// CHECK-LABEL: @true_assert(
// CHECK-NEXT: return %y :
func.func @true_assert(%y: tensor<3xf32>) -> tensor<3xf32> {
  %true = nn.constant true : tensor<2xi1>
  nn.assert %true, %y
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @keeps_mixed_conditions(
// CHECK-NEXT: %m = nn.constant
// CHECK-NEXT: %one = nn.constant
// CHECK-NEXT: %i = nn.iota {shape = [3]}
// CHECK-NEXT: %late = nn.less_equal %one, %i
// CHECK-NEXT: %a = nn.select %m, %x, %z
// CHECK-NEXT: return %a, %late :
func.func @keeps_mixed_conditions(%x: tensor<3xf32>, %z: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xi1>) {
  %m = nn.constant [true, false, true] : tensor<3xi1>
  %one = nn.constant 1 : tensor<i64>
  %i = nn.iota {shape = [3]}
  %late = nn.less_equal %one, %i
  %a = nn.select %m, %x, %z
  return %a, %late : tensor<3xf32>, tensor<3xi1>
}

// CHECK-LABEL: @keeps_what_the_run_decides(
// CHECK-NEXT: %a = nn.if %ok then {
// CHECK-NEXT: nn.yield %x
// CHECK-NEXT: } otherwise {
// CHECK-NEXT: %n = nn.neg %x
// CHECK-NEXT: nn.yield %n
// CHECK-NEXT: }
// CHECK-NEXT: %y = nn.loop %a {trips = [N], counter = [i]} body(%s: tensor<?xf32, #nn.sizes<N>>) {
// CHECK-NEXT: %e = nn.tanh %s
// CHECK-NEXT: nn.yield %e
// CHECK-NEXT: }
// CHECK-NEXT: return %y :
func.func @keeps_what_the_run_decides(%x: tensor<?xf32, #nn.sizes<N>>, %ok: tensor<i1>)
    -> tensor<?xf32, #nn.sizes<N>> {
  %a = nn.if %ok then {
    nn.yield %x
  } otherwise {
    %n = nn.neg %x
    nn.yield %n
  }
  %y = nn.loop %a {trips = [N], counter = [i]} body(%s: tensor<?xf32, #nn.sizes<N>>) {
    %e = nn.tanh %s
    nn.yield %e
  }
  return %y : tensor<?xf32, #nn.sizes<N>>
}

// It is an error only in the runs that reach it.
// CHECK-LABEL: @keeps_a_failing_assert(
// CHECK-NEXT: %false = nn.constant
// CHECK-NEXT: nn.if %ok then {
// CHECK-NEXT: nn.yield
// CHECK-NEXT: } otherwise {
// CHECK-NEXT: nn.assert %false
// CHECK-NEXT: nn.yield
// CHECK-NEXT: }
// CHECK-NEXT: return %y :
func.func @keeps_a_failing_assert(%y: tensor<3xf32>, %ok: tensor<i1>) -> tensor<3xf32> {
  %false = nn.constant false : tensor<i1>
  nn.if %ok then {
    nn.yield
  } otherwise {
    nn.assert %false
    nn.yield
  }
  return %y : tensor<3xf32>
}
