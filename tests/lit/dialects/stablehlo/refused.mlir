// RUN: netwright-opt %s -p convert-stablehlo-to-nn --split-input-file --verify-diagnostics

func.func @unknown(%v: tensor<4xf32>) {
  // expected-error @+1 {{stablehlo.frobnicate is not registered}}
  %0 = stablehlo.frobnicate %v : tensor<4xf32>
  return
}

// -----

func.func @on_several_devices(%v: tensor<4xf32>) {
  // expected-error @+1 {{'stablehlo.partition_id': the op is not supported}}
  %0 = stablehlo.partition_id : tensor<ui32>
  return
}

// -----

func.func @unknown_target(%v: tensor<4xf32>) {
  // expected-error @+1 {{'stablehlo.custom_call': the target @lapack_ssyevd_ffi is not supported}}
  %0 = stablehlo.custom_call @lapack_ssyevd_ffi(%v) : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @wrong_result(%v: tensor<4xf32>) {
  // expected-error @+1 {{'stablehlo.slice': result 0 is tensor<2xf32>, not tensor<3xf32>}}
  %0 = stablehlo.slice %v [0:2] : (tensor<4xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @no_such_axis(%v: tensor<4xf32>) {
  // expected-error @+1 {{'stablehlo.reverse': [1] are not different axes of a tensor of rank 1}}
  %0 = stablehlo.reverse %v, dims = [1] : tensor<4xf32>
  return
}

// -----

func.func @no_such_direction(%v: tensor<4xf32>) {
  // expected-error @+1 {{expected one of EQ, NE, GE, GT, LE, LT}}
  %0 = stablehlo.compare LESS, %v, %v : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  return
}

// -----

func.func @complex_cube_root(%v: tensor<4xf32>) {
  %0 = stablehlo.complex %v, %v : tensor<4xcomplex<f32>>
  // expected-error @+1 {{'stablehlo.cbrt': the op is not supported on complex numbers}}
  %1 = stablehlo.cbrt %0 : tensor<4xcomplex<f32>>
  return
}

// -----

func.func @recursive(%v: tensor<4xf32>) {
  %0 = stablehlo.abs %v : tensor<4xf32>
  // expected-error @+1 {{'func.call': @recursive calls itself}}
  func.call @recursive(%0) : (tensor<4xf32>) -> ()
  return
}

// -----

func.func @no_order(%v: tensor<4xf32>) {
  // expected-error @+1 {{'stablehlo.sort': the comparator treats its two sides differently}}
  %0 = "stablehlo.sort"(%v) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %1 = stablehlo.abs %a : tensor<f32>
    %2 = stablehlo.compare LT, %1, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %2 : tensor<i1>
  }) : (tensor<4xf32>) -> tensor<4xf32>
  return
}
