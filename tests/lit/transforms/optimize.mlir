// RUN: netwright-opt %s -p optimize | filecheck %s
// RUN: %check-numbers %s optimize optimize,lower

// The batch norm folds only once its statistics have, and the fc takes a weight that was transposed.
// CHECK-LABEL: @classifier(
// CHECK-NEXT: %[[K:.*]] = nn.constant 3.0 : tensor<1x1x2xf32>
// CHECK-NEXT: %[[SHIFT:.*]] = nn.constant -4.0 : tensor<1xf32>
// CHECK-NEXT: %[[C:.*]] = nn.conv %x, %[[K]], %[[SHIFT]]
// CHECK-NEXT: %[[F:.*]] = nn.reshape %[[C]] {shape = [0, -1]}
// CHECK-NEXT: %[[W:.*]] = nn.constant {{.*}} : tensor<3x2xf32>
// CHECK-NEXT: %[[B:.*]] = nn.constant [0.5, -0.5]
// CHECK-NEXT: %[[Y:.*]] = nn.fc %[[F]], %[[W]], %[[B]] {activation = "relu"}
// CHECK-NEXT: return %[[Y]] :
func.func @classifier(%x: tensor<?x1x4xf32, #nn.sizes<N>>) -> tensor<?x2xf32, #nn.sizes<N>> {
  %k = nn.constant 1.5 : tensor<1x1x2xf32>
  %two = nn.constant 2.0 : tensor<1xf32>
  %four = nn.mul %two, %two
  %c = nn.conv %x, %k
  %n = nn.batch_norm %c, %four, %four, %four, %four {epsilon = 0.0}
  %dead = nn.exp %n
  %flat = nn.reshape %n {shape = [0, -1]}
  %rows = nn.constant [[1.0, 2.0, 3.0], [-4.0, -5.0, -6.0]] : tensor<2x3xf32>
  %w = nn.transpose %rows {perm = [1, 0]}
  %b = nn.constant [0.5, -0.5] : tensor<2xf32>
  %p = nn.matmul %flat, %w
  %a = nn.add %b, %p
  %y = nn.relu %a
  return %y : tensor<?x2xf32, #nn.sizes<N>>
}

// Exporters centre x twice, and compute the width from the shape.
// CHECK-LABEL: @layer_norm_after_cse(
// CHECK: %[[Y:.*]], %{{.*}}, %{{.*}} = nn.layer_norm %x, {{.*}} {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 3.0}
// CHECK-NEXT: return %[[Y]] :
func.func @layer_norm_after_cse(%x: tensor<?x3xf32, #nn.sizes<N>>) -> tensor<?x3xf32, #nn.sizes<N>> {
  %shape = nn.shape %x
  %width = nn.slice %shape {starts = [1], sizes = [1]}
  %epsilon = nn.cast %width {to = f32}
  %mean = nn.reduce_mean %x {axes = [1], keep_dims = true}
  %d = nn.sub %x, %mean
  %again = nn.sub %x, %mean
  %square = nn.mul %again, %again
  %variance = nn.reduce_mean %square {axes = [1], keep_dims = true}
  %sum = nn.add %variance, %epsilon
  %deviation = nn.sqrt %sum
  %y = nn.div %d, %deviation
  return %y : tensor<?x3xf32, #nn.sizes<N>>
}
