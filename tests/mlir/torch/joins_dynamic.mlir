#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<()[s0, s1] -> (s0 + s1)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
module {
  func.func @main(%arg0: tensor<?x?xf32>) -> (tensor<?x?xf32>, tensor<2x?x?xf32>, tensor<?x?xf32>, tensor<?xf32>) {
    %c2_i64 = arith.constant 2 : i64
    %c1_i64 = arith.constant 1 : i64
    %c0_i64 = arith.constant 0 : i64
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %cst = arith.constant 2.000000e+00 : f32
    %c3_i64 = arith.constant 3 : i64
    %c6_i64 = arith.constant 6 : i64
    %dim = tensor.dim %arg0, %c0 : tensor<?x?xf32>
    %0 = arith.index_cast %dim : index to i64
    %dim_0 = tensor.dim %arg0, %c1 : tensor<?x?xf32>
    %1 = arith.index_cast %dim_0 : index to i64
    %2 = tensor.empty(%dim, %dim_0) : tensor<?x?xf32>
    %3 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg0 : tensor<?x?xf32>) outs(%2 : tensor<?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %44 = arith.mulf %in, %cst : f32
      linalg.yield %44 : f32
    } -> tensor<?x?xf32>
    %concat = tensor.concat dim(1) %arg0, %3 : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg0 : tensor<?x?xf32>) outs(%2 : tensor<?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %44 = arith.negf %in : f32
      linalg.yield %44 : f32
    } -> tensor<?x?xf32>
    %concat_1 = tensor.concat dim(0) %arg0, %4 : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    %5 = arith.muli %0, %c2_i64 : i64
    %6 = arith.cmpi slt, %0, %c0_i64 : i64
    %7 = arith.select %6, %c2_i64, %5 : i64
    %8 = arith.extui %6 : i1 to i64
    %9 = arith.muli %7, %1 : i64
    %10 = arith.addi %8, %c1_i64 : i64
    %11 = arith.cmpi slt, %1, %c0_i64 : i64
    %12 = arith.select %11, %7, %9 : i64
    %13 = arith.select %11, %10, %8 : i64
    %14 = arith.cmpi sle, %13, %c1_i64 : i64
    cf.assert %14, "must have at most one inferred (negative) dimension"
    %dim_2 = tensor.dim %4, %c0 : tensor<?x?xf32>
    %15 = affine.apply #map1()[%dim, %dim_2]
    %16 = arith.index_cast %15 : index to i64
    %17 = arith.muli %16, %1 : i64
    %18 = arith.divsi %17, %12 : i64
    %19 = arith.select %6, %18, %0 : i64
    %20 = arith.select %11, %18, %1 : i64
    %from_elements = tensor.from_elements %c2_i64, %19, %20 : tensor<3xi64>
    %reshape = tensor.reshape %concat_1(%from_elements) : (tensor<?x?xf32>, tensor<3xi64>) -> tensor<2x?x?xf32>
    %expanded = tensor.expand_shape %arg0 [[0, 1], [2, 3]] output_shape [1, %dim, 1, %dim_0] : tensor<?x?xf32> into tensor<1x?x1x?xf32>
    %21 = arith.cmpi sge, %0, %c0_i64 : i64
    cf.assert %21, "unimplemented: dynamic negative broadcast sizes"
    %22 = arith.cmpi sge, %1, %c0_i64 : i64
    cf.assert %22, "unimplemented: dynamic negative broadcast sizes"
    %23 = tensor.empty(%dim, %dim_0) : tensor<2x?x3x?xf32>
    %24 = linalg.generic {indexing_maps = [#map2], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%23 : tensor<2x?x3x?xf32>) {
    ^bb0(%out: f32):
      %44 = linalg.index 1 : index
      %45 = linalg.index 3 : index
      %46 = arith.cmpi eq, %dim, %c1 : index
      %47 = arith.select %46, %c0, %44 : index
      %48 = arith.cmpi eq, %dim_0, %c1 : index
      %49 = arith.select %48, %c0, %45 : index
      %extracted = tensor.extract %expanded[%c0, %47, %c0, %49] : tensor<1x?x1x?xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x?x3x?xf32>
    %25 = arith.muli %1, %c3_i64 : i64
    %26 = arith.cmpi slt, %1, %c0_i64 : i64
    %27 = arith.select %26, %c3_i64, %25 : i64
    %28 = arith.select %26, %c2_i64, %c1_i64 : i64
    %29 = arith.cmpi sle, %28, %c1_i64 : i64
    cf.assert %29, "must have at most one inferred (negative) dimension"
    %30 = arith.muli %0, %c6_i64 : i64
    %31 = arith.muli %30, %1 : i64
    %32 = arith.divsi %31, %27 : i64
    %33 = arith.select %26, %32, %1 : i64
    %34 = arith.cmpi slt, %32, %c0_i64 : i64
    %35 = arith.select %34, %c1_i64, %32 : i64
    %36 = arith.extui %34 : i1 to i64
    %37 = arith.addi %36, %c1_i64 : i64
    %38 = arith.cmpi sle, %37, %c1_i64 : i64
    cf.assert %38, "must have at most one inferred (negative) dimension"
    %39 = arith.muli %32, %c3_i64 : i64
    %40 = arith.muli %39, %33 : i64
    %41 = arith.divsi %40, %35 : i64
    %42 = arith.select %34, %41, %32 : i64
    %from_elements_3 = tensor.from_elements %42, %41 : tensor<2xi64>
    %reshape_4 = tensor.reshape %24(%from_elements_3) : (tensor<2x?x3x?xf32>, tensor<2xi64>) -> tensor<?x?xf32>
    %43 = tensor.empty(%dim_0, %dim) : tensor<?x?xf32>
    %transposed = linalg.transpose ins(%arg0 : tensor<?x?xf32>) outs(%43 : tensor<?x?xf32>) permutation = [1, 0] 
    %collapsed = tensor.collapse_shape %transposed [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
    return %concat, %reshape, %reshape_4, %collapsed : tensor<?x?xf32>, tensor<2x?x?xf32>, tensor<?x?xf32>, tensor<?xf32>
  }
}
