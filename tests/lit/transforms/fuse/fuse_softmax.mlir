// RUN: netwright-opt %s -p fuse-softmax | filecheck %s
// RUN: %check-numbers %s fuse-softmax

// CHECK-LABEL: @first_axis(
// CHECK-NEXT: %y = nn.softmax %x {axis = 0}
// CHECK-NEXT: func.return %y
func.func @first_axis(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %m = nn.reduce_max %x {axes = [0], keep_dims = true}
  %d = nn.sub %x, %m
  %e = nn.exp %d
  %s = nn.reduce_sum %e {axes = [0], keep_dims = true}
  %y = nn.div %e, %s
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @reshaped_statistics_and_a_reciprocal(
// CHECK-NEXT: %y = nn.softmax %x {axis = 1}
// CHECK-NEXT: func.return %y
func.func @reshaped_statistics_and_a_reciprocal(%x: tensor<3x4xf32>) -> tensor<3x4xf32> {
  %one = nn.constant 1.0 : tensor<f32>
  %m = nn.reduce_max %x {axes = [1]}
  %n = nn.reshape %m {shape = [3, 1]}
  %d = nn.sub %x, %n
  %e = nn.exp %d
  %s = nn.reduce_sum %e {axes = [1]}
  %t = nn.reshape %s {shape = [3, 1]}
  %r = nn.div %one, %t
  %y = nn.mul %r, %e
  return %y : tensor<3x4xf32>
}

// CHECK-LABEL: @casts(
// CHECK-NEXT: %y = nn.softmax %x {axis = 1}
// CHECK-NEXT: func.return %y
func.func @casts(%x: tensor<3x4xf16>) -> tensor<3x4xf16> {
  %w = nn.cast %x {to = f32}
  %s = nn.softmax %w {axis = 1}
  %y = nn.cast %s {to = f16}
  return %y : tensor<3x4xf16>
}

// CHECK-LABEL: @keeps_bare_exponentials(
// CHECK-NOT: nn.softmax
func.func @keeps_bare_exponentials(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %e = nn.exp %x
  %s = nn.reduce_sum %e {axes = [1], keep_dims = true}
  %y = nn.div %e, %s
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_different_axes(
// CHECK-NOT: nn.softmax
func.func @keeps_different_axes(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %m = nn.reduce_max %x {axes = [1], keep_dims = true}
  %d = nn.sub %x, %m
  %e = nn.exp %d
  %s = nn.reduce_sum %e {axes = [0], keep_dims = true}
  %y = nn.div %e, %s
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_two_axes(
// CHECK-NOT: nn.softmax
func.func @keeps_two_axes(%x: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %m = nn.reduce_max %x {axes = [0, 1], keep_dims = true}
  %d = nn.sub %x, %m
  %e = nn.exp %d
  %s = nn.reduce_sum %e {axes = [0, 1], keep_dims = true}
  %y = nn.div %e, %s
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_the_maximum_of_another_tensor(
// CHECK-NOT: nn.softmax
func.func @keeps_the_maximum_of_another_tensor(%x: tensor<?x4xf32, #nn.sizes<N>>, %z: tensor<?x4xf32, #nn.sizes<N>>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %m = nn.reduce_max %z {axes = [0], keep_dims = true}
  %d = nn.sub %x, %m
  %e = nn.exp %d
  %s = nn.reduce_sum %e {axes = [0], keep_dims = true}
  %y = nn.div %e, %s
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_shared_exponentials(
// CHECK-NOT: nn.softmax
func.func @keeps_shared_exponentials(%x: tensor<?x4xf32, #nn.sizes<N>>) -> (tensor<?x4xf32, #nn.sizes<N>>, tensor<?x4xf32, #nn.sizes<N>>) {
  %m = nn.reduce_max %x {axes = [0], keep_dims = true}
  %d = nn.sub %x, %m
  %e = nn.exp %d
  %s = nn.reduce_sum %e {axes = [0], keep_dims = true}
  %y = nn.div %e, %s
  return %y, %e : tensor<?x4xf32, #nn.sizes<N>>, tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_sum_that_drops_its_axis(
// CHECK-NOT: nn.softmax
func.func @keeps_a_sum_that_drops_its_axis(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %m = nn.reduce_max %x {axes = [1], keep_dims = true}
  %d = nn.sub %x, %m
  %e = nn.exp %d
  %s = nn.reduce_sum %e {axes = [1]}
  %y = nn.div %e, %s
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: @keeps_a_cast_from_another_type(
// CHECK: %w = nn.cast %x
// CHECK: %s = nn.softmax %w
// CHECK: %y = nn.cast %s
func.func @keeps_a_cast_from_another_type(%x: tensor<3x4xbf16>) -> tensor<3x4xf16> {
  %w = nn.cast %x {to = f32}
  %s = nn.softmax %w {axis = 1}
  %y = nn.cast %s {to = f16}
  return %y : tensor<3x4xf16>
}

// CHECK-LABEL: @steps_in_f16(
// CHECK-NEXT: %y = nn.softmax %x {axis = 1}
func.func @steps_in_f16(%x: tensor<3x4xf16>) -> tensor<3x4xf16> {
  %largest = nn.reduce_max %x {axes = [1], keep_dims = true}
  %shifted = nn.sub %x, %largest
  %powers = nn.exp %shifted
  %total = nn.reduce_sum %powers {axes = [1], keep_dims = true}
  %y = nn.div %powers, %total
  return %y : tensor<3x4xf16>
}

// CHECK-LABEL: @maximum_before_a_transpose(
// CHECK-NEXT: %moved = nn.transpose %x
// CHECK-NEXT: nn.softmax %moved {axis = 2}
func.func @maximum_before_a_transpose(%x: tensor<3x3x4xf32>) -> tensor<3x3x4xf32> {
  %max = nn.reduce_max %x {axes = [2]}
  %moved_max = nn.transpose %max {perm = [1, 0]}
  %column = nn.reshape %moved_max {shape = [3, 3, 1]}
  %moved = nn.transpose %x {perm = [1, 0, 2]}
  %shifted = nn.sub %moved, %column
  %e = nn.exp %shifted
  %sum = nn.reduce_sum %e {axes = [2], keep_dims = true}
  %y = nn.div %e, %sum
  return %y : tensor<3x3x4xf32>
}

// CHECK-LABEL: @keeps_a_maximum_that_is_not_transposed(
// CHECK: %shifted = nn.sub %moved, %column
func.func @keeps_a_maximum_that_is_not_transposed(%x: tensor<3x3x4xf32>) -> tensor<3x3x4xf32> {
  %max = nn.reduce_max %x {axes = [2]}
  %moved_max = nn.transpose %max {perm = [0, 1]}
  %column = nn.reshape %moved_max {shape = [3, 3, 1]}
  %moved = nn.transpose %x {perm = [1, 0, 2]}
  %shifted = nn.sub %moved, %column
  %e = nn.exp %shifted
  %sum = nn.reduce_sum %e {axes = [2], keep_dims = true}
  %y = nn.div %e, %sum
  return %y : tensor<3x3x4xf32>
}
