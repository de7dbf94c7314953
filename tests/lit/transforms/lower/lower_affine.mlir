// RUN: netwright-opt %s -p lower-affine | filecheck %s --check-prefix=SCF
// RUN: %check-numbers %s lower-affine
// RUN: netwright run %s | filecheck %s
// RUN: netwright-opt %s | netwright-opt --mlir-print-op-generic | netwright-opt --lower-affine --canonicalize --lower --verify-numerics | netwright run - --backend native | filecheck %s

// SCF: scf.for %i = %{{.*}} to %n
// SCF: memref.store %v, %reversed
// SCF-NOT: affine.

// CHECK: [7, 6, 5, 4, 3, 2, 1, 0]
// CHECK: [2, 0, 1, 2, 0, 1, 2, 0]
// CHECK: [-2, -2, -1, -1, 0, 0, 1, 1]
// CHECK: [9, 9, 2, 1, 4, 1, 9, 9]
// CHECK: [18, 5, 4, 3, 7, 84, 0, 0]
#even = affine_set<(d0) : (d0 mod 2 == 0)>
#inside = affine_set<(d0)[s0] : (d0 - 2 >= 0, s0 - d0 - 3 >= 0)>
func.func @main() -> (memref<8xi64>, memref<8xi64>, memref<8xi64>, memref<8xi64>, memref<8xi64>) {
  %n = arith.constant 8 : index
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %nine = arith.constant 9 : i64
  %reversed = memref.alloc() : memref<8xi64>
  %mod = memref.alloc() : memref<8xi64>
  %floor = memref.alloc() : memref<8xi64>
  %chosen = memref.alloc() : memref<8xi64>
  %totals = memref.alloc() : memref<8xi64>
  affine.for %i = 0 to %n {
    %v = arith.index_cast %i : index to i64
    affine.store %v, %reversed[symbol(%n) - %i - 1] : memref<8xi64>
    affine.store %zero, %totals[%i] : memref<8xi64>
    // Of a negative number too, mod is not negative, and floordiv rounds down.
    %m = affine.apply affine_map<(d0) -> ((d0 - 4) mod 3)>(%i)
    %f = affine.apply affine_map<(d0) -> ((d0 - 4) floordiv 2)>(%i)
    %mv = arith.index_cast %m : index to i64
    %fv = arith.index_cast %f : index to i64
    affine.store %mv, %mod[%i] : memref<8xi64>
    affine.store %fv, %floor[%i] : memref<8xi64>
    %c = affine.if #even(%i) -> i64 {
      affine.yield %v : i64
    } else {
      affine.yield %one : i64
    }
    affine.store %nine, %chosen[%i] : memref<8xi64>
    affine.if #inside(%i)[%n] {
      affine.store %c, %chosen[%i] : memref<8xi64>
    }
  }
  affine.for %t = 0 to 8 step 4 {
    // 7 + 6 + 5, and then 3 + 2.
    %sum = affine.for %i = max affine_map<(d0) -> (d0, 0)>(%t) to min affine_map<(d0) -> (d0 + 3, 6)>(%t) iter_args(%s = %zero) -> i64 {
      %v = affine.load %reversed[%i] : memref<8xi64>
      %next = arith.addi %s, %v : i64
      affine.yield %next : i64
    }
    affine.store %sum, %totals[%t floordiv 4] : memref<8xi64>
  }
  %high = affine.max affine_map<()[s0] -> (s0 - 4, 1)>()[%n]
  %low = affine.min affine_map<()[s0] -> (s0 ceildiv 3, 5)>()[%n]
  %hv = arith.index_cast %high : index to i64
  %lv = arith.index_cast %low : index to i64
  affine.store %hv, %totals[2] : memref<8xi64>
  affine.store %lv, %totals[3] : memref<8xi64>
  %r:2 = affine.parallel (%i, %j) = (0, max(0, symbol(%n) - 9)) to (symbol(%n), min(6, 7)) step (1, 2) reduce ("ori", "addi") -> (i64, i64) {
    %v = affine.load %reversed[%i] : memref<8xi64>
    affine.yield %v, %v : i64, i64
  }
  affine.parallel (%i) = (4) to (5) {
    affine.store %r#0, %totals[%i] : memref<8xi64>
    affine.store %r#1, %totals[%i + 1] : memref<8xi64>
  }
  return %reversed, %mod, %floor, %chosen, %totals : memref<8xi64>, memref<8xi64>, memref<8xi64>, memref<8xi64>, memref<8xi64>
}
