// RUN: netwright-opt %s -p fuse | filecheck %s
// RUN: %check-numbers %s fuse

// CHECK-LABEL: @feed_forward(
// CHECK: nn.fc %x, %w, %b
// CHECK-NOT: nn.erf
// CHECK: gelu
func.func @feed_forward(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>, %b: tensor<4xf32>) -> tensor<2x4xf32> {
  %root = nn.constant 1.4142135 : tensor<f32>
  %one = nn.constant 1.0 : tensor<f32>
  %half = nn.constant 0.5 : tensor<f32>
  %p = nn.matmul %x, %w
  %h = nn.add %p, %b
  %scaled = nn.div %h, %root
  %erf = nn.erf %scaled
  %gate = nn.add %erf, %one
  %gated = nn.mul %h, %gate
  %y = nn.mul %gated, %half
  return %y : tensor<2x4xf32>
}
