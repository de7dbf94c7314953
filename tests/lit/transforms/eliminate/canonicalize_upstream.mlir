// RUN: netwright-opt %s --canonicalize | filecheck %s

// CHECK-LABEL: @integers
// CHECK-NEXT: %[[FOUR:.*]] = arith.constant 4 : i32
// CHECK-NEXT: %d = arith.muli %x, %[[FOUR]]
// CHECK-NEXT: arith.constant -2 : i8
// CHECK-NEXT: return
func.func @integers(%x: i32) -> (i32, i8) {
  %a = arith.constant 2 : i32
  %z = arith.constant 0 : i32
  %b = arith.addi %a, %a : i32
  %c = arith.addi %x, %z : i32
  %d = arith.muli %c, %b : i32
  %unused = arith.muli %d, %d : i32
  %largest = arith.constant 127 : i8
  %wraps = arith.addi %largest, %largest : i8
  return %d, %wraps : i32, i8
}

// x + 0.0 is not x for x = -0.0.
// CHECK-LABEL: @floats
// CHECK: arith.addf %x, %zero
// CHECK-NEXT: arith.constant -0.0
// CHECK-NEXT: arith.constant 0xff800000
// CHECK-NEXT: arith.constant 0x7fc00000
func.func @floats(%x: f32) -> (f32, f32, f32, f32) {
  %zero = arith.constant 0.0 : f32
  %minus_one = arith.constant -1.0 : f32
  %a = arith.addf %x, %zero : f32
  %b = arith.mulf %zero, %minus_one : f32
  %c = arith.divf %minus_one, %zero : f32
  %d = arith.divf %zero, %zero : f32
  return %a, %b, %c, %d : f32, f32, f32, f32
}

// CHECK-LABEL: @what_xdsl_gets_wrong
// CHECK: arith.addi %largest, %largest : index
// CHECK-NEXT: memref.subview %m
// CHECK-NEXT: memref.subview %a
func.func @what_xdsl_gets_wrong(%m: memref<8xf32>) -> (index, memref<2xf32, strided<[1], offset: ?>>) {
  %largest = arith.constant 9223372036854775807 : index
  %wraps = arith.addi %largest, %largest : index
  %a = memref.subview %m[1] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: ?>>
  %b = memref.subview %a[1] [2] [1] : memref<4xf32, strided<[1], offset: ?>> to memref<2xf32, strided<[1], offset: ?>>
  return %wraps, %b : index, memref<2xf32, strided<[1], offset: ?>>
}

// CHECK-LABEL: @branches
// CHECK-NEXT: return %x
// CHECK-NEXT: }
func.func @branches(%x: i32) -> i32 {
  %true = arith.constant true
  cf.cond_br %true, ^end(%x : i32), ^never
^never:
  %square = arith.muli %x, %x : i32
  cf.br ^end(%square : i32)
^end(%y: i32):
  return %y : i32
}
