// RUN: netwright-opt %s -p 'differentiate{wrt=x},dce' | filecheck %s

// CHECK: rope.rotate %x, %cos, %sin
// CHECK: %[[BACK:.*]] = nn.neg
// CHECK: rope.rotate %{{.*}}, %cos, %[[BACK]]
func.func @main(%x: tensor<3x4xf32>, %cos: tensor<4xf32>, %sin: tensor<4xf32>) -> tensor<3x4xf32> {
  %y = rope.rotate %x, %cos, %sin
  func.return %y : tensor<3x4xf32>
}
