// RUN: netwright-opt %s | netwright-opt --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @whole_sample(
func.func @whole_sample(%x: tensor<1x64x112x112xf32>, %s: tensor<1x1x1x1xf32>, %gamma: tensor<64x112x112xf32>) {
  // CHECK-NEXT: nn.layer_norm_grad %x, %x, %s, %s, %gamma {begin_norm_axis = 1, begin_params_axis = 1} : tensor<1x64x112x112xf32>, tensor<64x112x112xf32>, tensor<64x112x112xf32>
  %dx, %dgamma, %dbeta = nn.layer_norm_grad %x, %x, %s, %s, %gamma {begin_norm_axis = 1, begin_params_axis = 1}
  return
}

// CHECK-LABEL: @last_axis(
func.func @last_axis(%x: tensor<1x112x112x64xf32>, %s: tensor<1x112x112x1xf32>, %gamma: tensor<64xf32>) {
  // CHECK-NEXT: nn.layer_norm_grad %x, %x, %s, %s, %gamma {begin_norm_axis = -1, begin_params_axis = -1, epsilon = 0.5} : tensor<1x112x112x64xf32>, tensor<64xf32>, tensor<64xf32>
  %dx, %dgamma, %dbeta = nn.layer_norm_grad %x, %x, %s, %s, %gamma {begin_norm_axis = -1, begin_params_axis = -1, epsilon = 0.5}
  return
}

// CHECK-LABEL: @halves(
func.func @halves(%x: tensor<2x3x?xf16, #nn.sizes<W>>, %s: tensor<2x1x1xf16>, %gamma: tensor<?xf16, #nn.sizes<W>>) {
  // CHECK-NEXT: %dx = nn.layer_norm_x_backprop %x, %x, %s, %s, %gamma {begin_norm_axis = 1, begin_params_axis = 2} : tensor<2x3x?xf16, #nn.sizes<W>>{{$}}
  %dx = nn.layer_norm_x_backprop %x, %x, %s, %s, %gamma {begin_norm_axis = 1, begin_params_axis = 2}
  // CHECK-NEXT: %dg, %db = nn.layer_norm_beta_gamma_backprop %x, %x, %s, %s {begin_norm_axis = 1, begin_params_axis = 2, shape_gamma = [W]} : tensor<?xf16, #nn.sizes<W>>, tensor<?xf16, #nn.sizes<W>>
  %dg, %db = nn.layer_norm_beta_gamma_backprop %x, %x, %s, %s {begin_norm_axis = 1, begin_params_axis = 2, shape_gamma = [W]}
  // CHECK-NEXT: %again, %h = nn.layer_norm_x_backprop {{.*}} share_normalized = true} : tensor<2x3x?xf16, #nn.sizes<W>>, tensor<2x3x?xf16, #nn.sizes<W>>
  %again, %h = nn.layer_norm_x_backprop %x, %x, %s, %s, %gamma {begin_norm_axis = 1, begin_params_axis = 2, share_normalized = true}
  // CHECK-NEXT: %g, %b = nn.layer_norm_beta_gamma_backprop %x, %h {begin_norm_axis = 1, begin_params_axis = 2, shape_gamma = [W], share_normalized = true}
  %g, %b = nn.layer_norm_beta_gamma_backprop %x, %h {begin_norm_axis = 1, begin_params_axis = 2, shape_gamma = [W], share_normalized = true}
  return
}

// CHECK-LABEL: @batch_norm(
func.func @batch_norm(%x: tensor<?x3x4xf16, #nn.sizes<N>>, %c: tensor<3xf16>) {
  // CHECK-NEXT: nn.batch_norm_grad %x, %x, %c, %c, %c {training = true} : tensor<?x3x4xf16, #nn.sizes<N>>, tensor<3xf16>, tensor<3xf16>
  %dx, %dscale, %dshift = nn.batch_norm_grad %x, %x, %c, %c, %c {training = true}
  // CHECK-NEXT: nn.batch_norm_x_backprop %x, %x, %c, %c, %c {epsilon = 0.5} : tensor<?x3x4xf16, #nn.sizes<N>>{{$}}
  %alone = nn.batch_norm_x_backprop %x, %x, %c, %c, %c {epsilon = 0.5}
  // CHECK-NEXT: nn.batch_norm_scale_shift_backprop %x, %x, %c, %c : tensor<3xf16>, tensor<3xf16>
  %a, %b = nn.batch_norm_scale_shift_backprop %x, %x, %c, %c
  return
}
