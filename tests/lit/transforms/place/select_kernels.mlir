// RUN: netwright-opt %s -p select-kernels | filecheck %s --check-prefix=HOST
// RUN: netwright-opt %s -p 'select-kernels{places=host/f64/nhwc}' | filecheck %s
// RUN: netwright-opt %s -p select-kernels --places arm,host | filecheck %s --check-prefix=NATIVE
// RUN: netwright-opt %s -p lower --places host/f64/nhwc | filecheck %s --check-prefix=LOWER
// RUN: %check-numbers %s 'select-kernels{places=host/f64/nhwc}' 'lower{places=host/f64/nhwc}' 'lower-to-loops{places=host/f64/nhwc}'

// HOST-LABEL: @layout(
// HOST: nn.conv %x, %w attributes {nw.place = "host/any/nchw"}
// HOST-NEXT: nn.relu %c attributes {nw.place = "host/any/any"}

// CHECK-LABEL: @layout(
// CHECK-NEXT: %[[X:.*]] = nn.transpose %x {perm = [0, 2, 3, 1]}
// CHECK-NEXT: %[[W:.*]] = nn.constant {{.*}}1.0, 3.0, 5.0], [2.0, 4.0, 6.0]]]] : tensor<1x1x2x3xf32>
// CHECK-NEXT: %[[C:.*]] = nn.conv %[[X]], %[[W]] {layout = "NHWC"} attributes {nw.place = "host/any/nhwc"}
// CHECK-NEXT: %[[R:.*]] = nn.relu %[[C]]
// CHECK-NEXT: %[[P:.*]] = nn.pool2d %[[R]] {layout = "NHWC"
// CHECK-NEXT: %p = nn.transpose %[[P]] {perm = [0, 3, 1, 2]}
// CHECK-NEXT: %[[Q:.*]] = nn.pool2d %[[X]] {layout = "NHWC"
// CHECK-NEXT: %q = nn.transpose %[[Q]] {perm = [0, 3, 1, 2]}
// CHECK-NEXT: return %p, %q

// LOWER-LABEL: @layout(
// LOWER: linalg.generic {{.*}}"reduction"{{.*}} {nw.place = "host/any/nhwc"}
func.func @layout(%x: tensor<1x2x4x5xf32>) -> (tensor<1x3x3x4xf32>, tensor<1x2x1x1xf32>) {
  %w = nn.constant [[[[1.0]], [[2.0]]], [[[3.0]], [[4.0]]], [[[5.0]], [[6.0]]]] : tensor<3x2x1x1xf32>
  %c = nn.conv %x, %w
  %r = nn.relu %c
  %p = nn.pool2d %r {kind = "max", ksize = [2, 2]}
  %q = nn.pool2d %x {kind = "avg", global_pooling = true}
  return %p, %q : tensor<1x3x3x4xf32>, tensor<1x2x1x1xf32>
}

// HOST-LABEL: @precision(
// HOST: nn.fc %x, %w attributes {nw.place = "host/f32/any"}

// CHECK-LABEL: @precision(
// CHECK-NEXT: %[[X:.*]] = nn.cast %x {to = f64}
// CHECK-NEXT: %[[W:.*]] = nn.constant 0.5 : tensor<2x2xf64>
// CHECK-NEXT: %[[A:.*]] = nn.fc %[[X]], %[[W]] attributes {nw.place = "host/f64/any"}
// CHECK-NEXT: %[[B:.*]] = nn.fc %[[A]], %[[X]] attributes {nw.place = "host/f64/any"}
// CHECK-NEXT: %b = nn.cast %[[B]] {to = f32}
// CHECK-NEXT: return %b

// LOWER-LABEL: @precision(
// LOWER: arith.extf
// LOWER: linalg.generic {{.*}} {nw.place = "host/f64/any"}
// LOWER: arith.mulf {{.*}} : f64
// LOWER: arith.truncf
func.func @precision(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = nn.constant 0.5 : tensor<2x2xf32>
  %a = nn.fc %x, %w
  %b = nn.fc %a, %x
  return %b : tensor<2x2xf32>
}

// CHECK-LABEL: @keeps_integers(
// CHECK-NEXT: nn.fc %x, %x attributes {nw.place = "host/any/any", nw.alias = "integer"} : tensor<2x2xi32>
func.func @keeps_integers(%x: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %y = nn.fc %x, %x
  return %y : tensor<2x2xi32>
}

// CHECK-LABEL: @keeps_a_recorded_kernel(
// CHECK-NEXT: nn.fc %x, %x attributes {nw.place = "host/f32/any"} : tensor<2x2xf32>
func.func @keeps_a_recorded_kernel(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %y = nn.fc %x, %x attributes {nw.place = "host/f32/any"}
  return %y : tensor<2x2xf32>
}

// LOWER-LABEL: @any_fuses_with_a_place(
// LOWER: linalg.generic {{.*}} {nw.place = "host/any/nchw"}
// LOWER-NOT: linalg.generic
// LOWER: return
func.func @any_fuses_with_a_place(%x: tensor<4xf32>) -> tensor<4xf32> {
  %a = nn.neg %x attributes {nw.place = "host/any/nchw"}
  %y = nn.exp %a
  return %y : tensor<4xf32>
}

// LOWER-LABEL: @keeps_places_apart(
// LOWER: linalg.generic {{.*}} {nw.place = "host/any/nchw"}
// LOWER: linalg.generic {{.*}} {nw.place = "host/any/nhwc"}
func.func @keeps_places_apart(%x: tensor<4xf32>) -> tensor<4xf32> {
  %a = nn.neg %x attributes {nw.place = "host/any/nchw"}
  %b = nn.abs %a
  %y = nn.exp %b attributes {nw.place = "host/any/nhwc"}
  return %y : tensor<4xf32>
}

// NATIVE-LABEL: @each_op_to_its_place(
// NATIVE-NEXT: nn.fc %x, %x attributes {nw.place = "arm/f32/any"}
// NATIVE-NEXT: nn.rem %{{.*}} attributes {nw.place = "host/any/any"}
// NATIVE-NEXT: nn.relu %{{.*}} attributes {nw.place = "arm/any/any"}
func.func @each_op_to_its_place(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %p = nn.fc %x, %x
  %s = nn.rem %p, %x
  %y = nn.relu %s
  return %y : tensor<2x2xf32>
}
