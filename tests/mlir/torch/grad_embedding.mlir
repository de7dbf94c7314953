#map = affine_map<(d0, d1, d2) -> (d0, d1)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map2 = affine_map<(d0, d1) -> (d0, d1)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map4 = affine_map<(d0, d1, d2) -> ()>
module {
  func.func @main(%arg0: tensor<5x3xf32>, %arg1: tensor<2x4xi64>) -> tensor<5x3xf32> {
    %cst = arith.constant dense<0.000000e+00> : tensor<5x3xf32>
    %c-5_i64 = arith.constant -5 : i64
    %c5_i64 = arith.constant 5 : i64
    %c0_i64 = arith.constant 0 : i64
    %c4_i64 = arith.constant 4 : i64
    %c1_i64 = arith.constant 1 : i64
    %c-1_i64 = arith.constant -1 : i64
    %c5 = arith.constant 5 : index
    %true = arith.constant true
    %cst_0 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_1 = arith.constant dense<1.000000e+00> : tensor<2x4x3xf32>
    %cst_2 = arith.constant 2.000000e+00 : f32
    %0 = tensor.empty() : tensor<2x4x3xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg1 : tensor<2x4xi64>) outs(%0 : tensor<2x4x3xf32>) {
    ^bb0(%in: i64, %out: f32):
      %17 = arith.index_cast %in : i64 to index
      %18 = linalg.index 2 : index
      %19 = arith.cmpi slt, %17, %c5 : index
      cf.assert %19, "index must be smaller than dim size"
      %20 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %20, "index must be larger or equal to 0"
      %extracted = tensor.extract %arg0[%17, %18] : tensor<5x3xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x4x3xf32>
    %2 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%1 : tensor<2x4x3xf32>) outs(%0 : tensor<2x4x3xf32>) {
    ^bb0(%in: f32, %out: f32):
      %17 = math.fpowi %in, %c1_i64 : f32, i64
      linalg.yield %17 : f32
    } -> tensor<2x4x3xf32>
    %3 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%2 : tensor<2x4x3xf32>) outs(%0 : tensor<2x4x3xf32>) {
    ^bb0(%in: f32, %out: f32):
      %17 = arith.mulf %in, %cst_2 : f32
      linalg.yield %17 : f32
    } -> tensor<2x4x3xf32>
    %4 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst_1, %3 : tensor<2x4x3xf32>, tensor<2x4x3xf32>) outs(%0 : tensor<2x4x3xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %17 = arith.mulf %in, %in_6 : f32
      linalg.yield %17 : f32
    } -> tensor<2x4x3xf32>
    %5 = tensor.empty() : tensor<2x4xi1>
    %6 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%arg1 : tensor<2x4xi64>) outs(%5 : tensor<2x4xi1>) {
    ^bb0(%in: i64, %out: i1):
      %17 = arith.cmpi sge, %in, %c0_i64 : i64
      linalg.yield %17 : i1
    } -> tensor<2x4xi1>
    %7 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%arg1 : tensor<2x4xi64>) outs(%5 : tensor<2x4xi1>) {
    ^bb0(%in: i64, %out: i1):
      %17 = arith.cmpi slt, %in, %c5_i64 : i64
      linalg.yield %17 : i1
    } -> tensor<2x4xi1>
    %8 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%6, %7 : tensor<2x4xi1>, tensor<2x4xi1>) outs(%5 : tensor<2x4xi1>) {
    ^bb0(%in: i1, %in_6: i1, %out: i1):
      %17 = arith.andi %in, %in_6 : i1
      linalg.yield %17 : i1
    } -> tensor<2x4xi1>
    %9 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%arg1 : tensor<2x4xi64>) outs(%5 : tensor<2x4xi1>) {
    ^bb0(%in: i64, %out: i1):
      %17 = arith.cmpi ne, %in, %c-1_i64 : i64
      linalg.yield %17 : i1
    } -> tensor<2x4xi1>
    %10 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%8, %9 : tensor<2x4xi1>, tensor<2x4xi1>) outs(%5 : tensor<2x4xi1>) {
    ^bb0(%in: i1, %in_6: i1, %out: i1):
      %17 = arith.andi %in, %in_6 : i1
      linalg.yield %17 : i1
    } -> tensor<2x4xi1>
    %expanded = tensor.expand_shape %10 [[0], [1, 2]] output_shape [2, 4, 1] : tensor<2x4xi1> into tensor<2x4x1xi1>
    %11 = tensor.empty() : tensor<2x4xi64>
    %12 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%arg1 : tensor<2x4xi64>) outs(%11 : tensor<2x4xi64>) {
    ^bb0(%in: i64, %out: i64):
      %17 = arith.maxsi %in, %c-5_i64 : i64
      %18 = arith.minsi %17, %c4_i64 : i64
      linalg.yield %18 : i64
    } -> tensor<2x4xi64>
    %13 = tensor.empty() : tensor<2x4x1xi1>
    %14 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded : tensor<2x4x1xi1>) outs(%13 : tensor<2x4x1xi1>) {
    ^bb0(%in: i1, %out: i1):
      %17 = arith.xori %in, %true : i1
      linalg.yield %17 : i1
    } -> tensor<2x4x1xi1>
    %15 = linalg.generic {indexing_maps = [#map3, #map4, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%14, %cst_0, %4 : tensor<2x4x1xi1>, tensor<f32>, tensor<2x4x3xf32>) outs(%0 : tensor<2x4x3xf32>) {
    ^bb0(%in: i1, %in_6: f32, %in_7: f32, %out: f32):
      %17 = arith.select %in, %in_6, %in_7 : f32
      linalg.yield %17 : f32
    } -> tensor<2x4x3xf32>
    %collapsed = tensor.collapse_shape %12 [[0, 1]] : tensor<2x4xi64> into tensor<8xi64>
    %expanded_3 = tensor.expand_shape %collapsed [[0, 1]] output_shape [8, 1] : tensor<8xi64> into tensor<8x1xi64>
    %collapsed_4 = tensor.collapse_shape %15 [[0, 1], [2]] : tensor<2x4x3xf32> into tensor<8x3xf32>
    %expanded_5 = tensor.expand_shape %collapsed_4 [[0], [1, 2]] output_shape [8, 1, 3] : tensor<8x3xf32> into tensor<8x1x3xf32>
    %16 = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false) ins(%expanded_5, %expanded_3 : tensor<8x1x3xf32>, tensor<8x1xi64>) outs(%cst : tensor<5x3xf32>) {
    ^bb0(%arg2: f32, %arg3: f32):
      %17 = arith.addf %arg3, %arg2 : f32
      tm_tensor.yield %17 : f32
    } -> tensor<5x3xf32>
    return %16 : tensor<5x3xf32>
  }
}
