#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0) -> ()>
#map2 = affine_map<(d0, d1) -> (d0, d1)>
#map3 = affine_map<(d0, d1) -> (d0)>
#map4 = affine_map<(d0, d1) -> (d1)>
module {
  func.func @main(%arg0: tensor<4x6xi64>) -> (tensor<i64>, tensor<4xi64>, tensor<6xi64>, tensor<6xi64>) {
    %c0_i64 = arith.constant 0 : i64
    %c-9223372036854775808_i64 = arith.constant -9223372036854775808 : i64
    %c9223372036854775807_i64 = arith.constant 9223372036854775807 : i64
    %collapsed = tensor.collapse_shape %arg0 [[0, 1]] : tensor<4x6xi64> into tensor<24xi64>
    %0 = tensor.empty() : tensor<i64>
    %1 = linalg.fill ins(%c0_i64 : i64) outs(%0 : tensor<i64>) -> tensor<i64>
    %2 = linalg.fill ins(%c-9223372036854775808_i64 : i64) outs(%0 : tensor<i64>) -> tensor<i64>
    %3:2 = linalg.generic {indexing_maps = [#map, #map1, #map1], iterator_types = ["reduction"]} ins(%collapsed : tensor<24xi64>) outs(%2, %1 : tensor<i64>, tensor<i64>) {
    ^bb0(%in: i64, %out: i64, %out_0: i64):
      %12 = linalg.index 0 : index
      %13 = arith.index_cast %12 : index to i64
      %14 = arith.maxsi %in, %out : i64
      %15 = arith.cmpi sgt, %in, %out : i64
      %16 = arith.select %15, %13, %out_0 : i64
      linalg.yield %14, %16 : i64, i64
    } -> (tensor<i64>, tensor<i64>)
    %4 = tensor.empty() : tensor<4xi64>
    %5 = linalg.fill ins(%c0_i64 : i64) outs(%4 : tensor<4xi64>) -> tensor<4xi64>
    %6 = linalg.fill ins(%c9223372036854775807_i64 : i64) outs(%4 : tensor<4xi64>) -> tensor<4xi64>
    %7:2 = linalg.generic {indexing_maps = [#map2, #map3, #map3], iterator_types = ["parallel", "reduction"]} ins(%arg0 : tensor<4x6xi64>) outs(%6, %5 : tensor<4xi64>, tensor<4xi64>) {
    ^bb0(%in: i64, %out: i64, %out_0: i64):
      %12 = linalg.index 1 : index
      %13 = arith.index_cast %12 : index to i64
      %14 = arith.minsi %in, %out : i64
      %15 = arith.cmpi slt, %in, %out : i64
      %16 = arith.select %15, %13, %out_0 : i64
      linalg.yield %14, %16 : i64, i64
    } -> (tensor<4xi64>, tensor<4xi64>)
    %8 = tensor.empty() : tensor<6xi64>
    %9 = linalg.fill ins(%c0_i64 : i64) outs(%8 : tensor<6xi64>) -> tensor<6xi64>
    %10 = linalg.fill ins(%c-9223372036854775808_i64 : i64) outs(%8 : tensor<6xi64>) -> tensor<6xi64>
    %11:2 = linalg.generic {indexing_maps = [#map2, #map4, #map4], iterator_types = ["reduction", "parallel"]} ins(%arg0 : tensor<4x6xi64>) outs(%10, %9 : tensor<6xi64>, tensor<6xi64>) {
    ^bb0(%in: i64, %out: i64, %out_0: i64):
      %12 = linalg.index 0 : index
      %13 = arith.index_cast %12 : index to i64
      %14 = arith.maxsi %in, %out : i64
      %15 = arith.cmpi sgt, %in, %out : i64
      %16 = arith.select %15, %13, %out_0 : i64
      linalg.yield %14, %16 : i64, i64
    } -> (tensor<6xi64>, tensor<6xi64>)
    return %3#1, %7#1, %11#0, %11#1 : tensor<i64>, tensor<4xi64>, tensor<6xi64>, tensor<6xi64>
  }
}
