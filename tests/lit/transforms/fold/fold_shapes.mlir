// RUN: netwright-opt %s -p fold-shapes | filecheck %s
// RUN: %check-numbers %s fold-shapes

// CHECK-LABEL: @shapes(
// CHECK-NEXT: %[[A:.*]] = nn.constant [2, 3] : tensor<2xi64>
// CHECK-NEXT: %[[B:.*]] = nn.sizes {values = [N, 3]}
// CHECK-NEXT: return %[[A]], %[[B]] :
func.func @shapes(%x: tensor<2x3xf32>, %y: tensor<?x3xf32, #nn.sizes<N>>) -> (tensor<2xi64>, tensor<2xi64>) {
  %a = nn.shape %x
  %b = nn.shape %y
  return %a, %b : tensor<2xi64>, tensor<2xi64>
}

// CHECK-LABEL: @exporters_chain(
// CHECK-NEXT: %[[Y:.*]] = nn.sizes {values = [M*N, 6, -1]}
// CHECK-NEXT: return %[[Y]] :
func.func @exporters_chain(%x: tensor<?x?x6xf32, #nn.sizes<N, M>>) -> tensor<3xi64> {
  %s = nn.shape %x
  %front = nn.slice %s {starts = [0], sizes = [2]}
  %rows = nn.reduce_prod %front {axes = [0], keep_dims = true}
  %last = nn.constant [-1] : tensor<1xi64>
  %width = nn.gather %s, %last
  %y = nn.concat %rows, %width, %last {axis = 0}
  return %y : tensor<3xi64>
}

// CHECK-LABEL: @arithmetic(
// CHECK-NEXT: %[[Y:.*]] = nn.sizes {values = [min(3, floordiv(N, 2))], scalar = true}
// CHECK-NEXT: return %[[Y]] :
func.func @arithmetic(%x: tensor<?xf32, #nn.sizes<N>>) -> tensor<i64> {
  %n = nn.sizes {values = [N], scalar = true}
  %two = nn.constant 2 : tensor<i64>
  %three = nn.constant 3 : tensor<i64>
  %half = nn.div %n, %two
  %y = nn.min %half, %three
  return %y : tensor<i64>
}

// No size is -1, whatever its value.
// CHECK-LABEL: @decided_comparison(
// CHECK-NEXT: %[[Y:.*]] = nn.sizes {values = [N, 1]}
// CHECK-NEXT: return %[[Y]] :
func.func @decided_comparison(%x: tensor<?xf32, #nn.sizes<N>>) -> tensor<2xi64> {
  %s = nn.sizes {values = [N, -1]}
  %rest = nn.constant -1 : tensor<i64>
  %one = nn.constant 1 : tensor<i64>
  %is_rest = nn.equal %s, %rest
  %y = nn.select %is_rest, %one, %s
  return %y : tensor<2xi64>
}

// CHECK-LABEL: @keeps_an_open_comparison(
// CHECK-NEXT: %s = nn.sizes {values = [N]}
// CHECK-NEXT: %two = nn.constant
// CHECK-NEXT: %y = nn.equal %s, %two
// CHECK-NEXT: return %y
func.func @keeps_an_open_comparison(%x: tensor<?xf32, #nn.sizes<N>>) -> tensor<1xi1> {
  %s = nn.sizes {values = [N]}
  %two = nn.constant 2 : tensor<i64>
  %y = nn.equal %s, %two
  return %y : tensor<1xi1>
}

// nn.div rounds toward zero, and floordiv down.
// CHECK-LABEL: @keeps_a_quotient_that_may_be_negative(
// CHECK-NEXT: %s = nn.sizes {values = [N - 4]}
// CHECK-NEXT: %two = nn.constant
// CHECK-NEXT: %y = nn.div %s, %two
// CHECK-NEXT: return %y
func.func @keeps_a_quotient_that_may_be_negative(%x: tensor<?xf32, #nn.sizes<N>>) -> tensor<1xi64> {
  %s = nn.sizes {values = [N - 4]}
  %two = nn.constant 2 : tensor<i64>
  %y = nn.div %s, %two
  return %y : tensor<1xi64>
}

// CHECK-LABEL: @keeps_what_is_no_i64_vector(
// CHECK-NEXT: %s = nn.sizes {values = [N, 2]}
// CHECK-NEXT: %narrow = nn.cast %s {to = i32}
// CHECK-NEXT: %float = nn.cast %s {to = f32}
// CHECK-NEXT: %matrix = nn.reshape %s {shape = [1, 2]}
// CHECK-NEXT: %zero = nn.constant
// CHECK-NEXT: %long = nn.pad %s, %zero {low = [0], high = [63]}
// CHECK-NEXT: return %narrow, %float, %matrix, %long
func.func @keeps_what_is_no_i64_vector(%x: tensor<?xf32, #nn.sizes<N>>) -> (tensor<2xi32>, tensor<2xf32>, tensor<1x2xi64>, tensor<65xi64>) {
  %s = nn.sizes {values = [N, 2]}
  %narrow = nn.cast %s {to = i32}
  %float = nn.cast %s {to = f32}
  %matrix = nn.reshape %s {shape = [1, 2]}
  %zero = nn.constant 0 : tensor<i64>
  %long = nn.pad %s, %zero {low = [0], high = [63]}
  return %narrow, %float, %matrix, %long : tensor<2xi32>, tensor<2xf32>, tensor<1x2xi64>, tensor<65xi64>
}

// CHECK-LABEL: @keeps_unknown_indices(
// CHECK-NEXT: %s = nn.sizes {values = [N, 7]}
// CHECK-NEXT: %by_input = nn.gather %s, %i
// CHECK-NEXT: %n = nn.sizes {values = [min(1, N - 1)]}
// CHECK-NEXT: %by_size = nn.gather %s, %n
// CHECK-NEXT: %from_size = nn.slice %s {starts = [min(1, N - 1)], sizes = [1]}
// CHECK-NEXT: return %by_input, %by_size, %from_size
func.func @keeps_unknown_indices(%x: tensor<?xf32, #nn.sizes<N>>, %i: tensor<i64>) -> (tensor<i64>, tensor<1xi64>, tensor<1xi64>) {
  %s = nn.sizes {values = [N, 7]}
  %by_input = nn.gather %s, %i
  %n = nn.sizes {values = [min(1, N - 1)]}
  %by_size = nn.gather %s, %n
  %from_size = nn.slice %s {starts = [min(1, N - 1)], sizes = [1]}
  return %by_input, %by_size, %from_size : tensor<i64>, tensor<1xi64>, tensor<1xi64>
}
