// Programs that JAX 0.10 wrote, and then some with the ops that it does not write for a CPU. record.py runs them in XLA.
// -----
// curves at the edges
func.func public @main(%arg0: tensor<4x6xf32>, %arg1: tensor<4x6xf32>) -> (tensor<4x6xf32>, tensor<4x6xf32>, tensor<4x6xf32>, tensor<4x6xf32>, tensor<4x6xf32>, tensor<4x6xi1>, tensor<4x6xf32>, tensor<4x6xf32>, tensor<4x6xf32>) {
  %0 = stablehlo.sign %arg0 : tensor<4x6xf32>
  %1 = stablehlo.cbrt %arg0 : tensor<4x6xf32>
  %2 = stablehlo.atan2 %arg0, %arg1 : tensor<4x6xf32>
  %3 = stablehlo.round_nearest_afz %arg0 : tensor<4x6xf32>
  %4 = stablehlo.rsqrt %arg0 : tensor<4x6xf32>
  %5 = stablehlo.is_finite %arg0 : (tensor<4x6xf32>) -> tensor<4x6xi1>
  %cst = stablehlo.constant dense<1.000000e-01> : tensor<f32>
  %6 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4x6xf32>
  %7 = stablehlo.multiply %arg0, %6 : tensor<4x6xf32>
  %c = stablehlo.constant dense<1> : tensor<i32>
  %8 = call @remainder(%7, %c) : (tensor<4x6xf32>, tensor<i32>) -> tensor<4x6xf32>
  %9 = stablehlo.tan %8 : tensor<4x6xf32>
  %10 = chlo.asinh %arg0 : tensor<4x6xf32> -> tensor<4x6xf32>
  %cst_0 = stablehlo.constant dense<7.000000e+00> : tensor<f32>
  %11 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x6xf32>
  %12 = stablehlo.add %arg0, %11 : tensor<4x6xf32>
  %13 = chlo.next_after %12, %arg1 : tensor<4x6xf32>, tensor<4x6xf32> -> tensor<4x6xf32>
  return %0, %1, %2, %3, %4, %5, %9, %10, %13 : tensor<4x6xf32>, tensor<4x6xf32>, tensor<4x6xf32>, tensor<4x6xf32>, tensor<4x6xf32>, tensor<4x6xi1>, tensor<4x6xf32>, tensor<4x6xf32>, tensor<4x6xf32>
}
func.func private @remainder(%arg0: tensor<4x6xf32>, %arg1: tensor<i32>) -> tensor<4x6xf32> {
  %0 = stablehlo.convert %arg1 : (tensor<i32>) -> tensor<f32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<4x6xf32>
  %2 = stablehlo.remainder %arg0, %1 : tensor<4x6xf32>
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %3 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4x6xf32>
  %4 = stablehlo.compare NE, %2, %3, FLOAT : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<4x6xi1>
  %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %5 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x6xf32>
  %6 = stablehlo.compare LT, %2, %5, FLOAT : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<4x6xi1>
  %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %7 = stablehlo.compare LT, %0, %cst_1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
  %8 = stablehlo.broadcast_in_dim %7, dims = [] : (tensor<i1>) -> tensor<4x6xi1>
  %9 = stablehlo.compare NE, %6, %8, UNSIGNED : (tensor<4x6xi1>, tensor<4x6xi1>) -> tensor<4x6xi1>
  %10 = stablehlo.and %9, %4 : tensor<4x6xi1>
  %11 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<4x6xf32>
  %12 = stablehlo.add %2, %11 : tensor<4x6xf32>
  %13 = stablehlo.select %10, %12, %2 : tensor<4x6xi1>, tensor<4x6xf32>
  return %13 : tensor<4x6xf32>
}
// -----
// special functions at the edges
func.func public @main(%arg0: tensor<4x6xf32>) -> (tensor<4x6xf32>, tensor<4x6xf32>, tensor<4x6xf32>, tensor<4x6xf32>, tensor<4x6xf32>) {
  %0 = chlo.erfc %arg0 : tensor<4x6xf32> -> tensor<4x6xf32>
  %1 = chlo.erf_inv %arg0 : tensor<4x6xf32> -> tensor<4x6xf32>
  %2 = chlo.lgamma %arg0 : tensor<4x6xf32> -> tensor<4x6xf32>
  %3 = chlo.bessel_i1e %arg0 : tensor<4x6xf32> -> tensor<4x6xf32>
  %4 = stablehlo.abs %arg0 : tensor<4x6xf32>
  %5 = chlo.digamma %4 : tensor<4x6xf32> -> tensor<4x6xf32>
  return %0, %1, %2, %3, %5 : tensor<4x6xf32>, tensor<4x6xf32>, tensor<4x6xf32>, tensor<4x6xf32>, tensor<4x6xf32>
}
// -----
// zeta and polygamma
func.func public @main(%arg0: tensor<4x6xf32>, %arg1: tensor<4x6xf32>) -> (tensor<4x6xf32>, tensor<4x6xf32>, tensor<4x6xf32>) {
  %0 = stablehlo.abs %arg0 : tensor<4x6xf32>
  %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
  %1 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4x6xf32>
  %2 = stablehlo.add %0, %1 : tensor<4x6xf32>
  %3 = stablehlo.abs %arg1 : tensor<4x6xf32>
  %4 = chlo.zeta %2, %3 : tensor<4x6xf32>, tensor<4x6xf32> -> tensor<4x6xf32>
  %5 = stablehlo.abs %arg0 : tensor<4x6xf32>
  %cst_0 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
  %6 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x6xf32>
  %7 = chlo.polygamma %6, %5 : tensor<4x6xf32>, tensor<4x6xf32> -> tensor<4x6xf32>
  %8 = stablehlo.abs %arg0 : tensor<4x6xf32>
  %9 = stablehlo.negate %8 : tensor<4x6xf32>
  %10 = chlo.digamma %9 : tensor<4x6xf32> -> tensor<4x6xf32>
  return %4, %7, %10 : tensor<4x6xf32>, tensor<4x6xf32>, tensor<4x6xf32>
}
// -----
// integers at the edges
func.func public @main(%arg0: tensor<4x6xi32>, %arg1: tensor<4x6xi32>) -> (tensor<4x6xi32>, tensor<4x6xi32>, tensor<4x6xi32>, tensor<4x6xi32>, tensor<4x6xi32>, tensor<4x6xi32>, tensor<4x6xi32>) {
  %0 = stablehlo.divide %arg0, %arg1 : tensor<4x6xi32>
  %1 = stablehlo.remainder %arg0, %arg1 : tensor<4x6xi32>
  %2 = stablehlo.shift_left %arg0, %arg1 : tensor<4x6xi32>
  %3 = stablehlo.shift_right_logical %arg0, %arg1 : tensor<4x6xi32>
  %4 = stablehlo.shift_right_arithmetic %arg0, %arg1 : tensor<4x6xi32>
  %5 = stablehlo.count_leading_zeros %arg0 : tensor<4x6xi32>
  %6 = stablehlo.popcnt %arg0 : tensor<4x6xi32>
  return %0, %1, %2, %3, %4, %5, %6 : tensor<4x6xi32>, tensor<4x6xi32>, tensor<4x6xi32>, tensor<4x6xi32>, tensor<4x6xi32>, tensor<4x6xi32>, tensor<4x6xi32>
}
// -----
// conversions at the edges
func.func public @main(%arg0: tensor<4x6xf32>) -> (tensor<4x6xi32>, tensor<4x6xui8>, tensor<4x6xi1>, tensor<4x6xf32>, tensor<4x6xi32>) {
  %0 = stablehlo.convert %arg0 : (tensor<4x6xf32>) -> tensor<4x6xi32>
  %1 = stablehlo.convert %arg0 : (tensor<4x6xf32>) -> tensor<4x6xui8>
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4x6xf32>
  %3 = stablehlo.compare NE, %arg0, %2, FLOAT : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<4x6xi1>
  %4 = stablehlo.convert %3 : tensor<4x6xi1>
  %5 = stablehlo.reduce_precision %arg0, format = e5m10 : tensor<4x6xf32>
  %6 = stablehlo.bitcast_convert %arg0 : (tensor<4x6xf32>) -> tensor<4x6x4xui8>
  %7 = stablehlo.bitcast_convert %6 : (tensor<4x6x4xui8>) -> tensor<4x6xi32>
  return %0, %1, %4, %5, %7 : tensor<4x6xi32>, tensor<4x6xui8>, tensor<4x6xi1>, tensor<4x6xf32>, tensor<4x6xi32>
}
// -----
// searches at the edges
func.func public @main(%arg0: tensor<4x6xf32>, %arg1: tensor<4x6xi32>) -> (tensor<6xi32>, tensor<4xi32>, tensor<i32>, tensor<4x3xf32>, tensor<4x3xi32>) {
  %0 = call @argmax(%arg0) : (tensor<4x6xf32>) -> tensor<6xi32>
  %1 = call @argmin(%arg0) : (tensor<4x6xf32>) -> tensor<4xi32>
  %2 = stablehlo.reshape %arg1 : (tensor<4x6xi32>) -> tensor<24xi32>
  %3 = call @argmin_0(%2) : (tensor<24xi32>) -> tensor<i32>
  %values, %indices = chlo.top_k(%arg0, k = 3) : tensor<4x6xf32> -> (tensor<4x3xf32>, tensor<4x3xi32>)
  return %0, %1, %3, %values, %indices : tensor<6xi32>, tensor<4xi32>, tensor<i32>, tensor<4x3xf32>, tensor<4x3xi32>
}
func.func private @argmax(%arg0: tensor<4x6xf32>) -> tensor<6xi32> {
  %0 = stablehlo.iota dim = 0 : tensor<4x6xi32>
  %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1:2 = stablehlo.reduce(%arg0 init: %cst), (%0 init: %c) across dimensions = [0] : (tensor<4x6xf32>, tensor<4x6xi32>, tensor<f32>, tensor<i32>) -> (tensor<6xf32>, tensor<6xi32>)
   reducer(%arg1: tensor<f32>, %arg3: tensor<f32>) (%arg2: tensor<i32>, %arg4: tensor<i32>)  {
    %2 = stablehlo.compare GT, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %3 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %4 = stablehlo.or %2, %3 : tensor<i1>
    %5 = stablehlo.compare EQ, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %6 = stablehlo.compare LT, %arg2, %arg4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %7 = stablehlo.and %5, %6 : tensor<i1>
    %8 = stablehlo.or %4, %7 : tensor<i1>
    %9 = stablehlo.select %4, %arg1, %arg3 : tensor<i1>, tensor<f32>
    %10 = stablehlo.select %8, %arg2, %arg4 : tensor<i1>, tensor<i32>
    stablehlo.return %9, %10 : tensor<f32>, tensor<i32>
  }
  return %1#1 : tensor<6xi32>
}
func.func private @argmin(%arg0: tensor<4x6xf32>) -> tensor<4xi32> {
  %0 = stablehlo.iota dim = 1 : tensor<4x6xi32>
  %cst = stablehlo.constant dense<0x7F800000> : tensor<f32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1:2 = stablehlo.reduce(%arg0 init: %cst), (%0 init: %c) across dimensions = [1] : (tensor<4x6xf32>, tensor<4x6xi32>, tensor<f32>, tensor<i32>) -> (tensor<4xf32>, tensor<4xi32>)
   reducer(%arg1: tensor<f32>, %arg3: tensor<f32>) (%arg2: tensor<i32>, %arg4: tensor<i32>)  {
    %2 = stablehlo.compare LT, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %3 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %4 = stablehlo.or %2, %3 : tensor<i1>
    %5 = stablehlo.compare EQ, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %6 = stablehlo.compare LT, %arg2, %arg4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %7 = stablehlo.and %5, %6 : tensor<i1>
    %8 = stablehlo.or %4, %7 : tensor<i1>
    %9 = stablehlo.select %4, %arg1, %arg3 : tensor<i1>, tensor<f32>
    %10 = stablehlo.select %8, %arg2, %arg4 : tensor<i1>, tensor<i32>
    stablehlo.return %9, %10 : tensor<f32>, tensor<i32>
  }
  return %1#1 : tensor<4xi32>
}
func.func private @argmin_0(%arg0: tensor<24xi32>) -> tensor<i32> {
  %0 = stablehlo.iota dim = 0 : tensor<24xi32>
  %c = stablehlo.constant dense<2147483647> : tensor<i32>
  %c_0 = stablehlo.constant dense<0> : tensor<i32>
  %1:2 = stablehlo.reduce(%arg0 init: %c), (%0 init: %c_0) across dimensions = [0] : (tensor<24xi32>, tensor<24xi32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
   reducer(%arg1: tensor<i32>, %arg3: tensor<i32>) (%arg2: tensor<i32>, %arg4: tensor<i32>)  {
    %2 = stablehlo.compare LT, %arg1, %arg3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %3 = stablehlo.compare NE, %arg1, %arg1, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %4 = stablehlo.or %2, %3 : tensor<i1>
    %5 = stablehlo.compare EQ, %arg1, %arg3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %6 = stablehlo.compare LT, %arg2, %arg4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %7 = stablehlo.and %5, %6 : tensor<i1>
    %8 = stablehlo.or %4, %7 : tensor<i1>
    %9 = stablehlo.select %4, %arg1, %arg3 : tensor<i1>, tensor<i32>
    %10 = stablehlo.select %8, %arg2, %arg4 : tensor<i1>, tensor<i32>
    stablehlo.return %9, %10 : tensor<i32>, tensor<i32>
  }
  return %1#1 : tensor<i32>
}
// -----
// sorts at the edges
func.func @top_k_gt_f32_comparator(%arg0: tensor<f32>, %arg1: tensor<f32>, %arg2: tensor<i32>, %arg3: tensor<i32>) -> tensor<i1> {
  %0 = stablehlo.compare GT, %arg0, %arg1 : (tensor<f32>, tensor<f32>) -> tensor<i1>
  stablehlo.return %0 : tensor<i1>
}
func.func public @main(%arg0: tensor<4x6xf32>, %arg1: tensor<4x6xi32>, %arg2: tensor<4x6xi32>) -> (tensor<4x6xi32>, tensor<4x6xf32>, tensor<4x6xi32>, tensor<2xf32>) {
  %0:3 = "stablehlo.sort"(%arg2, %arg0, %arg1) <{dimension = 1 : i64, is_stable = true}> ({
  ^bb0(%arg3: tensor<i32>, %arg4: tensor<i32>, %arg5: tensor<f32>, %arg6: tensor<f32>, %arg7: tensor<i32>, %arg8: tensor<i32>):
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %6 = stablehlo.compare EQ, %arg5, %cst_0, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = stablehlo.select %6, %cst_1, %arg5 : tensor<i1>, tensor<f32>
    %8 = stablehlo.compare NE, %arg5, %arg5, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_2 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %9 = stablehlo.select %8, %cst_2, %7 : tensor<i1>, tensor<f32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %10 = stablehlo.compare EQ, %arg6, %cst_3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %11 = stablehlo.select %10, %cst_4, %arg6 : tensor<i1>, tensor<f32>
    %12 = stablehlo.compare NE, %arg6, %arg6, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_5 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %13 = stablehlo.select %12, %cst_5, %11 : tensor<i1>, tensor<f32>
    %14 = stablehlo.compare LT, %9, %13, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %15 = stablehlo.compare LT, %arg3, %arg4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %16 = stablehlo.compare EQ, %arg3, %arg4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %17 = stablehlo.and %16, %14 : tensor<i1>
    %18 = stablehlo.or %15, %17 : tensor<i1>
    stablehlo.return %18 : tensor<i1>
  }) : (tensor<4x6xi32>, tensor<4x6xf32>, tensor<4x6xi32>) -> (tensor<4x6xi32>, tensor<4x6xf32>, tensor<4x6xi32>)
  %1 = stablehlo.slice %arg2 [0:1, 0:6] : (tensor<4x6xi32>) -> tensor<1x6xi32>
  %2 = stablehlo.reshape %1 : (tensor<1x6xi32>) -> tensor<6xi32>
  %3 = stablehlo.convert %2 : (tensor<6xi32>) -> tensor<6xf32>
  %4 = stablehlo.iota dim = 0 : tensor<6xi32>
  %c = stablehlo.constant dense<-1> : tensor<i32>
  %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %5:2 = stablehlo.custom_call @ApproxTopK(%3, %4, %cst, %c) {backend_config = "", called_computations = [@top_k_gt_f32_comparator], mhlo.backend_config = {aggregate_to_topk = true, is_fallback = true, recall_target = 0.949999988 : f32, reduction_dim = 0 : i64, reduction_input_size_override = -1 : i64, top_k = 2 : i64}} : (tensor<6xf32>, tensor<6xi32>, tensor<f32>, tensor<i32>) -> (tensor<2xf32>, tensor<2xi32>)
  return %0#0, %0#1, %0#2, %5#0 : tensor<4x6xi32>, tensor<4x6xf32>, tensor<4x6xi32>, tensor<2xf32>
}
// -----
// other reducers
func.func public @main(%arg0: tensor<4x6xf32>, %arg1: tensor<4x6xi32>, %arg2: tensor<4x6xi1>) -> (tensor<4xi32>, tensor<6xf32>, tensor<6xi1>, tensor<f32>, tensor<i32>) {
  %c = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.reduce(%arg1 init: %c) applies stablehlo.xor across dimensions = [1] : (tensor<4x6xi32>, tensor<i32>) -> tensor<4xi32>
  %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
  %1 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.add across dimensions = [0] : (tensor<4x6xf32>, tensor<f32>) -> tensor<6xf32>
  %c_0 = stablehlo.constant dense<true> : tensor<i1>
  %2 = stablehlo.reduce(%arg2 init: %c_0) applies stablehlo.and across dimensions = [0] : (tensor<4x6xi1>, tensor<i1>) -> tensor<6xi1>
  %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %c_2 = stablehlo.constant dense<1> : tensor<i32>
  %3:2 = stablehlo.reduce(%arg0 init: %cst_1), (%arg1 init: %c_2) across dimensions = [0, 1] : (tensor<4x6xf32>, tensor<4x6xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
   reducer(%arg3: tensor<f32>, %arg5: tensor<f32>) (%arg4: tensor<i32>, %arg6: tensor<i32>)  {
    %4 = stablehlo.add %arg3, %arg5 : tensor<f32>
    %5 = stablehlo.multiply %arg4, %arg6 : tensor<i32>
    stablehlo.return %4, %5 : tensor<f32>, tensor<i32>
  }
  return %0, %1, %2, %3#0, %3#1 : tensor<4xi32>, tensor<6xf32>, tensor<6xi1>, tensor<f32>, tensor<i32>
}
// -----
// running totals
func.func public @main(%arg0: tensor<4x6xf32>, %arg1: tensor<4x6xi32>) -> (tensor<4x6xf32>, tensor<4x6xi32>, tensor<4x6xf32>) {
  %0 = call @cumsum(%arg0) : (tensor<4x6xf32>) -> tensor<4x6xf32>
  %1 = call @cummax(%arg1) : (tensor<4x6xi32>) -> tensor<4x6xi32>
  %2 = call @cumprod(%arg0) : (tensor<4x6xf32>) -> tensor<4x6xf32>
  return %0, %1, %2 : tensor<4x6xf32>, tensor<4x6xi32>, tensor<4x6xf32>
}
func.func private @cumsum(%arg0: tensor<4x6xf32>) -> tensor<4x6xf32> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<f32>
  %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1>, padding = dense<[[0, 0], [0, 5]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 1, 6>, window_strides = array<i64: 1, 1>}> ({
  ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
    %2 = stablehlo.add %arg1, %arg2 : tensor<f32>
    stablehlo.return %2 : tensor<f32>
  }) : (tensor<4x6xf32>, tensor<f32>) -> tensor<4x6xf32>
  return %1 : tensor<4x6xf32>
}
func.func private @cummax(%arg0: tensor<4x6xi32>) -> tensor<4x6xi32> {
  %c = stablehlo.constant dense<-2147483648> : tensor<i32>
  %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<i32>
  %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1>, padding = dense<[[0, 0], [5, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 1, 6>, window_strides = array<i64: 1, 1>}> ({
  ^bb0(%arg1: tensor<i32>, %arg2: tensor<i32>):
    %2 = stablehlo.maximum %arg1, %arg2 : tensor<i32>
    stablehlo.return %2 : tensor<i32>
  }) : (tensor<4x6xi32>, tensor<i32>) -> tensor<4x6xi32>
  return %1 : tensor<4x6xi32>
}
func.func private @cumprod(%arg0: tensor<4x6xf32>) -> tensor<4x6xf32> {
  %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
  %0 = "stablehlo.reduce_window"(%arg0, %cst) <{base_dilations = array<i64: 1, 1>, padding = dense<[[3, 0], [0, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 4, 1>, window_strides = array<i64: 1, 1>}> ({
  ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
    %1 = stablehlo.multiply %arg1, %arg2 : tensor<f32>
    stablehlo.return %1 : tensor<f32>
  }) : (tensor<4x6xf32>, tensor<f32>) -> tensor<4x6xf32>
  return %0 : tensor<4x6xf32>
}
// -----
// windows
func.func public @main(%arg0: tensor<4x6xf32>, %arg1: tensor<2x6x5x4xf32>) -> (tensor<2x3x5x4xf32>, tensor<2x3x5x4xf32>, tensor<7x3xf32>) {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<f32>
  %1 = "stablehlo.reduce_window"(%arg1, %0) <{base_dilations = array<i64: 1, 1, 1, 1>, padding = dense<[[0, 0], [0, 1], [0, 1], [0, 0]]> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 3, 2, 1>, window_strides = array<i64: 1, 2, 1, 1>}> ({
  ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
    %6 = stablehlo.add %arg2, %arg3 : tensor<f32>
    stablehlo.return %6 : tensor<f32>
  }) : (tensor<2x6x5x4xf32>, tensor<f32>) -> tensor<2x3x5x4xf32>
  %cst_0 = stablehlo.constant dense<0x7F800000> : tensor<f32>
  %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<f32>
  %3 = "stablehlo.reduce_window"(%arg1, %2) <{base_dilations = array<i64: 1, 1, 1, 1>, padding = dense<[[0, 0], [0, 1], [0, 1], [0, 0]]> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 3, 2, 1>, window_strides = array<i64: 1, 2, 1, 1>}> ({
  ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
    %6 = stablehlo.minimum %arg2, %arg3 : tensor<f32>
    stablehlo.return %6 : tensor<f32>
  }) : (tensor<2x6x5x4xf32>, tensor<f32>) -> tensor<2x3x5x4xf32>
  %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %4 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<f32>
  %5 = "stablehlo.reduce_window"(%arg0, %4) <{base_dilations = array<i64: 2, 1>, padding = dense<[[1, 0], [3, 1]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 2>, window_dimensions = array<i64: 2, 3>, window_strides = array<i64: 1, 2>}> ({
  ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
    %6 = stablehlo.add %arg2, %arg3 : tensor<f32>
    stablehlo.return %6 : tensor<f32>
  }) : (tensor<4x6xf32>, tensor<f32>) -> tensor<7x3xf32>
  return %1, %3, %5 : tensor<2x3x5x4xf32>, tensor<2x3x5x4xf32>, tensor<7x3xf32>
}
// -----
// the gradient of a pool
func.func public @main(%arg0: tensor<2x6x5x4xf32>) -> (tensor<2x6x5x4xf32>) {
  %0 = call @round(%arg0) : (tensor<2x6x5x4xf32>) -> tensor<2x6x5x4xf32>
  %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %1 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<f32>
  %2 = "stablehlo.reduce_window"(%0, %1) <{base_dilations = array<i64: 1, 1, 1, 1>, padding = dense<[[0, 0], [0, 1], [0, 1], [0, 0]]> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 3, 2, 1>, window_strides = array<i64: 1, 2, 1, 1>}> ({
  ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
    %10 = stablehlo.maximum %arg1, %arg2 : tensor<f32>
    stablehlo.return %10 : tensor<f32>
  }) : (tensor<2x6x5x4xf32>, tensor<f32>) -> tensor<2x3x5x4xf32>
  %cst_0 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
  %3 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2x3x5x4xf32>
  %4 = stablehlo.multiply %3, %2 : tensor<2x3x5x4xf32>
  %cst_1 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
  %5 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2x3x5x4xf32>
  %6 = stablehlo.multiply %5, %4 : tensor<2x3x5x4xf32>
  %cst_2 = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %7 = stablehlo.pad %0, %cst_2, low = [0, 0, 0, 0], high = [0, 1, 1, 0], interior = [0, 0, 0, 0] : (tensor<2x6x5x4xf32>, tensor<f32>) -> tensor<2x7x6x4xf32>
  %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %8 = "stablehlo.select_and_scatter"(%7, %6, %cst_3) <{padding = dense<0> : tensor<4x2xi64>, window_dimensions = array<i64: 1, 3, 2, 1>, window_strides = array<i64: 1, 2, 1, 1>}> ({
  ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
    %10 = stablehlo.compare GE, %arg1, %arg2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %10 : tensor<i1>
  }, {
  ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
    %10 = stablehlo.add %arg1, %arg2 : tensor<f32>
    stablehlo.return %10 : tensor<f32>
  }) : (tensor<2x7x6x4xf32>, tensor<2x3x5x4xf32>, tensor<f32>) -> tensor<2x7x6x4xf32>
  %9 = stablehlo.slice %8 [0:2, 0:6, 0:5, 0:4] : (tensor<2x7x6x4xf32>) -> tensor<2x6x5x4xf32>
  return %9 : tensor<2x6x5x4xf32>
}
func.func private @round(%arg0: tensor<2x6x5x4xf32>) -> tensor<2x6x5x4xf32> {
  %0 = stablehlo.round_nearest_even %arg0 : tensor<2x6x5x4xf32>
  return %0 : tensor<2x6x5x4xf32>
}
// -----
// the gradient of a convolution
func.func public @main(%arg0: tensor<2x6x5x4xf32>, %arg1: tensor<3x2x4x6xf32>) -> (tensor<2x6x5x4xf32>, tensor<3x2x2x6xf32>) {
  %0 = stablehlo.slice %arg1 [0:3, 0:2, 0:2, 0:6] : (tensor<3x2x4x6xf32>) -> tensor<3x2x2x6xf32>
  %1 = stablehlo.convolution(%arg0, %0) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [2, 1], pad = [[0, 1], [0, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 2 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x6x5x4xf32>, tensor<3x2x2x6xf32>) -> tensor<2x3x5x6xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %2:3 = call @_var(%1, %c) : (tensor<2x3x5x6xf32>, tensor<i32>) -> (tensor<2x3x5x6xf32>, tensor<f32>, tensor<i1>)
  %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
  %3 = call @_var_0(%2#0, %2#1, %2#2, %cst) : (tensor<2x3x5x6xf32>, tensor<f32>, tensor<i1>, tensor<f32>) -> tensor<2x3x5x6xf32>
  %4 = stablehlo.convolution(%arg0, %3) dim_numbers = [f, 0, 1, b]x[i, 0, 1, o]->[0, 1, b, f], window = {stride = [1, 1], pad = [[0, 1], [0, 1]], lhs_dilate = [1, 1], rhs_dilate = [2, 1], reverse = [false, false]} {batch_group_count = 2 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x6x5x4xf32>, tensor<2x3x5x6xf32>) -> tensor<3x2x2x6xf32>
  %5 = stablehlo.reshape %0 : (tensor<3x2x2x6xf32>) -> tensor<3x2x2x2x3xf32>
  %6 = stablehlo.transpose %5, dims = [0, 1, 3, 2, 4] : (tensor<3x2x2x2x3xf32>) -> tensor<3x2x2x2x3xf32>
  %7 = stablehlo.reshape %6 : (tensor<3x2x2x2x3xf32>) -> tensor<3x2x4x3xf32>
  %8 = stablehlo.reverse %7, dims = [0, 1] : tensor<3x2x4x3xf32>
  %9 = stablehlo.convolution(%3, %8) dim_numbers = [b, 0, 1, f]x[0, 1, o, i]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[2, 1], [1, 0]], lhs_dilate = [2, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 2 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x3x5x6xf32>, tensor<3x2x4x3xf32>) -> tensor<2x6x5x4xf32>
  return %9, %4 : tensor<2x6x5x4xf32>, tensor<3x2x2x6xf32>
}
func.func private @_var(%arg0: tensor<2x3x5x6xf32>, %arg1: tensor<i32>) -> (tensor<2x3x5x6xf32>, tensor<f32>, tensor<i1>) {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.add across dimensions = [0, 1, 2, 3] : (tensor<2x3x5x6xf32>, tensor<f32>) -> tensor<f32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<1x1x1x1xf32>
  %cst_0 = stablehlo.constant dense<1.800000e+02> : tensor<f32>
  %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<1x1x1x1xf32>
  %3 = stablehlo.divide %1, %2 : tensor<1x1x1x1xf32>
  %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1, 2, 3] : (tensor<1x1x1x1xf32>) -> tensor<2x3x5x6xf32>
  %5 = stablehlo.subtract %arg0, %4 : tensor<2x3x5x6xf32>
  %cst_1 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
  %6 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2x3x5x6xf32>
  %7 = stablehlo.multiply %6, %5 : tensor<2x3x5x6xf32>
  %8 = stablehlo.convert %arg1 : (tensor<i32>) -> tensor<f32>
  %cst_2 = stablehlo.constant dense<1.800000e+02> : tensor<f32>
  %9 = stablehlo.subtract %cst_2, %8 : tensor<f32>
  %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %10 = stablehlo.compare GT, %9, %cst_3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
  return %7, %9, %10 : tensor<2x3x5x6xf32>, tensor<f32>, tensor<i1>
}
func.func private @_var_0(%arg0: tensor<2x3x5x6xf32>, %arg1: tensor<f32>, %arg2: tensor<i1>, %arg3: tensor<f32>) -> tensor<2x3x5x6xf32> {
  %0 = call @_where(%arg2, %arg3) : (tensor<i1>, tensor<f32>) -> tensor<f32>
  %1 = stablehlo.divide %0, %arg1 : tensor<f32>
  %2 = stablehlo.broadcast_in_dim %1, dims = [] : (tensor<f32>) -> tensor<2x3x5x6xf32>
  %3 = stablehlo.multiply %2, %arg0 : tensor<2x3x5x6xf32>
  %4 = stablehlo.negate %3 : tensor<2x3x5x6xf32>
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %5 = stablehlo.reduce(%4 init: %cst) applies stablehlo.add across dimensions = [0, 1, 2, 3] : (tensor<2x3x5x6xf32>, tensor<f32>) -> tensor<f32>
  %6 = stablehlo.reshape %5 : (tensor<f32>) -> tensor<1x1x1x1xf32>
  %cst_0 = stablehlo.constant dense<1.800000e+02> : tensor<f32>
  %7 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<1x1x1x1xf32>
  %8 = stablehlo.divide %6, %7 : tensor<1x1x1x1xf32>
  %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %9 = stablehlo.reduce(%8 init: %cst_1) applies stablehlo.add across dimensions = [0, 1, 2, 3] : (tensor<1x1x1x1xf32>, tensor<f32>) -> tensor<f32>
  %10 = stablehlo.broadcast_in_dim %9, dims = [] : (tensor<f32>) -> tensor<2x3x5x6xf32>
  %11 = stablehlo.add %3, %10 : tensor<2x3x5x6xf32>
  return %11 : tensor<2x3x5x6xf32>
}
func.func private @_where(%arg0: tensor<i1>, %arg1: tensor<f32>) -> tensor<f32> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %0 = stablehlo.select %arg0, %arg1, %cst : tensor<i1>, tensor<f32>
  return %0 : tensor<f32>
}
// -----
// dilated convolutions
func.func public @main(%arg0: tensor<4x6xf32>, %arg1: tensor<4x6xf32>, %arg2: tensor<2x6x5x4xf32>, %arg3: tensor<3x2x4x6xf32>) -> (tensor<2x5x8x6xf32>, tensor<4x4xf32>) {
  %0 = stablehlo.convolution(%arg2, %arg3) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [2, 1], pad = [[2, -1], [0, 1]], lhs_dilate = [2, 2], rhs_dilate = [1, 2], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x6x5x4xf32>, tensor<3x2x4x6xf32>) -> tensor<2x5x8x6xf32>
  %1 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, f]x[o, i]->[b, f], window = {stride = [], pad = [], lhs_dilate = [], rhs_dilate = [], reverse = []} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<4x4xf32>
  return %0, %1 : tensor<2x5x8x6xf32>, tensor<4x4xf32>
}
// -----
// products
func.func public @main(%arg0: tensor<2x3x4xf32>, %arg1: tensor<4x6xi32>, %arg2: tensor<4x6xi32>) -> (tensor<3x3x2xf32>, tensor<2x4x4xf32>, tensor<4x4xi32>) {
  %0 = stablehlo.dot_general %arg0, %arg0, batching_dims = [0] x [0], contracting_dims = [2] x [2], precision = [DEFAULT, DEFAULT] : (tensor<2x3x4xf32>, tensor<2x3x4xf32>) -> tensor<2x3x3xf32>
  %1 = stablehlo.transpose %0, dims = [2, 1, 0] : (tensor<2x3x3xf32>) -> tensor<3x3x2xf32>
  %2 = stablehlo.dot_general %arg0, %arg0, batching_dims = [0] x [0], contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x3x4xf32>, tensor<2x3x4xf32>) -> tensor<2x4x4xf32>
  %3 = stablehlo.convert %arg1 : (tensor<4x6xi32>) -> tensor<4x6xi8>
  %c = stablehlo.constant dense<25> : tensor<i8>
  %4 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i8>) -> tensor<4x6xi8>
  %5 = stablehlo.multiply %3, %4 : tensor<4x6xi8>
  %6 = stablehlo.transpose %arg2, dims = [1, 0] : (tensor<4x6xi32>) -> tensor<6x4xi32>
  %7 = stablehlo.convert %6 : (tensor<6x4xi32>) -> tensor<6x4xi8>
  %8 = stablehlo.dot_general %5, %7, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x6xi8>, tensor<6x4xi8>) -> tensor<4x4xi32>
  return %1, %2, %8 : tensor<3x3x2xf32>, tensor<2x4x4xf32>, tensor<4x4xi32>
}
// -----
// pads and slices
func.func public @main(%arg0: tensor<4x6xf32>, %arg1: tensor<2x3x4xf32>) -> (tensor<7x17xf32>, tensor<2x1x2xf32>) {
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<f32>
  %0 = stablehlo.pad %arg0, %cst, low = [1, -2], high = [-1, 3], interior = [1, 2] : (tensor<4x6xf32>, tensor<f32>) -> tensor<7x17xf32>
  %1 = stablehlo.slice %arg1 [0:2, 1:3:2, 0:4:3] : (tensor<2x3x4xf32>) -> tensor<2x1x2xf32>
  %2 = stablehlo.reverse %1, dims = [0, 2] : tensor<2x1x2xf32>
  return %0, %2 : tensor<7x17xf32>, tensor<2x1x2xf32>
}
// -----
// dynamic slices
func.func public @main(%arg0: tensor<4x6xf32>, %arg1: tensor<4x6xf32>, %arg2: tensor<5xi32>) -> (tensor<2x3xf32>, tensor<4x6xf32>, tensor<4x3xf32>) {
  %0 = stablehlo.slice %arg2 [0:1] : (tensor<5xi32>) -> tensor<1xi32>
  %1 = stablehlo.reshape %0 : (tensor<1xi32>) -> tensor<i32>
  %2 = stablehlo.slice %arg2 [1:2] : (tensor<5xi32>) -> tensor<1xi32>
  %3 = stablehlo.reshape %2 : (tensor<1xi32>) -> tensor<i32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %4 = stablehlo.compare LT, %1, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_0 = stablehlo.constant dense<4> : tensor<i32>
  %5 = stablehlo.add %1, %c_0 : tensor<i32>
  %6 = stablehlo.select %4, %5, %1 : tensor<i1>, tensor<i32>
  %c_1 = stablehlo.constant dense<0> : tensor<i32>
  %7 = stablehlo.compare LT, %3, %c_1, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_2 = stablehlo.constant dense<6> : tensor<i32>
  %8 = stablehlo.add %3, %c_2 : tensor<i32>
  %9 = stablehlo.select %7, %8, %3 : tensor<i1>, tensor<i32>
  %10 = stablehlo.dynamic_slice %arg0, %6, %9, sizes = [2, 3] : (tensor<4x6xf32>, tensor<i32>, tensor<i32>) -> tensor<2x3xf32>
  %11 = stablehlo.slice %arg1 [0:2, 0:3] : (tensor<4x6xf32>) -> tensor<2x3xf32>
  %12 = stablehlo.slice %arg2 [2:3] : (tensor<5xi32>) -> tensor<1xi32>
  %13 = stablehlo.reshape %12 : (tensor<1xi32>) -> tensor<i32>
  %14 = stablehlo.slice %arg2 [1:2] : (tensor<5xi32>) -> tensor<1xi32>
  %15 = stablehlo.reshape %14 : (tensor<1xi32>) -> tensor<i32>
  %c_3 = stablehlo.constant dense<0> : tensor<i32>
  %16 = stablehlo.compare LT, %13, %c_3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_4 = stablehlo.constant dense<4> : tensor<i32>
  %17 = stablehlo.add %13, %c_4 : tensor<i32>
  %18 = stablehlo.select %16, %17, %13 : tensor<i1>, tensor<i32>
  %c_5 = stablehlo.constant dense<0> : tensor<i32>
  %19 = stablehlo.compare LT, %15, %c_5, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_6 = stablehlo.constant dense<6> : tensor<i32>
  %20 = stablehlo.add %15, %c_6 : tensor<i32>
  %21 = stablehlo.select %19, %20, %15 : tensor<i1>, tensor<i32>
  %22 = stablehlo.dynamic_update_slice %arg0, %11, %18, %21 : (tensor<4x6xf32>, tensor<2x3xf32>, tensor<i32>, tensor<i32>) -> tensor<4x6xf32>
  %23 = stablehlo.slice %arg2 [0:4] : (tensor<5xi32>) -> tensor<4xi32>
  %c_7 = stablehlo.constant dense<0> : tensor<i32>
  %24 = stablehlo.broadcast_in_dim %c_7, dims = [] : (tensor<i32>) -> tensor<4xi32>
  %25 = stablehlo.compare LT, %23, %24, SIGNED : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
  %c_8 = stablehlo.constant dense<6> : tensor<i32>
  %26 = stablehlo.broadcast_in_dim %c_8, dims = [] : (tensor<i32>) -> tensor<4xi32>
  %27 = stablehlo.add %23, %26 : tensor<4xi32>
  %28 = stablehlo.select %25, %27, %23 : tensor<4xi1>, tensor<4xi32>
  %29 = stablehlo.broadcast_in_dim %28, dims = [0] : (tensor<4xi32>) -> tensor<4x1xi32>
  %30 = "stablehlo.gather"(%arg0, %29) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 1>, indices_are_sorted = true, slice_sizes = array<i64: 1, 3>}> : (tensor<4x6xf32>, tensor<4x1xi32>) -> tensor<4x3xf32>
  return %10, %22, %30 : tensor<2x3xf32>, tensor<4x6xf32>, tensor<4x3xf32>
}
// -----
// gathers
func.func public @main(%arg0: tensor<4x6xf32>, %arg1: tensor<2x3x4xf32>, %arg2: tensor<5xi32>) -> (tensor<4x5xf32>, tensor<5x3xf32>) {
  %c = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<5xi32>
  %1 = stablehlo.compare LT, %arg2, %0, SIGNED : (tensor<5xi32>, tensor<5xi32>) -> tensor<5xi1>
  %c_0 = stablehlo.constant dense<6> : tensor<i32>
  %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<5xi32>
  %3 = stablehlo.add %arg2, %2 : tensor<5xi32>
  %4 = stablehlo.select %1, %3, %arg2 : tensor<5xi1>, tensor<5xi32>
  %5 = stablehlo.broadcast_in_dim %4, dims = [0] : (tensor<5xi32>) -> tensor<5x1xi32>
  %6 = "stablehlo.gather"(%arg0, %5) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [1], start_index_map = [1], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 4, 1>}> : (tensor<4x6xf32>, tensor<5x1xi32>) -> tensor<4x5xf32>
  %c_1 = stablehlo.constant dense<0> : tensor<i32>
  %7 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i32>) -> tensor<5xi32>
  %8 = stablehlo.compare LT, %arg2, %7, SIGNED : (tensor<5xi32>, tensor<5xi32>) -> tensor<5xi1>
  %c_2 = stablehlo.constant dense<2> : tensor<i32>
  %9 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<5xi32>
  %10 = stablehlo.add %arg2, %9 : tensor<5xi32>
  %11 = stablehlo.select %8, %10, %arg2 : tensor<5xi1>, tensor<5xi32>
  %c_3 = stablehlo.constant dense<0> : tensor<i32>
  %12 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<i32>) -> tensor<5xi32>
  %13 = stablehlo.compare LT, %arg2, %12, SIGNED : (tensor<5xi32>, tensor<5xi32>) -> tensor<5xi1>
  %c_4 = stablehlo.constant dense<4> : tensor<i32>
  %14 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<i32>) -> tensor<5xi32>
  %15 = stablehlo.add %arg2, %14 : tensor<5xi32>
  %16 = stablehlo.select %13, %15, %arg2 : tensor<5xi1>, tensor<5xi32>
  %17 = stablehlo.broadcast_in_dim %11, dims = [0] : (tensor<5xi32>) -> tensor<5x1xi32>
  %18 = stablehlo.broadcast_in_dim %16, dims = [0] : (tensor<5xi32>) -> tensor<5x1xi32>
  %19 = stablehlo.concatenate %17, %18, dim = 1 : (tensor<5x1xi32>, tensor<5x1xi32>) -> tensor<5x2xi32>
  %20 = "stablehlo.gather"(%arg1, %19) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0, 2], start_index_map = [0, 2], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 1, 3, 1>}> : (tensor<2x3x4xf32>, tensor<5x2xi32>) -> tensor<5x3xf32>
  return %6, %20 : tensor<4x5xf32>, tensor<5x3xf32>
}
// -----
// scatters
func.func public @main(%arg0: tensor<4x6xf32>, %arg1: tensor<6xf32>, %arg2: tensor<5xi32>) -> (tensor<4x6xf32>, tensor<4x6xf32>, tensor<6xf32>, tensor<4x6xf32>) {
  %c = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<5xi32>
  %1 = stablehlo.compare LT, %arg2, %0, SIGNED : (tensor<5xi32>, tensor<5xi32>) -> tensor<5xi1>
  %c_0 = stablehlo.constant dense<4> : tensor<i32>
  %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<5xi32>
  %3 = stablehlo.add %arg2, %2 : tensor<5xi32>
  %4 = stablehlo.select %1, %3, %arg2 : tensor<5xi1>, tensor<5xi32>
  %5 = stablehlo.broadcast_in_dim %4, dims = [0] : (tensor<5xi32>) -> tensor<5x1xi32>
  %6 = stablehlo.broadcast_in_dim %arg1, dims = [1] : (tensor<6xf32>) -> tensor<5x6xf32>
  %7 = "stablehlo.scatter"(%arg0, %5, %6) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
  ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
    stablehlo.return %arg4 : tensor<f32>
  }) : (tensor<4x6xf32>, tensor<5x1xi32>, tensor<5x6xf32>) -> tensor<4x6xf32>
  %c_1 = stablehlo.constant dense<0> : tensor<i32>
  %8 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i32>) -> tensor<5xi32>
  %9 = stablehlo.compare LT, %arg2, %8, SIGNED : (tensor<5xi32>, tensor<5xi32>) -> tensor<5xi1>
  %c_2 = stablehlo.constant dense<4> : tensor<i32>
  %10 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<5xi32>
  %11 = stablehlo.add %arg2, %10 : tensor<5xi32>
  %12 = stablehlo.select %9, %11, %arg2 : tensor<5xi1>, tensor<5xi32>
  %c_3 = stablehlo.constant dense<0> : tensor<i32>
  %13 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<i32>) -> tensor<5xi32>
  %14 = stablehlo.compare LT, %arg2, %13, SIGNED : (tensor<5xi32>, tensor<5xi32>) -> tensor<5xi1>
  %c_4 = stablehlo.constant dense<6> : tensor<i32>
  %15 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<i32>) -> tensor<5xi32>
  %16 = stablehlo.add %arg2, %15 : tensor<5xi32>
  %17 = stablehlo.select %14, %16, %arg2 : tensor<5xi1>, tensor<5xi32>
  %18 = stablehlo.broadcast_in_dim %12, dims = [0] : (tensor<5xi32>) -> tensor<5x1xi32>
  %19 = stablehlo.broadcast_in_dim %17, dims = [0] : (tensor<5xi32>) -> tensor<5x1xi32>
  %20 = stablehlo.concatenate %18, %19, dim = 1 : (tensor<5x1xi32>, tensor<5x1xi32>) -> tensor<5x2xi32>
  %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
  %21 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<5xf32>
  %22 = "stablehlo.scatter"(%arg0, %20, %21) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0, 1], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 1>, unique_indices = false}> ({
  ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
    %46 = stablehlo.add %arg3, %arg4 : tensor<f32>
    stablehlo.return %46 : tensor<f32>
  }) : (tensor<4x6xf32>, tensor<5x2xi32>, tensor<5xf32>) -> tensor<4x6xf32>
  %c_5 = stablehlo.constant dense<0> : tensor<i32>
  %23 = stablehlo.broadcast_in_dim %c_5, dims = [] : (tensor<i32>) -> tensor<5xi32>
  %24 = stablehlo.compare LT, %arg2, %23, SIGNED : (tensor<5xi32>, tensor<5xi32>) -> tensor<5xi1>
  %c_6 = stablehlo.constant dense<6> : tensor<i32>
  %25 = stablehlo.broadcast_in_dim %c_6, dims = [] : (tensor<i32>) -> tensor<5xi32>
  %26 = stablehlo.add %arg2, %25 : tensor<5xi32>
  %27 = stablehlo.select %24, %26, %arg2 : tensor<5xi1>, tensor<5xi32>
  %28 = stablehlo.broadcast_in_dim %27, dims = [0] : (tensor<5xi32>) -> tensor<5x1xi32>
  %cst_7 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %29 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<f32>) -> tensor<5xf32>
  %30 = "stablehlo.scatter"(%arg1, %28, %29) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
  ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
    %46 = stablehlo.sine %arg3 : tensor<f32>
    stablehlo.return %46 : tensor<f32>
  }) : (tensor<6xf32>, tensor<5x1xi32>, tensor<5xf32>) -> tensor<6xf32>
  %31 = stablehlo.slice %arg2 [0:4] : (tensor<5xi32>) -> tensor<4xi32>
  %32 = stablehlo.slice %arg1 [0:2] : (tensor<6xf32>) -> tensor<2xf32>
  %c_8 = stablehlo.constant dense<0> : tensor<i32>
  %33 = stablehlo.broadcast_in_dim %c_8, dims = [] : (tensor<i32>) -> tensor<4xi32>
  %34 = stablehlo.compare LT, %31, %33, SIGNED : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
  %c_9 = stablehlo.constant dense<6> : tensor<i32>
  %35 = stablehlo.broadcast_in_dim %c_9, dims = [] : (tensor<i32>) -> tensor<4xi32>
  %36 = stablehlo.add %31, %35 : tensor<4xi32>
  %37 = stablehlo.select %34, %36, %31 : tensor<4xi1>, tensor<4xi32>
  %38 = stablehlo.broadcast_in_dim %37, dims = [0] : (tensor<4xi32>) -> tensor<4x1xi32>
  %39 = stablehlo.broadcast_in_dim %32, dims = [1] : (tensor<2xf32>) -> tensor<4x2xf32>
  %c_10 = stablehlo.constant dense<4> : tensor<1xi32>
  %c_11 = stablehlo.constant dense<2147483647> : tensor<i32>
  %40 = stablehlo.broadcast_in_dim %c_11, dims = [] : (tensor<i32>) -> tensor<1xi32>
  %41 = stablehlo.minimum %c_10, %40 : tensor<1xi32>
  %42 = stablehlo.broadcast_in_dim %41, dims = [1] : (tensor<1xi32>) -> tensor<4x1xi32>
  %c_12 = stablehlo.constant dense<0> : tensor<i32>
  %43 = stablehlo.broadcast_in_dim %c_12, dims = [] : (tensor<i32>) -> tensor<4x1xi32>
  %44 = stablehlo.clamp %43, %38, %42 : tensor<4x1xi32>
  %45 = "stablehlo.scatter"(%arg0, %44, %39) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], input_batching_dims = [0], scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 1>, unique_indices = true}> ({
  ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
    stablehlo.return %arg4 : tensor<f32>
  }) : (tensor<4x6xf32>, tensor<4x1xi32>, tensor<4x2xf32>) -> tensor<4x6xf32>
  return %7, %22, %30, %45 : tensor<4x6xf32>, tensor<4x6xf32>, tensor<6xf32>, tensor<4x6xf32>
}
// -----
// branches
func.func public @main(%arg0: tensor<6xf32>, %arg1: tensor<5xi32>) -> (tensor<5x6xf32>) {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<5x6xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1:4 = stablehlo.while(%iterArg = %arg1, %iterArg_0 = %arg0, %iterArg_1 = %c, %iterArg_2 = %0) : tensor<5xi32>, tensor<6xf32>, tensor<i32>, tensor<5x6xf32>
  cond {
    %c_3 = stablehlo.constant dense<5> : tensor<i32>
    %2 = stablehlo.compare LT, %iterArg_1, %c_3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %2 : tensor<i1>
  } do {
    %2 = func.call @dynamic_index_in_dim(%iterArg, %iterArg_1) : (tensor<5xi32>, tensor<i32>) -> tensor<i32>
    %3 = func.call @closed_call(%iterArg_0, %2) : (tensor<6xf32>, tensor<i32>) -> tensor<6xf32>
    %4 = func.call @dynamic_update_index_in_dim(%iterArg_2, %3, %iterArg_1) : (tensor<5x6xf32>, tensor<6xf32>, tensor<i32>) -> tensor<5x6xf32>
    %c_3 = stablehlo.constant dense<1> : tensor<i32>
    %5 = stablehlo.add %iterArg_1, %c_3 : tensor<i32>
    stablehlo.return %iterArg, %iterArg_0, %5, %4 : tensor<5xi32>, tensor<6xf32>, tensor<i32>, tensor<5x6xf32>
  }
  return %1#3 : tensor<5x6xf32>
}
func.func private @dynamic_index_in_dim(%arg0: tensor<5xi32>, %arg1: tensor<i32>) -> tensor<i32> {
  %0 = stablehlo.dynamic_slice %arg0, %arg1, sizes = [1] : (tensor<5xi32>, tensor<i32>) -> tensor<1xi32>
  %1 = stablehlo.reshape %0 : (tensor<1xi32>) -> tensor<i32>
  return %1 : tensor<i32>
}
func.func private @closed_call(%arg0: tensor<6xf32>, %arg1: tensor<i32>) -> tensor<6xf32> {
  %c = stablehlo.constant dense<0> : tensor<i32>
  %c_0 = stablehlo.constant dense<3> : tensor<i32>
  %0 = stablehlo.clamp %c, %arg1, %c_0 : tensor<i32>
  %1 = "stablehlo.case"(%0) ({
    %2 = stablehlo.sine %arg0 : tensor<6xf32>
    stablehlo.return %2 : tensor<6xf32>
  }, {
    %2 = stablehlo.cosine %arg0 : tensor<6xf32>
    stablehlo.return %2 : tensor<6xf32>
  }, {
    %2 = stablehlo.abs %arg0 : tensor<6xf32>
    stablehlo.return %2 : tensor<6xf32>
  }, {
    %2 = stablehlo.tanh %arg0 : tensor<6xf32>
    stablehlo.return %2 : tensor<6xf32>
  }) : (tensor<i32>) -> tensor<6xf32>
  return %1 : tensor<6xf32>
}
func.func private @dynamic_update_index_in_dim(%arg0: tensor<5x6xf32>, %arg1: tensor<6xf32>, %arg2: tensor<i32>) -> tensor<5x6xf32> {
  %0 = stablehlo.broadcast_in_dim %arg1, dims = [1] : (tensor<6xf32>) -> tensor<1x6xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2, %c : (tensor<5x6xf32>, tensor<1x6xf32>, tensor<i32>, tensor<i32>) -> tensor<5x6xf32>
  return %1 : tensor<5x6xf32>
}
// -----
// loops
func.func public @main(%arg0: tensor<4x6xf32>, %arg1: tensor<4x6xf32>, %arg2: tensor<i32>) -> (tensor<i32>, tensor<4x6xf32>, tensor<4x6xf32>) {
  %c = stablehlo.constant dense<-3> : tensor<i32>
  %0:3 = stablehlo.while(%iterArg = %arg2, %iterArg_2 = %c, %iterArg_3 = %arg0) : tensor<i32>, tensor<i32>, tensor<4x6xf32>
  cond {
    %2 = stablehlo.convert %iterArg_2 : tensor<i32>
    %3 = stablehlo.compare LT, %2, %iterArg, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %3 : tensor<i1>
  } do {
    %c_4 = stablehlo.constant dense<1> : tensor<i32>
    %2 = stablehlo.add %iterArg_2, %c_4 : tensor<i32>
    %cst = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %3 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4x6xf32>
    %4 = stablehlo.multiply %iterArg_3, %3 : tensor<4x6xf32>
    stablehlo.return %iterArg, %2, %4 : tensor<i32>, tensor<i32>, tensor<4x6xf32>
  }
  %c_0 = stablehlo.constant dense<0> : tensor<i32>
  %c_1 = stablehlo.constant dense<0> : tensor<i32>
  %1:4 = stablehlo.while(%iterArg = %arg1, %iterArg_2 = %c_1, %iterArg_3 = %c_0, %iterArg_4 = %arg0) : tensor<4x6xf32>, tensor<i32>, tensor<i32>, tensor<4x6xf32>
  cond {
    %c_5 = stablehlo.constant dense<4> : tensor<i32>
    %2 = stablehlo.compare LT, %iterArg_2, %c_5, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %2 : tensor<i1>
  } do {
    %2:2 = func.call @closed_call(%iterArg, %iterArg_3, %iterArg_4) : (tensor<4x6xf32>, tensor<i32>, tensor<4x6xf32>) -> (tensor<i32>, tensor<4x6xf32>)
    %c_5 = stablehlo.constant dense<1> : tensor<i32>
    %3 = stablehlo.add %iterArg_2, %c_5 : tensor<i32>
    stablehlo.return %iterArg, %3, %2#0, %2#1 : tensor<4x6xf32>, tensor<i32>, tensor<i32>, tensor<4x6xf32>
  }
  return %0#1, %0#2, %1#3 : tensor<i32>, tensor<4x6xf32>, tensor<4x6xf32>
}
func.func private @closed_call(%arg0: tensor<4x6xf32>, %arg1: tensor<i32>, %arg2: tensor<4x6xf32>) -> (tensor<i32>, tensor<4x6xf32>) {
  %c = stablehlo.constant dense<1> : tensor<i32>
  %0 = stablehlo.add %arg1, %c : tensor<i32>
  %c_0 = stablehlo.constant dense<1> : tensor<i32>
  %1 = stablehlo.subtract %arg1, %c_0 : tensor<i32>
  %2 = stablehlo.convert %1 : tensor<i32>
  %c_1 = stablehlo.constant dense<0> : tensor<i32>
  %3 = stablehlo.compare LT, %2, %c_1, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_2 = stablehlo.constant dense<4> : tensor<i32>
  %4 = stablehlo.add %2, %c_2 : tensor<i32>
  %5 = stablehlo.select %3, %4, %2 : tensor<i1>, tensor<i32>
  %c_3 = stablehlo.constant dense<0> : tensor<i32>
  %c_4 = stablehlo.constant dense<0> : tensor<i32>
  %6 = stablehlo.compare LT, %c_3, %c_4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_5 = stablehlo.constant dense<0> : tensor<i32>
  %c_6 = stablehlo.constant dense<6> : tensor<i32>
  %7 = stablehlo.add %c_5, %c_6 : tensor<i32>
  %c_7 = stablehlo.constant dense<0> : tensor<i32>
  %8 = stablehlo.select %6, %7, %c_7 : tensor<i1>, tensor<i32>
  %9 = stablehlo.dynamic_slice %arg2, %5, %8, sizes = [1, 6] : (tensor<4x6xf32>, tensor<i32>, tensor<i32>) -> tensor<1x6xf32>
  %10 = stablehlo.reshape %9 : (tensor<1x6xf32>) -> tensor<6xf32>
  %11 = stablehlo.convert %arg1 : tensor<i32>
  %c_8 = stablehlo.constant dense<0> : tensor<i32>
  %12 = stablehlo.compare LT, %11, %c_8, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_9 = stablehlo.constant dense<4> : tensor<i32>
  %13 = stablehlo.add %11, %c_9 : tensor<i32>
  %14 = stablehlo.select %12, %13, %11 : tensor<i1>, tensor<i32>
  %c_10 = stablehlo.constant dense<0> : tensor<i32>
  %c_11 = stablehlo.constant dense<0> : tensor<i32>
  %15 = stablehlo.compare LT, %c_10, %c_11, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_12 = stablehlo.constant dense<0> : tensor<i32>
  %c_13 = stablehlo.constant dense<6> : tensor<i32>
  %16 = stablehlo.add %c_12, %c_13 : tensor<i32>
  %c_14 = stablehlo.constant dense<0> : tensor<i32>
  %17 = stablehlo.select %15, %16, %c_14 : tensor<i1>, tensor<i32>
  %18 = stablehlo.dynamic_slice %arg0, %14, %17, sizes = [1, 6] : (tensor<4x6xf32>, tensor<i32>, tensor<i32>) -> tensor<1x6xf32>
  %19 = stablehlo.reshape %18 : (tensor<1x6xf32>) -> tensor<6xf32>
  %20 = stablehlo.add %10, %19 : tensor<6xf32>
  %c_15 = stablehlo.constant dense<0> : tensor<i32>
  %21 = stablehlo.compare LT, %arg1, %c_15, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_16 = stablehlo.constant dense<4> : tensor<i32>
  %22 = stablehlo.add %arg1, %c_16 : tensor<i32>
  %23 = stablehlo.select %21, %22, %arg1 : tensor<i1>, tensor<i32>
  %24 = stablehlo.convert %23 : tensor<i32>
  %25 = stablehlo.broadcast_in_dim %24, dims = [] : (tensor<i32>) -> tensor<1xi32>
  %26 = "stablehlo.scatter"(%arg2, %25, %20) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
  ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
    stablehlo.return %arg4 : tensor<f32>
  }) : (tensor<4x6xf32>, tensor<1xi32>, tensor<6xf32>) -> tensor<4x6xf32>
  return %0, %26 : tensor<i32>, tensor<4x6xf32>
}
// -----
// the gradient of a scan
func.func public @main(%arg0: tensor<4x6xf32>, %arg1: tensor<6xf32>, %arg2: tensor<4x4xf32>) -> (tensor<4x4xf32>) {
  %0 = stablehlo.slice %arg1 [0:4] : (tensor<6xf32>) -> tensor<4xf32>
  %1 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<4x6xf32>) -> tensor<6x4xf32>
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<6x4xf32>
  %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %3 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<6x4xf32>
  %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %4 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<6x4xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %5:7 = stablehlo.while(%iterArg = %1, %iterArg_6 = %arg2, %iterArg_7 = %c, %iterArg_8 = %0, %iterArg_9 = %2, %iterArg_10 = %3, %iterArg_11 = %4) : tensor<6x4xf32>, tensor<4x4xf32>, tensor<i32>, tensor<4xf32>, tensor<6x4xf32>, tensor<6x4xf32>, tensor<6x4xf32>
  cond {
    %c_12 = stablehlo.constant dense<6> : tensor<i32>
    %10 = stablehlo.compare LT, %iterArg_7, %c_12, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %10 : tensor<i1>
  } do {
    %10 = func.call @dynamic_index_in_dim(%iterArg, %iterArg_7) : (tensor<6x4xf32>, tensor<i32>) -> tensor<4xf32>
    %11:4 = func.call @closed_call(%iterArg_6, %iterArg_8, %10) : (tensor<4x4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
    %12 = func.call @dynamic_update_index_in_dim(%iterArg_9, %11#1, %iterArg_7) : (tensor<6x4xf32>, tensor<4xf32>, tensor<i32>) -> tensor<6x4xf32>
    %13 = func.call @dynamic_update_index_in_dim(%iterArg_10, %11#2, %iterArg_7) : (tensor<6x4xf32>, tensor<4xf32>, tensor<i32>) -> tensor<6x4xf32>
    %14 = func.call @dynamic_update_index_in_dim(%iterArg_11, %11#3, %iterArg_7) : (tensor<6x4xf32>, tensor<4xf32>, tensor<i32>) -> tensor<6x4xf32>
    %c_12 = stablehlo.constant dense<1> : tensor<i32>
    %15 = stablehlo.add %iterArg_7, %c_12 : tensor<i32>
    stablehlo.return %iterArg, %iterArg_6, %15, %11#0, %12, %13, %14 : tensor<6x4xf32>, tensor<4x4xf32>, tensor<i32>, tensor<4xf32>, tensor<6x4xf32>, tensor<6x4xf32>, tensor<6x4xf32>
  }
  %cst_2 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
  %6 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<6x4xf32>
  %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %7 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<4xf32>
  %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %8 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<4x4xf32>
  %c_5 = stablehlo.constant dense<0> : tensor<i32>
  %9:8 = stablehlo.while(%iterArg = %6, %iterArg_6 = %5#4, %iterArg_7 = %5#5, %iterArg_8 = %5#6, %iterArg_9 = %arg2, %iterArg_10 = %c_5, %iterArg_11 = %8, %iterArg_12 = %7) : tensor<6x4xf32>, tensor<6x4xf32>, tensor<6x4xf32>, tensor<6x4xf32>, tensor<4x4xf32>, tensor<i32>, tensor<4x4xf32>, tensor<4xf32>
  cond {
    %c_13 = stablehlo.constant dense<6> : tensor<i32>
    %10 = stablehlo.compare LT, %iterArg_10, %c_13, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %10 : tensor<i1>
  } do {
    %c_13 = stablehlo.constant dense<6> : tensor<i32>
    %10 = stablehlo.subtract %c_13, %iterArg_10 : tensor<i32>
    %c_14 = stablehlo.constant dense<1> : tensor<i32>
    %11 = stablehlo.subtract %10, %c_14 : tensor<i32>
    %12 = func.call @dynamic_index_in_dim(%iterArg, %11) : (tensor<6x4xf32>, tensor<i32>) -> tensor<4xf32>
    %13 = func.call @dynamic_index_in_dim(%iterArg_6, %11) : (tensor<6x4xf32>, tensor<i32>) -> tensor<4xf32>
    %14 = func.call @dynamic_index_in_dim(%iterArg_7, %11) : (tensor<6x4xf32>, tensor<i32>) -> tensor<4xf32>
    %15 = func.call @dynamic_index_in_dim(%iterArg_8, %11) : (tensor<6x4xf32>, tensor<i32>) -> tensor<4xf32>
    %16:2 = func.call @closed_call_0(%iterArg_9, %iterArg_11, %iterArg_12, %12, %13, %14, %15) : (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<4x4xf32>, tensor<4xf32>)
    %c_15 = stablehlo.constant dense<1> : tensor<i32>
    %17 = stablehlo.add %iterArg_10, %c_15 : tensor<i32>
    stablehlo.return %iterArg, %iterArg_6, %iterArg_7, %iterArg_8, %iterArg_9, %17, %16#0, %16#1 : tensor<6x4xf32>, tensor<6x4xf32>, tensor<6x4xf32>, tensor<6x4xf32>, tensor<4x4xf32>, tensor<i32>, tensor<4x4xf32>, tensor<4xf32>
  }
  return %9#6 : tensor<4x4xf32>
}
func.func private @dynamic_index_in_dim(%arg0: tensor<6x4xf32>, %arg1: tensor<i32>) -> tensor<4xf32> {
  %c = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.dynamic_slice %arg0, %arg1, %c, sizes = [1, 4] : (tensor<6x4xf32>, tensor<i32>, tensor<i32>) -> tensor<1x4xf32>
  %1 = stablehlo.reshape %0 : (tensor<1x4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}
func.func private @closed_call(%arg0: tensor<4x4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %0 = stablehlo.dot_general %arg1, %arg0, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4xf32>, tensor<4x4xf32>) -> tensor<4xf32>
  %1 = stablehlo.add %0, %arg2 : tensor<4xf32>
  %2 = stablehlo.tanh %1 : tensor<4xf32>
  %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
  %3 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4xf32>
  %4 = stablehlo.subtract %3, %2 : tensor<4xf32>
  return %2, %arg1, %2, %4 : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}
func.func private @dynamic_update_index_in_dim(%arg0: tensor<6x4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<i32>) -> tensor<6x4xf32> {
  %0 = stablehlo.broadcast_in_dim %arg1, dims = [1] : (tensor<4xf32>) -> tensor<1x4xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2, %c : (tensor<6x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<6x4xf32>
  return %1 : tensor<6x4xf32>
}
func.func private @closed_call_0(%arg0: tensor<4x4xf32>, %arg1: tensor<4x4xf32>, %arg2: tensor<4xf32>, %arg3: tensor<4xf32>, %arg4: tensor<4xf32>, %arg5: tensor<4xf32>, %arg6: tensor<4xf32>) -> (tensor<4x4xf32>, tensor<4xf32>) {
  %0 = stablehlo.multiply %arg2, %arg6 : tensor<4xf32>
  %1 = stablehlo.multiply %0, %arg5 : tensor<4xf32>
  %2 = stablehlo.add %0, %1 : tensor<4xf32>
  %3 = stablehlo.dot_general %2, %arg4, contracting_dims = [] x [], precision = [DEFAULT, DEFAULT] : (tensor<4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
  %4 = stablehlo.transpose %3, dims = [1, 0] : (tensor<4x4xf32>) -> tensor<4x4xf32>
  %5 = stablehlo.add %arg1, %4 : tensor<4x4xf32>
  %6 = stablehlo.dot_general %2, %arg0, contracting_dims = [0] x [1], precision = [DEFAULT, DEFAULT] : (tensor<4xf32>, tensor<4x4xf32>) -> tensor<4xf32>
  %7 = stablehlo.add %arg3, %6 : tensor<4xf32>
  return %5, %7 : tensor<4x4xf32>, tensor<4xf32>
}
// -----
// lapack
func.func public @main(%arg0: tensor<4x6xf32>, %arg1: tensor<4x4xf32>) -> (tensor<4x4xf32>, tensor<4x6xf32>, tensor<4xi32>, tensor<6x4xf32>, tensor<4x4xf32>, tensor<6x4xf32>) {
  %0 = stablehlo.transpose %arg1, dims = [1, 0] : (tensor<4x4xf32>) -> tensor<4x4xf32>
  %1 = stablehlo.dot_general %arg1, %0, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %2 = stablehlo.iota dim = 0 : tensor<4x4xi32>
  %3 = stablehlo.iota dim = 1 : tensor<4x4xi32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %4 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<4x4xi32>
  %5 = stablehlo.add %2, %4 : tensor<4x4xi32>
  %6 = stablehlo.compare EQ, %5, %3, SIGNED : (tensor<4x4xi32>, tensor<4x4xi32>) -> tensor<4x4xi1>
  %7 = stablehlo.convert %6 : (tensor<4x4xi1>) -> tensor<4x4xf32>
  %cst = stablehlo.constant dense<3.000000e+00> : tensor<f32>
  %8 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4x4xf32>
  %9 = stablehlo.multiply %8, %7 : tensor<4x4xf32>
  %10 = stablehlo.add %1, %9 : tensor<4x4xf32>
  %11:2 = stablehlo.custom_call @lapack_spotrf_ffi(%10) {backend_config = "", mhlo.backend_config = {uplo = 76 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "0"}, operand_layouts = [dense<[0, 1]> : tensor<2xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[0, 1]> : tensor<2xindex>, dense<> : tensor<0xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j])->([k, l], []) {i=4, j=4, k=4, l=4}, custom>} : (tensor<4x4xf32>) -> (tensor<4x4xf32>, tensor<i32>)
  %c_0 = stablehlo.constant dense<0> : tensor<i32>
  %12 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<i32>
  %13 = stablehlo.compare EQ, %11#1, %12, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %14 = stablehlo.broadcast_in_dim %13, dims = [] : (tensor<i1>) -> tensor<1x1xi1>
  %cst_1 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
  %15 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<4x4xf32>
  %16 = stablehlo.broadcast_in_dim %14, dims = [0, 1] : (tensor<1x1xi1>) -> tensor<4x4xi1>
  %17 = stablehlo.select %16, %11#0, %15 : tensor<4x4xi1>, tensor<4x4xf32>
  %18 = stablehlo.iota dim = 0 : tensor<4x4xi32>
  %c_2 = stablehlo.constant dense<0> : tensor<i32>
  %19 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<4x4xi32>
  %20 = stablehlo.add %18, %19 : tensor<4x4xi32>
  %21 = stablehlo.iota dim = 1 : tensor<4x4xi32>
  %22 = stablehlo.compare GE, %20, %21, SIGNED : (tensor<4x4xi32>, tensor<4x4xi32>) -> tensor<4x4xi1>
  %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %23 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<4x4xf32>
  %24 = stablehlo.select %22, %17, %23 : tensor<4x4xi1>, tensor<4x4xf32>
  %25:3 = stablehlo.custom_call @lapack_sgetrf_ffi(%arg0) {backend_config = "", mhlo.backend_config = {}, mhlo.frontend_attributes = {num_batch_dims = "0"}, operand_layouts = [dense<[0, 1]> : tensor<2xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[0, 1]> : tensor<2xindex>, dense<0> : tensor<1xindex>, dense<> : tensor<0xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j])->([k, l], [m], []) {i=4, j=6, k=4, l=6, m=4}, custom>} : (tensor<4x6xf32>) -> (tensor<4x6xf32>, tensor<4xi32>, tensor<i32>)
  %c_4 = stablehlo.constant dense<1> : tensor<i32>
  %26 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<i32>) -> tensor<4xi32>
  %27 = stablehlo.subtract %25#1, %26 : tensor<4xi32>
  %c_5 = stablehlo.constant dense<0> : tensor<i32>
  %28 = stablehlo.broadcast_in_dim %c_5, dims = [] : (tensor<i32>) -> tensor<i32>
  %29 = stablehlo.compare GE, %25#2, %28, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %30 = stablehlo.broadcast_in_dim %29, dims = [] : (tensor<i1>) -> tensor<1x1xi1>
  %cst_6 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
  %31 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<4x6xf32>
  %32 = stablehlo.broadcast_in_dim %30, dims = [0, 1] : (tensor<1x1xi1>) -> tensor<4x6xi1>
  %33 = stablehlo.select %32, %25#0, %31 : tensor<4x6xi1>, tensor<4x6xf32>
  %34 = stablehlo.iota dim = 0 : tensor<4xi32>
  %c_7 = stablehlo.constant dense<0> : tensor<i32>
  %c_8 = stablehlo.constant dense<0> : tensor<i32>
  %35:4 = stablehlo.while(%iterArg = %27, %iterArg_11 = %c_8, %iterArg_12 = %c_7, %iterArg_13 = %34) : tensor<4xi32>, tensor<i32>, tensor<i32>, tensor<4xi32>
  cond {
    %c_14 = stablehlo.constant dense<4> : tensor<i32>
    %49 = stablehlo.compare LT, %iterArg_11, %c_14, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %49 : tensor<i1>
  } do {
    %49:2 = func.call @closed_call(%iterArg, %iterArg_12, %iterArg_13) : (tensor<4xi32>, tensor<i32>, tensor<4xi32>) -> (tensor<i32>, tensor<4xi32>)
    %c_14 = stablehlo.constant dense<1> : tensor<i32>
    %50 = stablehlo.add %iterArg_11, %c_14 : tensor<i32>
    stablehlo.return %iterArg, %50, %49#0, %49#1 : tensor<4xi32>, tensor<i32>, tensor<i32>, tensor<4xi32>
  }
  %36 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<4x6xf32>) -> tensor<6x4xf32>
  %37:2 = stablehlo.custom_call @lapack_sgeqrf_ffi(%36) {backend_config = "", mhlo.backend_config = {}, mhlo.frontend_attributes = {num_batch_dims = "0"}, operand_layouts = [dense<[0, 1]> : tensor<2xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[0, 1]> : tensor<2xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j])->([k, l], [m]) {i=6, j=4, k=6, l=4, m=4}, custom>} : (tensor<6x4xf32>) -> (tensor<6x4xf32>, tensor<4xf32>)
  %38 = stablehlo.custom_call @lapack_sorgqr_ffi(%37#0, %37#1) {backend_config = "", mhlo.backend_config = {}, mhlo.frontend_attributes = {num_batch_dims = "0"}, operand_layouts = [dense<[0, 1]> : tensor<2xindex>, dense<0> : tensor<1xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[0, 1]> : tensor<2xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j], [k])->([l, m]) {i=6, j=4, k=4, l=6, m=4}, custom>} : (tensor<6x4xf32>, tensor<4xf32>) -> tensor<6x4xf32>
  %39 = stablehlo.slice %37#0 [0:4, 0:4] : (tensor<6x4xf32>) -> tensor<4x4xf32>
  %40 = stablehlo.iota dim = 0 : tensor<4x4xi32>
  %c_9 = stablehlo.constant dense<-1> : tensor<i32>
  %41 = stablehlo.broadcast_in_dim %c_9, dims = [] : (tensor<i32>) -> tensor<4x4xi32>
  %42 = stablehlo.add %40, %41 : tensor<4x4xi32>
  %43 = stablehlo.iota dim = 1 : tensor<4x4xi32>
  %44 = stablehlo.compare GE, %42, %43, SIGNED : (tensor<4x4xi32>, tensor<4x4xi32>) -> tensor<4x4xi1>
  %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %45 = stablehlo.broadcast_in_dim %cst_10, dims = [] : (tensor<f32>) -> tensor<4x4xf32>
  %46 = stablehlo.select %44, %45, %39 : tensor<4x4xi1>, tensor<4x4xf32>
  %47 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<4x6xf32>) -> tensor<6x4xf32>
  %48 = stablehlo.custom_call @lapack_strsm_ffi(%arg1, %47) {backend_config = "", mhlo.backend_config = {diag = 85 : ui8, side = 82 : ui8, trans_x = 78 : ui8, uplo = 85 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "0"}, operand_layouts = [dense<[0, 1]> : tensor<2xindex>, dense<[0, 1]> : tensor<2xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 1, operand_tuple_indices = []>], result_layouts = [dense<[0, 1]> : tensor<2xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j], [k, l])->([m, n]) {i=4, j=4, k=6, l=4, m=6, n=4}, custom>} : (tensor<4x4xf32>, tensor<6x4xf32>) -> tensor<6x4xf32>
  return %24, %33, %27, %38, %46, %48 : tensor<4x4xf32>, tensor<4x6xf32>, tensor<4xi32>, tensor<6x4xf32>, tensor<4x4xf32>, tensor<6x4xf32>
}
func.func private @closed_call(%arg0: tensor<4xi32>, %arg1: tensor<i32>, %arg2: tensor<4xi32>) -> (tensor<i32>, tensor<4xi32>) {
  %c = stablehlo.constant dense<1> : tensor<i32>
  %0 = stablehlo.add %arg1, %c : tensor<i32>
  %c_0 = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.compare LT, %arg1, %c_0, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %2 = stablehlo.convert %arg1 : tensor<i32>
  %c_1 = stablehlo.constant dense<4> : tensor<i32>
  %3 = stablehlo.add %2, %c_1 : tensor<i32>
  %4 = stablehlo.select %1, %3, %arg1 : tensor<i1>, tensor<i32>
  %5 = stablehlo.dynamic_slice %arg0, %4, sizes = [1] : (tensor<4xi32>, tensor<i32>) -> tensor<1xi32>
  %6 = stablehlo.reshape %5 : (tensor<1xi32>) -> tensor<i32>
  %c_2 = stablehlo.constant dense<0> : tensor<i32>
  %7 = stablehlo.compare LT, %arg1, %c_2, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %8 = stablehlo.convert %arg1 : tensor<i32>
  %c_3 = stablehlo.constant dense<4> : tensor<i32>
  %9 = stablehlo.add %8, %c_3 : tensor<i32>
  %10 = stablehlo.select %7, %9, %arg1 : tensor<i1>, tensor<i32>
  %11 = stablehlo.dynamic_slice %arg2, %10, sizes = [1] : (tensor<4xi32>, tensor<i32>) -> tensor<1xi32>
  %12 = stablehlo.reshape %11 : (tensor<1xi32>) -> tensor<i32>
  %c_4 = stablehlo.constant dense<0> : tensor<i32>
  %13 = stablehlo.compare LT, %6, %c_4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_5 = stablehlo.constant dense<4> : tensor<i32>
  %14 = stablehlo.add %6, %c_5 : tensor<i32>
  %15 = stablehlo.select %13, %14, %6 : tensor<i1>, tensor<i32>
  %16 = stablehlo.dynamic_slice %arg2, %15, sizes = [1] : (tensor<4xi32>, tensor<i32>) -> tensor<1xi32>
  %17 = stablehlo.reshape %16 : (tensor<1xi32>) -> tensor<i32>
  %c_6 = stablehlo.constant dense<0> : tensor<i32>
  %18 = stablehlo.compare LT, %arg1, %c_6, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_7 = stablehlo.constant dense<4> : tensor<i32>
  %19 = stablehlo.add %arg1, %c_7 : tensor<i32>
  %20 = stablehlo.select %18, %19, %arg1 : tensor<i1>, tensor<i32>
  %21 = stablehlo.convert %20 : tensor<i32>
  %22 = stablehlo.broadcast_in_dim %21, dims = [] : (tensor<i32>) -> tensor<1xi32>
  %23 = "stablehlo.scatter"(%arg2, %22, %17) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
  ^bb0(%arg3: tensor<i32>, %arg4: tensor<i32>):
    stablehlo.return %arg4 : tensor<i32>
  }) : (tensor<4xi32>, tensor<1xi32>, tensor<i32>) -> tensor<4xi32>
  %c_8 = stablehlo.constant dense<0> : tensor<i32>
  %24 = stablehlo.compare LT, %6, %c_8, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_9 = stablehlo.constant dense<4> : tensor<i32>
  %25 = stablehlo.add %6, %c_9 : tensor<i32>
  %26 = stablehlo.select %24, %25, %6 : tensor<i1>, tensor<i32>
  %27 = stablehlo.broadcast_in_dim %26, dims = [] : (tensor<i32>) -> tensor<1xi32>
  %28 = "stablehlo.scatter"(%23, %27, %12) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
  ^bb0(%arg3: tensor<i32>, %arg4: tensor<i32>):
    stablehlo.return %arg4 : tensor<i32>
  }) : (tensor<4xi32>, tensor<1xi32>, tensor<i32>) -> tensor<4xi32>
  return %0, %28 : tensor<i32>, tensor<4xi32>
}
// -----
// complex numbers
func.func public @main(%arg0: tensor<4x6xf32>, %arg1: tensor<4x6xf32>) -> (tensor<4x6xf32>, tensor<4x6xf32>) {
  %0 = call @fft(%arg0) : (tensor<4x6xf32>) -> tensor<4x4xcomplex<f32>>
  %cst = stablehlo.constant dense<(0.000000e+00,1.000000e+00)> : tensor<complex<f32>>
  %1 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<complex<f32>>) -> tensor<4x4xcomplex<f32>>
  %2 = stablehlo.multiply %0, %1 : tensor<4x4xcomplex<f32>>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %3 = call @_pad(%2, %c) : (tensor<4x4xcomplex<f32>>, tensor<i32>) -> tensor<4x4xcomplex<f32>>
  %4 = call @fft_0(%3) : (tensor<4x4xcomplex<f32>>) -> tensor<4x6xf32>
  %5 = stablehlo.convert %arg0 : (tensor<4x6xf32>) -> tensor<4x6xcomplex<f32>>
  %cst_0 = stablehlo.constant dense<(0.000000e+00,1.000000e+00)> : tensor<complex<f32>>
  %6 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<complex<f32>>) -> tensor<4x6xcomplex<f32>>
  %7 = stablehlo.multiply %6, %5 : tensor<4x6xcomplex<f32>>
  %8 = stablehlo.exponential %7 : tensor<4x6xcomplex<f32>>
  %9 = stablehlo.convert %arg1 : (tensor<4x6xf32>) -> tensor<4x6xcomplex<f32>>
  %cst_1 = stablehlo.constant dense<(0.000000e+00,2.000000e+00)> : tensor<complex<f32>>
  %10 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<complex<f32>>) -> tensor<4x6xcomplex<f32>>
  %11 = stablehlo.add %9, %10 : tensor<4x6xcomplex<f32>>
  %12 = stablehlo.divide %8, %11 : tensor<4x6xcomplex<f32>>
  %13 = call @fft_1(%12) : (tensor<4x6xcomplex<f32>>) -> tensor<4x6xcomplex<f32>>
  %14 = stablehlo.abs %13 : (tensor<4x6xcomplex<f32>>) -> tensor<4x6xf32>
  return %4, %14 : tensor<4x6xf32>, tensor<4x6xf32>
}
func.func private @fft(%arg0: tensor<4x6xf32>) -> tensor<4x4xcomplex<f32>> {
  %0 = stablehlo.fft %arg0, type = RFFT, length = [4, 6] : (tensor<4x6xf32>) -> tensor<4x4xcomplex<f32>>
  return %0 : tensor<4x4xcomplex<f32>>
}
func.func private @_pad(%arg0: tensor<4x4xcomplex<f32>>, %arg1: tensor<i32>) -> tensor<4x4xcomplex<f32>> {
  %0 = stablehlo.convert %arg1 : (tensor<i32>) -> tensor<complex<f32>>
  %1 = stablehlo.pad %arg0, %0, low = [0, 0], high = [0, 0], interior = [0, 0] : (tensor<4x4xcomplex<f32>>, tensor<complex<f32>>) -> tensor<4x4xcomplex<f32>>
  return %1 : tensor<4x4xcomplex<f32>>
}
func.func private @fft_0(%arg0: tensor<4x4xcomplex<f32>>) -> tensor<4x6xf32> {
  %0 = stablehlo.fft %arg0, type = IRFFT, length = [4, 6] : (tensor<4x4xcomplex<f32>>) -> tensor<4x6xf32>
  return %0 : tensor<4x6xf32>
}
func.func private @fft_1(%arg0: tensor<4x6xcomplex<f32>>) -> tensor<4x6xcomplex<f32>> {
  %0 = stablehlo.fft %arg0, type = IFFT, length = [6] : (tensor<4x6xcomplex<f32>>) -> tensor<4x6xcomplex<f32>>
  return %0 : tensor<4x6xcomplex<f32>>
}
// -----
// random bits
func.func public @main(%arg0: tensor<4x6xi32>) -> (tensor<4xui32>, tensor<3x5xui32>) {
  %0 = stablehlo.slice %arg0 [0:1, 0:4] : (tensor<4x6xi32>) -> tensor<1x4xi32>
  %1 = stablehlo.reshape %0 : (tensor<1x4xi32>) -> tensor<4xi32>
  %2 = stablehlo.convert %1 : (tensor<4xi32>) -> tensor<4xui32>
  %3 = stablehlo.reshape %2 : (tensor<4xui32>) -> tensor<2x2xui32>
  %4 = stablehlo.bitcast_convert %3 : (tensor<2x2xui32>) -> tensor<2xui64>
  %output_state, %output = stablehlo.rng_bit_generator %4, algorithm = DEFAULT : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3x5xui32>)
  %5 = stablehlo.bitcast_convert %output_state : (tensor<2xui64>) -> tensor<2x2xui32>
  %6 = stablehlo.reshape %5 : (tensor<2x2xui32>) -> tensor<4xui32>
  return %6, %output : tensor<4xui32>, tensor<3x5xui32>
}
// -----
// triangular matrices
func.func @main(%arg0: tensor<2x3x3xf64>, %arg1: tensor<2x3x3xf64>) -> (tensor<2x3x3xf64>, tensor<2x3x3xf64>) {
  %0 = stablehlo.dot_general %arg0, %arg0, batching_dims = [0] x [0], contracting_dims = [2] x [2] : (tensor<2x3x3xf64>, tensor<2x3x3xf64>) -> tensor<2x3x3xf64>
  %1 = stablehlo.cholesky %0, lower = false : tensor<2x3x3xf64>
  %2 = "stablehlo.triangular_solve"(%1, %arg1) <{left_side = true, lower = false, unit_diagonal = false, transpose_a = #stablehlo<transpose TRANSPOSE>}> : (tensor<2x3x3xf64>, tensor<2x3x3xf64>) -> tensor<2x3x3xf64>
  %3 = "stablehlo.triangular_solve"(%arg0, %arg1) <{left_side = false, lower = true, unit_diagonal = true, transpose_a = #stablehlo<transpose ADJOINT>}> : (tensor<2x3x3xf64>, tensor<2x3x3xf64>) -> tensor<2x3x3xf64>
  return %2, %3 : tensor<2x3x3xf64>, tensor<2x3x3xf64>
}
// -----
// batch norms
func.func @main(%arg0: tensor<2x4x3xf32>, %arg1: tensor<3xf32>, %arg2: tensor<3xf32>, %arg3: tensor<2x4x3xf32>) -> (tensor<2x4x3xf32>, tensor<2x4x3xf32>, tensor<2x4x3xf32>, tensor<3xf32>, tensor<3xf32>) {
  %0:3 = "stablehlo.batch_norm_training"(%arg0, %arg1, %arg2) <{epsilon = 0.01 : f32, feature_index = 2 : i64}> : (tensor<2x4x3xf32>, tensor<3xf32>, tensor<3xf32>) -> (tensor<2x4x3xf32>, tensor<3xf32>, tensor<3xf32>)
  %1 = "stablehlo.batch_norm_inference"(%arg3, %arg1, %arg2, %0#1, %0#2) <{epsilon = 0.01 : f32, feature_index = 2 : i64}> : (tensor<2x4x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<2x4x3xf32>
  %2:3 = "stablehlo.batch_norm_grad"(%arg0, %arg1, %0#1, %0#2, %arg3) <{epsilon = 0.01 : f32, feature_index = 2 : i64}> : (tensor<2x4x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<2x4x3xf32>) -> (tensor<2x4x3xf32>, tensor<3xf32>, tensor<3xf32>)
  return %0#0, %1, %2#0, %2#1, %2#2 : tensor<2x4x3xf32>, tensor<2x4x3xf32>, tensor<2x4x3xf32>, tensor<3xf32>, tensor<3xf32>
}
// -----
// tuples, maps and an index that no branch has
func.func @main(%arg0: tensor<4xf32>, %arg1: tensor<i32>, %arg2: tensor<i1>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = stablehlo.tuple %arg0, %arg1 : tuple<tensor<4xf32>, tensor<i32>>
  %1 = stablehlo.get_tuple_element %0[0] : (tuple<tensor<4xf32>, tensor<i32>>) -> tensor<4xf32>
  %2 = "stablehlo.if"(%arg2) ({
    %3 = "stablehlo.map"(%1, %arg0) <{dimensions = array<i64: 0>}> ({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      %4 = stablehlo.multiply %a, %b : tensor<f32>
      stablehlo.return %4 : tensor<f32>
    }) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    stablehlo.return %3 : tensor<4xf32>
  }, {
    stablehlo.return %1 : tensor<4xf32>
  }) : (tensor<i1>) -> tensor<4xf32>
  %negative = stablehlo.constant dense<-1> : tensor<i32>
  %5 = "stablehlo.case"(%negative) ({
    stablehlo.return %1 : tensor<4xf32>
  }, {
    %6 = stablehlo.composite "my.negate" %1 {decomposition = @negate} : (tensor<4xf32>) -> tensor<4xf32>
    stablehlo.return %6 : tensor<4xf32>
  }) : (tensor<i32>) -> tensor<4xf32>
  return %2, %5 : tensor<4xf32>, tensor<4xf32>
}
func.func private @negate(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.negate %x : tensor<4xf32>
  return %0 : tensor<4xf32>
}
// -----
// older and rarer ops
func.func @main(%arg0: tensor<2x3xf32>, %arg1: tensor<3xf32>, %arg2: tensor<9xi32>, %arg3: tensor<9xi32>) -> (tensor<4x2xf32>, tensor<2x3xf32>, tensor<9xi32>, tensor<1x2x2xf32>) {
  %0 = stablehlo.dot %arg0, %arg1 : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2xf32>
  %1 = stablehlo.broadcast %0, sizes = [4] : (tensor<2xf32>) -> tensor<4x2xf32>
  %2 = chlo.broadcast_subtract %arg0, %arg1 {broadcast_dimensions = array<i64: 1>} : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  %3 = stablehlo.power %arg2, %arg3 : tensor<9xi32>
  %4 = stablehlo.reshape %arg0 : (tensor<2x3xf32>) -> tensor<1x2x3xf32>
  %5 = stablehlo.reshape %arg1 : (tensor<3xf32>) -> tensor<1x1x3xf32>
  %6 = stablehlo.convolution(%4, %5) dim_numbers = [f, b, 0]x[o, i, 0]->[f, b, 0], window = {pad = [[1, 0]], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x2x3xf32>, tensor<1x1x3xf32>) -> tensor<1x2x2xf32>
  return %1, %2, %3, %6 : tensor<4x2xf32>, tensor<2x3xf32>, tensor<9xi32>, tensor<1x2x2xf32>
}
// -----
// functions of complex numbers
!c = tensor<4x3xcomplex<f32>>
!all = tensor<28x3xcomplex<f32>>
func.func @main(%arg0: tensor<4x3xf32>, %arg1: tensor<4x3xf32>) -> (tensor<28x3xf32>, tensor<28x3xf32>) {
  %z = stablehlo.complex %arg0, %arg1 : !c
  %0 = stablehlo.sqrt %z : !c
  %1 = stablehlo.rsqrt %z : !c
  %2 = stablehlo.sine %z : !c
  %3 = stablehlo.cosine %z : !c
  %4 = stablehlo.tanh %z : !c
  %5 = stablehlo.sign %z : !c
  %6 = stablehlo.power %z, %0 : !c
  %all = stablehlo.concatenate %0, %1, %2, %3, %4, %5, %6, dim = 0 : (!c, !c, !c, !c, !c, !c, !c) -> !all
  %real = stablehlo.real %all : (!all) -> tensor<28x3xf32>
  %imag = stablehlo.imag %all : (!all) -> tensor<28x3xf32>
  return %real, %imag : tensor<28x3xf32>, tensor<28x3xf32>
}
