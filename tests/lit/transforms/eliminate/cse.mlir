// RUN: netwright-opt %s -p cse | filecheck %s
// RUN: %check-numbers %s cse

// CHECK-LABEL: @chains_merge(
// CHECK-NEXT: %c = nn.constant
// CHECK-NEXT: %a = nn.mul %x, %c
// CHECK-NEXT: %e = nn.gelu %a
// CHECK-NEXT: return %e, %e :
func.func @chains_merge(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %c = nn.constant 2.0 : tensor<f32>
  %d = nn.constant 2.0 : tensor<f32>
  %a = nn.mul %x, %c
  %b = nn.mul %x, %d
  %e = nn.gelu %a
  %f = nn.gelu %b {approximate = "none"}
  return %e, %f : tensor<3xf32>, tensor<3xf32>
}

// Nothing may come from the function above.
// CHECK-LABEL: @equal_nans_merge(
// CHECK-NEXT: %c = nn.constant 2.0
// CHECK-NEXT: %a = nn.constant 0x7FC00000
// CHECK-NEXT: return %c, %a, %a :
func.func @equal_nans_merge() -> (tensor<f32>, tensor<f32>, tensor<f32>) {
  %c = nn.constant 2.0 : tensor<f32>
  %a = nn.constant nan : tensor<f32>
  %b = nn.constant nan : tensor<f32>
  return %c, %a, %b : tensor<f32>, tensor<f32>, tensor<f32>
}

// CHECK-LABEL: @keeps_other_operands_and_parameters(
// CHECK-NEXT: %a = nn.softmax %x {axis = 0}
// CHECK-NEXT: %b = nn.softmax %x {axis = 1}
// CHECK-NEXT: %c = nn.sub %a, %b
// CHECK-NEXT: %d = nn.sub %b, %a
// CHECK-NEXT: %e = nn.add %b, %a
// CHECK-NEXT: return %c, %d, %e
func.func @keeps_other_operands_and_parameters(%x: tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>) {
  %a = nn.softmax %x {axis = 0}
  %b = nn.softmax %x {axis = 1}
  %c = nn.sub %a, %b
  %d = nn.sub %b, %a
  %e = nn.add %b, %a
  return %c, %d, %e : tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>
}

// CHECK-LABEL: @keeps_zeros_of_other_signs_types_and_shapes(
// CHECK-NEXT: %a = nn.constant
// CHECK-NEXT: %b = nn.constant
// CHECK-NEXT: %c = nn.constant
// CHECK-NEXT: %d = nn.constant
// CHECK-NEXT: return %a, %b, %c, %d
func.func @keeps_zeros_of_other_signs_types_and_shapes() -> (tensor<f32>, tensor<f32>, tensor<i32>, tensor<1xf32>) {
  %a = nn.constant 0.0 : tensor<f32>
  %b = nn.constant -0.0 : tensor<f32>
  %c = nn.constant 0 : tensor<i32>
  %d = nn.constant 0.0 : tensor<1xf32>
  return %a, %b, %c, %d : tensor<f32>, tensor<f32>, tensor<i32>, tensor<1xf32>
}

// CHECK-LABEL: @keeps_nests_that_differ_in_the_sign_of_zero(
// CHECK: %a = linalg.generic
// CHECK: arith.constant 0.0
// CHECK: %b = linalg.generic
// CHECK: arith.constant -0.0
// CHECK: return %a, %b :
func.func @keeps_nests_that_differ_in_the_sign_of_zero(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %e = tensor.empty() : tensor<2xf32>
  %a = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<2xf32>) outs(%e : tensor<2xf32>) {
  ^bb0(%in: f32, %out: f32):
    %zero = arith.constant 0.0 : f32
    %infinite = arith.divf %in, %zero : f32
    linalg.yield %infinite : f32
  } -> tensor<2xf32>
  %b = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<2xf32>) outs(%e : tensor<2xf32>) {
  ^bb0(%in: f32, %out: f32):
    %zero = arith.constant -0.0 : f32
    %infinite = arith.divf %in, %zero : f32
    linalg.yield %infinite : f32
  } -> tensor<2xf32>
  return %a, %b : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @keeps_loads_and_allocations(
// CHECK-NEXT: %a = memref.alloc() : memref<f32>
// CHECK-NEXT: %b = memref.alloc() : memref<f32>
// CHECK-NEXT: %v = memref.load %x[] : memref<f32>
// CHECK-NEXT: memref.store %v, %a[] : memref<f32>
// CHECK-NEXT: %before = memref.load %a[] : memref<f32>
// CHECK-NEXT: %w = arith.negf %before : f32
// CHECK-NEXT: memref.store %w, %a[] : memref<f32>
// CHECK-NEXT: %after = memref.load %a[] : memref<f32>
// CHECK-NEXT: memref.store %after, %b[] : memref<f32>
// CHECK-NEXT: return %a, %b
func.func @keeps_loads_and_allocations(%x: memref<f32>) -> (memref<f32>, memref<f32>) {
  %a = memref.alloc() : memref<f32>
  %b = memref.alloc() : memref<f32>
  %v = memref.load %x[] : memref<f32>
  memref.store %v, %a[] : memref<f32>
  %before = memref.load %a[] : memref<f32>
  %w = arith.negf %before : f32
  memref.store %w, %a[] : memref<f32>
  %after = memref.load %a[] : memref<f32>
  memref.store %after, %b[] : memref<f32>
  return %a, %b : memref<f32>, memref<f32>
}
