// RUN: netwright-opt %s -p fuse-attention | filecheck %s
// RUN: %check-numbers %s fuse-attention

// CHECK-LABEL: @scaled_scores_and_a_mask(
// CHECK-NEXT: %y = nn.attention %q, %k, %v, %b {scale = 0.25}
// CHECK-NEXT: func.return %y
func.func @scaled_scores_and_a_mask(%q: tensor<2x?x4xf32, #nn.sizes<S>>, %k: tensor<2x3x4xf32>, %v: tensor<2x3x5xf32>, %b: tensor<3xf32>) -> tensor<2x?x5xf32, #nn.sizes<S>> {
  %four = nn.constant 4.0 : tensor<f32>
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %d = nn.div %s, %four
  %m = nn.add %b, %d
  %w = nn.softmax %m {axis = 2}
  %y = nn.matmul %w, %v
  return %y : tensor<2x?x5xf32, #nn.sizes<S>>
}

// CHECK-LABEL: @scaled_query_and_key(
// CHECK-NEXT: %y = nn.transpose %k {perm = [0, 2, 1, 3]}
// CHECK-NEXT: %[[V0:[a-z_0-9]+]] = nn.attention %q, %y, %v {scale = 0.25}
// CHECK-NEXT: func.return %[[V0]]
func.func @scaled_query_and_key(%q: tensor<1x2x?x4xf32, #nn.sizes<S>>, %k: tensor<1x3x2x4xf32>, %v: tensor<1x2x3x4xf32>) -> tensor<1x2x?x4xf32, #nn.sizes<S>> {
  %half = nn.constant 0.5 : tensor<f32>
  %a = nn.mul %q, %half
  %t = nn.transpose %k {perm = [0, 2, 3, 1]}
  %b = nn.mul %t, %half
  %s = nn.matmul %a, %b
  %w = nn.softmax %s {axis = 3}
  %y = nn.matmul %w, %v
  return %y : tensor<1x2x?x4xf32, #nn.sizes<S>>
}

