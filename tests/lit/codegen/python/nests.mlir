// Nests that no lowering makes.
// RUN: netwright run %s | filecheck %s
// RUN: netwright-opt %s -p convert-linalg-to-loops | netwright run - | filecheck %s

func.func @main(%v: memref<4xi32> {nw.weight = dense<[1, 2, 3, 4]> : tensor<4xi32>}, %m: memref<2x2xi32> {nw.weight = dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>})
    -> (memref<2x2xi32>, memref<4xi32>, memref<i32>, memref<i32>, memref<4xi32>) {
  %zero = arith.constant 0 : i32
  %ten = arith.constant 10 : i32

  // A product adds to what its output holds.
  // CHECK-LABEL: output0: int32[2, 2]
  // CHECK-NEXT{LITERAL}: [[17, 20],
  // CHECK-NEXT: [25, 32]]
  %product = memref.alloc() : memref<2x2xi32>
  linalg.fill ins(%ten : i32) outs(%product : memref<2x2xi32>)
  linalg.matmul ins(%m, %m : memref<2x2xi32>, memref<2x2xi32>) outs(%product : memref<2x2xi32>)

  // CHECK-LABEL: output1: int32[4]
  // CHECK-NEXT: [4, 3, 2, 1]
  %reversed = memref.alloc() : memref<4xi32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%v : memref<4xi32>) outs(%reversed : memref<4xi32>) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %in : i32
  }

  // CHECK-LABEL: output2: int32[]
  // CHECK-NEXT: 5
  %trace = memref.alloc() : memref<i32>
  linalg.fill ins(%zero : i32) outs(%trace : memref<i32>)
  linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%m : memref<2x2xi32>) outs(%trace : memref<i32>) {
  ^bb0(%in: i32, %out: i32):
    %sum = arith.addi %out, %in : i32
    linalg.yield %sum : i32
  }

  // Horner's rule depends on the order of the steps.
  // CHECK-LABEL: output3: int32[]
  // CHECK-NEXT: 1234
  %digits = memref.alloc() : memref<i32>
  linalg.fill ins(%zero : i32) outs(%digits : memref<i32>)
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%v : memref<4xi32>) outs(%digits : memref<i32>) {
  ^bb0(%in: i32, %out: i32):
    %shifted = arith.muli %out, %ten : i32
    %sum = arith.addi %shifted, %in : i32
    linalg.yield %sum : i32
  }

  // In place, the square must not replace the operand that the difference still reads.
  // CHECK-LABEL: output4: int32[4]
  // CHECK-NEXT: [ 0, 2, 6, 12]
  %oblong = memref.alloc() : memref<4xi32>
  "memref.copy"(%v, %oblong) : (memref<4xi32>, memref<4xi32>) -> ()
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%oblong : memref<4xi32>) outs(%oblong : memref<4xi32>) {
  ^bb0(%in: i32, %out: i32):
    %square = arith.muli %in, %in : i32
    %difference = arith.subi %square, %in : i32
    linalg.yield %difference : i32
  }
  return %product, %reversed, %trace, %digits, %oblong : memref<2x2xi32>, memref<4xi32>, memref<i32>, memref<i32>, memref<4xi32>
}
