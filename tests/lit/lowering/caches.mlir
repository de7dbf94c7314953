// RUN: netwright-opt %s -p convert-nn-to-linalg | filecheck %s
// RUN: %check-numbers %s convert-nn-to-linalg lower lower-to-loops

// CHECK-LABEL: @uneven(
// CHECK-COUNT-2: func.call @update_cache
func.func @uneven(%past: tensor<3x2x4x2xf32>, %new: tensor<3x2x?x2xf32, #nn.sizes<S>>) -> (tensor<3x2x6x2xf32>, tensor<3x2x?x2xf32, #nn.sizes<S>>) {
  %held = nn.constant [4, 0, 2] : tensor<3xi64>
  %dropped = nn.constant [3, 1, 9] : tensor<3xi64>
  %grown = nn.update_cache %past, %new, %held {length = [6]}
  %slid = nn.update_cache %past, %new, %held, %dropped {length = [S]}
  return %grown, %slid : tensor<3x2x6x2xf32>, tensor<3x2x?x2xf32, #nn.sizes<S>>
}