// CHECK-LABEL: @key_transposed_with_merged_heads(
// CHECK-NEXT: %y = nn.attention %q, %k, %v
// CHECK-NEXT: func.return %y
func.func @key_transposed_with_merged_heads(%q: tensor<?x2x3x4xf32, #nn.sizes<N>>, %k: tensor<?x2x3x4xf32, #nn.sizes<N>>, %v: tensor<?x2x3x4xf32, #nn.sizes<N>>) -> tensor<?x2x3x4xf32, #nn.sizes<N>> {
  %f = nn.reshape %k {shape = [2*N, 3, 4]}
  %t = nn.transpose %f {perm = [0, 2, 1]}
  %u = nn.reshape %t {shape = [N, 2, 4, 3]}
  %s = nn.matmul %q, %u
  %w = nn.softmax %s {axis = 3}
  %y = nn.matmul %w, %v
  return %y : tensor<?x2x3x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @key_that_comes_transposed(
// CHECK-NEXT: %y = nn.transpose %t {perm = [1, 0]}
// CHECK-NEXT: %[[V0:[a-z_0-9]+]] = nn.attention %q, %y, %v
// CHECK-NEXT: func.return %[[V0]]
func.func @key_that_comes_transposed(%q: tensor<2x4xf32>, %t: tensor<4x3xf32>, %v: tensor<3x5xf32>) -> tensor<2x5xf32> {
  %s = nn.matmul %q, %t
  %w = nn.softmax %s {axis = 1}
  %y = nn.matmul %w, %v
  return %y : tensor<2x5xf32>
}

// CHECK-LABEL: @filled_and_then_scaled(
// CHECK-NEXT: %y = nn.not %hide
// CHECK-NEXT: %[[V0:[a-z_0-9]+]] = nn.attention %q, %k, %v, %y {scale = 0.25, fill = -2.0}
// CHECK-NEXT: func.return %[[V0]]
func.func @filled_and_then_scaled(%q: tensor<2x?x4xf32, #nn.sizes<S>>, %k: tensor<2x3x4xf32>, %v: tensor<2x3x5xf32>, %hide: tensor<?x3xi1, #nn.sizes<S>>) -> tensor<2x?x5xf32, #nn.sizes<S>> {
  %far = nn.constant -8.0 : tensor<f32>
  %quarter = nn.constant 0.25 : tensor<f32>
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %f = nn.select %hide, %far, %s
  %m = nn.mul %f, %quarter
  %w = nn.softmax %m {axis = 2}
  %y = nn.matmul %w, %v
  return %y : tensor<2x?x5xf32, #nn.sizes<S>>
}

// CHECK-LABEL: @added_and_then_scaled(
// CHECK-NEXT: %y = nn.constant 0.25
// CHECK-NEXT: %[[V0:[a-z_0-9]+]] = nn.mul %b, %y
// CHECK-NEXT: %[[V1:[a-z_0-9]+]] = nn.attention %q, %k, %v, %[[V0]] {scale = 0.25}
// CHECK-NEXT: func.return %[[V1]]
func.func @added_and_then_scaled(%q: tensor<2x?x4xf32, #nn.sizes<S>>, %k: tensor<2x3x4xf32>, %v: tensor<2x3x5xf32>, %b: tensor<?x3xf32, #nn.sizes<S>>) -> tensor<2x?x5xf32, #nn.sizes<S>> {
  %quarter = nn.constant 0.25 : tensor<f32>
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %f = nn.add %s, %b
  %m = nn.mul %f, %quarter
  %w = nn.softmax %m {axis = 2}
  %y = nn.matmul %w, %v
  return %y : tensor<2x?x5xf32, #nn.sizes<S>>
}

// CHECK-LABEL: @row_of_nan(
// CHECK-NEXT: %holes = nn.constant {{.*}}0.0, 0xFF800000, 0.5], [0xFF800000, 0xFF800000, 0xFF800000]]
// CHECK-NEXT: %y = nn.attention %q, %k, %v, %holes
// CHECK-NEXT: func.return %y
func.func @row_of_nan(%q: tensor<2x2x4xf32>, %k: tensor<2x3x4xf32>, %v: tensor<2x3x5xf32>) -> tensor<2x2x5xf32> {
  %holes = nn.constant [[0.0, -inf, 0.5], [-inf, -inf, -inf]] : tensor<2x3xf32>
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %m = nn.add %s, %holes
  %w = nn.softmax %m {axis = 2}
  %y = nn.matmul %w, %v
  return %y : tensor<2x2x5xf32>
}

// CHECK-LABEL: @guard_against_nan(
// CHECK-NEXT: %holes = nn.constant {{.*}}0.0, 0xFF800000, 0.5], [0xFF800000, 0xFF800000, 0xFF800000]]
// CHECK-NEXT: %y = nn.attention %q, %k, %v, %holes {zero_rows = "nan"}
// CHECK-NEXT: func.return %y
func.func @guard_against_nan(%q: tensor<2x2x4xf32>, %k: tensor<2x3x4xf32>, %v: tensor<2x3x5xf32>) -> tensor<2x2x5xf32> {
  %holes = nn.constant [[0.0, -inf, 0.5], [-inf, -inf, -inf]] : tensor<2x3xf32>
  %zero = nn.constant 0.0 : tensor<f32>
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %m = nn.add %s, %holes
  %w = nn.softmax %m {axis = 2}
  %e = nn.equal %w, %w
  %n = nn.not %e
  %g = nn.select %n, %zero, %w
  %y = nn.matmul %g, %v
  return %y : tensor<2x2x5xf32>
}

// CHECK-LABEL: @guard_against_masked_rows(
// CHECK-NEXT: %holes = nn.constant {{.*}}0.0, 0xFF800000, 0.5], [0xFF800000, 0xFF800000, 0xFF800000]]
// CHECK-NEXT: %y = nn.attention %q, %k, %v, %holes {zero_rows = "masked"}
// CHECK-NEXT: func.return %y
func.func @guard_against_masked_rows(%q: tensor<2x2x4xf32>, %k: tensor<2x3x4xf32>, %v: tensor<2x3x5xf32>) -> tensor<2x2x5xf32> {
  %holes = nn.constant [[0.0, -inf, 0.5], [-inf, -inf, -inf]] : tensor<2x3xf32>
  %minus_inf = nn.constant -inf : tensor<f32>
  %zero = nn.constant 0.0 : tensor<f32>
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %m = nn.add %s, %holes
  %w = nn.softmax %m {axis = 2}
  %l = nn.reduce_max %holes {axes = [1], keep_dims = true}
  %e = nn.equal %l, %minus_inf
  %g = nn.select %e, %zero, %w
  %y = nn.matmul %g, %v
  return %y : tensor<2x2x5xf32>
}

// CHECK-LABEL: @guard_against_rows_of_false(
// CHECK-NEXT: %y = nn.attention %q, %k, %v, %keep {zero_rows = "masked"}
// CHECK-NEXT: func.return %y
func.func @guard_against_rows_of_false(%q: tensor<2x2x4xf32>, %k: tensor<2x3x4xf32>, %v: tensor<2x3x5xf32>, %keep: tensor<2x3xi1>) -> tensor<2x2x5xf32> {
  %minus_inf = nn.constant -inf : tensor<f32>
  %zero = nn.constant 0.0 : tensor<f32>
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %m = nn.select %keep, %s, %minus_inf
  %w = nn.softmax %m {axis = 2}
  %l = nn.reduce_max %keep {axes = [1], keep_dims = true}
  %g = nn.select %l, %w, %zero
  %y = nn.matmul %g, %v
  return %y : tensor<2x2x5xf32>
}

// CHECK-LABEL: @guard_that_was_folded(
// CHECK-NEXT: %holes = nn.constant {{.*}}0.0, 0xFF800000, 0.5], [0xFF800000, 0xFF800000, 0xFF800000]]
// CHECK-NEXT: %y = nn.attention %q, %k, %v, %holes {zero_rows = "masked"}
// CHECK-NEXT: func.return %y
func.func @guard_that_was_folded(%q: tensor<2x2x4xf32>, %k: tensor<2x3x4xf32>, %v: tensor<2x3x5xf32>) -> tensor<2x2x5xf32> {
  %holes = nn.constant [[0.0, -inf, 0.5], [-inf, -inf, -inf]] : tensor<2x3xf32>
  %rows = nn.constant [[false], [true]] : tensor<2x1xi1>
  %zero = nn.constant 0.0 : tensor<f32>
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %m = nn.add %s, %holes
  %w = nn.softmax %m {axis = 2}
  %g = nn.select %rows, %zero, %w
  %y = nn.matmul %g, %v
  return %y : tensor<2x2x5xf32>
}

// CHECK-LABEL: @guard_of_a_mask_that_was_dropped(
// CHECK-NEXT: %y = nn.attention %q, %k, %v
// CHECK-NEXT: func.return %y
func.func @guard_of_a_mask_that_was_dropped(%q: tensor<2x?x4xf32, #nn.sizes<S>>, %k: tensor<2x3x4xf32>, %v: tensor<2x3x5xf32>) -> tensor<2x?x5xf32, #nn.sizes<S>> {
  %zero = nn.constant 0.0 : tensor<f32>
  %minus_inf = nn.constant -inf : tensor<f32>
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %w = nn.softmax %s {axis = 2}
  %b = nn.broadcast %zero {shape = [S, 3]}
  %l = nn.reduce_max %b {axes = [1], keep_dims = true}
  %e = nn.equal %l, %minus_inf
  %g = nn.select %e, %zero, %w
  %y = nn.matmul %g, %v
  return %y : tensor<2x?x5xf32, #nn.sizes<S>>
}

// CHECK-LABEL: @keeps_a_guard_of_another_mask(
// CHECK-NOT: nn.attention
func.func @keeps_a_guard_of_another_mask(%q: tensor<2x2x4xf32>, %k: tensor<2x3x4xf32>, %v: tensor<2x3x5xf32>, %b: tensor<2x3xf32>) -> tensor<2x2x5xf32> {
  %holes = nn.constant [[0.0, -inf, 0.5], [-inf, -inf, -inf]] : tensor<2x3xf32>
  %minus_inf = nn.constant -inf : tensor<f32>
  %zero = nn.constant 0.0 : tensor<f32>
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %m = nn.add %s, %b
  %w = nn.softmax %m {axis = 2}
  %l = nn.reduce_max %holes {axes = [1], keep_dims = true}
  %e = nn.equal %l, %minus_inf
  %g = nn.select %e, %zero, %w
  %y = nn.matmul %g, %v
  return %y : tensor<2x2x5xf32>
}

// CHECK-LABEL: @keeps_casts(
// CHECK-NEXT: %x = nn.cast %h
// CHECK-NEXT: %a = nn.attention %x, %x, %x, %keep {fill = -9.0}
// CHECK-NEXT: %y = nn.cast %a
func.func @keeps_casts(%h: tensor<3x4xf16>, %keep: tensor<3xi1>) -> tensor<3x4xf16> {
  %x = nn.cast %h {to = f32}
  %a = nn.attention %x, %x, %x, %keep {fill = -9.0}
  %y = nn.cast %a {to = f16}
  return %y : tensor<3x4xf16>
}

// CHECK-LABEL: @keeps_a_guard_of_other_rows(
// CHECK-NOT: nn.attention
func.func @keeps_a_guard_of_other_rows(%q: tensor<2x2x4xf32>, %k: tensor<2x3x4xf32>, %v: tensor<2x3x5xf32>) -> tensor<2x2x5xf32> {
  %holes = nn.constant [[0.0, -inf, 0.5], [-inf, -inf, -inf]] : tensor<2x3xf32>
  %rows = nn.constant [[true], [true]] : tensor<2x1xi1>
  %zero = nn.constant 0.0 : tensor<f32>
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %m = nn.add %s, %holes
  %w = nn.softmax %m {axis = 2}
  %g = nn.select %rows, %zero, %w
  %y = nn.matmul %g, %v
  return %y : tensor<2x2x5xf32>
}

// CHECK-LABEL: @narrow_floats_and_an_infinite_mask(
// CHECK-NEXT: %holes = nn.constant {{.*}}0.0, 0xFC00, 0.5], [0xFC00, 0xFC00, 0xFC00]]
// CHECK-NEXT: %y = nn.attention %q, %k, %v, %holes {zero_rows = "nan"}
// CHECK-NEXT: func.return %y
func.func @narrow_floats_and_an_infinite_mask(%q: tensor<2x2x4xf16>, %k: tensor<2x3x4xf16>, %v: tensor<2x3x5xf16>) -> tensor<2x2x5xf16> {
  %holes = nn.constant [[0.0, -inf, 0.5], [-inf, -inf, -inf]] : tensor<2x3xf16>
  %zero = nn.constant 0.0 : tensor<f16>
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %m = nn.add %s, %holes
  %w = nn.softmax %m {axis = 2}
  %e = nn.equal %w, %w
  %n = nn.not %e
  %g = nn.select %n, %zero, %w
  %y = nn.matmul %g, %v
  return %y : tensor<2x2x5xf16>
}

// In f16 the sum rounds the scores away, and the weights are uniform.
// CHECK-LABEL: @keeps_a_large_mask_of_narrow_floats(
// CHECK-NOT: nn.attention
func.func @keeps_a_large_mask_of_narrow_floats(%q: tensor<2x2x4xf16>, %k: tensor<2x3x4xf16>, %v: tensor<2x3x5xf16>) -> tensor<2x2x5xf16> {
  %far = nn.constant -10000.0 : tensor<3xf16>
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %m = nn.add %s, %far
  %w = nn.softmax %m {axis = 2}
  %y = nn.matmul %w, %v
  return %y : tensor<2x2x5xf16>
}

// CHECK-LABEL: @keeps_a_softmax_over_the_queries(
// CHECK-NOT: nn.attention
func.func @keeps_a_softmax_over_the_queries(%q: tensor<2x2x4xf32>, %k: tensor<2x3x4xf32>, %v: tensor<2x3x5xf32>) -> tensor<2x2x5xf32> {
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %w = nn.softmax %s {axis = 1}
  %y = nn.matmul %w, %v
  return %y : tensor<2x2x5xf32>
}

// CHECK-LABEL: @keeps_weights_that_are_an_output(
// CHECK-NOT: nn.attention
func.func @keeps_weights_that_are_an_output(%q: tensor<2x2x4xf32>, %k: tensor<2x3x4xf32>, %v: tensor<2x3x5xf32>) -> (tensor<2x2x5xf32>, tensor<2x2x3xf32>) {
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %w = nn.softmax %s {axis = 2}
  %y = nn.matmul %w, %v
  return %y, %w : tensor<2x2x5xf32>, tensor<2x2x3xf32>
}

// CHECK-LABEL: @keeps_shared_scores(
// CHECK-NOT: nn.attention
func.func @keeps_shared_scores(%q: tensor<2x2x4xf32>, %k: tensor<2x3x4xf32>, %v: tensor<2x3x5xf32>) -> (tensor<2x2x5xf32>, tensor<2x2x3xf32>) {
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %w = nn.softmax %s {axis = 2}
  %y = nn.matmul %w, %v
  return %y, %s : tensor<2x2x5xf32>, tensor<2x2x3xf32>
}

// CHECK-LABEL: @keeps_a_negative_scale(
// CHECK-NOT: nn.attention
func.func @keeps_a_negative_scale(%q: tensor<2x2x4xf32>, %k: tensor<2x3x4xf32>, %v: tensor<2x3x5xf32>) -> tensor<2x2x5xf32> {
  %minus_one = nn.constant -1.0 : tensor<f32>
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %m = nn.mul %s, %minus_one
  %w = nn.softmax %m {axis = 2}
  %y = nn.matmul %w, %v
  return %y : tensor<2x2x5xf32>
}

// CHECK-LABEL: @keeps_a_scale_for_each_head(
// CHECK-NOT: nn.attention
func.func @keeps_a_scale_for_each_head(%q: tensor<2x2x4xf32>, %k: tensor<2x3x4xf32>, %v: tensor<2x3x5xf32>, %h: tensor<2x1x1xf32>) -> tensor<2x2x5xf32> {
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %m = nn.mul %s, %h
  %w = nn.softmax %m {axis = 2}
  %y = nn.matmul %w, %v
  return %y : tensor<2x2x5xf32>
}

// CHECK-LABEL: @keeps_a_scale_that_raises_the_rank(
// CHECK-NOT: nn.attention
func.func @keeps_a_scale_that_raises_the_rank(%q: tensor<2x2x4xf32>, %k: tensor<2x3x4xf32>, %v: tensor<2x3x5xf32>) -> tensor<1x2x2x5xf32> {
  %half = nn.constant 0.5 : tensor<1x1x1x1xf32>
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %m = nn.mul %s, %half
  %w = nn.softmax %m {axis = 3}
  %y = nn.matmul %w, %v
  return %y : tensor<1x2x2x5xf32>
}

// CHECK-LABEL: @keeps_a_guard_that_puts_in_ones(
// CHECK-NOT: nn.attention
func.func @keeps_a_guard_that_puts_in_ones(%q: tensor<2x2x4xf32>, %k: tensor<2x3x4xf32>, %v: tensor<2x3x5xf32>) -> tensor<2x2x5xf32> {
  %holes = nn.constant [[0.0, -inf, 0.5], [-inf, -inf, -inf]] : tensor<2x3xf32>
  %one = nn.constant 1.0 : tensor<f32>
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %m = nn.add %s, %holes
  %w = nn.softmax %m {axis = 2}
  %e = nn.equal %w, %w
  %n = nn.not %e
  %g = nn.select %n, %one, %w
  %y = nn.matmul %g, %v
  return %y : tensor<2x2x5xf32>
}

// CHECK-LABEL: @keeps_a_mask_after_the_softmax(
// CHECK-NOT: nn.attention
func.func @keeps_a_mask_after_the_softmax(%q: tensor<2x2x4xf32>, %k: tensor<2x3x4xf32>, %v: tensor<2x3x5xf32>, %keep: tensor<2x3xi1>) -> tensor<2x2x5xf32> {
  %zero = nn.constant 0.0 : tensor<f32>
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %w = nn.softmax %s {axis = 2}
  %g = nn.select %keep, %w, %zero
  %y = nn.matmul %g, %v
  return %y : tensor<2x2x5xf32>
}

// CHECK-LABEL: @keeps_a_guard_of_columns(
// CHECK-NOT: nn.attention
func.func @keeps_a_guard_of_columns(%q: tensor<2x2x4xf32>, %k: tensor<2x3x4xf32>, %v: tensor<2x3x5xf32>) -> tensor<2x2x5xf32> {
  %holes = nn.constant [[0.0, -inf, 0.5], [-inf, -inf, -inf]] : tensor<2x3xf32>
  %minus_inf = nn.constant -inf : tensor<f32>
  %zero = nn.constant 0.0 : tensor<f32>
  %t = nn.transpose %k {perm = [0, 2, 1]}
  %s = nn.matmul %q, %t
  %m = nn.add %s, %holes
  %w = nn.softmax %m {axis = 2}
  %l = nn.reduce_max %holes {axes = [0], keep_dims = true}
  %e = nn.equal %l, %minus_inf
  %g = nn.select %e, %zero, %w
  %y = nn.matmul %g, %v
  return %y : tensor<2x2x5xf32>
}

// CHECK-LABEL: @keeps_two_layers(
// CHECK-NOT: nn.attention
func.func @keeps_two_layers(%x: tensor<2x4xf32>) -> tensor<2x2xf32> {
  %first = nn.constant 0.5 : tensor<4x3xf32>
  %second = nn.constant 2.0 : tensor<3x2xf32>
  %s = nn.matmul %x, %first
  %w = nn.softmax %s {axis = 1}
  %y = nn.matmul %w, %second
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @heads_merged_into_the_batch(
// CHECK-NOT: nn.matmul
// CHECK: %[[Y:.*]] = nn.attention {{.*}}, %mask {scale = 0.5} : tensor<2x3x4x2xf32>
// CHECK-NEXT: nn.reshape %[[Y]] {shape = [6, 4, 2]}
func.func @heads_merged_into_the_batch(%q: tensor<6x4x2xf32>, %k: tensor<6x2x5xf32>, %v: tensor<6x5x2xf32>, %mask: tensor<3x1x5xf32>) -> tensor<6x4x2xf32> {
  %half = nn.constant 0.5 : tensor<f32>
  %product = nn.matmul %q, %k
  %moved = nn.reshape %product {shape = [2, 3, 4, 5]}
  %scores = nn.mul %moved, %half
  %masked = nn.add %scores, %mask
  %shares = nn.softmax %masked {axis = 3}
  %weights = nn.reshape %shares {shape = [6, 4, 5]}
  %y = nn.matmul %weights, %v
  return %y : tensor<6x4x2xf32>
}

// CHECK-LABEL: @transposed_batch(
// CHECK-NOT: nn.matmul
// CHECK: %[[Y:.*]] = nn.attention {{.*}}, %mask {scale = 0.5} : tensor<2x3x4x2xf32>
// CHECK-NEXT: nn.transpose %[[Y]] {perm = [1, 0, 2, 3]}
func.func @transposed_batch(%q: tensor<3x2x4x2xf32>, %k: tensor<3x1x2x5xf32>, %v: tensor<2x5x2xf32>, %mask: tensor<3x1x5xf32>) -> tensor<3x2x4x2xf32> {
  %half = nn.constant 0.5 : tensor<f32>
  %product = nn.matmul %q, %k
  %moved = nn.transpose %product {perm = [1, 0, 2, 3]}
  %scores = nn.mul %moved, %half
  %masked = nn.add %scores, %mask
  %shares = nn.softmax %masked {axis = 3}
  %weights = nn.transpose %shares {perm = [1, 0, 2, 3]}
  %y = nn.matmul %weights, %v
  return %y : tensor<3x2x4x2xf32>
}

// CHECK-LABEL: @keeps_rows_that_move_into_the_batch(
// CHECK-NOT: nn.attention
// CHECK: nn.softmax
func.func @keeps_rows_that_move_into_the_batch(%q: tensor<2x4x3x2xf32>, %k: tensor<2x4x2x5xf32>, %v: tensor<2x4x5x2xf32>, %mask: tensor<3x1x5xf32>) -> tensor<2x4x3x2xf32> {
  %half = nn.constant 0.5 : tensor<f32>
  %product = nn.matmul %q, %k
  %moved = nn.transpose %product {perm = [0, 2, 1, 3]}
  %scores = nn.mul %moved, %half
  %masked = nn.add %scores, %mask
  %shares = nn.softmax %masked {axis = 3}
  %weights = nn.transpose %shares {perm = [0, 2, 1, 3]}
  %y = nn.matmul %weights, %v
  return %y : tensor<2x4x3x2xf32>
}

// CHECK-LABEL: @empty_rows(
// CHECK-NOT: nn.equal
// CHECK: nn.attention %q, {{.*}}, %v, %mask {zero_rows = "empty"}
func.func @empty_rows(%q: tensor<3x2xf32>, %k: tensor<2x4xf32>, %v: tensor<4x2xf32>) -> tensor<3x2xf32> {
  %zero = nn.constant 0.0 : tensor<f32>
  %low = nn.constant -inf : tensor<f32>
  %mask = nn.constant [[0.0], [-inf], [1.0]] : tensor<3x1xf32>
  %product = nn.matmul %q, %k
  %scores = nn.add %product, %mask
  %shares = nn.softmax %scores {axis = 1}
  %is_hidden = nn.equal %scores, %low
  %is_empty = nn.reduce_min %is_hidden {axes = [1], keep_dims = true}
  %weights = nn.select %is_empty, %zero, %shares
  %y = nn.matmul %weights, %v
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @keeps_a_guard_for_another_number(
// CHECK: %weights = nn.select %is_empty
func.func @keeps_a_guard_for_another_number(%q: tensor<3x2xf32>, %k: tensor<2x4xf32>, %v: tensor<4x2xf32>) -> tensor<3x2xf32> {
  %zero = nn.constant 0.0 : tensor<f32>
  %low = nn.constant 1.0 : tensor<f32>
  %mask = nn.constant [[0.0], [-inf], [1.0]] : tensor<3x1xf32>
  %product = nn.matmul %q, %k
  %scores = nn.add %product, %mask
  %shares = nn.softmax %scores {axis = 1}
  %is_hidden = nn.equal %scores, %low
  %is_empty = nn.reduce_min %is_hidden {axes = [1], keep_dims = true}
  %weights = nn.select %is_empty, %zero, %shares
  %y = nn.matmul %weights, %v
  return %y : tensor<3x2xf32>
}
