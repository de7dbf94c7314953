func.func @scale_through_relu(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %c = nn.constant 2.0 : tensor<f32>
  %m = nn.mul %x, %c
  %y = nn.relu %m
  return %y : tensor<2x3xf32>
}

func.func @transposes_cancel(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %t = nn.transpose %x {perm = [1, 0]}
  %y = nn.transpose %t {perm = [1, 0]}
  return %y : tensor<2x3xf32>
}

func.func @pad_joins_conv(%x: tensor<1x2x3x3xf32>, %w: tensor<2x2x2x2xf32>) -> tensor<1x2x4x4xf32> {
  %zero = nn.constant 0.0 : tensor<f32>
  %p = nn.pad %x, %zero {low = [0, 0, 1, 1], high = [0, 0, 1, 1]}
  %y = nn.conv %p, %w
  return %y : tensor<1x2x4x4xf32>
}

func.func @shift_joins_bias(%x: tensor<1x1x4xf32>) -> tensor<1x2x3xf32> {
  %c = nn.constant 0.5 : tensor<f32>
  %w = nn.constant [[[1.0, 2.0]], [[-1.0, 0.5]]] : tensor<2x1x2xf32>
  %a = nn.add %x, %c
  %y = nn.conv %a, %w
  return %y : tensor<1x2x3xf32>
}

func.func @pointwise_conv_after_slice(%x: tensor<1x4x3xf32>, %w: tensor<4x4x1xf32>) -> tensor<1x2x3xf32> {
  %c = nn.conv %x, %w
  %y = nn.slice %c {starts = [0, 0, 0], sizes = [1, 2, 3]}
  return %y : tensor<1x2x3xf32>
}

func.func @relu_after_pool(%x: tensor<1x1x4x4xf32>) -> tensor<1x1x2x2xf32> {
  %r = nn.relu %x
  %y = nn.pool2d %r {kind = "max", ksize = [2, 2], strides = [2, 2]}
  return %y : tensor<1x1x2x2xf32>
}

func.func @pad_joins_average(%x: tensor<1x1x3x3xf32>) -> tensor<1x1x3x3xf32> {
  %zero = nn.constant 0.0 : tensor<f32>
  %p = nn.pad %x, %zero {low = [0, 0, 1, 1], high = [0, 0, 1, 1]}
  %y = nn.pool2d %p {kind = "avg", ksize = [3, 3], exclusive = false}
  return %y : tensor<1x1x3x3xf32>
}

func.func @pads_add_up(%x: tensor<3xf32>) -> tensor<6xf32> {
  %zero = nn.constant 0.0 : tensor<f32>
  %p = nn.pad %x, %zero {low = [1], high = [0]}
  %y = nn.pad %p, %zero {low = [1], high = [1]}
  return %y : tensor<6xf32>
}

func.func @concats_flatten(%a: tensor<2x3xf32>, %b: tensor<1x3xf32>, %c: tensor<2x3xf32>) -> tensor<5x3xf32> {
  %i = nn.concat %a, %b {axis = 0}
  %y = nn.concat %i, %c {axis = 0}
  return %y : tensor<5x3xf32>
}

func.func @gather_is_slice(%x: tensor<5x2xf32>) -> tensor<3x2xf32> {
  %i = nn.constant [1, 2, 3] : tensor<3xi64>
  %y = nn.gather %x, %i
  return %y : tensor<3x2xf32>
}

func.func @sum_ignores_transpose(%x: tensor<2x3xf32>) -> tensor<3xf32> {
  %t = nn.transpose %x {perm = [1, 0]}
  %y = nn.reduce_sum %t {axes = [1]}
  return %y : tensor<3xf32>
}

func.func @shift_leaves_reduction(%x: tensor<2x3xf32>) -> tensor<2xf32> {
  %c = nn.constant 1.5 : tensor<f32>
  %a = nn.add %x, %c
  %y = nn.reduce_max %a {axes = [1]}
  return %y : tensor<2xf32>
}

func.func @cast_there_and_back(%x: tensor<4xf32>) -> tensor<4xf32> {
  %w = nn.cast %x {to = f64}
  %y = nn.cast %w {to = f32}
  return %y : tensor<4xf32>
}

func.func @division_is_shift(%x: tensor<4xui32>) -> tensor<4xui32> {
  %c = nn.constant 4 : tensor<ui32>
  %y = nn.div %x, %c
  return %y : tensor<4xui32>
}

func.func @shift_crosses_comparison(%x: tensor<4xi32>) -> tensor<4xi1> {
  %a = nn.constant 3 : tensor<i32>
  %b = nn.constant 10 : tensor<i32>
  %s = nn.add %x, %a
  %y = nn.equal %s, %b
  return %y : tensor<4xi1>
}

