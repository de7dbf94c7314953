// RUN: netwright-opt %s -p fuse-layer-norm | filecheck %s
// RUN: %check-numbers %s fuse-layer-norm

// CHECK-LABEL: @with_gamma_and_beta(
// CHECK-NEXT: %[[B:.*]] = nn.reshape %b {shape = [3]}
// CHECK-NEXT: %[[Y:.*]], %{{.*}}, %{{.*}} = nn.layer_norm %x, %g, %[[B]] {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 0.25}
// CHECK-NEXT: return %[[Y]] :
func.func @with_gamma_and_beta(%x: tensor<?x3xf32, #nn.sizes<N>>, %g: tensor<3xf32>, %b: tensor<1x3xf32>) -> tensor<?x3xf32, #nn.sizes<N>> {
  %epsilon = nn.constant 0.25 : tensor<f32>
  %mean = nn.reduce_mean %x {axes = [1], keep_dims = true}
  %d = nn.sub %x, %mean
  %square = nn.mul %d, %d
  %variance = nn.reduce_mean %square {axes = [1], keep_dims = true}
  %sum = nn.add %variance, %epsilon
  %deviation = nn.sqrt %sum
  %y = nn.div %d, %deviation
  %scaled = nn.mul %g, %y
  %shifted = nn.add %scaled, %b
  return %shifted : tensor<?x3xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @bare_over_two_axes(
// CHECK-NEXT: %[[G:.*]] = nn.constant 1.0 : tensor<2x3xf32>
// CHECK-NEXT: %[[B:.*]] = nn.constant 0.0 : tensor<2x3xf32>
// CHECK-NEXT: %[[Y:.*]], %{{.*}}, %{{.*}} = nn.layer_norm %x, %[[G]], %[[B]] {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 0.25}
// CHECK-NEXT: return %[[Y]] :
func.func @bare_over_two_axes(%x: tensor<2x2x3xf32>) -> tensor<2x2x3xf32> {
  %epsilon = nn.constant 0.25 : tensor<f32>
  %two = nn.constant 2.0 : tensor<f32>
  %mean = nn.reduce_mean %x {axes = [-1, 1], keep_dims = true}
  %d = nn.sub %x, %mean
  %square = nn.pow %d, %two
  %variance = nn.reduce_mean %square {axes = [1, 2], keep_dims = true}
  %sum = nn.add %epsilon, %variance
  %deviation = nn.sqrt %sum
  %y = nn.div %d, %deviation
  return %y : tensor<2x2x3xf32>
}

// CHECK-LABEL: @keeps_the_first_axis(
// CHECK-NEXT: %epsilon = nn.constant
// CHECK-NEXT: %mean = nn.reduce_mean %x {axes = [0], keep_dims = true}
// CHECK-NEXT: %d = nn.sub %x, %mean
// CHECK-NEXT: %square = nn.mul %d, %d
// CHECK-NEXT: %variance = nn.reduce_mean %square {axes = [0], keep_dims = true}
// CHECK-NEXT: %sum = nn.add %variance, %epsilon
// CHECK-NEXT: %deviation = nn.sqrt %sum
// CHECK-NEXT: %y = nn.div %d, %deviation
// CHECK-NEXT: return %y
func.func @keeps_the_first_axis(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %epsilon = nn.constant 0.25 : tensor<f32>
  %mean = nn.reduce_mean %x {axes = [0], keep_dims = true}
  %d = nn.sub %x, %mean
  %square = nn.mul %d, %d
  %variance = nn.reduce_mean %square {axes = [0], keep_dims = true}
  %sum = nn.add %variance, %epsilon
  %deviation = nn.sqrt %sum
  %y = nn.div %d, %deviation
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: @keeps_statistics_over_different_axes(
// CHECK-NEXT: %epsilon = nn.constant
// CHECK-NEXT: %mean = nn.reduce_mean %x {axes = [1], keep_dims = true}
// CHECK-NEXT: %d = nn.sub %x, %mean
// CHECK-NEXT: %square = nn.mul %d, %d
// CHECK-NEXT: %variance = nn.reduce_mean %square {axes = [0], keep_dims = true}
// CHECK-NEXT: %sum = nn.add %variance, %epsilon
// CHECK-NEXT: %deviation = nn.sqrt %sum
// CHECK-NEXT: %y = nn.div %d, %deviation
// CHECK-NEXT: return %y
func.func @keeps_statistics_over_different_axes(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %epsilon = nn.constant 0.25 : tensor<f32>
  %mean = nn.reduce_mean %x {axes = [1], keep_dims = true}
  %d = nn.sub %x, %mean
  %square = nn.mul %d, %d
  %variance = nn.reduce_mean %square {axes = [0], keep_dims = true}
  %sum = nn.add %variance, %epsilon
  %deviation = nn.sqrt %sum
  %y = nn.div %d, %deviation
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: @keeps_statistics_over_no_axes(
// CHECK-NEXT: %epsilon = nn.constant
// CHECK-NEXT: %mean = nn.reduce_mean %x {axes = [], keep_dims = true}
// CHECK-NEXT: %d = nn.sub %x, %mean
// CHECK-NEXT: %square = nn.mul %d, %d
// CHECK-NEXT: %variance = nn.reduce_mean %square {axes = [], keep_dims = true}
// CHECK-NEXT: %sum = nn.add %variance, %epsilon
// CHECK-NEXT: %deviation = nn.sqrt %sum
// CHECK-NEXT: %y = nn.div %d, %deviation
// CHECK-NEXT: return %y
func.func @keeps_statistics_over_no_axes(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %epsilon = nn.constant 0.25 : tensor<f32>
  %mean = nn.reduce_mean %x {axes = [], keep_dims = true}
  %d = nn.sub %x, %mean
  %square = nn.mul %d, %d
  %variance = nn.reduce_mean %square {axes = [], keep_dims = true}
  %sum = nn.add %variance, %epsilon
  %deviation = nn.sqrt %sum
  %y = nn.div %d, %deviation
  return %y : tensor<3x3xf32>
}

// Without keep_dims, the mean of row i is taken from column i.
// CHECK-LABEL: @keeps_a_mean_that_drops_its_axis(
// CHECK-NEXT: %epsilon = nn.constant
// CHECK-NEXT: %mean = nn.reduce_mean %x {axes = [1]}
// CHECK-NEXT: %d = nn.sub %x, %mean
// CHECK-NEXT: %square = nn.mul %d, %d
// CHECK-NEXT: %variance = nn.reduce_mean %square {axes = [1], keep_dims = true}
// CHECK-NEXT: %sum = nn.add %variance, %epsilon
// CHECK-NEXT: %deviation = nn.sqrt %sum
// CHECK-NEXT: %y = nn.div %d, %deviation
// CHECK-NEXT: return %y
func.func @keeps_a_mean_that_drops_its_axis(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %epsilon = nn.constant 0.25 : tensor<f32>
  %mean = nn.reduce_mean %x {axes = [1]}
  %d = nn.sub %x, %mean
  %square = nn.mul %d, %d
  %variance = nn.reduce_mean %square {axes = [1], keep_dims = true}
  %sum = nn.add %variance, %epsilon
  %deviation = nn.sqrt %sum
  %y = nn.div %d, %deviation
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: @keeps_the_mean_of_another_tensor(
// CHECK-NEXT: %epsilon = nn.constant
// CHECK-NEXT: %mean = nn.reduce_mean %z {axes = [1], keep_dims = true}
// CHECK-NEXT: %d = nn.sub %x, %mean
// CHECK-NEXT: %square = nn.mul %d, %d
// CHECK-NEXT: %variance = nn.reduce_mean %square {axes = [1], keep_dims = true}
// CHECK-NEXT: %sum = nn.add %variance, %epsilon
// CHECK-NEXT: %deviation = nn.sqrt %sum
// CHECK-NEXT: %y = nn.div %d, %deviation
// CHECK-NEXT: return %y
func.func @keeps_the_mean_of_another_tensor(%x: tensor<3x3xf32>, %z: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %epsilon = nn.constant 0.25 : tensor<f32>
  %mean = nn.reduce_mean %z {axes = [1], keep_dims = true}
  %d = nn.sub %x, %mean
  %square = nn.mul %d, %d
  %variance = nn.reduce_mean %square {axes = [1], keep_dims = true}
  %sum = nn.add %variance, %epsilon
  %deviation = nn.sqrt %sum
  %y = nn.div %d, %deviation
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: @keeps_an_uncentred_variance(
// CHECK-NEXT: %epsilon = nn.constant
// CHECK-NEXT: %mean = nn.reduce_mean %x {axes = [1], keep_dims = true}
// CHECK-NEXT: %d = nn.sub %x, %mean
// CHECK-NEXT: %square = nn.mul %x, %x
// CHECK-NEXT: %variance = nn.reduce_mean %square {axes = [1], keep_dims = true}
// CHECK-NEXT: %sum = nn.add %variance, %epsilon
// CHECK-NEXT: %deviation = nn.sqrt %sum
// CHECK-NEXT: %y = nn.div %d, %deviation
// CHECK-NEXT: return %y
func.func @keeps_an_uncentred_variance(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %epsilon = nn.constant 0.25 : tensor<f32>
  %mean = nn.reduce_mean %x {axes = [1], keep_dims = true}
  %d = nn.sub %x, %mean
  %square = nn.mul %x, %x
  %variance = nn.reduce_mean %square {axes = [1], keep_dims = true}
  %sum = nn.add %variance, %epsilon
  %deviation = nn.sqrt %sum
  %y = nn.div %d, %deviation
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: @keeps_an_epsilon_that_raises_the_rank(
// CHECK-NEXT: %epsilon = nn.constant
// CHECK-NEXT: %mean = nn.reduce_mean %x {axes = [1], keep_dims = true}
// CHECK-NEXT: %d = nn.sub %x, %mean
// CHECK-NEXT: %square = nn.mul %d, %d
// CHECK-NEXT: %variance = nn.reduce_mean %square {axes = [1], keep_dims = true}
// CHECK-NEXT: %sum = nn.add %variance, %epsilon
// CHECK-NEXT: %deviation = nn.sqrt %sum
// CHECK-NEXT: %y = nn.div %d, %deviation
// CHECK-NEXT: return %y
func.func @keeps_an_epsilon_that_raises_the_rank(%x: tensor<3x3xf32>) -> tensor<1x3x3xf32> {
  %epsilon = nn.constant 0.25 : tensor<1x1x1xf32>
  %mean = nn.reduce_mean %x {axes = [1], keep_dims = true}
  %d = nn.sub %x, %mean
  %square = nn.mul %d, %d
  %variance = nn.reduce_mean %square {axes = [1], keep_dims = true}
  %sum = nn.add %variance, %epsilon
  %deviation = nn.sqrt %sum
  %y = nn.div %d, %deviation
  return %y : tensor<1x3x3xf32>
}

// CHECK-LABEL: @keeps_an_epsilon_that_varies(
// CHECK-NEXT: %epsilon = nn.constant
// CHECK-NEXT: %mean = nn.reduce_mean %x {axes = [1], keep_dims = true}
// CHECK-NEXT: %d = nn.sub %x, %mean
// CHECK-NEXT: %square = nn.mul %d, %d
// CHECK-NEXT: %variance = nn.reduce_mean %square {axes = [1], keep_dims = true}
// CHECK-NEXT: %sum = nn.add %variance, %epsilon
// CHECK-NEXT: %deviation = nn.sqrt %sum
// CHECK-NEXT: %y = nn.div %d, %deviation
// CHECK-NEXT: return %y
func.func @keeps_an_epsilon_that_varies(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %epsilon = nn.constant [0.25, 0.5, 1.0] : tensor<3xf32>
  %mean = nn.reduce_mean %x {axes = [1], keep_dims = true}
  %d = nn.sub %x, %mean
  %square = nn.mul %d, %d
  %variance = nn.reduce_mean %square {axes = [1], keep_dims = true}
  %sum = nn.add %variance, %epsilon
  %deviation = nn.sqrt %sum
  %y = nn.div %d, %deviation
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: @keeps_a_symbolic_width(
// CHECK-NEXT: %epsilon = nn.constant
// CHECK-NEXT: %mean = nn.reduce_mean %x {axes = [1], keep_dims = true}
// CHECK-NEXT: %d = nn.sub %x, %mean
// CHECK-NEXT: %square = nn.mul %d, %d
// CHECK-NEXT: %variance = nn.reduce_mean %square {axes = [1], keep_dims = true}
// CHECK-NEXT: %sum = nn.add %variance, %epsilon
// CHECK-NEXT: %deviation = nn.sqrt %sum
// CHECK-NEXT: %y = nn.div %d, %deviation
// CHECK-NEXT: return %y
func.func @keeps_a_symbolic_width(%x: tensor<3x?xf32, #nn.sizes<N>>) -> tensor<3x?xf32, #nn.sizes<N>> {
  %epsilon = nn.constant 0.25 : tensor<f32>
  %mean = nn.reduce_mean %x {axes = [1], keep_dims = true}
  %d = nn.sub %x, %mean
  %square = nn.mul %d, %d
  %variance = nn.reduce_mean %square {axes = [1], keep_dims = true}
  %sum = nn.add %variance, %epsilon
  %deviation = nn.sqrt %sum
  %y = nn.div %d, %deviation
  return %y : tensor<3x?xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_second_scale(
// CHECK-NEXT: %gamma = nn.constant
// CHECK-NEXT: %beta = nn.constant
// CHECK-NEXT: %n, %mean, %variance = nn.layer_norm %x, %gamma, %beta {begin_norm_axis = 1, begin_params_axis = 1}
// CHECK-NEXT: %y = nn.mul %n, %p
// CHECK-NEXT: return %y
func.func @keeps_a_second_scale(%x: tensor<3x3xf32>, %p: tensor<3xf32>) -> tensor<3x3xf32> {
  %gamma = nn.constant 2.0 : tensor<3xf32>
  %beta = nn.constant 0.0 : tensor<3xf32>
  %n, %mean, %variance = nn.layer_norm %x, %gamma, %beta {begin_norm_axis = 1, begin_params_axis = 1}
  %y = nn.mul %n, %p
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: @keeps_a_scale_after_a_shift(
// CHECK-NEXT: %gamma = nn.constant
// CHECK-NEXT: %beta = nn.constant
// CHECK-NEXT: %n, %mean, %variance = nn.layer_norm %x, %gamma, %beta {begin_norm_axis = 1, begin_params_axis = 1}
// CHECK-NEXT: %y = nn.mul %n, %p
// CHECK-NEXT: return %y
func.func @keeps_a_scale_after_a_shift(%x: tensor<3x3xf32>, %p: tensor<3xf32>) -> tensor<3x3xf32> {
  %gamma = nn.constant 1.0 : tensor<3xf32>
  %beta = nn.constant 1.0 : tensor<3xf32>
  %n, %mean, %variance = nn.layer_norm %x, %gamma, %beta {begin_norm_axis = 1, begin_params_axis = 1}
  %y = nn.mul %n, %p
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: @keeps_a_second_shift(
// CHECK-NEXT: %gamma = nn.constant
// CHECK-NEXT: %beta = nn.constant
// CHECK-NEXT: %n, %mean, %variance = nn.layer_norm %x, %gamma, %beta {begin_norm_axis = 1, begin_params_axis = 1}
// CHECK-NEXT: %y = nn.add %n, %p
// CHECK-NEXT: return %y
func.func @keeps_a_second_shift(%x: tensor<3x3xf32>, %p: tensor<3xf32>) -> tensor<3x3xf32> {
  %gamma = nn.constant 1.0 : tensor<3xf32>
  %beta = nn.constant 1.0 : tensor<3xf32>
  %n, %mean, %variance = nn.layer_norm %x, %gamma, %beta {begin_norm_axis = 1, begin_params_axis = 1}
  %y = nn.add %n, %p
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: @keeps_a_scale_along_the_rows(
// CHECK-NEXT: %gamma = nn.constant
// CHECK-NEXT: %beta = nn.constant
// CHECK-NEXT: %n, %mean, %variance = nn.layer_norm %x, %gamma, %beta {begin_norm_axis = 1, begin_params_axis = 1}
// CHECK-NEXT: %y = nn.mul %n, %p
// CHECK-NEXT: return %y
func.func @keeps_a_scale_along_the_rows(%x: tensor<3x3xf32>, %p: tensor<3x1xf32>) -> tensor<3x3xf32> {
  %gamma = nn.constant 1.0 : tensor<3xf32>
  %beta = nn.constant 0.0 : tensor<3xf32>
  %n, %mean, %variance = nn.layer_norm %x, %gamma, %beta {begin_norm_axis = 1, begin_params_axis = 1}
  %y = nn.mul %n, %p
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: @keeps_a_shift_that_raises_the_rank(
// CHECK-NEXT: %gamma = nn.constant
// CHECK-NEXT: %beta = nn.constant
// CHECK-NEXT: %n, %mean, %variance = nn.layer_norm %x, %gamma, %beta {begin_norm_axis = 1, begin_params_axis = 1}
// CHECK-NEXT: %y = nn.add %n, %p
// CHECK-NEXT: return %y
func.func @keeps_a_shift_that_raises_the_rank(%x: tensor<3x3xf32>, %p: tensor<1x1x3xf32>) -> tensor<1x3x3xf32> {
  %gamma = nn.constant 1.0 : tensor<3xf32>
  %beta = nn.constant 0.0 : tensor<3xf32>
  %n, %mean, %variance = nn.layer_norm %x, %gamma, %beta {begin_norm_axis = 1, begin_params_axis = 1}
  %y = nn.add %n, %p
  return %y : tensor<1x3x3xf32>
}

// CHECK-LABEL: @keeps_a_scaled_statistic(
// CHECK-NEXT: %gamma = nn.constant
// CHECK-NEXT: %beta = nn.constant
// CHECK-NEXT: %n, %mean, %variance = nn.layer_norm %x, %gamma, %beta {begin_norm_axis = 1, begin_params_axis = 1}
// CHECK-NEXT: %y = nn.mul %mean, %p
// CHECK-NEXT: return %y
func.func @keeps_a_scaled_statistic(%x: tensor<3x3xf32>, %p: tensor<3xf32>) -> tensor<3x3xf32> {
  %gamma = nn.constant 1.0 : tensor<3xf32>
  %beta = nn.constant 0.0 : tensor<3xf32>
  %n, %mean, %variance = nn.layer_norm %x, %gamma, %beta {begin_norm_axis = 1, begin_params_axis = 1}
  %y = nn.mul %mean, %p
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: @keeps_a_shared_result(
// CHECK-NEXT: %gamma = nn.constant
// CHECK-NEXT: %beta = nn.constant
// CHECK-NEXT: %n, %mean, %variance = nn.layer_norm %x, %gamma, %beta {begin_norm_axis = 1, begin_params_axis = 1}
// CHECK-NEXT: %y = nn.mul %n, %p
// CHECK-NEXT: return %y, %n
func.func @keeps_a_shared_result(%x: tensor<3x3xf32>, %p: tensor<3xf32>) -> (tensor<3x3xf32>, tensor<3x3xf32>) {
  %gamma = nn.constant 1.0 : tensor<3xf32>
  %beta = nn.constant 0.0 : tensor<3xf32>
  %n, %mean, %variance = nn.layer_norm %x, %gamma, %beta {begin_norm_axis = 1, begin_params_axis = 1}
  %y = nn.mul %n, %p
  return %y, %n : tensor<3x3xf32>, tensor<3x3xf32>
}

// CHECK-LABEL: @keeps_a_norm_whose_statistic_is_used(
// CHECK-NEXT: %gamma = nn.constant
// CHECK-NEXT: %beta = nn.constant
// CHECK-NEXT: %n, %mean, %variance = nn.layer_norm %x, %gamma, %beta {begin_norm_axis = 1, begin_params_axis = 1}
// CHECK-NEXT: %y = nn.mul %n, %p
// CHECK-NEXT: return %y, %variance
func.func @keeps_a_norm_whose_statistic_is_used(%x: tensor<3x3xf32>, %p: tensor<3xf32>) -> (tensor<3x3xf32>, tensor<3x1xf32>) {
  %gamma = nn.constant 1.0 : tensor<3xf32>
  %beta = nn.constant 0.0 : tensor<3xf32>
  %n, %mean, %variance = nn.layer_norm %x, %gamma, %beta {begin_norm_axis = 1, begin_params_axis = 1}
  %y = nn.mul %n, %p
  return %y, %variance : tensor<3x3xf32>, tensor<3x1xf32>
}

// CHECK-LABEL: @power_with_gamma_inside(
// CHECK-NEXT: %y, %[[V0:[a-z_0-9]+]], %[[V1:[a-z_0-9]+]] = nn.layer_norm %x, %g, %b {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 0.0010000000474974513}
// CHECK-NEXT: func.return %y
func.func @power_with_gamma_inside(%x: tensor<?x4xf32, #nn.sizes<N>>, %g: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %two = nn.constant 2.0 : tensor<f32>
  %epsilon = nn.constant 0.001 : tensor<f32>
  %minus_half = nn.constant -0.5 : tensor<f32>
  %m = nn.reduce_mean %x {axes = [1], keep_dims = true}
  %d = nn.sub %x, %m
  %q = nn.pow %d, %two
  %v = nn.reduce_mean %q {axes = [1], keep_dims = true}
  %t = nn.add %v, %epsilon
  %r = nn.pow %t, %minus_half
  %k = nn.mul %r, %g
  %n = nn.mul %d, %k
  %y = nn.add %n, %b
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @reciprocal_without_gamma(
// CHECK-NEXT: %n = nn.constant 1.0
// CHECK-NEXT: %y, %[[V0:[a-z_0-9]+]], %[[V1:[a-z_0-9]+]] = nn.layer_norm %x, %n, %b {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 0.0010000000474974513}
// CHECK-NEXT: func.return %y
func.func @reciprocal_without_gamma(%x: tensor<?x4xf32, #nn.sizes<N>>, %b: tensor<4xf32>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %two = nn.constant 2.0 : tensor<f32>
  %epsilon = nn.constant 0.001 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %m = nn.reduce_mean %x {axes = [1], keep_dims = true}
  %d = nn.sub %x, %m
  %q = nn.pow %d, %two
  %v = nn.reduce_mean %q {axes = [1], keep_dims = true}
  %t = nn.add %v, %epsilon
  %s = nn.sqrt %t
  %r = nn.div %one, %s
  %n = nn.mul %d, %r
  %y = nn.add %b, %n
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @distributed(
// CHECK-NEXT: %y, %[[V0:[a-z_0-9]+]], %[[V1:[a-z_0-9]+]] = nn.layer_norm %x, %g, %b {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 0.0010000000474974513}
// CHECK-NEXT: func.return %y
func.func @distributed(%x: tensor<?x4xf32, #nn.sizes<N>>, %g: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %two = nn.constant 2.0 : tensor<f32>
  %epsilon = nn.constant 0.001 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %m = nn.reduce_mean %x {axes = [1], keep_dims = true}
  %d = nn.sub %x, %m
  %q = nn.pow %d, %two
  %v = nn.reduce_mean %q {axes = [1], keep_dims = true}
  %t = nn.add %v, %epsilon
  %s = nn.sqrt %t
  %r = nn.div %one, %s
  %k = nn.mul %r, %g
  %p = nn.mul %x, %k
  %n = nn.mul %m, %k
  %o = nn.sub %b, %n
  %y = nn.add %p, %o
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @casts(
// CHECK-NEXT: %c = nn.constant 0.0
// CHECK-NEXT: %y, %[[V0:[a-z_0-9]+]], %[[V1:[a-z_0-9]+]] = nn.layer_norm %h, %g, %c {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 0.0010000000474974513}
// CHECK-NEXT: func.return %y
func.func @casts(%h: tensor<?x4xf16, #nn.sizes<N>>, %g: tensor<4xf16>) -> tensor<?x4xf16, #nn.sizes<N>> {
  %two = nn.constant 2.0 : tensor<f32>
  %epsilon = nn.constant 0.001 : tensor<f32>
  %x = nn.cast %h {to = f32}
  %m = nn.reduce_mean %x {axes = [1], keep_dims = true}
  %d = nn.sub %x, %m
  %q = nn.pow %d, %two
  %v = nn.reduce_mean %q {axes = [1], keep_dims = true}
  %t = nn.add %v, %epsilon
  %s = nn.sqrt %t
  %n = nn.div %d, %s
  %c = nn.cast %n {to = f16}
  %y = nn.mul %c, %g
  return %y : tensor<?x4xf16, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_distributed_form_of_another_tensor(
// CHECK-NOT: nn.layer_norm
func.func @keeps_a_distributed_form_of_another_tensor(%x: tensor<?x4xf32, #nn.sizes<N>>, %g: tensor<4xf32>, %b: tensor<4xf32>, %z: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %two = nn.constant 2.0 : tensor<f32>
  %epsilon = nn.constant 0.001 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %m = nn.reduce_mean %x {axes = [1], keep_dims = true}
  %d = nn.sub %x, %m
  %q = nn.pow %d, %two
  %v = nn.reduce_mean %q {axes = [1], keep_dims = true}
  %t = nn.add %v, %epsilon
  %s = nn.sqrt %t
  %r = nn.div %one, %s
  %k = nn.mul %r, %g
  %p = nn.mul %z, %k
  %n = nn.mul %m, %k
  %o = nn.sub %b, %n
  %y = nn.add %p, %o
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_difference_of_moments(
// CHECK-NOT: nn.layer_norm
func.func @keeps_a_difference_of_moments(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %one = nn.constant 1.0 : tensor<f32>
  %m = nn.reduce_mean %x {axes = [1], keep_dims = true}
  %d = nn.sub %x, %m
  %q = nn.mul %x, %x
  %u = nn.reduce_mean %q {axes = [1], keep_dims = true}
  %n = nn.mul %m, %m
  %v = nn.sub %u, %n
  %t = nn.add %v, %one
  %s = nn.sqrt %t
  %y = nn.div %d, %s
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_cast_of_a_wide_input(
// CHECK: %n, %m, %v = nn.layer_norm %x, %g, %b
// CHECK: %y = nn.cast %n
func.func @keeps_a_cast_of_a_wide_input(%x: tensor<?x4xf32, #nn.sizes<N>>, %g: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<?x4xf16, #nn.sizes<N>> {
  %n, %m, %v = nn.layer_norm %x, %g, %b {begin_norm_axis = 1, begin_params_axis = 1}
  %y = nn.cast %n {to = f16}
  return %y : tensor<?x4xf16, #nn.sizes<N>>
}

// CHECK-LABEL: @variance_in_f64(
// CHECK-NOT: nn.cast
// CHECK: nn.layer_norm %x,
func.func @variance_in_f64(%x: tensor<3x4xf32>, %other: tensor<3x4xf32>) -> tensor<3x4xf32> {
  %epsilon = nn.constant 1.0e-5 : tensor<f32>
  %wide = nn.cast %x {to = f64}
  %wide_mean = nn.reduce_mean %wide {axes = [1], keep_dims = true}
  %wide_d = nn.sub %wide, %wide_mean
  %squares = nn.mul %wide_d, %wide_d
  %wide_variance = nn.reduce_mean %squares {axes = [1], keep_dims = true}
  %variance = nn.cast %wide_variance {to = f32}
  %mean = nn.reduce_mean %x {axes = [1], keep_dims = true}
  %d = nn.sub %x, %mean
  %total = nn.add %variance, %epsilon
  %root = nn.sqrt %total
  %y = nn.div %d, %root
  return %y : tensor<3x4xf32>
}

// CHECK-LABEL: @keeps_the_wide_variance_of_another_tensor(
// CHECK: %y = nn.div %d, %root
func.func @keeps_the_wide_variance_of_another_tensor(%x: tensor<3x4xf32>, %other: tensor<3x4xf32>) -> tensor<3x4xf32> {
  %epsilon = nn.constant 1.0e-5 : tensor<f32>
  %wide = nn.cast %other {to = f64}
  %wide_mean = nn.reduce_mean %wide {axes = [1], keep_dims = true}
  %wide_d = nn.sub %wide, %wide_mean
  %squares = nn.mul %wide_d, %wide_d
  %wide_variance = nn.reduce_mean %squares {axes = [1], keep_dims = true}
  %variance = nn.cast %wide_variance {to = f32}
  %mean = nn.reduce_mean %x {axes = [1], keep_dims = true}
  %d = nn.sub %x, %mean
  %total = nn.add %variance, %epsilon
  %root = nn.sqrt %total
  %y = nn.div %d, %root
  return %y : tensor<3x4xf32>
}
