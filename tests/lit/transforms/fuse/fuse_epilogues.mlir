// RUN: netwright-opt %s -p fuse-epilogues | filecheck %s
// RUN: %check-numbers %s fuse-epilogues

// CHECK-LABEL: @residual_and_relu(
// CHECK-NEXT: %y = nn.conv %x, %w, %x {has_residual = true, activation = "relu"}
// CHECK-NEXT: func.return %y
func.func @residual_and_relu(%x: tensor<1x2x3xf32>, %w: tensor<2x2x1xf32>) -> tensor<1x2x3xf32> {
  %c = nn.conv %x, %w
  %s = nn.add %x, %c
  %y = nn.relu %s
  return %y : tensor<1x2x3xf32>
}

// CHECK-LABEL: @relu6(
// CHECK-NEXT: %y = nn.conv %x, %w, %b {activation = "clip", low = 0.0, high = 6.0}
// CHECK-NEXT: func.return %y
func.func @relu6(%x: tensor<1x2x3xf32>, %w: tensor<2x2x1xf32>, %b: tensor<2xf32>) -> tensor<1x2x3xf32> {
  %zero = nn.constant 0.0 : tensor<f32>
  %six = nn.constant 6.0 : tensor<f32>
  %c = nn.conv %x, %w, %b
  %y = nn.clip %c, %zero, %six
  return %y : tensor<1x2x3xf32>
}

