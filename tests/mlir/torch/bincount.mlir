#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0) -> ()>
module {
  func.func @main(%arg0: tensor<9xi64>) -> tensor<?xi64> {
    %c1_i64 = arith.constant 1 : i64
    %c0_i64 = arith.constant 0 : i64
    %c-9223372036854775808_i64 = arith.constant -9223372036854775808 : i64
    %0 = tensor.empty() : tensor<i64>
    %1 = linalg.fill ins(%c-9223372036854775808_i64 : i64) outs(%0 : tensor<i64>) -> tensor<i64>
    %2 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["reduction"]} ins(%arg0 : tensor<9xi64>) outs(%1 : tensor<i64>) {
    ^bb0(%in: i64, %out: i64):
      %10 = arith.maxsi %in, %out : i64
      linalg.yield %10 : i64
    } -> tensor<i64>
    %extracted = tensor.extract %2[] : tensor<i64>
    %expanded = tensor.expand_shape %arg0 [[0, 1]] output_shape [9, 1] : tensor<9xi64> into tensor<9x1xi64>
    %3 = tensor.empty() : tensor<9xi64>
    %4 = arith.addi %extracted, %c1_i64 : i64
    %5 = arith.maxsi %4, %c0_i64 : i64
    %6 = arith.index_cast %5 : i64 to index
    %7 = tensor.empty(%6) : tensor<?xi64>
    %8 = linalg.fill ins(%c0_i64 : i64) outs(%7 : tensor<?xi64>) -> tensor<?xi64>
    %9 = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false) ins(%3, %expanded : tensor<9xi64>, tensor<9x1xi64>) outs(%8 : tensor<?xi64>) {
    ^bb0(%arg1: i64, %arg2: i64):
      %10 = arith.addi %arg2, %c1_i64 : i64
      tm_tensor.yield %10 : i64
    } -> tensor<?xi64>
    return %9 : tensor<?xi64>
  }
}
