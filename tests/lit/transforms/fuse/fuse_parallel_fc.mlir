// RUN: netwright-opt %s -p fuse-parallel-fc | filecheck %s
// RUN: %check-numbers %s fuse-parallel-fc

// CHECK-LABEL: @with_and_without_bias(
// CHECK-NEXT: %a = nn.constant {{.*}}1.0, 3.0, 4.0, -1.0], [2.0, 5.0, 6.0, 0.5]]
// CHECK-NEXT: %[[V0:[a-z_0-9]+]] = nn.constant [7.0, 0.0, 0.0, 8.0]
// CHECK-NEXT: %[[V1:[a-z_0-9]+]] = nn.fc %x, %a, %[[V0]] {in_num_col_dims = 2}
// CHECK-NEXT: %[[V2:[a-z_0-9]+]] = nn.slice %[[V1]] {starts = [0, 0, 0], sizes = [N, 3, 1]}
// CHECK-NEXT: %[[V3:[a-z_0-9]+]] = nn.slice %[[V1]] {starts = [0, 0, 1], sizes = [N, 3, 2]}
// CHECK-NEXT: %[[V4:[a-z_0-9]+]] = nn.slice %[[V1]] {starts = [0, 0, 3], sizes = [N, 3, 1]}
// CHECK-NEXT: %e = nn.exp %[[V2]]
// CHECK-NEXT: func.return %[[V4]], %e, %[[V3]]
func.func @with_and_without_bias(%x: tensor<?x3x2xf32, #nn.sizes<N>>) -> (tensor<?x3x1xf32, #nn.sizes<N>>, tensor<?x3x1xf32, #nn.sizes<N>>, tensor<?x3x2xf32, #nn.sizes<N>>) {
  %u = nn.constant [[1.0], [2.0]] : tensor<2x1xf32>
  %p = nn.constant 7.0 : tensor<1x1xf32>
  %v = nn.constant [[3.0, 4.0], [5.0, 6.0]] : tensor<2x2xf32>
  %w = nn.constant [[-1.0], [0.5]] : tensor<2x1xf32>
  %r = nn.constant 8.0 : tensor<1xf32>
  %a = nn.fc %x, %u, %p {in_num_col_dims = 2}
  %e = nn.exp %a
  %b = nn.matmul %x, %v
  %c = nn.fc %x, %w, %r {in_num_col_dims = 2}
  return %c, %e, %b : tensor<?x3x1xf32, #nn.sizes<N>>, tensor<?x3x1xf32, #nn.sizes<N>>, tensor<?x3x2xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @without_any_bias(
// CHECK-NEXT: %a = nn.constant {{.*}}1.0, 3.0, 4.0], [2.0, 5.0, 6.0]]
// CHECK-NEXT: %[[V0:[a-z_0-9]+]] = nn.fc %x, %a
// CHECK-NEXT: %[[V1:[a-z_0-9]+]] = nn.slice %[[V0]] {starts = [0, 0], sizes = [3, 1]}
// CHECK-NEXT: %[[V2:[a-z_0-9]+]] = nn.slice %[[V0]] {starts = [0, 1], sizes = [3, 2]}
// CHECK-NEXT: func.return %[[V1]], %[[V2]]
func.func @without_any_bias(%x: tensor<3x2xf32>) -> (tensor<3x1xf32>, tensor<3x2xf32>) {
  %u = nn.constant [[1.0], [2.0]] : tensor<2x1xf32>
  %v = nn.constant [[3.0, 4.0], [5.0, 6.0]] : tensor<2x2xf32>
  %a = nn.matmul %x, %u
  %b = nn.matmul %x, %v
  return %a, %b : tensor<3x1xf32>, tensor<3x2xf32>
}

// CHECK-LABEL: @keeps_a_shared_weight(
// CHECK-NOT: nn.slice
func.func @keeps_a_shared_weight(%x: tensor<3x2xf32>, %z: tensor<3x2xf32>) -> (tensor<3x1xf32>, tensor<3x2xf32>, tensor<3x2xf32>) {
  %u = nn.constant [[1.0], [2.0]] : tensor<2x1xf32>
  %v = nn.constant [[3.0, 4.0], [5.0, 6.0]] : tensor<2x2xf32>
  %a = nn.matmul %x, %u
  %b = nn.matmul %x, %v
  %c = nn.matmul %z, %v
  return %a, %b, %c : tensor<3x1xf32>, tensor<3x2xf32>, tensor<3x2xf32>
}

// CHECK-LABEL: @keeps_quantised_weights(
// CHECK-NOT: nn.slice
func.func @keeps_quantised_weights(%x: tensor<3x2xf32>) -> (tensor<3x1xf32>, tensor<3x1xf32>) {
  %p = nn.constant [[1], [2]] : tensor<2x1xi8>
  %q = nn.constant [[3], [4]] : tensor<2x1xi8>
  %u = nn.cast %p {to = f32}
  %v = nn.cast %q {to = f32}
  %a = nn.matmul %x, %u
  %b = nn.matmul %x, %v
  return %a, %b : tensor<3x1xf32>, tensor<3x1xf32>
}

// CHECK-LABEL: @keeps_an_epilogue(
// CHECK-NOT: nn.slice
func.func @keeps_an_epilogue(%x: tensor<3x2xf32>) -> (tensor<3x1xf32>, tensor<3x2xf32>) {
  %u = nn.constant [[1.0], [2.0]] : tensor<2x1xf32>
  %v = nn.constant [[3.0, 4.0], [5.0, 6.0]] : tensor<2x2xf32>
  %a = nn.fc %x, %u {activation = "relu"}
  %b = nn.fc %x, %v
  return %a, %b : tensor<3x1xf32>, tensor<3x2xf32>
}

// CHECK-LABEL: @keeps_other_rows(
// CHECK-NOT: nn.slice
func.func @keeps_other_rows(%x: tensor<3x1x2xf32>) -> (tensor<3x1xf32>, tensor<3x1x2xf32>) {
  %u = nn.constant [[1.0], [2.0]] : tensor<2x1xf32>
  %v = nn.constant [[3.0, 4.0], [5.0, 6.0]] : tensor<2x2xf32>
  %a = nn.fc %x, %u
  %b = nn.matmul %x, %v
  return %a, %b : tensor<3x1xf32>, tensor<3x1x2xf32>
}

// CHECK-LABEL: @keeps_different_inputs(
// CHECK-NOT: nn.slice
func.func @keeps_different_inputs(%x: tensor<3x2xf32>, %z: tensor<3x2xf32>) -> (tensor<3x1xf32>, tensor<3x2xf32>) {
  %u = nn.constant [[1.0], [2.0]] : tensor<2x1xf32>
  %v = nn.constant [[3.0, 4.0], [5.0, 6.0]] : tensor<2x2xf32>
  %a = nn.matmul %x, %u
  %b = nn.matmul %z, %v
  return %a, %b : tensor<3x1xf32>, tensor<3x2xf32>
}
