// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @dft(
func.func @dft(%x: tensor<3x?x1xf32, #nn.sizes<L>>) {
  // CHECK-NEXT: %y = nn.dft %x {axis = 1, inverse = true} : tensor<3x?x2xf32, #nn.sizes<L>>
  %y = nn.dft %x {axis = 1, inverse = true}
  return
}

// CHECK-LABEL: @roi_align(
func.func @roi_align(%x: tensor<2x3x8x8xf32>, %boxes: tensor<?x4xf32, #nn.sizes<R>>, %i: tensor<?xi64, #nn.sizes<R>>) {
  // CHECK-NEXT: %y = nn.roi_align %x, %boxes, %i {kind = "avg", bins = [2, 5]} : tensor<?x3x2x5xf32, #nn.sizes<R>>
  %y = nn.roi_align %x, %boxes, %i {kind = "avg", bins = [2, 5]}
  return
}
