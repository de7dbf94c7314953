// RUN: netwright-opt %s -p lower -o %t.mlir && filecheck %s --check-prefix=LOWER < %t.mlir
// RUN: netwright run %t.mlir | filecheck %s
// RUN: %check-numbers %s lower lower-to-loops

// LOWER: math.sqrt
// LOWER: linalg.generic {{.*}}iterator_types = ["parallel", "reduction"]
// LOWER-NOT: nn.

// r is 1/2 and 1, so h is [-1, 0, 0, 1] in both rows.
// CHECK: output0: float32[2, 4]
// CHECK-NEXT: [ 0.5 , -0.25, -0.25,  0. ],
// CHECK-NEXT: [-1.  ,  3.  , -1.  , -1.  ]]
// CHECK-NEXT: output1: float32[4]
// CHECK-NEXT: [-2.,  0.,  0.,  0.]
// CHECK-NEXT: output2: float32[4]
// CHECK-NEXT: [2., 2., 0., 0.]
func.func @main() -> (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %x = nn.constant [[1.0, 3.0, 3.0, 5.0], [-1.0, 0.0, 0.0, 1.0]] : tensor<2x4xf32>
  %dy = nn.constant [[2.0, 0.0, 0.0, 0.0], [0.0, 2.0, 0.0, 0.0]] : tensor<2x4xf32>
  %variance = nn.constant [[3.5], [0.5]] : tensor<2x1xf32>
  %mean = nn.constant [[3.0], [0.0]] : tensor<2x1xf32>
  %gamma = nn.constant [1.0, 2.0, 3.0, 4.0] : tensor<4xf32>
  %whole:3 = nn.layer_norm_grad %x, %dy, %variance, %mean, %gamma {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 0.5}
  %dx, %h = nn.layer_norm_x_backprop %x, %dy, %variance, %mean, %gamma {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 0.5, share_normalized = true}
  %apart:2 = nn.layer_norm_beta_gamma_backprop %x, %dy, %variance, %mean {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 0.5, shape_gamma = [4]}
  %shared:2 = nn.layer_norm_beta_gamma_backprop %dy, %h {begin_norm_axis = 1, begin_params_axis = 1, shape_gamma = [4], share_normalized = true}
  return %whole#0, %whole#1, %whole#2, %dx, %apart#0, %apart#1, %shared#0 : tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}
