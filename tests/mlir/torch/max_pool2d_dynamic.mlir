module {
  func.func @main(%arg0: tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32> {
    %cst = arith.constant 0xFF800000 : f32
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c1_i64 = arith.constant 1 : i64
    %c2_i64 = arith.constant 2 : i64
    %c3 = arith.constant 3 : index
    %c2 = arith.constant 2 : index
    %c-1_i64 = arith.constant -1 : i64
    %padded = tensor.pad %arg0 low[0, 0, 1, 1] high[0, 0, 3, 3] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<?x?x?x?xf32> to tensor<?x?x?x?xf32>
    %dim = tensor.dim %arg0, %c0 : tensor<?x?x?x?xf32>
    %dim_0 = tensor.dim %arg0, %c1 : tensor<?x?x?x?xf32>
    %dim_1 = tensor.dim %arg0, %c3 : tensor<?x?x?x?xf32>
    %0 = arith.index_cast %dim_1 : index to i64
    %1 = arith.addi %0, %c-1_i64 : i64
    %2 = arith.ceildivsi %1, %c2_i64 : i64
    %3 = arith.addi %2, %c1_i64 : i64
    %4 = arith.muli %2, %c2_i64 : i64
    %5 = arith.addi %0, %c1_i64 : i64
    %6 = arith.cmpi uge, %4, %5 : i64
    %7 = arith.select %6, %2, %3 : i64
    %8 = arith.index_cast %7 : i64 to index
    %dim_2 = tensor.dim %arg0, %c2 : tensor<?x?x?x?xf32>
    %9 = arith.index_cast %dim_2 : index to i64
    %10 = arith.addi %9, %c-1_i64 : i64
    %11 = arith.ceildivsi %10, %c2_i64 : i64
    %12 = arith.addi %11, %c1_i64 : i64
    %13 = arith.muli %11, %c2_i64 : i64
    %14 = arith.addi %9, %c1_i64 : i64
    %15 = arith.cmpi uge, %13, %14 : i64
    %16 = arith.select %15, %11, %12 : i64
    %17 = arith.index_cast %16 : i64 to index
    %18 = tensor.empty(%dim, %dim_0, %17, %8) : tensor<?x?x?x?xf32>
    %19 = linalg.fill ins(%cst : f32) outs(%18 : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
    %20 = tensor.empty() : tensor<3x3xf32>
    %21 = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%padded, %20 : tensor<?x?x?x?xf32>, tensor<3x3xf32>) outs(%19 : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
    return %21 : tensor<?x?x?x?xf32>
  }
}
