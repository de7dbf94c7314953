// RUN: netwright-opt %s -p convolve-phases | filecheck %s
// RUN: %check-numbers %s convolve-phases lower 'lower{places=%here,host}'

// CHECK-LABEL: @phases_are_filters(
// CHECK: nn.constant {{.*}} : tensor<2x1x2xf32>
// CHECK: nn.conv {{.*}}layout = "NHWC"
// CHECK: nn.slice
// CHECK-NOT: nn.conv
// CHECK: return
func.func @phases_are_filters(%x: tensor<?x1x?xf32, #nn.sizes<N, L>>) -> tensor<?x1x?xf32, #nn.sizes<N, 2 * L>> {
  %w = nn.constant [[[1.0, 2.0, 3.0, 4.0]]] : tensor<1x1x4xf32>
  %b = nn.constant [0.5] : tensor<1xf32>
  %y = nn.conv_transpose %x, %w, %b {strides = [2], pads = [1, 1]}
  return %y : tensor<?x1x?xf32, #nn.sizes<N, 2 * L>>
}

// The even rows have two taps, and the odd ones have one.
// CHECK-LABEL: @uneven_phases(
// CHECK-COUNT-2: nn.conv %
// CHECK: nn.concat
func.func @uneven_phases(%x: tensor<2x1x3x4xf32>) -> tensor<2x1x6x8xf32> {
  %w = nn.constant [[[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]]] : tensor<1x1x3x2xf32>
  %y = nn.conv_transpose %x, %w {strides = [2, 2], pads = [1, 0, 0, 0]}
  return %y : tensor<2x1x6x8xf32>
}

// CHECK-LABEL: @keeps_gaps_groups_and_unknown_weights(
// CHECK-COUNT-4: nn.conv_transpose
func.func @keeps_gaps_groups_and_unknown_weights(%x: tensor<1x2x3xf32>, %unknown: tensor<2x1x2xf32>)
    -> (tensor<1x1x8xf32>, tensor<1x1x5xf32>, tensor<1x2x4xf32>, tensor<1x1x4xf32>) {
  %w = nn.constant [[[1.0, 2.0]], [[3.0, 4.0]]] : tensor<2x1x2xf32>
  %a = nn.conv_transpose %x, %w {strides = [3]}
  %b = nn.conv_transpose %x, %w {dilations = [2]}
  %c = nn.conv_transpose %x, %w {groups = 2}
  %d = nn.conv_transpose %x, %unknown
  return %a, %b, %c, %d : tensor<1x1x8xf32>, tensor<1x1x5xf32>, tensor<1x2x4xf32>, tensor<1x1x4xf32>
}

// At L = 1 the result is empty.
// CHECK-LABEL: @keeps_pads_that_may_cut_off_everything(
// CHECK: nn.conv_transpose
func.func @keeps_pads_that_may_cut_off_everything(%x: tensor<1x1x?xf32, #nn.sizes<L>>)
    -> tensor<1x1x?xf32, #nn.sizes<2 * L - 2>> {
  %w = nn.constant [[[1.0, 2.0, 3.0, 4.0]]] : tensor<1x1x4xf32>
  %y = nn.conv_transpose %x, %w {strides = [2], pads = [2, 2]}
  return %y : tensor<1x1x?xf32, #nn.sizes<2 * L - 2>>
}
