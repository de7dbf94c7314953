// RUN: netwright-opt %s -p fold-output-scales | filecheck %s
// RUN: %check-numbers %s fold-output-scales

// CHECK-LABEL: @scale_and_shift_of_channels(
// CHECK-NEXT: %y = nn.constant -0.5
// CHECK-NEXT: %[[A:.*]] = nn.constant 1.0
// CHECK-NEXT: %[[B:.*]] = nn.conv %x, %y, %[[A]]
// CHECK-NEXT: return %[[B]] :
func.func @scale_and_shift_of_channels(%x: tensor<?x1x2xf32, #nn.sizes<N>>) -> tensor<?x2x2xf32, #nn.sizes<N>> {
  %w = nn.constant [[[1.0]], [[2.0]]] : tensor<2x1x1xf32>
  %k = nn.constant [[2.0], [4.0]] : tensor<2x1xf32>
  %a = nn.conv %x, %w
  %b = nn.sub %k, %a
  %y = nn.div %b, %k
  return %y : tensor<?x2x2xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @shift_of_a_variable_weight(
// CHECK-NEXT: %y = nn.constant [2.0, 4.0]
// CHECK-NEXT: %[[A:.*]] = nn.fc %x, %w, %y
// CHECK-NEXT: return %[[A]] :
func.func @shift_of_a_variable_weight(%x: tensor<?x2xf32, #nn.sizes<N>>, %w: tensor<2x2xf32>)
    -> tensor<?x2xf32, #nn.sizes<N>> {
  %s = nn.constant [1.0, 2.0] : tensor<2xf32>
  %a = nn.fc %x, %w, %s
  %y = nn.add %a, %s
  return %y : tensor<?x2xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @scale_of_a_batch_norm(
// CHECK-NEXT: %k = nn.constant
// CHECK-NEXT: %y = nn.constant [1.0, 4.0]
// CHECK-NEXT: %[[A:.*]] = nn.constant [1.0, 4.0]
// CHECK-NEXT: %[[B:.*]] = nn.batch_norm %x, %y, %[[A]], %mean, %k
// CHECK-NEXT: return %[[B]] :
func.func @scale_of_a_batch_norm(%x: tensor<?x2xf32, #nn.sizes<N>>, %mean: tensor<2xf32>)
    -> tensor<?x2xf32, #nn.sizes<N>> {
  %k = nn.constant [1.0, 2.0] : tensor<2xf32>
  %n = nn.batch_norm %x, %k, %k, %mean, %k
  %y = nn.mul %n, %k
  return %y : tensor<?x2xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @scale_of_attention_scores(
// CHECK-NEXT: %y = nn.constant {{\[\[0.25, 0.5\], \[0.75, 1.0\]\]}}
// CHECK-NEXT: %[[A:.*]] = nn.constant [0.5, 1.5]
// CHECK-NEXT: %[[B:.*]] = nn.fc %x, %y, %[[A]]
// CHECK-NEXT: %[[C:.*]] = nn.reshape %[[B]] {shape = [N, 2, 1]}
// CHECK-NEXT: %[[D:.*]] = nn.transpose %[[C]] {perm = [1, 0, 2]}
// CHECK-NEXT: %[[E:.*]] = nn.matmul %[[D]], %keys
// CHECK-NEXT: return %[[E]] :
func.func @scale_of_attention_scores(%x: tensor<?x2xf32, #nn.sizes<N>>, %keys: tensor<2x1x3xf32>)
    -> tensor<2x?x3xf32, #nn.sizes<N>> {
  %w = nn.constant [[1.0, 2.0], [3.0, 4.0]] : tensor<2x2xf32>
  %b = nn.constant [2.0, 6.0] : tensor<2xf32>
  %four = nn.constant 4.0 : tensor<f32>
  %q = nn.fc %x, %w, %b
  %r = nn.reshape %q {shape = [N, 2, 1]}
  %t = nn.transpose %r {perm = [1, 0, 2]}
  %s = nn.matmul %t, %keys
  %y = nn.div %s, %four
  return %y : tensor<2x?x3xf32, #nn.sizes<N>>
}

// It has one value for each channel, but runs along the width.
// CHECK-LABEL: @keeps_a_constant_along_another_axis(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %k = nn.constant
// CHECK-NEXT: %a = nn.conv %x, %w
// CHECK-NEXT: %y = nn.mul %a, %k
// CHECK-NEXT: return %y :
func.func @keeps_a_constant_along_another_axis(%x: tensor<1x1x2xf32>) -> tensor<1x2x2xf32> {
  %w = nn.constant [[[1.0]], [[2.0]]] : tensor<2x1x1xf32>
  %k = nn.constant [2.0, 4.0] : tensor<2xf32>
  %a = nn.conv %x, %w
  %y = nn.mul %a, %k
  return %y : tensor<1x2x2xf32>
}

// CHECK-LABEL: @keeps_a_constant_that_enlarges(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %wide = nn.constant
// CHECK-NEXT: %deep = nn.constant
// CHECK-NEXT: %p = nn.matmul %x, %w
// CHECK-NEXT: %a = nn.mul %p, %wide
// CHECK-NEXT: %q = nn.matmul %x, %w
// CHECK-NEXT: %b = nn.mul %q, %deep
// CHECK-NEXT: return %a, %b :
func.func @keeps_a_constant_that_enlarges(%x: tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<1x2x1xf32>) {
  %w = nn.constant 3.0 : tensor<2x1xf32>
  %wide = nn.constant [2.0, 4.0] : tensor<2xf32>
  %deep = nn.constant 2.0 : tensor<1x1x1xf32>
  %p = nn.matmul %x, %w
  %a = nn.mul %p, %wide
  %q = nn.matmul %x, %w
  %b = nn.mul %q, %deep
  return %a, %b : tensor<2x2xf32>, tensor<1x2x1xf32>
}

// CHECK-LABEL: @keeps_a_divisor_and_an_infinity(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %k = nn.constant
// CHECK-NEXT: %inf = nn.constant
// CHECK-NEXT: %p = nn.matmul %x, %w
// CHECK-NEXT: %a = nn.div %k, %p
// CHECK-NEXT: %q = nn.matmul %x, %w
// CHECK-NEXT: %b = nn.mul %q, %inf
// CHECK-NEXT: return %a, %b :
func.func @keeps_a_divisor_and_an_infinity(%x: tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  %w = nn.constant 3.0 : tensor<2x2xf32>
  %k = nn.constant 2.0 : tensor<f32>
  %inf = nn.constant inf : tensor<f32>
  %p = nn.matmul %x, %w
  %a = nn.div %k, %p
  %q = nn.matmul %x, %w
  %b = nn.mul %q, %inf
  return %a, %b : tensor<2x2xf32>, tensor<2x2xf32>
}

// CHECK-LABEL: @keeps_a_shift_that_rounds(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %big = nn.constant
// CHECK-NEXT: %p = nn.matmul %x, %w
// CHECK-NEXT: %a = nn.add %p, %big
// CHECK-NEXT: %y = nn.sub %a, %big
// CHECK-NEXT: return %y :
func.func @keeps_a_shift_that_rounds(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = nn.constant 3.0 : tensor<2x2xf32>
  %big = nn.constant 12582912.0 : tensor<f32>
  %p = nn.matmul %x, %w
  %a = nn.add %p, %big
  %y = nn.sub %a, %big
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @keeps_the_step_of_a_quantiser(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %step = nn.constant
// CHECK-NEXT: %p = nn.matmul %x, %w
// CHECK-NEXT: %a = nn.div %p, %step
// CHECK-NEXT: %y = nn.round %a
// CHECK-NEXT: return %y :
func.func @keeps_the_step_of_a_quantiser(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = nn.constant 3.0 : tensor<2x2xf32>
  %step = nn.constant 0.1 : tensor<f32>
  %p = nn.matmul %x, %w
  %a = nn.div %p, %step
  %y = nn.round %a
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @keeps_quantised_weights(
// CHECK-NEXT: %codes = nn.constant
// CHECK-NEXT: %k = nn.constant
// CHECK-NEXT: %w = nn.cast %codes {to = f32}
// CHECK-NEXT: %p = nn.matmul %x, %w
// CHECK-NEXT: %y = nn.mul %p, %k
// CHECK-NEXT: return %y :
func.func @keeps_quantised_weights(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %codes = nn.constant [[1, 2], [3, 4]] : tensor<2x2xi8>
  %k = nn.constant 0.5 : tensor<f32>
  %w = nn.cast %codes {to = f32}
  %p = nn.matmul %x, %w
  %y = nn.mul %p, %k
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @keeps_weights_that_would_underflow(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %p = nn.matmul %x, %w
// CHECK-NEXT: %y = nn.mul %p, %w
// CHECK-NEXT: return %y :
func.func @keeps_weights_that_would_underflow(%x: tensor<2x2xf16>) -> tensor<2x2xf16> {
  %w = nn.constant 0.001 : tensor<2x2xf16>
  %p = nn.matmul %x, %w
  %y = nn.mul %p, %w
  return %y : tensor<2x2xf16>
}

// CHECK-LABEL: @keeps_a_filter_that_would_underflow(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %k = nn.constant
// CHECK-NEXT: %p = nn.matmul %x, %w
// CHECK-NEXT: %y = nn.mul %p, %k
// CHECK-NEXT: return %y :
func.func @keeps_a_filter_that_would_underflow(%x: tensor<2x2xf16>) -> tensor<2x2xf16> {
  %w = nn.constant [[0.001, 1.0], [0.001, 1.0]] : tensor<2x2xf16>
  %k = nn.constant [0.001, 1.0] : tensor<2xf16>
  %p = nn.matmul %x, %w
  %y = nn.mul %p, %k
  return %y : tensor<2x2xf16>
}

// CHECK-LABEL: @keeps_a_layer_out_of_a_loop(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %k = nn.constant
// CHECK-NEXT: %p = nn.matmul %x, %w
// CHECK-NEXT: %y = nn.loop %x {trips = [3], counter = [i]} body(%s: tensor<2x2xf32>) {
// CHECK-NEXT: %m = nn.mul %p, %k
// CHECK-NEXT: %a = nn.add %s, %m
// CHECK-NEXT: nn.yield %a
// CHECK-NEXT: }
// CHECK-NEXT: return %y :
func.func @keeps_a_layer_out_of_a_loop(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = nn.constant 3.0 : tensor<2x2xf32>
  %k = nn.constant 2.0 : tensor<f32>
  %p = nn.matmul %x, %w
  %y = nn.loop %x {trips = [3], counter = [i]} body(%s: tensor<2x2xf32>) {
    %m = nn.mul %p, %k
    %a = nn.add %s, %m
    nn.yield %a
  }
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @keeps_integer_division(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %k = nn.constant
// CHECK-NEXT: %p = nn.matmul %x, %w
// CHECK-NEXT: %y = nn.div %p, %k
// CHECK-NEXT: return %y :
func.func @keeps_integer_division(%x: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %w = nn.constant 3 : tensor<2x2xi32>
  %k = nn.constant 2 : tensor<i32>
  %p = nn.matmul %x, %w
  %y = nn.div %p, %k
  return %y : tensor<2x2xi32>
}

// CHECK-LABEL: @keeps_a_large_scale_behind_a_product(
// CHECK-NEXT: %w = nn.constant
// CHECK-NEXT: %k = nn.constant
// CHECK-NEXT: %q = nn.matmul %x, %w
// CHECK-NEXT: %p = nn.matmul %q, %z
// CHECK-NEXT: %y = nn.mul %p, %k
// CHECK-NEXT: return %y :
func.func @keeps_a_large_scale_behind_a_product(%x: tensor<2x2xf16>, %z: tensor<2x2xf16>) -> tensor<2x2xf16> {
  %w = nn.constant 3.0 : tensor<2x2xf16>
  %k = nn.constant 100.0 : tensor<f16>
  %q = nn.matmul %x, %w
  %p = nn.matmul %q, %z
  %y = nn.mul %p, %k
  return %y : tensor<2x2xf16>
}
