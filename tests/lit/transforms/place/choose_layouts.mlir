// RUN: netwright-opt %s -p choose-layouts | filecheck %s
// RUN: netwright-opt %s -p 'choose-layouts{grouped=true}' | filecheck %s --check-prefix=GROUPED
// RUN: %check-numbers %s choose-layouts lower 'lower{places=%here,host}'

// Only the inputs and the result are transposed.
// CHECK-LABEL: @ops_between_follow(
// CHECK-DAG: nn.transpose %x {perm = [0, 2, 3, 1]}
// CHECK-DAG: nn.transpose %w {perm = [2, 3, 1, 0]}
// CHECK-DAG: nn.transpose %depthwise {perm = [2, 3, 1, 0]}
// CHECK: nn.conv {{.*}}layout = "NHWC"
// CHECK-NEXT: nn.relu
// CHECK-NEXT: nn.concat {{.*}} {axis = 3}
// CHECK-NEXT: nn.slice {{.*}} {starts = [0, 1, 0, 14], sizes = [N, 3, 5, 4]}
// CHECK-NEXT: nn.constant
// CHECK-NEXT: nn.pad {{.*}} {low = [0, 1, 0, 0], high = [0, 0, 2, 0]}
// CHECK-NEXT: nn.pool2d {{.*}}layout = "NHWC"
// CHECK-NEXT: nn.softmax {{.*}} {axis = 3}
// CHECK-NEXT: nn.conv {{.*}}layout = "NHWC", groups = 4
// CHECK-NEXT: %[[Y:.*]] = nn.reduce_mean {{.*}} {axes = [1], keep_dims = true}
// CHECK-NEXT: nn.transpose %[[Y]] {perm = [0, 3, 1, 2]}
func.func @ops_between_follow(%x: tensor<?x2x4x5xf32, #nn.sizes<N>>, %w: tensor<16x2x1x1xf32>, %depthwise: tensor<4x1x2x2xf32>)
    -> tensor<?x4x1x5xf32, #nn.sizes<N>> {
  %conv = nn.conv %x, %w
  %relu = nn.relu %conv
  %both = nn.concat %conv, %relu {axis = 1}
  %part = nn.slice %both {starts = [0, 14, 1, 0], sizes = [N, 4, 3, 5]}
  %value = nn.constant 0.5 : tensor<f32>
  %padded = nn.pad %part, %value {low = [0, 0, 1, 0], high = [0, 0, 0, 2]}
  %pooled = nn.pool2d %padded {kind = "max", ksize = [2, 2]}
  %shares = nn.softmax %pooled {axis = 1}
  %filtered = nn.conv %shares, %depthwise {groups = 4}
  %y = nn.reduce_mean %filtered {axes = [2], keep_dims = true}
  return %y : tensor<?x4x1x5xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_groups_few_channels_and_one_axis(
// CHECK-NOT: nn.transpose
// CHECK: return
func.func @keeps_groups_few_channels_and_one_axis(%x: tensor<1x4x3x3xf32>, %grouped: tensor<16x2x1x1xf32>, %few: tensor<2x4x2x2xf32>, %line: tensor<1x16x3xf32>, %w: tensor<1x16x2xf32>)
    -> (tensor<1x16x3x3xf32>, tensor<1x2x2x2xf32>, tensor<1x1x2xf32>) {
  %a = nn.conv %x, %grouped {groups = 2}
  %b = nn.conv %x, %few
  %c = nn.conv %line, %w
  return %a, %b, %c : tensor<1x16x3x3xf32>, tensor<1x2x2x2xf32>, tensor<1x1x2xf32>
}

// GROUPED-LABEL: @groups_when_asked(
// GROUPED: nn.conv {{.*}}layout = "NHWC", groups = 2
func.func @groups_when_asked(%x: tensor<1x4x3x3xf32>, %w: tensor<6x2x2x2xf32>) -> tensor<1x6x2x2xf32> {
  %y = nn.conv %x, %w {groups = 2}
  return %y : tensor<1x6x2x2xf32>
}

// GROUPED-LABEL: @one_axis_when_asked(
// GROUPED: nn.conv {{.*}}layout = "NHWC"
func.func @one_axis_when_asked(%x: tensor<1x16x3xf32>, %w: tensor<2x16x2xf32>) -> tensor<1x2x2xf32> {
  %y = nn.conv %x, %w
  return %y : tensor<1x2x2xf32>
}

// Tokens become an image, which is resized and filtered, and then tokens again. Only the weights are transposed.
// CHECK-LABEL: @tokens_stay_in_place(
// CHECK-COUNT-2: nn.transpose %{{w|mix}}
// CHECK-NOT: nn.transpose
// CHECK: nn.gather {{.*}} {axis = 2}
// CHECK-NOT: nn.transpose
// CHECK: return
func.func @tokens_stay_in_place(%x: tensor<?x6x4xf32, #nn.sizes<N>>, %mix: tensor<3x4xf32>, %w: tensor<3x1x1x1xf32>)
    -> tensor<?x8x3xf32, #nn.sizes<N>> {
  %planes = nn.transpose %x {perm = [0, 2, 1]}
  %mixed = nn.matmul %mix, %planes
  %image = nn.reshape %mixed {shape = [N, 3, 2, 3]}
  %columns = nn.constant [0, 0, 1, 2] : tensor<4xi64>
  %wider = nn.gather %image, %columns {axis = 3}
  %filtered = nn.conv %wider, %w {groups = 3}
  %flat = nn.reshape %filtered {shape = [N, 3, 8]}
  %y = nn.transpose %flat {perm = [0, 2, 1]}
  return %y : tensor<?x8x3xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_ops_that_rearrange_channels(
// CHECK: %[[Y:.*]] = nn.transpose {{.*}} {perm = [0, 3, 1, 2]}
// CHECK: nn.reshape %[[Y]]
// CHECK: nn.gather %[[Y]]
func.func @keeps_ops_that_rearrange_channels(%x: tensor<1x4x2x3xf32>, %w: tensor<4x1x1x1xf32>) -> (tensor<1x2x12xf32>, tensor<1x2x2x3xf32>) {
  %y = nn.conv %x, %w {groups = 4}
  %pairs = nn.reshape %y {shape = [1, 2, 12]}
  %channels = nn.constant [3, 0] : tensor<2xi64>
  %picked = nn.gather %y, %channels {axis = 1}
  return %pairs, %picked : tensor<1x2x12xf32>, tensor<1x2x2x3xf32>
}
