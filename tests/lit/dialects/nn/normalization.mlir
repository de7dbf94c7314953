// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @normalization(
func.func @normalization(%x: tensor<?x2x3xf32, #nn.sizes<N>>, %last: tensor<3xf32>, %both: tensor<2x3xf32>, %c: tensor<2xf32>) {
  // CHECK-NEXT: %softmax = nn.softmax %x {axis = -1} : tensor<?x2x3xf32, #nn.sizes<N>>
  %softmax = nn.softmax %x {axis = -1}
  // CHECK-NEXT: %y, %mean, %variance = nn.layer_norm %x, %last, %last {begin_norm_axis = 1, begin_params_axis = -1} : tensor<?x2x3xf32, #nn.sizes<N>>, tensor<?x1x1xf32, #nn.sizes<N>>, tensor<?x1x1xf32, #nn.sizes<N>>
  %y, %mean, %variance = nn.layer_norm %x, %last, %last {begin_norm_axis = 1, begin_params_axis = -1}
  // CHECK-NEXT: %z, %m, %v = nn.layer_norm %x, %both, %both {begin_norm_axis = 2, begin_params_axis = 1, epsilon = 1.0e-12} : tensor<?x2x3xf32, #nn.sizes<N>>, tensor<?x2x1xf32, #nn.sizes<N>>, tensor<?x2x1xf32, #nn.sizes<N>>
  %z, %m, %v = nn.layer_norm %x, %both, %both {begin_norm_axis = 2, begin_params_axis = 1, epsilon = 1.0e-12}
  // CHECK-NEXT: %batch = nn.batch_norm %x, %c, %c, %c, %c {epsilon = 0.001} : tensor<?x2x3xf32, #nn.sizes<N>>
  %batch = nn.batch_norm %x, %c, %c, %c, %c {epsilon = 0.001}
  // CHECK-NEXT: %rms = nn.rms_norm %x, %last {begin_norm_axis = 1, begin_params_axis = 2} : tensor<?x2x3xf32, #nn.sizes<N>>
  %rms = nn.rms_norm %x, %last {begin_norm_axis = 1, begin_params_axis = 2}
  return
}
