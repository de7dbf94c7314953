// RUN: netwright-opt %s --load %S/Inputs/canonical.py --canonicalize | filecheck %s
// RUN: netwright-opt -drop-identities %s -load=%S/Inputs/canonical.py | filecheck %s --check-prefix=FLAG

// CHECK: @main
// CHECK-NEXT: %c = "k.flip"(%x)
// CHECK-NEXT: return %c
// FLAG-NOT: k.id
// FLAG: "k.flip"(%x)
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = "k.id"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %a = "k.flip"(%y) : (tensor<4xf32>) -> tensor<4xf32>
  %b = "k.flip"(%a) : (tensor<4xf32>) -> tensor<4xf32>
  %c = "k.flip"(%b) : (tensor<4xf32>) -> tensor<4xf32>
  return %c : tensor<4xf32>
}
