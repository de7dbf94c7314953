module {
  func.func @main(%arg0: tensor<2x4x6x6xf32>) -> tensor<2x6x4x4xf32> {
    %cst = arith.constant dense_resource<torch_tensor_6_2_3_3_torch.float32> : tensor<6x2x3x3xf32>
    %cst_0 = arith.constant dense_resource<torch_tensor_6_torch.float32> : tensor<6xf32>
    %0 = tensor.empty() : tensor<2x6x4x4xf32>
    %broadcasted = linalg.broadcast ins(%cst_0 : tensor<6xf32>) outs(%0 : tensor<2x6x4x4xf32>) dimensions = [0, 2, 3] 
    %expanded = tensor.expand_shape %arg0 [[0], [1, 2], [3], [4]] output_shape [2, 2, 2, 6, 6] : tensor<2x4x6x6xf32> into tensor<2x2x2x6x6xf32>
    %expanded_1 = tensor.expand_shape %cst [[0, 1], [2], [3], [4]] output_shape [2, 3, 2, 3, 3] : tensor<6x2x3x3xf32> into tensor<2x3x2x3x3xf32>
    %expanded_2 = tensor.expand_shape %broadcasted [[0], [1, 2], [3], [4]] output_shape [2, 2, 3, 4, 4] : tensor<2x6x4x4xf32> into tensor<2x2x3x4x4xf32>
    %1 = linalg.conv_2d_ngchw_gfchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%expanded, %expanded_1 : tensor<2x2x2x6x6xf32>, tensor<2x3x2x3x3xf32>) outs(%expanded_2 : tensor<2x2x3x4x4xf32>) -> tensor<2x2x3x4x4xf32>
    %collapsed = tensor.collapse_shape %1 [[0], [1, 2], [3], [4]] : tensor<2x2x3x4x4xf32> into tensor<2x6x4x4xf32>
    return %collapsed : tensor<2x6x4x4xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_6_2_3_3_torch.float32: "0x04000000F6F2EBBD210A82BD0259C3BD7EF6D43DE795C1BDD3D1A33DEAF0893C3DC040BEA2B817BE225A27BE1DF1FC3D2531513D0733C2BB15B70FBEF1236FBED1D3AABDEEB838BE371270BEE03266BE89A71DBE90A26ABEC779963DB39EB43D7591C23D924570BE273F153E96393C3D15D5F63D28486DBDEFCEE73D9BE864BED76AA43D97633F3E06EBCA3D1A8263BEA58287BD97C8EFBC0BECFC3D5FA9B6BD06DB0A3D6A75A9BD225E19BDFABE99BBA6970ABE9A8627BE3B40473E2DCA4A3EA7D3E9BBB8E9503EE5FC393E140718BEFCCFBFBDDBC625BE46119C3D0054C33BA96504BD7F33333E28AEBCBDFA1704BE91932BBEA492F5BDFCA0683E6BB1EABD4ED284BD6B91D93D2B5F39BEB87E12BE6EA4313EA924B9BD6C7CFABD27D0F9BC309109BDDC6F303D8AF9B03D59193ABE83565B3E147965BE447DA33DB73388BD8BD9CBBDB3C5613E249668BEEEDE833CC2A81A3E0CC6573E760C4CBE99A3E83CBDCB6E3E136B6CBE4CCF6B3D863A17BECCB91C3D67545ABEC07FED3DF12B56BD1F3F103EDA4868BBEA9C09BD49646ABD94FF5CBE340ACDBD0740003C04BA3ABE27D1533EC3F81CBE2D10BCBD521B01BD198443BE",
      torch_tensor_6_torch.float32: "0x040000008E16F4BA1E73E8BDE9064ABE1972BD3B23AC553EF2BC6D3D"
    }
  }
#-}
