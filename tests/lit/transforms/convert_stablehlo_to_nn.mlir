// RUN: netwright-opt %s -p convert-stablehlo-to-nn | filecheck %s
// RUN: netwright-opt %s | netwright-opt -p convert-stablehlo-to-nn --verify-numerics | filecheck %s
// RUN: %check-numbers %s convert-stablehlo-to-nn,optimize
// RUN: netwright-opt %s -p optimize | filecheck %s --check-prefix=FUSED

// CHECK-LABEL: @layer(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>, %b: tensor<4xf32>) -> tensor<2x4xf32> {
// CHECK-NEXT: %[[P:.*]] = nn.matmul %x, %w :
// CHECK-NEXT: %[[B:.*]] = nn.broadcast %b {shape = [2, 4]}
// CHECK-NEXT: nn.add %[[P]], %[[B]] :
// FUSED-LABEL: @layer(
// FUSED-NEXT: nn.fc %x, %w, %b :
func.func @layer(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>, %b: tensor<4xf32>) -> (tensor<2x4xf32> {jax.result_info = "result"}) {
  %0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  %1 = stablehlo.broadcast_in_dim %b, dims = [1] : (tensor<4xf32>) -> tensor<2x4xf32>
  %2 = stablehlo.add %0, %1 : tensor<2x4xf32>
  return %2 : tensor<2x4xf32>
}

// The counter and the unchanged value are not carried, and the rows are stacked.
// CHECK-LABEL: @scan(
// CHECK-NEXT: %[[Y:.*]] = nn.loop {trips = [5], counter = [step0]} body {
// CHECK-NOT: nn.clip
// CHECK: nn.gather %x,
// CHECK-NOT: nn.scatter_nd
// CHECK: return %[[Y]] :
func.func @scan(%x: tensor<5x2xf32>) -> tensor<5x2xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %empty = stablehlo.constant dense<0.0> : tensor<5x2xf32>
  %0:3 = stablehlo.while(%rows = %x, %i = %zero, %y = %empty) : tensor<5x2xf32>, tensor<i32>, tensor<5x2xf32>
  cond {
    %count = stablehlo.constant dense<5> : tensor<i32>
    %1 = stablehlo.compare LT, %i, %count, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  } do {
    %row = stablehlo.dynamic_slice %rows, %i, %zero, sizes = [1, 2] : (tensor<5x2xf32>, tensor<i32>, tensor<i32>) -> tensor<1x2xf32>
    %1 = func.call @helper(%row) : (tensor<1x2xf32>) -> tensor<1x2xf32>
    %2 = stablehlo.dynamic_update_slice %y, %1, %i, %zero : (tensor<5x2xf32>, tensor<1x2xf32>, tensor<i32>, tensor<i32>) -> tensor<5x2xf32>
    %one = stablehlo.constant dense<1> : tensor<i32>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %rows, %next, %2 : tensor<5x2xf32>, tensor<i32>, tensor<5x2xf32>
  }
  return %0#2 : tensor<5x2xf32>
}

// CHECK-NOT: @helper
func.func private @helper(%x: tensor<1x2xf32>) -> tensor<1x2xf32> {
  %0 = stablehlo.tanh %x : tensor<1x2xf32>
  return %0 : tensor<1x2xf32>
}

