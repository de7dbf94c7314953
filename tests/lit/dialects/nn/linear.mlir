// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @matmul(
func.func @matmul(%a: tensor<?x1x2x3xf32, #nn.sizes<N>>, %b: tensor<5x3x4xf32>, %k: tensor<?x?xf32, #nn.sizes<K, M>>) {
  // CHECK-NEXT: %batched = nn.matmul %a, %b : tensor<?x5x2x4xf32, #nn.sizes<N>>
  %batched = nn.matmul %a, %b
  // CHECK-NEXT: %depth_may_fit = nn.matmul %a, %k : tensor<?x1x2x?xf32, #nn.sizes<N, M>>
  %depth_may_fit = nn.matmul %a, %k
  return
}

// CHECK-LABEL: @fc(
func.func @fc(%x: tensor<?x2x3xf32, #nn.sizes<N>>, %wide: tensor<6x4xf32>, %narrow: tensor<3x4xf32>, %bias: tensor<4xf32>, %row: tensor<1x4xf32>) {
  // CHECK-NEXT: %flat = nn.fc %x, %wide : tensor<?x4xf32, #nn.sizes<N>>
  %flat = nn.fc %x, %wide
  // CHECK-NEXT: %biased = nn.fc %x, %wide, %row : tensor<?x4xf32, #nn.sizes<N>>
  %biased = nn.fc %x, %wide, %row
  // CHECK-NEXT: %last = nn.fc %x, %narrow, %bias {activation = "relu", in_num_col_dims = 2} : tensor<?x2x4xf32, #nn.sizes<N>>
  %last = nn.fc %x, %narrow, %bias {in_num_col_dims = 2, activation = "relu"}
  // CHECK-NEXT: %both = nn.fc %x, %wide, %bias, %flat {has_residual = true, activation = "clip", low = 0.0, high = 6.0}
  %both = nn.fc %x, %wide, %bias, %flat {has_residual = true, activation = "clip", low = 0.0, high = 6.0}
  // CHECK-NEXT: %unbiased = nn.fc %x, %wide, %flat {has_residual = true} : tensor<?x4xf32, #nn.sizes<N>>
  %unbiased = nn.fc %x, %wide, %flat {has_residual = true}
  return
}
