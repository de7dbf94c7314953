// RUN: netwright-opt %s -p carry-in-place | filecheck %s
// RUN: %check-numbers %s carry-in-place

#id = affine_map<(i) -> (i)>

// CHECK-LABEL: @copies_the_next_value_back(
// CHECK: %[[STATE:.*]] = memref.alloc
// CHECK: scf.for %i = %c0 to %c3 step %c1 {
// CHECK: ins(%[[STATE]] :
// CHECK: linalg.copy ins(%next : memref<4xf32>) outs(%[[STATE]] :
// CHECK: return %[[STATE]]
func.func @copies_the_next_value_back(%x: memref<4xf32>) -> memref<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %first = memref.alloc() : memref<4xf32>
  linalg.copy ins(%x : memref<4xf32>) outs(%first : memref<4xf32>)
  %last = "scf.for"(%c0, %c3, %c1, %first) ({
  ^bb0(%i: index, %state: memref<4xf32>):
    %next = memref.alloc() : memref<4xf32>
    linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%state : memref<4xf32>) outs(%next : memref<4xf32>) attrs = {nw.place = "x86"} {
    ^bb1(%a: f32, %b: f32):
      %sum = arith.addf %a, %a : f32
      linalg.yield %sum : f32
    }
    scf.yield %next : memref<4xf32>
  }) {nw.fixed_sizes} : (index, index, index, memref<4xf32>) -> memref<4xf32>
  return %last : memref<4xf32>
}

// Nothing says that this loop may write its first value, which is an input.
// CHECK-LABEL: @keeps_a_loop_from_elsewhere(
// CHECK: iter_args
func.func @keeps_a_loop_from_elsewhere(%x: memref<4xf32>) -> memref<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%state = %x) -> (memref<4xf32>) {
    %next = memref.alloc() : memref<4xf32>
    linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%state : memref<4xf32>) outs(%next : memref<4xf32>) attrs = {nw.place = "x86"} {
    ^bb1(%a: f32, %b: f32):
      %sum = arith.addf %a, %a : f32
      linalg.yield %sum : f32
    }
    scf.yield %next : memref<4xf32>
  }
  return %last : memref<4xf32>
}
