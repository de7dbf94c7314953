module {
  func.func @main(%arg0: tensor<1x2x4x5xf32>) -> tensor<1x2x6x8xf32> {
    %c = stablehlo.constant dense<[[2], [3], [4], [5]]> : tensor<4x1xi64>
    %c_0 = stablehlo.constant dense<[[1], [2], [3], [4], [5]]> : tensor<5x1xi64>
    %c_1 = stablehlo.constant dense<0> : tensor<1x1xi64>
    %c_2 = stablehlo.constant dense<[[6], [7]]> : tensor<2x1xi64>
    %c_3 = stablehlo.constant dense<[[0], [1]]> : tensor<2x1xi64>
    %0 = tensor.empty() : tensor<1x2x6x8xf32>
    %1 = stablehlo.slice %0 [0:1, 0:2, 0:6, 1:6] : (tensor<1x2x6x8xf32>) -> tensor<1x2x6x5xf32>
    %2 = "stablehlo.scatter"(%1, %c, %arg0) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1, 3], inserted_window_dims = [2], scatter_dims_to_operand_dims = [2], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      stablehlo.return %arg2 : tensor<f32>
    }) : (tensor<1x2x6x5xf32>, tensor<4x1xi64>, tensor<1x2x4x5xf32>) -> tensor<1x2x6x5xf32>
    %3 = "stablehlo.scatter"(%0, %c_0, %2) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1, 2], inserted_window_dims = [3], scatter_dims_to_operand_dims = [3], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      stablehlo.return %arg2 : tensor<f32>
    }) : (tensor<1x2x6x8xf32>, tensor<5x1xi64>, tensor<1x2x6x5xf32>) -> tensor<1x2x6x8xf32>
    %4 = stablehlo.slice %3 [0:1, 0:2, 0:6, 5:6] : (tensor<1x2x6x8xf32>) -> tensor<1x2x6x1xf32>
    %5 = "stablehlo.scatter"(%3, %c_1, %4) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1, 2], inserted_window_dims = [3], scatter_dims_to_operand_dims = [3], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      stablehlo.return %arg2 : tensor<f32>
    }) : (tensor<1x2x6x8xf32>, tensor<1x1xi64>, tensor<1x2x6x1xf32>) -> tensor<1x2x6x8xf32>
    %6 = stablehlo.slice %5 [0:1, 0:2, 0:6, 1:3] : (tensor<1x2x6x8xf32>) -> tensor<1x2x6x2xf32>
    %7 = "stablehlo.scatter"(%5, %c_2, %6) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1, 2], inserted_window_dims = [3], scatter_dims_to_operand_dims = [3], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      stablehlo.return %arg2 : tensor<f32>
    }) : (tensor<1x2x6x8xf32>, tensor<2x1xi64>, tensor<1x2x6x2xf32>) -> tensor<1x2x6x8xf32>
    %8 = stablehlo.slice %7 [0:1, 0:2, 4:6, 0:8] : (tensor<1x2x6x8xf32>) -> tensor<1x2x2x8xf32>
    %9 = "stablehlo.scatter"(%7, %c_3, %8) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1, 3], inserted_window_dims = [2], scatter_dims_to_operand_dims = [2], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      stablehlo.return %arg2 : tensor<f32>
    }) : (tensor<1x2x6x8xf32>, tensor<2x1xi64>, tensor<1x2x2x8xf32>) -> tensor<1x2x6x8xf32>
    return %9 : tensor<1x2x6x8xf32>
  }
}
