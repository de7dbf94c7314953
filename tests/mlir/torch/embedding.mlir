#map = affine_map<(d0, d1, d2) -> (d0, d1)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
module {
  func.func @main(%arg0: tensor<2x3xi64>) -> tensor<2x3x4xf32> {
    %c9 = arith.constant 9 : index
    %c0_i64 = arith.constant 0 : i64
    %cst = arith.constant dense_resource<torch_tensor_9_4_torch.float32> : tensor<9x4xf32>
    %0 = tensor.empty() : tensor<2x3x4xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0 : tensor<2x3xi64>) outs(%0 : tensor<2x3x4xf32>) {
    ^bb0(%in: i64, %out: f32):
      %2 = arith.index_cast %in : i64 to index
      %3 = linalg.index 2 : index
      %4 = arith.cmpi slt, %2, %c9 : index
      cf.assert %4, "index must be smaller than dim size"
      %5 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %5, "index must be larger or equal to 0"
      %extracted = tensor.extract %cst[%2, %3] : tensor<9x4xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x3x4xf32>
    return %1 : tensor<2x3x4xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_9_4_torch.float32: "0x04000000063C25C07E20C33F76A7BE3FEF667D3F6A50E1BD5B5DBABF5A7F2ABE8ADA62BFAAD6813ED2920C3F8133A6BF59A2293FBAB2243F19002EBD1349154071633EBC1D9415BF6B9537C0C4722EBFA15B8ABFF901A93FA347BDBFD181C5BEE03D35BFCD28A1BF083D493FACF120BFCB587D3F66EC2B40697C86BE27EF83BF02D0EC3ED09194BD8F14AA3CA7DB933F8EF46D3C"
    }
  }
#-}
