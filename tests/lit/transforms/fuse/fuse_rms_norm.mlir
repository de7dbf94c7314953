// RUN: netwright-opt %s -p fuse-rms-norm | filecheck %s
// RUN: %check-numbers %s fuse-rms-norm

// CHECK-LABEL: @reciprocal_and_gamma(
// CHECK-NEXT: %y = nn.rms_norm %x, %g {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 0.0010000000474974513}
// CHECK-NEXT: func.return %y
func.func @reciprocal_and_gamma(%x: tensor<?x4xf32, #nn.sizes<N>>, %g: tensor<4xf32>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %two = nn.constant 2.0 : tensor<f32>
  %epsilon = nn.constant 0.001 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %q = nn.pow %x, %two
  %v = nn.reduce_mean %q {axes = [1], keep_dims = true}
  %t = nn.add %v, %epsilon
  %s = nn.sqrt %t
  %r = nn.div %one, %s
  %n = nn.mul %x, %r
  %y = nn.mul %g, %n
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @power_and_a_sum(
// CHECK-NEXT: %y = nn.constant 1.0
// CHECK-NEXT: %[[V0:[a-z_0-9]+]] = nn.rms_norm %x, %y {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 0.0010000000474974513}
// CHECK-NEXT: func.return %[[V0]]
func.func @power_and_a_sum(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %four = nn.constant 4.0 : tensor<f32>
  %epsilon = nn.constant 0.001 : tensor<f32>
  %minus_half = nn.constant -0.5 : tensor<f32>
  %q = nn.mul %x, %x
  %u = nn.reduce_sum %q {axes = [1], keep_dims = true}
  %v = nn.div %u, %four
  %t = nn.add %epsilon, %v
  %r = nn.pow %t, %minus_half
  %y = nn.mul %r, %x
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @gamma_first(
// CHECK-NEXT: %y = nn.rms_norm %x, %g {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 0.0010000000474974513}
// CHECK-NEXT: func.return %y
func.func @gamma_first(%x: tensor<?x4xf32, #nn.sizes<N>>, %g: tensor<4xf32>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %two = nn.constant 2.0 : tensor<f32>
  %epsilon = nn.constant 0.001 : tensor<f32>
  %q = nn.pow %x, %two
  %v = nn.reduce_mean %q {axes = [1], keep_dims = true}
  %t = nn.add %v, %epsilon
  %s = nn.sqrt %t
  %p = nn.mul %g, %x
  %y = nn.div %p, %s
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @casts(
// CHECK-NEXT: %y = nn.rms_norm %h, %g {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 0.0010000000474974513}
// CHECK-NEXT: func.return %y
func.func @casts(%h: tensor<?x4xf16, #nn.sizes<N>>, %g: tensor<4xf16>) -> tensor<?x4xf16, #nn.sizes<N>> {
  %two = nn.constant 2.0 : tensor<f32>
  %epsilon = nn.constant 0.001 : tensor<f32>
  %x = nn.cast %h {to = f32}
  %q = nn.pow %x, %two
  %v = nn.reduce_mean %q {axes = [1], keep_dims = true}
  %t = nn.add %v, %epsilon
  %s = nn.sqrt %t
  %n = nn.div %x, %s
  %c = nn.cast %n {to = f16}
  %y = nn.mul %c, %g
  return %y : tensor<?x4xf16, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_the_first_axis(
// CHECK-NOT: nn.rms_norm
func.func @keeps_the_first_axis(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %two = nn.constant 2.0 : tensor<f32>
  %epsilon = nn.constant 0.001 : tensor<f32>
  %q = nn.pow %x, %two
  %v = nn.reduce_mean %q {axes = [0], keep_dims = true}
  %t = nn.add %v, %epsilon
  %s = nn.sqrt %t
  %y = nn.div %x, %s
  return %y : tensor<4x4xf32>
}

// CHECK-LABEL: @keeps_a_fourth_power(
// CHECK-NOT: nn.rms_norm
func.func @keeps_a_fourth_power(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %four = nn.constant 4.0 : tensor<f32>
  %epsilon = nn.constant 0.001 : tensor<f32>
  %q = nn.pow %x, %four
  %v = nn.reduce_mean %q {axes = [1], keep_dims = true}
  %t = nn.add %v, %epsilon
  %s = nn.sqrt %t
  %y = nn.div %x, %s
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_sum_of_squares(
// CHECK-NOT: nn.rms_norm
func.func @keeps_a_sum_of_squares(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %two = nn.constant 2.0 : tensor<f32>
  %epsilon = nn.constant 0.001 : tensor<f32>
  %q = nn.pow %x, %two
  %v = nn.reduce_sum %q {axes = [1], keep_dims = true}
  %t = nn.add %v, %epsilon
  %s = nn.sqrt %t
  %y = nn.div %x, %s
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_sum_over_another_count(
// CHECK-NOT: nn.rms_norm
func.func @keeps_a_sum_over_another_count(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %three = nn.constant 3.0 : tensor<f32>
  %epsilon = nn.constant 0.001 : tensor<f32>
  %q = nn.mul %x, %x
  %u = nn.reduce_sum %q {axes = [1], keep_dims = true}
  %v = nn.div %u, %three
  %t = nn.add %epsilon, %v
  %s = nn.sqrt %t
  %y = nn.div %x, %s
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_quotient_without_a_root(
// CHECK-NOT: nn.rms_norm
func.func @keeps_a_quotient_without_a_root(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %two = nn.constant 2.0 : tensor<f32>
  %epsilon = nn.constant 0.001 : tensor<f32>
  %q = nn.pow %x, %two
  %v = nn.reduce_mean %q {axes = [1], keep_dims = true}
  %t = nn.add %v, %epsilon
  %y = nn.div %x, %t
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_product_with_the_root(
// CHECK-NOT: nn.rms_norm
func.func @keeps_a_product_with_the_root(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %two = nn.constant 2.0 : tensor<f32>
  %epsilon = nn.constant 0.001 : tensor<f32>
  %q = nn.pow %x, %two
  %v = nn.reduce_mean %q {axes = [1], keep_dims = true}
  %t = nn.add %v, %epsilon
  %s = nn.sqrt %t
  %y = nn.mul %x, %s
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_epsilon_outside_the_root(
// CHECK-NOT: nn.rms_norm
func.func @keeps_epsilon_outside_the_root(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %epsilon = nn.constant 0.001 : tensor<f32>
  %q = nn.mul %x, %x
  %v = nn.reduce_mean %q {axes = [1], keep_dims = true}
  %s = nn.sqrt %v
  %t = nn.add %s, %epsilon
  %y = nn.div %x, %t
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_the_squares_of_another_tensor(
// CHECK-NOT: nn.rms_norm
func.func @keeps_the_squares_of_another_tensor(%x: tensor<?x4xf32, #nn.sizes<N>>, %z: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %two = nn.constant 2.0 : tensor<f32>
  %epsilon = nn.constant 0.001 : tensor<f32>
  %q = nn.pow %z, %two
  %v = nn.reduce_mean %q {axes = [1], keep_dims = true}
  %t = nn.add %v, %epsilon
  %s = nn.sqrt %t
  %y = nn.div %x, %s
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_shared_root(
// CHECK-NOT: nn.rms_norm
func.func @keeps_a_shared_root(%x: tensor<?x4xf32, #nn.sizes<N>>) -> (tensor<?x4xf32, #nn.sizes<N>>, tensor<?x1xf32, #nn.sizes<N>>) {
  %two = nn.constant 2.0 : tensor<f32>
  %epsilon = nn.constant 0.001 : tensor<f32>
  %q = nn.pow %x, %two
  %v = nn.reduce_mean %q {axes = [1], keep_dims = true}
  %t = nn.add %v, %epsilon
  %s = nn.sqrt %t
  %y = nn.div %x, %s
  return %y, %s : tensor<?x4xf32, #nn.sizes<N>>, tensor<?x1xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_an_epsilon_that_raises_the_rank(
// CHECK-NOT: nn.rms_norm
func.func @keeps_an_epsilon_that_raises_the_rank(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<1x?x4xf32, #nn.sizes<N>> {
  %two = nn.constant 2.0 : tensor<f32>
  %epsilon = nn.constant 0.001 : tensor<1x1x1xf32>
  %q = nn.pow %x, %two
  %v = nn.reduce_mean %q {axes = [1], keep_dims = true}
  %t = nn.add %v, %epsilon
  %s = nn.sqrt %t
  %y = nn.div %x, %s
  return %y : tensor<1x?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_second_scale(
// CHECK: %n = nn.rms_norm %x, %g
// CHECK: %y = nn.mul %n, %g
func.func @keeps_a_second_scale(%x: tensor<?x4xf32, #nn.sizes<N>>, %g: tensor<4xf32>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %n = nn.rms_norm %x, %g {begin_norm_axis = 1, begin_params_axis = 1}
  %y = nn.mul %n, %g
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_casts_around_a_finer_gamma(
// CHECK: %x = nn.cast %h
// CHECK: %n = nn.rms_norm %x, %tenth
// CHECK: %y = nn.cast %n
func.func @keeps_casts_around_a_finer_gamma(%h: tensor<?x4xf16, #nn.sizes<N>>) -> tensor<?x4xf16, #nn.sizes<N>> {
  %tenth = nn.constant 0.1 : tensor<4xf32>
  %x = nn.cast %h {to = f32}
  %n = nn.rms_norm %x, %tenth {begin_norm_axis = 1, begin_params_axis = 1}
  %y = nn.cast %n {to = f16}
  return %y : tensor<?x4xf16, #nn.sizes<N>>
}
