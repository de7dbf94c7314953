// RUN: netwright-opt %s -p fuse-quantized | filecheck %s
// RUN: %check-numbers %s fuse-quantized

// CHECK-LABEL: @convolution(
// CHECK: %[[SUMS:.*]] = nn.integer_conv %codes, {{.*}} {pads = [1, 0]} : tensor<1x2x4xi32>
// CHECK-NEXT: %[[FLOATS:.*]] = nn.cast %[[SUMS]] {to = f32}
// CHECK: %[[SCALED:.*]] = nn.mul %[[FLOATS]],
// CHECK: %[[SHIFTED:.*]] = nn.add %[[SCALED]],
// CHECK-NEXT: %[[Y:.*]] = nn.relu %[[SHIFTED]]
// CHECK-NEXT: nn.round %[[Y]]
func.func @convolution(%codes: tensor<1x3x4xui8>) -> tensor<1x2x4xf32> {
  %filters = nn.constant [[[20, 2], [44, 2], [123, 64]], [[-115, -91], [11, 81], [-111, 46]]] : tensor<2x3x2xi8>
  %x_floats = nn.cast %codes {to = f32}
  %x_zero = nn.constant 3.0 : tensor<f32>
  %x_steps = nn.sub %x_floats, %x_zero
  %x_scale = nn.constant 0.5 : tensor<f32>
  %x = nn.mul %x_steps, %x_scale
  %w_floats = nn.cast %filters {to = f32}
  %w_scale = nn.constant [[[0.08984375]], [[0.08984375]]] : tensor<2x1x1xf32>
  %w = nn.mul %w_floats, %w_scale
  %b = nn.constant [0.25, -3.0] : tensor<2xf32>
  %c = nn.conv %x, %w, %b {pads = [1, 0], activation = "relu"}
  %step = nn.constant 4.0 : tensor<f32>
  %steps = nn.div %c, %step
  %y = nn.round %steps
  return %y : tensor<1x2x4xf32>
}

// CHECK-LABEL: @product(
// CHECK: %[[ROWS:.*]] = nn.reshape %codes
// CHECK: nn.integer_matmul %[[ROWS]],
// CHECK-NOT: nn.matmul
// CHECK: return
func.func @product(%codes: tensor<2x4x1xi8>, %b: tensor<3xf32>) -> tensor<2x3xf32> {
  %rows = nn.constant [[223, 49, 142, 205], [91, 48, 122, 20], [56, 218, 170, 220]] : tensor<3x4xui8>
  %x_floats = nn.cast %codes {to = f32}
  %x_scale = nn.constant 0.125 : tensor<f32>
  %x = nn.mul %x_floats, %x_scale
  %w_floats = nn.cast %rows {to = f32}
  %w_zero = nn.constant 130.0 : tensor<f32>
  %w_steps = nn.sub %w_floats, %w_zero
  %w_scale = nn.constant [[0.09765625], [0.1015625], [0.0390625]] : tensor<3x1xf32>
  %w = nn.mul %w_steps, %w_scale
  %columns = nn.transpose %w {perm = [1, 0]}
  %y = nn.fc %x, %columns, %b
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @weight_alone(
// CHECK-NEXT: %[[CODES:.*]] = nn.constant {{.*}} : tensor<2x1x8xui8>
// CHECK: nn.block_matmul %x, %[[CODES]],
func.func @weight_alone(%x: tensor<3x16xf32>) -> tensor<3x2xf32> {
  %codes = nn.constant [[-1, 1], [-4, 6], [-8, 5], [2, -4], [3, -2], [5, 7], [-4, -1], [-5, 3], [2, 5], [4, 7], [7, 6], [-6, -8], [-1, -3], [6, 4], [-2, 1], [1, 6]] : tensor<16x2xi4>
  %w_floats = nn.cast %codes {to = f32}
  %w_zero = nn.constant -2.0 : tensor<f32>
  %w_steps = nn.sub %w_floats, %w_zero
  %w_scale = nn.constant [0.00390625, 0.05859375] : tensor<2xf32>
  %w = nn.mul %w_steps, %w_scale
  %y = nn.matmul %x, %w
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @pool(
// CHECK-NEXT: nn.pool1d %codes {{.*}} : tensor<1x2x4xui8>
func.func @pool(%codes: tensor<1x2x4xui8>) -> tensor<1x2x4xf32> {
  %x_floats = nn.cast %codes {to = f32}
  %x_zero = nn.constant 9.0 : tensor<f32>
  %x_steps = nn.sub %x_floats, %x_zero
  %x_scale = nn.constant 0.3 : tensor<f32>
  %x = nn.mul %x_steps, %x_scale
  %y = nn.pool1d %x {kind = "max", ksize = [2], pads = [1, 0]}
  return %y : tensor<1x2x4xf32>
}

// CHECK-LABEL: @keeps_a_pool_with_a_negative_scale(
// CHECK: nn.pool1d %x
func.func @keeps_a_pool_with_a_negative_scale(%codes: tensor<1x2x4xui8>) -> tensor<1x2x3xf32> {
  %x_floats = nn.cast %codes {to = f32}
  %x_scale = nn.constant -0.3 : tensor<f32>
  %x = nn.mul %x_floats, %x_scale
  %y = nn.pool1d %x {kind = "max", ksize = [2]}
  return %y : tensor<1x2x3xf32>
}

// CHECK-LABEL: @keeps_scales_along_the_sum(
// CHECK: nn.matmul %x, %w
func.func @keeps_scales_along_the_sum(%codes: tensor<2x4xui8>) -> tensor<2x3xf32> {
  %weight = nn.constant [[44, -13, 107], [115, 83, -10], [98, -110, 41], [-60, -66, 45]] : tensor<4x3xi8>
  %x_floats = nn.cast %codes {to = f32}
  %x_scale = nn.constant 0.5 : tensor<f32>
  %x = nn.mul %x_floats, %x_scale
  %w_floats = nn.cast %weight {to = f32}
  %w_scale = nn.constant [[0.5], [0.25], [1.0], [2.0]] : tensor<4x1xf32>
  %w = nn.mul %w_floats, %w_scale
  %y = nn.matmul %x, %w
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @keeps_a_zero_point_that_is_no_code(
// CHECK: nn.conv %x, %w
func.func @keeps_a_zero_point_that_is_no_code(%codes: tensor<1x1x4xui8>) -> tensor<1x2x3xf32> {
  %filters = nn.constant [[[68, 99]], [[-74, 95]]] : tensor<2x1x2xi8>
  %x_floats = nn.cast %codes {to = f32}
  %x_zero = nn.constant 2.5 : tensor<f32>
  %x_steps = nn.sub %x_floats, %x_zero
  %x_scale = nn.constant 0.5 : tensor<f32>
  %x = nn.mul %x_steps, %x_scale
  %w_floats = nn.cast %filters {to = f32}
  %w_scale = nn.constant 0.25 : tensor<f32>
  %w = nn.mul %w_floats, %w_scale
  %y = nn.conv %x, %w
  return %y : tensor<1x2x3xf32>
}

// A tie must round as the model says.
// CHECK-LABEL: @keeps_other_divisions(
// CHECK: nn.div
func.func @keeps_other_divisions(%codes: tensor<4xui8>) -> tensor<4xf32> {
  %x_floats = nn.cast %codes {to = f32}
  %x_scale = nn.constant 0.3 : tensor<f32>
  %x = nn.mul %x_floats, %x_scale
  %step = nn.constant 0.6 : tensor<f32>
  %steps = nn.div %x, %step
  %y = nn.round %steps
  return %y : tensor<4xf32>
}
