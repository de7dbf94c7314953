// RUN: netwright-opt %s --split-input-file --verify-diagnostics -p fold-constants | filecheck %s

// CHECK-LABEL: @round_trip
// CHECK-NEXT: rope.rotate %x, %cos, %sin : tensor<?x3x4xf32, #nn.sizes<N>>
func.func @round_trip(%x: tensor<?x3x4xf32, #nn.sizes<N>>, %cos: tensor<3x4xf32>, %sin: tensor<4xf32>) -> tensor<?x3x4xf32, #nn.sizes<N>> {
  %y = rope.rotate %x, %cos, %sin
  func.return %y : tensor<?x3x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @quarter_turn_folds
// CHECK-NEXT: nn.constant [-3.0, -4.0, 1.0, 2.0]
// CHECK-NEXT: func.return
func.func @quarter_turn_folds() -> tensor<4xf32> {
  %x = nn.constant [1.0, 2.0, 3.0, 4.0] : tensor<4xf32>
  %cos = nn.constant 0.0 : tensor<4xf32>
  %sin = nn.constant 1.0 : tensor<4xf32>
  %y = rope.rotate %x, %cos, %sin
  func.return %y : tensor<4xf32>
}

// -----

func.func @odd_width(%x: tensor<3xf32>) {
  // expected-error @+1 {{the last axes must have the same even, literal size}}
  %y = rope.rotate %x, %x, %x
  func.return
}
