// RUN: netwright run %s | filecheck %s

// Fibonacci numbers, the even ones negated, stored from the end. Both carried values change at once.
// CHECK: output0: int32[6]
// CHECK-NEXT: [-8, 5, 3, -2, 1, 1]
// CHECK-NEXT: output1: int32[]
// CHECK-NEXT: 13
func.func @main() -> (memref<6xi32>, memref<i32>) {
  %first = arith.constant 0 : index
  %step = arith.constant 1 : index
  %count = arith.constant 6 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %numbers = memref.alloc() : memref<6xi32>
  %next, %after = scf.for %i = %first to %count step %step iter_args(%a = %one, %b = %one) -> (i32, i32) {
    %bit = arith.andi %a, %one : i32
    %is_even = arith.cmpi eq, %bit, %zero : i32
    %signed = scf.if %is_even -> (i32) {
      %negated = arith.subi %zero, %a : i32
      scf.yield %negated : i32
    } else {
      scf.yield %a : i32
    }
    %place = affine.apply affine_map<(d0) -> (5 - d0)> (%i)
    memref.store %signed, %numbers[%place] : memref<6xi32>
    %sum = arith.addi %a, %b : i32
    scf.yield %b, %sum : i32, i32
  }
  %last = memref.alloc() : memref<i32>
  memref.store %next, %last[] : memref<i32>
  return %numbers, %last : memref<6xi32>, memref<i32>
}