// CHECK-LABEL: @dynamic_sizes(%x: tensor<?x4xf32, #nn.sizes<x_0>>) -> tensor<?xf32, #nn.sizes<4*x_0>> {
// CHECK-NEXT: nn.reshape %x {shape = [4*x_0]
func.func @dynamic_sizes(%x: tensor<?x4xf32>) -> tensor<?xf32> {
  %rows = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x4xf32>) -> tensor<i32>
  %four = stablehlo.constant dense<4> : tensor<i32>
  %count = stablehlo.multiply %rows, %four : tensor<i32>
  %shape = stablehlo.reshape %count : (tensor<i32>) -> tensor<1xi32>
  %0 = stablehlo.dynamic_reshape %x, %shape : (tensor<?x4xf32>, tensor<1xi32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @size_from_data(%arg0: tensor<1xui8>) -> tensor<?xf32, #nn.sizes<size0>> {
// CHECK-NEXT: nn.read_sizes %arg0 {sizes = [size0]}
func.func @size_from_data(%arg7: tensor<1xui8>) -> tensor<?xf32> {
  %0 = stablehlo.dynamic_iota %arg7, dim = 0 : (tensor<1xui8>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @beside_other_dialects(
// CHECK-NEXT: %[[N:.*]] = nn.neg %x
// CHECK-NEXT: nn.relu %[[N]]
func.func @beside_other_dialects(%x: tensor<4xf32> {mhlo.sharding = "{replicated}"}) -> tensor<4xf32> {
  %0 = stablehlo.negate %x : tensor<4xf32>
  %1 = sdy.sharding_constraint %0 <@mesh, [{"x"}]> : tensor<4xf32>
  %2 = nn.relu %1
  return %2 : tensor<4xf32>
}

// CHECK-NOT: sdy.mesh
sdy.mesh @mesh = <["x"=1]>

// CHECK-LABEL: @sizes_of_torch_mlir(
// CHECK-SAME: -> tensor<?x3xf32, #nn.sizes<x_0>> {
// CHECK-NEXT: nn.reshape %x {shape = [x_0, 1]}
// CHECK-NEXT: nn.broadcast {{.*}} {shape = [x_0, 3]}
func.func @sizes_of_torch_mlir(%x: tensor<?xf32>) -> tensor<?x3xf32> {
  %first = arith.constant 0 : index
  %one = arith.constant 1 : i64
  %dim = tensor.dim %x, %first : tensor<?xf32>
  %rows = arith.index_cast %dim : index to i64
  %sizes = tensor.from_elements %rows, %one : tensor<2xi64>
  %column = stablehlo.dynamic_reshape %x, %sizes : (tensor<?xf32>, tensor<2xi64>) -> tensor<?x1xf32>
  %own = shape.shape_of %column : tensor<?x1xf32> -> tensor<2xindex>
  %other = shape.const_shape [3] : tensor<1xindex>
  %fits = shape.cstr_broadcastable %own, %other : tensor<2xindex>, tensor<1xindex>
  %y = shape.assuming %fits -> (tensor<?x3xf32>) {
    %both = shape.broadcast %own, %other : tensor<2xindex>, tensor<1xindex> -> tensor<2xindex>
    %0 = stablehlo.dynamic_broadcast_in_dim %column, %both, dims = [0, 1] : (tensor<?x1xf32>, tensor<2xindex>) -> tensor<?x3xf32>
    shape.assuming_yield %0 : tensor<?x3xf32>
  }
  return %y : tensor<?x3xf32>
}

// The ops of `arith` work on size expressions, and a stated size is checked.
// CHECK-LABEL: @arithmetic_on_sizes(
// CHECK: nn.slice %x {starts = [0], sizes = [min(2, x_0)]}
// CHECK: nn.assert {{.*}}"the sizes min(2, x_0) and 2 must be equal"
func.func @arithmetic_on_sizes(%x: tensor<?xf32>) -> tensor<2xf32> {
  %first = arith.constant 0 : index
  %two = arith.constant 2 : index
  %dim = tensor.dim %x, %first : tensor<?xf32>
  %end = arith.minsi %dim, %two : index
  %starts = arith.constant dense<0> : tensor<1xindex>
  %steps = arith.constant dense<1> : tensor<1xindex>
  %ends = tensor.from_elements %end : tensor<1xindex>
  %y = stablehlo.real_dynamic_slice %x, %starts, %ends, %steps : (tensor<?xf32>, tensor<1xindex>, tensor<1xindex>, tensor<1xindex>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @a_running_maximum_of_dynamic_size(
// CHECK: nn.loop
// CHECK: nn.max
func.func @a_running_maximum_of_dynamic_size(%x: tensor<?xf32>) -> tensor<?xf32> {
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %one = stablehlo.constant dense<1> : tensor<1xi64>
  %zero = stablehlo.constant dense<0> : tensor<1xi64>
  %size = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i64>
  %taps = stablehlo.reshape %size : (tensor<i64>) -> tensor<1xi64>
  %before = stablehlo.subtract %taps, %one : tensor<1xi64>
  %pair = stablehlo.concatenate %before, %zero, dim = 0 : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
  %pads = stablehlo.reshape %pair : (tensor<2xi64>) -> tensor<1x2xi64>
  %y = stablehlo.custom_call @stablehlo.dynamic_reduce_window(%x, %lowest, %taps, %one, %one, %one, %pads) {called_computations = [@larger]}
    : (tensor<?xf32>, tensor<f32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1x2xi64>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func private @larger(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
  %y = stablehlo.maximum %a, %b : tensor<f32>
  return %y : tensor<f32>
}

// This is how JAX writes the gradient of a weight. `optimize` can then fold the last transpose away.
// CHECK-LABEL: @axes_are_merged_before_they_are_swapped(
// CHECK: nn.reshape %dy {shape = [6, 4]}
// CHECK-NEXT: nn.transpose {{.*}} {perm = [1, 0]}
func.func @axes_are_merged_before_they_are_swapped(%dy: tensor<2x3x4xf32>, %x: tensor<2x3x5xf32>) -> tensor<5x4xf32> {
  %0 = stablehlo.dot_general %dy, %x, contracting_dims = [0, 1] x [0, 1] : (tensor<2x3x4xf32>, tensor<2x3x5xf32>) -> tensor<4x5xf32>
  %1 = stablehlo.transpose %0, dims = [1, 0] : (tensor<4x5xf32>) -> tensor<5x4xf32>
  return %1 : tensor<5x4xf32>
}
