// RUN: netwright-opt %s -p promote-functions | filecheck %s
// RUN: %check-numbers %s promote-functions

#id = affine_map<(i, j) -> (i, j)>
!row = memref<1x8xf32, strided<[8, 1], offset: ?>>

func.func private @double(%x: !row, %y: !row) attributes {nw.cpu = "avx2"} {
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]} ins(%x : !row) outs(%y : !row) {
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %a : f32
    linalg.yield %sum : f32
  }
  return
}

// A check of sizes must fail in Python, where the model can be compiled again.
// CHECK-LABEL: @keeps_a_guard(
// CHECK-NOT: nw.cpu
func.func private @keeps_a_guard(%x: memref<4x8xf32>, %y: memref<4x8xf32>) {
  %true = arith.constant true
  cf.assert %true, "a guard"
  func.call @each_row(%x, %y) : (memref<4x8xf32>, memref<4x8xf32>) -> ()
  return
}

// CHECK-LABEL: @main(
func.func @main(%x: memref<4x8xf32>) -> memref<4x8xf32> {
  %y = memref.alloc() : memref<4x8xf32>
  func.call @keeps_a_guard(%x, %y) : (memref<4x8xf32>, memref<4x8xf32>) -> ()
  return %y : memref<4x8xf32>
}

// CHECK-LABEL: func.func private @each_row(
// CHECK-SAME: attributes {nw.cpu = "avx2"}
func.func private @each_row(%x: memref<4x8xf32>, %y: memref<4x8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  "scf.parallel"(%c0, %c4, %c1) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> ({
  ^bb0(%i: index):
    %scratch = memref.alloca() : memref<4x8xf32>
    %from = memref.subview %x[%i, 0] [1, 8] [1, 1] : memref<4x8xf32> to !row
    %between = memref.subview %scratch[%i, 0] [1, 8] [1, 1] : memref<4x8xf32> to !row
    %to = memref.subview %y[%i, 0] [1, 8] [1, 1] : memref<4x8xf32> to !row
    func.call @double(%from, %between) : (!row, !row) -> ()
    func.call @double(%between, %to) : (!row, !row) -> ()
    scf.reduce
  }) : (index, index, index) -> ()
  return
}