// CHECK-LABEL: @every_curve(
// CHECK-NEXT: %c = nn.fc %x, %w, %b {activation = "gelu_tanh"}
// CHECK-NEXT: %e = nn.fc %c, %w {activation = "silu"}
// CHECK-NEXT: %g = nn.fc %e, %w {activation = "hard_swish"}
// CHECK-NEXT: %i = nn.fc %g, %w {activation = "sigmoid"}
// CHECK-NEXT: %k = nn.fc %i, %w {activation = "tanh"}
// CHECK-NEXT: %y = nn.fc %k, %w {activation = "gelu"}
// CHECK-NEXT: func.return %y
func.func @every_curve(%x: tensor<?x2xf32, #nn.sizes<N>>, %w: tensor<2x2xf32>, %b: tensor<2xf32>) -> tensor<?x2xf32, #nn.sizes<N>> {
  %a = nn.fc %x, %w, %b
  %c = nn.gelu %a {approximate = "tanh"}
  %d = nn.matmul %c, %w
  %e = nn.silu %d
  %f = nn.fc %e, %w
  %g = nn.hard_swish %f
  %h = nn.fc %g, %w
  %i = nn.sigmoid %h
  %j = nn.fc %i, %w
  %k = nn.tanh %j
  %l = nn.fc %k, %w
  %y = nn.gelu %l
  return %y : tensor<?x2xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @sum_of_two_layers(
// CHECK-NEXT: %a = nn.fc %x, %w {activation = "relu"}
// CHECK-NEXT: %y = nn.fc %x, %w, %a {has_residual = true}
// CHECK-NEXT: func.return %y
func.func @sum_of_two_layers(%x: tensor<?x2xf32, #nn.sizes<N>>, %w: tensor<2x2xf32>, %b: tensor<2xf32>) -> tensor<?x2xf32, #nn.sizes<N>> {
  %a = nn.fc %x, %w {activation = "relu"}
  %c = nn.matmul %x, %w
  %y = nn.add %a, %c
  return %y : tensor<?x2xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_residual_after_the_activation(
// CHECK: %a = nn.fc %x, %w
// CHECK: %y = nn.add %a, %x
func.func @keeps_a_residual_after_the_activation(%x: tensor<?x2xf32, #nn.sizes<N>>, %w: tensor<2x2xf32>, %b: tensor<2xf32>) -> tensor<?x2xf32, #nn.sizes<N>> {
  %a = nn.fc %x, %w {activation = "relu"}
  %y = nn.add %a, %x
  return %y : tensor<?x2xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_second_activation(
// CHECK: %a = nn.fc %x, %w
// CHECK: %y = nn.tanh %a
func.func @keeps_a_second_activation(%x: tensor<?x2xf32, #nn.sizes<N>>, %w: tensor<2x2xf32>, %b: tensor<2xf32>) -> tensor<?x2xf32, #nn.sizes<N>> {
  %a = nn.fc %x, %w {activation = "relu"}
  %y = nn.tanh %a
  return %y : tensor<?x2xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_shared_layer(
// CHECK-NOT: activation
func.func @keeps_a_shared_layer(%x: tensor<?x2xf32, #nn.sizes<N>>, %w: tensor<2x2xf32>, %b: tensor<2xf32>) -> (tensor<?x2xf32, #nn.sizes<N>>, tensor<?x2xf32, #nn.sizes<N>>) {
  %a = nn.fc %x, %w
  %y = nn.relu %a
  return %y, %a : tensor<?x2xf32, #nn.sizes<N>>, tensor<?x2xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_batch_of_matrices(
// CHECK-NOT: activation
func.func @keeps_a_batch_of_matrices(%x: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %a = nn.matmul %x, %x
  %y = nn.relu %a
  return %y : tensor<2x2x2xf32>
}

// CHECK-LABEL: @keeps_bounds_that_vary(
// CHECK-NOT: activation
func.func @keeps_bounds_that_vary(%x: tensor<?x2xf32, #nn.sizes<N>>, %w: tensor<2x2xf32>, %b: tensor<2xf32>) -> tensor<?x2xf32, #nn.sizes<N>> {
  %zero = nn.constant 0.0 : tensor<f32>
  %high = nn.constant [1.0, 2.0] : tensor<2xf32>
  %a = nn.fc %x, %w
  %y = nn.clip %a, %zero, %high
  return %y : tensor<?x2xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_bound_that_raises_the_rank(
// CHECK-NOT: activation
func.func @keeps_a_bound_that_raises_the_rank(%x: tensor<?x2xf32, #nn.sizes<N>>, %w: tensor<2x2xf32>, %b: tensor<2xf32>) -> tensor<1x?x2xf32, #nn.sizes<N>> {
  %zero = nn.constant 0.0 : tensor<f32>
  %six = nn.constant 6.0 : tensor<1x1x1xf32>
  %a = nn.fc %x, %w
  %y = nn.clip %a, %zero, %six
  return %y : tensor<1x?x2xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_second_residual(
// CHECK: %a = nn.fc %x, %w, %x
// CHECK: %y = nn.add %a, %x
func.func @keeps_a_second_residual(%x: tensor<?x2xf32, #nn.sizes<N>>, %w: tensor<2x2xf32>, %b: tensor<2xf32>) -> tensor<?x2xf32, #nn.sizes<N>> {
  %a = nn.fc %x, %w, %x {has_residual = true}
  %y = nn.add %a, %x
  return %y : tensor<?x2xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_an_addend_that_may_broadcast(
// CHECK-NOT: has_residual
func.func @keeps_an_addend_that_may_broadcast(%x: tensor<?x2xf32, #nn.sizes<N>>, %w: tensor<2x2xf32>, %b: tensor<2xf32>, %r: tensor<?x2xf32, #nn.sizes<M>>) -> tensor<?x2xf32, #nn.sizes<broadcast(M, N)>> {
  %a = nn.fc %x, %w
  %y = nn.add %a, %r
  return %y : tensor<?x2xf32, #nn.sizes<broadcast(M, N)>>
}

// CHECK-LABEL: @keeps_a_layer_outside_a_region(
// CHECK-NOT: activation
func.func @keeps_a_layer_outside_a_region(%x: tensor<2x2xf32>, %c: tensor<i1>) -> tensor<2x2xf32> {
  %a = nn.fc %x, %x
  %y = nn.if %c then {
    %r = nn.relu %a
    nn.yield %r
  } otherwise {
    nn.yield %x
  }
  return %y : tensor<2x2xf32>
}
