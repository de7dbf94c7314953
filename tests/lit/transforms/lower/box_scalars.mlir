// RUN: netwright-opt %s -p box-scalars | filecheck %s
// RUN: %check-numbers %s box-scalars,lower

// CHECK: @main(%x: memref<i32>, %n: memref<index>) -> (memref<i32>, memref<index>)
func.func @main(%x: i32, %n: index) -> (i32, index) {
  %square = func.call @square(%x) : (i32) -> i32
  return %square, %n : i32, index
}

// CHECK: @square(%x: i32) -> i32
func.func private @square(%x: i32) -> i32 {
  %is_less = arith.cmpi slt, %x, %x : i32
  cf.cond_br %is_less, ^end(%x : i32), ^multiply
^multiply:
  %y = arith.muli %x, %x : i32
  cf.br ^end(%y : i32)
^end(%result: i32):
  return %result : i32
}
