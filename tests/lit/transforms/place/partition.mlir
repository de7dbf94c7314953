// RUN: netwright-opt %s -p partition | filecheck %s --check-prefix=NOTHING
// RUN: netwright-opt %s --load %S/Inputs/devices.py -p partition{places=npu,half,host} --explain partition 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file %t
// RUN: %check-numbers %s --load %S/Inputs/devices.py partition{places=npu,half,host} lower{places=npu,half,host}

// NOTHING-NOT: func.call

// The sum reads the host's exp, which reads the first region, so it is in a second one.
// CHECK-LABEL: @a_path_through_the_host_splits_a_region
// CHECK: %[[NARROW:.*]] = nn.cast %x {{.*}}xf16,
// CHECK-NEXT: %[[UP:.*]] = nw.to_device %[[NARROW]]
// CHECK-NEXT: %[[FIRST:.*]] = func.call @half_part(%[[UP]])
// CHECK-NEXT: nw.to_host %[[FIRST]]
// CHECK: nn.exp
// CHECK: %[[AGAIN:.*]] = nw.to_device
// CHECK-NEXT: func.call @half_part_1(%[[AGAIN]], %[[FIRST]])
// WHY: partition.mlir:{{[0-9]+}}:3: remark: partition: 'half' declined 'nn.exp': the target has no kernel for the op
func.func @a_path_through_the_host_splits_a_region(%x: tensor<?xf32, #nn.sizes<N>>) -> tensor<?xf32, #nn.sizes<N>> {
  %0 = nn.neg %x
  %1 = nn.relu %0
  %2 = nn.exp %1
  %3 = nn.add %2, %1
  return %3 : tensor<?xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @layouts_change_on_the_host_and_weights_at_once
// CHECK: nn.transpose %x {perm = [0, 2, 3, 1]}
// CHECK: func.call @half_part_2(%{{[^,]*}}) : (tensor<1x3x3x2xf16>) -> tensor<1x3x3x1xf16>
// CHECK: nn.transpose {{.*}} {perm = [0, 3, 1, 2]}
func.func @layouts_change_on_the_host_and_weights_at_once(%x: tensor<1x2x3x3xf32>) -> tensor<1x1x3x3xf32> {
  %w = nn.constant [[[[0.3]], [[-0.7]]]] : tensor<1x2x1x1xf32>
  %y = nn.conv %x, %w {activation = "relu"}
  return %y : tensor<1x1x3x3xf32>
}

// CHECK-LABEL: @a_composite_gives_its_product
// CHECK: nw.to_device %x attributes {nw.place = "npu/any/any", nw.alias = "upload"}
// CHECK-NEXT: func.call @npu_part(
// CHECK: nn.tanh
func.func @a_composite_gives_its_product(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = nn.constant [[1.0, 2.0], [3.0, 4.0]] : tensor<2x2xf32>
  %y = nn.fc %x, %w {activation = "tanh"}
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @control_edges_stay
// CHECK: %[[TOKEN:.*]] = ctrl.node {
// CHECK-NEXT: nn.print
// CHECK: ctrl.node after(%[[TOKEN]]) {
// CHECK: func.call @half_part
// CHECK: ctrl.yield
// CHECK: func.call @half_part
func.func @control_edges_stay(%x: tensor<2xf32>) -> tensor<2xf32> {
  %printed = ctrl.node {
    nn.print %x {message = "x"}
  }
  %done, %y = ctrl.node after(%printed) {
    %0 = nn.neg %x
    ctrl.yield %0
  }
  %z = nn.relu %y
  return %z : tensor<2xf32>
}

// CHECK-LABEL: @the_host_keeps_the_layout_between_two_parts
// CHECK: nw.to_host
// CHECK-NEXT: nn.cast
// CHECK-NEXT: nn.pool2d {{.*}}layout = "NHWC"
// CHECK-NEXT: nn.tanh
// CHECK-NEXT: nn.cast
// CHECK-NEXT: nw.to_device
func.func @the_host_keeps_the_layout_between_two_parts(%x: tensor<1x2x3x3xf32>) -> tensor<1x2x2x2xf32> {
  %w = nn.constant [[[[0.3]], [[-0.7]]], [[[0.5]], [[0.2]]]] : tensor<2x2x1x1xf32>
  %0 = nn.conv %x, %w
  %1 = nn.pool2d %0 {kind = "avg", ksize = [2, 2]}
  %2 = nn.tanh %1
  %3 = nn.conv %2, %w
  return %3 : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: @keeps_integers
// CHECK-NEXT: nn.add
// WHY: 'half' declined 'nn.add': i64 cannot be computed in f16
func.func @keeps_integers(%x: tensor<2xi64>) -> tensor<2xi64> {
  %y = nn.add %x, %x
  return %y : tensor<2xi64>
}

// CHECK-LABEL: @keeps_integers_that_f32_holds
// CHECK-NOT: func.call
// WHY: 'half' declined 'nn.conv': the op computes on integers, which f16 cannot hold
func.func @keeps_integers_that_f32_holds(%codes: tensor<1x1x2xui8>) -> tensor<1x1x2xf32> {
  %w = nn.constant [[[1001.0]]] : tensor<1x1x1xf32>
  %x = nn.cast %codes {to = f32}
  %y = nn.conv %x, %w
  return %y : tensor<1x1x2xf32>
}

// CHECK-LABEL: @takes_integers_that_a_weight_scales
// CHECK: func.call
func.func @takes_integers_that_a_weight_scales(%codes: tensor<1x1x2xui8>) -> tensor<1x1x2xf32> {
  %w = nn.constant [[[0.01]]] : tensor<1x1x1xf32>
  %x = nn.cast %codes {to = f32}
  %y = nn.conv %x, %w
  return %y : tensor<1x1x2xf32>
}

// CHECK-LABEL: @keeps_other_element_types
// CHECK-NEXT: nn.relu
// WHY: 'half' declined 'nn.relu': the target takes no f64
func.func @keeps_other_element_types(%x: tensor<2xf64>) -> tensor<2xf64> {
  %y = nn.relu %x
  return %y : tensor<2xf64>
}

// CHECK-LABEL: @keeps_a_weight_that_would_overflow
// CHECK-NOT: func.call
// WHY: 'half' declined 'nn.add': a weight has values that are too large for f16
func.func @keeps_a_weight_that_would_overflow(%x: tensor<2xf32>) -> tensor<2xf32> {
  %mask = nn.constant [0.0, -1.0e9] : tensor<2xf32>
  %y = nn.add %x, %mask
  return %y : tensor<2xf32>
}

// CHECK-LABEL: func.func private @half_part(
// CHECK-SAME: attributes {nw.place = "half/any/any"}
// CHECK-NEXT: nn.neg
// CHECK-NEXT: nn.relu

// CHECK-LABEL: func.func private @half_part_2(
// CHECK-NEXT: nn.constant {{.*}} : tensor<1x1x2x1xf16>
// CHECK-NEXT: nn.conv {{.*}}layout = "NHWC"
// CHECK-NEXT: nn.relu
