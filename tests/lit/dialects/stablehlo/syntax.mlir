// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | filecheck %s --check-prefix=GENERIC

// GENERIC: "stablehlo.compare"(%v, %v) <{comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type TOTALORDER>}>
// GENERIC: #stablehlo.dot<lhs_batching_dimensions = [0], rhs_batching_dimensions = [1], lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>
// GENERIC: #stablehlo.conv<[b, f]x[i, o]->[b, f]>

// CHECK-LABEL: @main(
func.func @main(%s: tensor<f32>, %v: tensor<4xf32>, %m: tensor<4x4xf32>, %i: tensor<i32>) {
  // CHECK-NEXT: %add = stablehlo.add %v, %v : tensor<4xf32>
  %add = stablehlo.add %v, %v : tensor<4xf32>
  // CHECK-NEXT: %convert = stablehlo.convert %v : (tensor<4xf32>) -> tensor<4xi32>
  %convert = stablehlo.convert %v : (tensor<4xf32>) -> tensor<4xi32>
  // CHECK-NEXT: %exp = stablehlo.exponential %v {result_accuracy = #stablehlo.result_accuracy<mode = #stablehlo.result_accuracy_mode<HIGHEST>>} : tensor<4xf32>
  %exp = stablehlo.exponential %v {result_accuracy = #stablehlo.result_accuracy<mode = #stablehlo.result_accuracy_mode<HIGHEST>>} : tensor<4xf32>
  // CHECK-NEXT: %less = stablehlo.compare LT, %v, %v, TOTALORDER : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %less = stablehlo.compare LT, %v, %v, TOTALORDER : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  // CHECK-NEXT: %select = stablehlo.select %less, %v, %v : tensor<4xi1>, tensor<4xf32>
  %select = stablehlo.select %less, %v, %v : tensor<4xi1>, tensor<4xf32>
  // CHECK-NEXT: %complex = stablehlo.complex %v, %v : tensor<4xcomplex<f32>>
  %complex = stablehlo.complex %v, %v : tensor<4xcomplex<f32>>
  // CHECK-NEXT: %fft = stablehlo.fft %complex, type = IFFT, length = [4] : (tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
  %fft = stablehlo.fft %complex, type = IFFT, length = [4] : (tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
  // CHECK-NEXT: %iota = stablehlo.iota dim = 0 : tensor<4xf32>
  %iota = stablehlo.iota dim = 0 : tensor<4xf32>
  // CHECK-NEXT: %slice = stablehlo.slice %m [0:4:2, 1:2] : (tensor<4x4xf32>) -> tensor<2x1xf32>
  %slice = stablehlo.slice %m [0:4:2, 1:2] : (tensor<4x4xf32>) -> tensor<2x1xf32>
  // CHECK-NEXT: %pad = stablehlo.pad %v, %s, low = [1], high = [-1], interior = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %pad = stablehlo.pad %v, %s, low = [1], high = [-1], interior = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  // CHECK-NEXT: %narrow = stablehlo.reduce_precision %v, format = e5m10 : tensor<4xf32>
  %narrow = stablehlo.reduce_precision %v, format = e5m10 : tensor<4xf32>
  // CHECK-NEXT: %dot = stablehlo.dot_general %m, %m, batching_dims = [0] x [1], contracting_dims = [1] x [0], precision = [DEFAULT, HIGHEST] : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4xf32>
  %dot = stablehlo.dot_general %m, %m, batching_dims = [0] x [1], contracting_dims = [1] x [0], precision = [DEFAULT, HIGHEST] : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4xf32>
  // CHECK-NEXT: %conv = stablehlo.convolution(%m, %m) dim_numbers = [b, f]x[i, o]->[b, f], window = {} {feature_group_count = 1 : i64, batch_group_count = 1 : i64} : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %conv = stablehlo.convolution(%m, %m) dim_numbers = [b, f]x[i, o]->[b, f], window = {} {feature_group_count = 1 : i64, batch_group_count = 1 : i64} : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  // CHECK-NEXT: %sum = stablehlo.reduce(%m init: %s) applies stablehlo.add across dimensions = [1] : (tensor<4x4xf32>, tensor<f32>) -> tensor<4xf32>
  %sum = stablehlo.reduce(%m init: %s) applies stablehlo.add across dimensions = [1] : (tensor<4x4xf32>, tensor<f32>) -> tensor<4xf32>
  // CHECK-NEXT: %gather = "stablehlo.gather"(%m, %i) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0]>, slice_sizes = array<i64: 1, 4>}> : (tensor<4x4xf32>, tensor<i32>) -> tensor<4xf32>
  %gather = "stablehlo.gather"(%m, %i) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0]>, slice_sizes = array<i64: 1, 4>}> : (tensor<4x4xf32>, tensor<i32>) -> tensor<4xf32>
  // CHECK-NEXT: %call = stablehlo.custom_call @Sharding(%v) {mhlo.sharding = "{replicated}"} : (tensor<4xf32>) -> tensor<4xf32>
  %call = stablehlo.custom_call @Sharding(%v) {mhlo.sharding = "{replicated}"} : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK-NEXT: %erf = chlo.erf %v : tensor<4xf32> -> tensor<4xf32>
  %erf = chlo.erf %v : tensor<4xf32> -> tensor<4xf32>
  // CHECK-NEXT: %top, %at = chlo.top_k(%v, k = 2) : tensor<4xf32> -> (tensor<2xf32>, tensor<2xi32>)
  %top, %at = chlo.top_k(%v, k = 2) : tensor<4xf32> -> (tensor<2xf32>, tensor<2xi32>)
  // MLIR has written the elements of i1 as bits, and as bytes.
  // CHECK-NEXT: %bits = stablehlo.constant dense<[true, false, true]> : tensor<3xi1>
  %bits = stablehlo.constant dense<"0x05"> : tensor<3xi1>
  // CHECK-NEXT: %bytes = stablehlo.constant dense<[true, false, true]> : tensor<3xi1>
  %bytes = stablehlo.constant dense<"0x010001"> : tensor<3xi1>
  return
}