func.func @not_less_is_at_least(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi1> {
  %l = nn.less %a, %b
  %y = nn.not %l
  return %y : tensor<4xi1>
}

func.func @adding_zero(%x: tensor<4xf32>) -> tensor<4xf32> {
  %zero = nn.constant -0.0 : tensor<f32>
  %y = nn.add %x, %zero
  return %y : tensor<4xf32>
}

func.func @times_one(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %one = nn.constant 1.0 : tensor<f32>
  %y = nn.mul %x, %one
  return %y : tensor<2x3xf32>
}

func.func @softmax_of_one(%x: tensor<3x1xf32>) -> tensor<3x1xf32> {
  %y = nn.softmax %x {axis = 1}
  return %y : tensor<3x1xf32>
}

func.func @negation_moves_into_difference(%a: tensor<3xf32>, %b: tensor<3xf32>) -> tensor<3xf32> {
  %d = nn.sub %a, %b
  %y = nn.neg %d
  return %y : tensor<3xf32>
}

func.func @cube_is_odd(%x: tensor<3xf32>) -> tensor<3xf32> {
  %n = nn.neg %x
  %y = planted.cube %n
  return %y : tensor<3xf32>
}

func.func @scale_leaves_product(%x: tensor<2x3xf32>, %w: tensor<3x3xf32>) -> tensor<2x3xf32> {
  %c = nn.constant 0.5 : tensor<f32>
  %m = nn.mul %x, %c
  %y = nn.matmul %m, %w
  return %y : tensor<2x3xf32>
}

func.func @halves_rejoin(%x: tensor<2x4xf32>, %z: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %a = nn.slice %x {starts = [0, 0], sizes = [2, 1]}
  %b = nn.slice %x {starts = [0, 1], sizes = [2, 3]}
  %y = nn.concat %a, %b {axis = 1}
  return %y : tensor<2x4xf32>
}

func.func @shift_before_softmax(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %b = nn.constant [[1.0], [2.0]] : tensor<2x1xf32>
  %a = nn.add %x, %b
  %y = nn.softmax %a {axis = 1}
  return %y : tensor<2x3xf32>
}

func.func @wide_clip(%x: tensor<4xf32>) -> tensor<4xf32> {
  %low = nn.constant -1000.0 : tensor<f32>
  %high = nn.constant 1000.0 : tensor<f32>
  %t = nn.tanh %x
  %y = nn.clip %t, %low, %high
  return %y : tensor<4xf32>
}

func.func @slice_before_softmax(%x: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %s = nn.softmax %x {axis = 1}
  %y = nn.slice %s {starts = [1, 0], sizes = [2, 4]}
  return %y : tensor<2x4xf32>
}

func.func @reshapes_around_softmax(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %r = nn.reshape %x {shape = [6, 4]}
  %s = nn.softmax %r {axis = 1}
  %y = nn.reshape %s {shape = [2, 3, 4]}
  return %y : tensor<2x3x4xf32>
}

func.func @transposed_factors_swap(%a: tensor<3x3xf32>, %b: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %s = nn.transpose %a {perm = [1, 0]}
  %t = nn.transpose %b {perm = [1, 0]}
  %y = nn.matmul %s, %t
  return %y : tensor<3x3xf32>
}

func.func @slice_undoes_pad(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %z = nn.constant 0.0 : tensor<f32>
  %p = nn.pad %x, %z {low = [0, 1], high = [0, 1]}
  %y = nn.slice %p {starts = [0, 1], sizes = [2, 3]}
  return %y : tensor<2x3xf32>
}

func.func @strided_slices_compose(%x: tensor<8xf32>) -> tensor<2xf32> {
  %s = nn.slice %x {starts = [1], sizes = [6]}
  %y = nn.slice %s {starts = [2], sizes = [2]}
  return %y : tensor<2xf32>
}

func.func @mean_of_halves(%a: tensor<2x3xf32>, %b: tensor<2x3xf32>) -> tensor<2xf32> {
  %c = nn.concat %a, %b {axis = 1}
  %y = nn.reduce_mean %c {axes = [1]}
  return %y : tensor<2xf32>
}

func.func @sum_ignores_pad(%x: tensor<2x3xf32>) -> tensor<2xf32> {
  %z = nn.constant 0.0 : tensor<f32>
  %p = nn.pad %x, %z {low = [0, 1], high = [0, 1]}
  %y = nn.reduce_sum %p {axes = [1]}
  return %y : tensor<2xf32>
}

func.func @scale_leaves_maximum(%x: tensor<2x3xf32>) -> tensor<2xf32> {
  %c = nn.constant 2.0 : tensor<f32>
  %m = nn.mul %x, %c
  %y = nn.reduce_max %m {axes = [1]}
  return %y : tensor<2xf32>
}

func.func @scales_merge(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %a = nn.constant 2.0 : tensor<f32>
  %b = nn.constant 3.0 : tensor<f32>
  %m = nn.mul %x, %a
  %y = nn.mul %m, %b
  return %y : tensor<2x3xf32>
}

func.func @division_is_product(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c = nn.constant 4.0 : tensor<f32>
  %y = nn.div %x, %c
  return %y : tensor<4xf32>
}

func.func @powers_multiply(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c = nn.constant 2.0 : tensor<f32>
  %p = nn.pow %x, %c
  %y = nn.pow %p, %c
  return %y : tensor<4xf32>
}

func.func @clips_merge(%x: tensor<4xf32>) -> tensor<4xf32> {
  %a = nn.constant 0.0 : tensor<f32>
  %b = nn.constant 6.0 : tensor<f32>
  %c = nn.constant -1.0 : tensor<f32>
  %d = nn.constant 1.0 : tensor<f32>
  %i = nn.clip %x, %a, %b
  %y = nn.clip %i, %c, %d
  return %y : tensor<4xf32>
}

func.func @pads_of_equal_values(%x: tensor<3xf32>) -> tensor<6xf32> {
  %z = nn.constant 0.0 : tensor<f32>
  %p = nn.pad %x, %z {low = [1], high = [0]}
  %y = nn.pad %p, %z {low = [1], high = [1]}
  return %y : tensor<6xf32>
}

func.func @scale_joins_filters(%x: tensor<1x1x4x4xf32>) -> tensor<1x2x3x3xf32> {
  %w = nn.constant [[[[1.0, 2.0], [0.5, -1.0]]], [[[3.0, 1.0], [-2.0, 1.0]]]] : tensor<2x1x2x2xf32>
  %s = nn.constant [[[2.0]], [[3.0]]] : tensor<2x1x1xf32>
  %c = nn.conv %x, %w
  %y = nn.mul %c, %s
  return %y : tensor<1x2x3x3xf32>
}

func.func @difference_with_itself(%x: tensor<4xi32>) -> tensor<4xi32> {
  %y = nn.sub %x, %x
  return %y : tensor<4xi32>
}

func.func @select_is_max(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %l = nn.less %a, %b
  %y = nn.select %l, %b, %a
  return %y : tensor<4xi32>
}

func.func @shifts_are_a_mask(%x: tensor<4xui32>) -> tensor<4xui32> {
  %c = nn.constant 2 : tensor<ui32>
  %l = nn.shift_left %x, %c
  %y = nn.shift_right %l, %c
  return %y : tensor<4xui32>
}

func.func @product_distributes(%x: tensor<2x3xf32>, %a: tensor<3x4xf32>, %b: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %p = nn.matmul %x, %a
  %q = nn.matmul %x, %b
  %y = nn.add %p, %q
  return %y : tensor<2x4xf32>
}

func.func @reshape_of_transpose(%x: tensor<1x4xf32>) -> tensor<4xf32> {
  %t = nn.transpose %x {perm = [1, 0]}
  %y = nn.reshape %t {shape = [4]}
  return %y : tensor<4xf32>
}

func.func @sum_of_broadcast(%x: tensor<3xf32>) -> tensor<3xf32> {
  %b = nn.broadcast %x {shape = [4, 3]}
  %y = nn.reduce_sum %b {axes = [0]}
  return %y : tensor<3xf32>
}

func.func @gathers_compose(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %a = nn.constant [2, 0, 1] : tensor<3xi64>
  %b = nn.constant [1, 1, 0] : tensor<3xi64>
  %g = nn.gather %x, %a
  %y = nn.gather %g, %b
  return %y : tensor<3x2xf32>
}

func.func @shift_before_layer_norm(%x: tensor<2x3xf32>, %g: tensor<3xf32>, %b: tensor<3xf32>) -> tensor<2x3xf32> {
  %c = nn.constant 1.0 : tensor<f32>
  %a = nn.add %x, %c
  %y, %mean, %variance = nn.layer_norm %a, %g, %b {begin_norm_axis = 1, begin_params_axis = 1}
  return %y : tensor<2x3xf32>
}

func.func @cast_leaves_comparison(%a: tensor<4xi16>, %b: tensor<4xi16>) -> tensor<4xi1> {
  %p = nn.cast %a {to = f32}
  %q = nn.cast %b {to = f32}
  %y = nn.less %p, %q
  return %y : tensor<4xi1>
}

func.func @log_undoes_exp(%x: tensor<4xf32>) -> tensor<4xf32> {
  %e = nn.exp %x
  %y = nn.log %e
  return %y : tensor<4xf32>
}

func.func @abs_is_idle(%x: tensor<4xf32>) -> tensor<4xf32> {
  %s = nn.mul %x, %x
  %y = nn.abs %s
  return %y : tensor<4xf32>
}

func.func @relu_after_any_maximum(%x: tensor<1x1x4x4xf32>) -> tensor<1x1x2x2xf32> {
  %r = nn.relu %x
  %y = nn.pool2d %r {kind = "max", ksize = [2, 2], strides = [2, 2]}
  return %y : tensor<1x1x2x2xf32>
}
