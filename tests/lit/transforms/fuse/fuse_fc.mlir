// RUN: netwright-opt %s -p fuse-fc | filecheck %s
// RUN: %check-numbers %s fuse-fc

// CHECK-LABEL: @bias_on_a_batch(
// CHECK-NEXT: %[[Y:.*]] = nn.fc %x, %w, %b {in_num_col_dims = 2} : tensor<?x3x5xf32, #nn.sizes<N>>
// CHECK-NEXT: return %[[Y]]
func.func @bias_on_a_batch(%x: tensor<?x3x4xf32, #nn.sizes<N>>, %w: tensor<4x5xf32>, %b: tensor<5xf32>) -> tensor<?x3x5xf32, #nn.sizes<N>> {
  %p = nn.matmul %x, %w
  %y = nn.add %b, %p
  return %y : tensor<?x3x5xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @row_bias(
// CHECK-NEXT: %[[B:.*]] = nn.reshape %b {shape = [5]}
// CHECK-NEXT: %[[Y:.*]] = nn.fc %x, %w, %[[B]]
// CHECK-NEXT: return %[[Y]] :
func.func @row_bias(%x: tensor<3x4xf32>, %w: tensor<4x5xf32>, %b: tensor<1x5xf32>) -> tensor<3x5xf32> {
  %p = nn.matmul %x, %w
  %y = nn.add %p, %b
  return %y : tensor<3x5xf32>
}

// The addend has the right length, but runs along the rows.
// CHECK-LABEL: @keeps_a_column(
// CHECK-NEXT: %p = nn.matmul %x, %w
// CHECK-NEXT: %y = nn.add %p, %b
// CHECK-NEXT: return %y
func.func @keeps_a_column(%x: tensor<3x4xf32>, %w: tensor<4x3xf32>, %b: tensor<3x1xf32>) -> tensor<3x3xf32> {
  %p = nn.matmul %x, %w
  %y = nn.add %p, %b
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: @keeps_an_addend_that_raises_the_rank(
// CHECK-NEXT: %p = nn.matmul %x, %w
// CHECK-NEXT: %y = nn.add %p, %b
// CHECK-NEXT: return %y
func.func @keeps_an_addend_that_raises_the_rank(%x: tensor<3x4xf32>, %w: tensor<4x5xf32>, %b: tensor<1x1x5xf32>) -> tensor<1x3x5xf32> {
  %p = nn.matmul %x, %w
  %y = nn.add %p, %b
  return %y : tensor<1x3x5xf32>
}

// CHECK-LABEL: @keeps_an_addend_that_may_broadcast(
// CHECK-NEXT: %p = nn.matmul %x, %w
// CHECK-NEXT: %y = nn.add %p, %b
// CHECK-NEXT: return %y
func.func @keeps_an_addend_that_may_broadcast(%x: tensor<3x4xf32>, %w: tensor<4x5xf32>, %b: tensor<?xf32, #nn.sizes<N>>)
    -> tensor<3x5xf32> {
  %p = nn.matmul %x, %w
  %y = nn.add %p, %b
  return %y : tensor<3x5xf32>
}

// CHECK-LABEL: @keeps_a_batch_of_weights(
// CHECK-NEXT: %p = nn.matmul %x, %w
// CHECK-NEXT: %y = nn.add %p, %b
// CHECK-NEXT: return %y
func.func @keeps_a_batch_of_weights(%x: tensor<3x4xf32>, %w: tensor<2x4x5xf32>, %b: tensor<5xf32>) -> tensor<2x3x5xf32> {
  %p = nn.matmul %x, %w
  %y = nn.add %p, %b
  return %y : tensor<2x3x5xf32>
}

// CHECK-LABEL: @keeps_a_shared_product(
// CHECK-NEXT: %p = nn.matmul %x, %w
// CHECK-NEXT: %y = nn.add %p, %b
// CHECK-NEXT: return %y, %p
func.func @keeps_a_shared_product(%x: tensor<3x4xf32>, %w: tensor<4x5xf32>, %b: tensor<5xf32>) -> (tensor<3x5xf32>, tensor<3x5xf32>) {
  %p = nn.matmul %x, %w
  %y = nn.add %p, %b
  return %y, %p : tensor<3x5xf32>, tensor<3x5xf32>
}
