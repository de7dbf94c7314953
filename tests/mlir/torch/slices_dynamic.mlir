#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
module {
  func.func @main(%arg0: tensor<?x?x?xf32>) -> (tensor<?x?xf32>, tensor<?x?x?xf32>, tensor<?x?xf32>, tensor<?x?x?xf32>, tensor<?x?x?xf32>) {
    %c-2_i64 = arith.constant -2 : i64
    %c-1_i64 = arith.constant -1 : i64
    %c0_i64 = arith.constant 0 : i64
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c-1 = arith.constant -1 : index
    %c2 = arith.constant 2 : index
    %cst = arith.constant 0.000000e+00 : f32
    %c1_i64 = arith.constant 1 : i64
    %c-2 = arith.constant -2 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?x?x?xf32>
    %0 = arith.index_cast %dim : index to i64
    %1 = arith.minsi %0, %c1_i64 : i64
    %2 = arith.index_cast %1 : i64 to index
    %dim_0 = tensor.dim %arg0, %c1 : tensor<?x?x?xf32>
    %dim_1 = tensor.dim %arg0, %c2 : tensor<?x?x?xf32>
    %extracted_slice = tensor.extract_slice %arg0[%2, 0, 0] [1, %dim_0, %dim_1] [1, 1, 1] : tensor<?x?x?xf32> to tensor<1x?x?xf32>
    %collapsed = tensor.collapse_shape %extracted_slice [[0, 1], [2]] : tensor<1x?x?xf32> into tensor<?x?xf32>
    %3 = arith.index_cast %dim_0 : index to i64
    %4 = arith.minsi %3, %c1_i64 : i64
    %5 = arith.index_cast %4 : i64 to index
    %6 = arith.subi %dim_0, %5 : index
    %7 = arith.addi %6, %c1 : index
    %8 = arith.floordivsi %7, %c2 : index
    %9 = arith.maxsi %8, %c0 : index
    %extracted_slice_2 = tensor.extract_slice %arg0[0, %5, 0] [%dim, %9, %dim_1] [1, 2, 1] : tensor<?x?x?xf32> to tensor<?x?x?xf32>
    %10 = arith.index_cast %dim_1 : index to i64
    %11 = arith.addi %10, %c-1_i64 : i64
    %12 = arith.addi %11, %10 : i64
    %13 = arith.cmpi sge, %11, %c0_i64 : i64
    %14 = arith.select %13, %11, %12 : i64
    %15 = arith.maxsi %14, %c0_i64 : i64
    %16 = arith.minsi %15, %10 : i64
    %17 = arith.index_cast %16 : i64 to index
    %extracted_slice_3 = tensor.extract_slice %arg0[0, 0, %17] [%dim, %dim_0, 1] [1, 1, 1] : tensor<?x?x?xf32> to tensor<?x?x1xf32>
    %collapsed_4 = tensor.collapse_shape %extracted_slice_3 [[0], [1, 2]] : tensor<?x?x1xf32> into tensor<?x?xf32>
    %18 = arith.subi %dim, %c1 : index
    %19 = arith.subi %dim_1, %c1 : index
    %20 = tensor.empty(%dim, %dim_0, %dim_1) : tensor<?x?x?xf32>
    %21 = linalg.fill ins(%cst : f32) outs(%20 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    %22 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0 : tensor<?x?x?xf32>) outs(%21 : tensor<?x?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %37 = linalg.index 0 : index
      %38 = linalg.index 1 : index
      %39 = linalg.index 2 : index
      %40 = arith.subi %18, %37 : index
      %41 = arith.subi %19, %39 : index
      %extracted = tensor.extract %arg0[%40, %38, %41] : tensor<?x?x?xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x?x?xf32>
    %23 = arith.addi %3, %c-2_i64 : i64
    %24 = arith.maxsi %23, %c0_i64 : i64
    %25 = arith.minsi %24, %3 : i64
    %26 = arith.index_cast %25 : i64 to index
    %27 = arith.subi %dim_0, %26 : index
    %28 = arith.maxsi %27, %c0 : index
    %extracted_slice_5 = tensor.extract_slice %arg0[0, %26, 0] [%dim, %28, %dim_1] [1, 1, 1] : tensor<?x?x?xf32> to tensor<?x?x?xf32>
    %29 = arith.minsi %3, %c0_i64 : i64
    %30 = arith.index_cast %29 : i64 to index
    %31 = arith.addi %dim_0, %c-2 : index
    %32 = arith.cmpi slt, %31, %c0 : index
    %33 = arith.select %32, %c-1, %31 : index
    %34 = arith.minsi %33, %dim_0 : index
    %35 = arith.subi %34, %30 : index
    %36 = arith.maxsi %35, %c0 : index
    %extracted_slice_6 = tensor.extract_slice %arg0[0, %30, 0] [%dim, %36, %dim_1] [1, 1, 1] : tensor<?x?x?xf32> to tensor<?x?x?xf32>
    %concat = tensor.concat dim(1) %extracted_slice_5, %extracted_slice_6 : (tensor<?x?x?xf32>, tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    return %collapsed, %extracted_slice_2, %collapsed_4, %22, %concat : tensor<?x?xf32>, tensor<?x?x?xf32>, tensor<?x?xf32>, tensor<?x?x?xf32>, tensor<?x?x?xf32>
  }
}
