// RUN: netwright-opt %s -p fold-constants | filecheck %s
// RUN: %check-numbers %s fold-constants

// CHECK-LABEL: @chain(
// CHECK-NEXT: %[[C:.*]] = nn.constant [-3, 3] : tensor<2xi32>
// CHECK-NEXT: %y = nn.add %x, %[[C]]
// CHECK-NEXT: return %y :
func.func @chain(%x: tensor<2xi32>) -> tensor<2xi32> {
  %a = nn.constant [7, -7] : tensor<2xi32>
  %b = nn.constant 2 : tensor<i32>
  %q = nn.div %a, %b
  %n = nn.neg %q
  %y = nn.add %x, %n
  return %y : tensor<2xi32>
}

// CHECK-LABEL: @several_results(
// CHECK-NEXT: %[[Y:.*]] = nn.constant [-0.5, 1.5] : tensor<2xf32>
// CHECK-NEXT: %[[MEAN:.*]] = nn.constant 3.0 : tensor<1xf32>
// CHECK-NEXT: %[[VARIANCE:.*]] = nn.constant 4.0 : tensor<1xf32>
// CHECK-NEXT: return %[[Y]], %[[MEAN]], %[[VARIANCE]] :
func.func @several_results() -> (tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) {
  %x = nn.constant [1.0, 5.0] : tensor<2xf32>
  %gamma = nn.constant 1.0 : tensor<2xf32>
  %beta = nn.constant 0.5 : tensor<2xf32>
  %y, %mean, %variance = nn.layer_norm %x, %gamma, %beta {begin_norm_axis = 0, begin_params_axis = 0, epsilon = 0.0}
  return %y, %mean, %variance : tensor<2xf32>, tensor<1xf32>, tensor<1xf32>
}

// CHECK-LABEL: @no_operands(
// CHECK-NEXT: %[[Y:.*]] = nn.constant [0, 1, 2] : tensor<3xi64>
// CHECK-NEXT: return %[[Y]] :
func.func @no_operands() -> tensor<3xi64> {
  %y = nn.iota {shape = [3]}
  return %y : tensor<3xi64>
}

// 1024 elements are free, and an op that does not grow them may have any number.
// CHECK-LABEL: @large_but_no_larger(
// CHECK-NEXT: %[[Y:.*]] = nn.constant 523776 : tensor<i64>
// CHECK-NEXT: %[[Z:.*]] = nn.constant -1025 : tensor<i64>
// CHECK-NEXT: return %[[Y]], %[[Z]] :
func.func @large_but_no_larger() -> (tensor<i64>, tensor<i64>) {
  %i = nn.iota {shape = [1024]}
  %y = nn.reduce_sum %i {axes = [0]}
  %ones = nn.constant 1 : tensor<1025xi64>
  %n = nn.neg %ones
  %z = nn.reduce_sum %n {axes = [0]}
  return %y, %z : tensor<i64>, tensor<i64>
}

// CHECK-LABEL: @keeps_growth(
// CHECK-NEXT: %c = nn.constant
// CHECK-NEXT: %y = nn.broadcast %c {shape = [1025]}
// CHECK-NEXT: return %y
func.func @keeps_growth() -> tensor<1025xf32> {
  %c = nn.constant 1.0 : tensor<f32>
  %y = nn.broadcast %c {shape = [1025]}
  return %y : tensor<1025xf32>
}

// The slice has a static type, but not a static start.
// CHECK-LABEL: @keeps_symbolic_sizes(
// CHECK-NEXT: %c = nn.constant
// CHECK-NEXT: %a = nn.broadcast %c {shape = [N, 6]}
// CHECK-NEXT: %b = nn.slice %c {starts = [N], sizes = [1]}
// CHECK-NEXT: %s = nn.sizes {values = [N]}
// CHECK-NEXT: return %a, %b, %s
func.func @keeps_symbolic_sizes(%x: tensor<?xf32, #nn.sizes<N>>) -> (tensor<?x6xi32, #nn.sizes<N>>, tensor<1xi32>, tensor<1xi64>) {
  %c = nn.constant [1, 2, 3, 4, 5, 6] : tensor<6xi32>
  %a = nn.broadcast %c {shape = [N, 6]}
  %b = nn.slice %c {starts = [N], sizes = [1]}
  %s = nn.sizes {values = [N]}
  return %a, %b, %s : tensor<?x6xi32, #nn.sizes<N>>, tensor<1xi32>, tensor<1xi64>
}

// The caller may pass another value.
// CHECK-LABEL: @keeps_an_input_with_a_default(
// CHECK-NEXT: %y = nn.neg %x
// CHECK-NEXT: return %y
func.func @keeps_an_input_with_a_default(%x: tensor<2xf32> {nw.default = dense<1.0> : tensor<2xf32>}) -> tensor<2xf32> {
  %y = nn.neg %x
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @keeps_a_quantised_weight(
// CHECK-NEXT: %codes = nn.constant
// CHECK-NEXT: %y = nn.cast %codes
func.func @keeps_a_quantised_weight() -> tensor<2xf32> {
  %codes = nn.constant [3, -4] : tensor<2xi8>
  %y = nn.cast %codes {to = f32}
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @keeps_growth_in_bytes(
// CHECK-NEXT: %c = nn.constant
// CHECK-NEXT: %y = nn.cast %c
func.func @keeps_growth_in_bytes() -> tensor<1025xf32> {
  %c = nn.constant 1.0 : tensor<1025xf16>
  %y = nn.cast %c {to = f32}
  return %y : tensor<1025xf32>
}

// CHECK-LABEL: @slices_that_share_out_a_weight(
// CHECK-NEXT: %a = nn.constant 1.0
// CHECK-NEXT: %b = nn.constant 1.0
// CHECK-NEXT: return %a, %b :
func.func @slices_that_share_out_a_weight() -> (tensor<30x40xf32>, tensor<10x40xf32>) {
  %w = nn.constant 1.0 : tensor<40x40xf32>
  %a = nn.slice %w {starts = [0, 0], sizes = [30, 40]}
  %b = nn.slice %w {starts = [30, 0], sizes = [10, 40]}
  return %a, %b : tensor<30x40xf32>, tensor<10x40xf32>
}

// CHECK-LABEL: @keeps_the_transpose_of_a_tied_table(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %rows = nn.gather %w, %i
// CHECK-NEXT: %t = nn.transpose %w {perm = [1, 0]}
// CHECK-NEXT: %y = nn.matmul %rows, %t
// CHECK-NEXT: return %y :
func.func @keeps_the_transpose_of_a_tied_table(%i: tensor<2xi64>) -> tensor<2x20xf32> {
  %w = nn.constant 1.0 : tensor<20x10xf32>
  %rows = nn.gather %w, %i
  %t = nn.transpose %w {perm = [1, 0]}
  %y = nn.matmul %rows, %t
  return %y : tensor<2x20xf32>
}
