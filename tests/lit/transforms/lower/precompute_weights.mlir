// RUN: netwright-opt %s -p precompute-weights | filecheck %s
// RUN: netwright-opt %s -p 'precompute-weights{megabytes=0}' | filecheck %s --check-prefix=FULL
// RUN: netwright-opt %s -p 'precompute-weights{keep-packed=true}' | filecheck %s --check-prefix=PACKED
// RUN: %check-numbers %s precompute-weights

// FULL-LABEL: @dequantises(
// FULL: nn.cast
// CHECK-LABEL: @dequantises(
// CHECK-NEXT: %[[W:.*]] = nn.constant {{.*}} : tensor<9x8xf32>
// CHECK-NEXT: nn.matmul %x, %[[W]]
func.func @dequantises(%x: tensor<2x9xf32>) -> tensor<2x8xf32> {
  %codes = nn.constant 3 : tensor<9x8xi8>
  %scale = nn.constant 0.25 : tensor<f32>
  %wide = nn.cast %codes {to = f32}
  %w = nn.mul %wide, %scale
  %y = nn.matmul %x, %w
  return %y : tensor<2x8xf32>
}

// CHECK-LABEL: @widens(
// CHECK-NEXT: %[[X:.*]] = nn.cast %x {to = f32}
// CHECK-NEXT: %[[W:.*]] = nn.constant {{.*}} : tensor<9x8xf32>
// CHECK-NEXT: %[[Y:.*]] = nn.fc %[[X]], %[[W]]
// CHECK-NEXT: nn.cast %[[Y]] {to = f16}
func.func @widens(%x: tensor<2x9xf16>) -> tensor<2x8xf16> {
  %w = nn.constant 0.5 : tensor<9x8xf16>
  %y = nn.fc %x, %w
  return %y : tensor<2x8xf16>
}

// CHECK-LABEL: @batch_norm(
// CHECK-NEXT: %[[FACTOR:.*]] = nn.constant {{\[\[}}0.5], [2.0]] : tensor<2x1xf32>
// CHECK-NEXT: %[[SCALED:.*]] = nn.mul %x, %[[FACTOR]]
// CHECK-NEXT: %[[OFFSET:.*]] = nn.constant {{\[\[}}0.5], [-4.0]] : tensor<2x1xf32>
// CHECK-NEXT: nn.add %[[SCALED]], %[[OFFSET]]
func.func @batch_norm(%x: tensor<3x2x2xf32>) -> tensor<3x2x2xf32> {
  %p = nn.constant [1.0, 4.0] : tensor<2xf32>
  %variance = nn.constant 4.0 : tensor<2xf32>
  %y = nn.batch_norm %x, %p, %p, %p, %variance {epsilon = 0.0}
  return %y : tensor<3x2x2xf32>
}

// CHECK-LABEL: @keeps_a_mean_that_would_cancel(
// CHECK: nn.batch_norm
func.func @keeps_a_mean_that_would_cancel(%x: tensor<3x2x2xf32>) -> tensor<3x2x2xf32> {
  %one = nn.constant 1.0 : tensor<2xf32>
  %mean = nn.constant 1000.0 : tensor<2xf32>
  %y = nn.batch_norm %x, %one, %one, %mean, %one
  return %y : tensor<3x2x2xf32>
}

// CHECK-LABEL: @keeps_a_broadcast_and_narrow_inputs(
// CHECK: nn.broadcast
// CHECK-NEXT: nn.matmul %x, %x
func.func @keeps_a_broadcast_and_narrow_inputs(%x: tensor<9x9xf16>) -> (tensor<300x72xf32>, tensor<9x9xf16>) {
  %row = nn.constant 0.5 : tensor<72xf32>
  %rows = nn.broadcast %row {shape = [300, 72]}
  %y = nn.matmul %x, %x
  return %rows, %y : tensor<300x72xf32>, tensor<9x9xf16>
}

// PACKED-LABEL: @unpacks_codes(
// PACKED: nn.integer_matmul
// CHECK-LABEL: @unpacks_codes(
// CHECK: %[[W:.*]] = nn.constant 2.0 : tensor<9x8xf32>
// CHECK: nn.matmul %{{.*}}, %[[W]]
func.func @unpacks_codes(%x: tensor<2x9xui8>, %p: tensor<ui8>) -> tensor<2x8xi32> {
  %w = nn.constant 3 : tensor<9x8xi8>
  %q = nn.constant 1 : tensor<i8>
  %y = nn.integer_matmul %x, %w, %p, %q
  return %y : tensor<2x8xi32>
}

// PACKED-LABEL: @widens_a_matrix(
// PACKED: nn.cast
// CHECK-LABEL: @widens_a_matrix(
// CHECK-NOT: nn.cast
// CHECK: return
func.func @widens_a_matrix(%x: tensor<2x9xf32>) -> tensor<2x8xf32> {
  %narrow = nn.constant 0.5 : tensor<9x8xbf16>
  %w = nn.cast %narrow {to = f32}
  %y = nn.matmul %x, %w
  return %y : tensor<2x8xf32>
}

// CHECK-LABEL: @keeps_codes_that_are_no_weight(
// CHECK-NEXT: nn.integer_matmul
func.func @keeps_codes_that_are_no_weight(%x: tensor<2x2xui8>, %p: tensor<ui8>) -> tensor<2x2xi32> {
  %y = nn.integer_matmul %x, %x, %p, %p
  return %y : tensor<2x2xi32>
}
