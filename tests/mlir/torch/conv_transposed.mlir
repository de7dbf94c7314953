#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
module {
  func.func @main(%arg0: tensor<2x3x4x5xf32>) -> tensor<2x2x8x10xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant dense_resource<torch_tensor_3_2_3_3_torch.float32> : tensor<3x2x3x3xf32>
    %cst_1 = arith.constant dense_resource<torch_tensor_2_torch.float32> : tensor<2xf32>
    %c2 = arith.constant 2 : index
    %0 = tensor.empty() : tensor<2x3x3x3xf32>
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<2x3x3x3xf32>) -> tensor<2x3x3x3xf32>
    %2 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%1 : tensor<2x3x3x3xf32>) {
    ^bb0(%out: f32):
      %7 = linalg.index 0 : index
      %8 = linalg.index 1 : index
      %9 = linalg.index 2 : index
      %10 = linalg.index 3 : index
      %11 = arith.subi %c2, %9 : index
      %12 = arith.subi %c2, %10 : index
      %extracted = tensor.extract %cst_0[%8, %7, %11, %12] : tensor<3x2x3x3xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x3x3x3xf32>
    %3 = tensor.empty() : tensor<2x3x10x12xf32>
    %4 = linalg.fill ins(%cst : f32) outs(%3 : tensor<2x3x10x12xf32>) -> tensor<2x3x10x12xf32>
    %inserted_slice = tensor.insert_slice %arg0 into %4[0, 0, 1, 1] [2, 3, 4, 5] [1, 1, 2, 2] : tensor<2x3x4x5xf32> into tensor<2x3x10x12xf32>
    %5 = tensor.empty() : tensor<2x2x8x10xf32>
    %broadcasted = linalg.broadcast ins(%cst_1 : tensor<2xf32>) outs(%5 : tensor<2x2x8x10xf32>) dimensions = [0, 2, 3] 
    %6 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%inserted_slice, %2 : tensor<2x3x10x12xf32>, tensor<2x3x3x3xf32>) outs(%broadcasted : tensor<2x2x8x10xf32>) -> tensor<2x2x8x10xf32>
    return %6 : tensor<2x2x8x10xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_3_2_3_3_torch.float32: "0x04000000C9BAF03D090F673ED62E5A3EFB98283E45F314BEC489573EA483C43D11992B3D68EB0BBE673B00BEA510793DB732ABBCBF5E88BD623C38BEA5B84D3E2871953DA5B5FD3CA769B53C8BE0013E158D11BE02361ABC3B09553E94DC15BDFAA74EBEE5FB0FBE7BA2153E7835FE3D1397263E289AAABDEB70E0BD596155BE9537853C98AE50BD1C00653EA377D9BDDE5D19BE8FC2C33DAD1FB0BDA543B3BCFCC6703E618A163E5C8F70BEAE3E3A3CB110F33BD50C6C3EB9AA50BEDF94143EC0FE6CBE2A446DBE2972F7BD17D866BEC8916DBCC8E7423E1DEB85BD",
      torch_tensor_2_torch.float32: "0x04000000A70937BEA31CA6BC"
    }
  }
#-}
