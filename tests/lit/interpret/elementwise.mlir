// RUN: netwright run %s --backend reference | filecheck %s
// RUN: netwright-opt %s -p lower | netwright run - | filecheck %s
// RUN: netwright-opt %s -p lower-to-loops | netwright run - | filecheck %s

func.func @main() -> (
    tensor<4xi32> {nw.name = "quotient"},
    tensor<4xi32> {nw.name = "remainder"},
    tensor<2xui8> {nw.name = "wrapped"},
    tensor<2xui8> {nw.name = "unsigned_quotient"},
    tensor<2xi1> {nw.name = "less"},
    tensor<2xui8> {nw.name = "inverted"},
    tensor<4xi8> {nw.name = "truncated"},
    tensor<4xi1> {nw.name = "nonzero"},
    tensor<4xf32> {nw.name = "shifted"},
    tensor<3xf32> {nw.name = "larger"},
    tensor<3xi1> {nw.name = "reflexive"},
    tensor<3xf64> {nw.name = "gelu"},
    tensor<3xf64> {nw.name = "approximate"},
    tensor<3xf32> {nw.name = "sigmoid"}) {
  %a = nn.constant [7, -7, 7, -7] : tensor<4xi32>
  %b = nn.constant [2, 2, -2, -2] : tensor<4xi32>
  %quotient = nn.div %a, %b
  // CHECK-LABEL: quotient: int32[4]
  // CHECK-NEXT: [ 3, -3, -3,  3]
  %remainder = nn.rem %a, %b
  // CHECK-LABEL: remainder: int32[4]
  // CHECK-NEXT: [ 1, -1,  1, -1]

  %u = nn.constant [200, 100] : tensor<2xui8>
  %v = nn.constant [3, 200] : tensor<2xui8>
  %wrapped = nn.add %u, %v
  // CHECK-LABEL: wrapped: uint8[2]
  // CHECK-NEXT: [203,  44]
  %unsigned_quotient = nn.div %u, %v
  // CHECK-LABEL: unsigned_quotient: uint8[2]
  // CHECK-NEXT: [66,  0]
  %less = nn.less %u, %v
  // CHECK-LABEL: less: bool[2]
  // CHECK-NEXT: [False,  True]
  %inverted = nn.not %u
  // CHECK-LABEL: inverted: uint8[2]
  // CHECK-NEXT: [ 55, 155]

  %f = nn.constant [-2.75, -0.0, 0.5, 3.5] : tensor<4xf32>
  %truncated = nn.cast %f {to = i8}
  // CHECK-LABEL: truncated: int8[4]
  // CHECK-NEXT: [-2,  0,  0,  3]
  %nonzero = nn.cast %f {to = i1}
  // CHECK-LABEL: nonzero: bool[4]
  // CHECK-NEXT: [ True, False,  True,  True]
  %low = nn.constant -1.0 : tensor<f32>
  %high = nn.constant 2.0 : tensor<f32>
  %clipped = nn.clip %f, %low, %high
  %shifted = nn.add %clipped, %high
  // CHECK-LABEL: shifted: float32[4]
  // CHECK-NEXT: [1. , 2. , 2.5, 4. ]

  %n = nn.constant [nan, 3.0, -inf] : tensor<3xf32>
  %larger = nn.max %high, %n
  // CHECK-LABEL: larger: float32[3]
  // CHECK-NEXT: [nan,  3.,  2.]
  %reflexive = nn.equal %n, %n
  // CHECK-LABEL: reflexive: bool[3]
  // CHECK-NEXT: [False,  True,  True]

  %x = nn.constant [-1.0, 0.0, 2.0] : tensor<3xf64>
  %gelu = nn.gelu %x
  // CHECK-LABEL: gelu: float64[3]
  // CHECK-NEXT: [-0.158655,  0.      ,  1.9545  ]
  %approximate = nn.gelu %x {approximate = "tanh"}
  // CHECK-LABEL: approximate: float64[3]
  // CHECK-NEXT: [-0.158808,  0.      ,  1.954598]
  %far = nn.constant [-1000.0, 0.0, 1000.0] : tensor<3xf32>
  %sigmoid = nn.sigmoid %far
  // CHECK-LABEL: sigmoid: float32[3]
  // CHECK-NEXT: [0. , 0.5, 1. ]
  return %quotient, %remainder, %wrapped, %unsigned_quotient, %less, %inverted, %truncated, %nonzero, %shifted, %larger, %reflexive, %gelu, %approximate, %sigmoid
    : tensor<4xi32>, tensor<4xi32>, tensor<2xui8>, tensor<2xui8>, tensor<2xi1>, tensor<2xui8>, tensor<4xi8>, tensor<4xi1>, tensor<4xf32>, tensor<3xf32>, tensor<3xi1>, tensor<3xf64>, tensor<3xf64>, tensor<3xf32>
}
