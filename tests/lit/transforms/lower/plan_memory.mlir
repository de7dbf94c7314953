// RUN: netwright-opt %s -p plan-memory | filecheck %s
// RUN: %check-numbers %s plan-memory plan-memory,plan-memory


// Lifetimes run from the first use to the last, so %c takes the place of %a. The result stays outside.
// CHECK-LABEL: @static_reuse(
// CHECK-DAG: %[[LOW:.*]] = arith.constant 0 : index
// CHECK-DAG: %[[HIGH:.*]] = arith.constant 64 : index
// CHECK: %[[ARENA:.*]] = memref.alloc() {alignment = 64 : i64} : memref<128xi8>
// CHECK-NEXT: %[[A:.*]] = memref.view %[[ARENA]][%[[LOW]]][]
// CHECK-NEXT: %[[B:.*]] = memref.view %[[ARENA]][%[[HIGH]]][]
// CHECK-NEXT: %[[C:.*]] = memref.view %[[ARENA]][%[[LOW]]][]
// CHECK-NEXT: %y = memref.alloc()
// CHECK: linalg.add ins(%[[C]], %x : {{.*}}) outs(%y :
// CHECK-NEXT: memref.dealloc %[[ARENA]]
// CHECK-NEXT: return %y :
func.func @static_reuse(%x: memref<3xf32>) -> memref<3xf32> {
  %a = memref.alloc() : memref<3xf32>
  %b = memref.alloc() : memref<3xf32>
  %c = memref.alloc() : memref<3xf32>
  %y = memref.alloc() : memref<3xf32>
  linalg.add ins(%x, %x : memref<3xf32>, memref<3xf32>) outs(%a : memref<3xf32>)
  linalg.add ins(%a, %x : memref<3xf32>, memref<3xf32>) outs(%b : memref<3xf32>)
  linalg.add ins(%b, %x : memref<3xf32>, memref<3xf32>) outs(%c : memref<3xf32>)
  linalg.add ins(%c, %x : memref<3xf32>, memref<3xf32>) outs(%y : memref<3xf32>)
  return %y : memref<3xf32>
}

// CHECK-LABEL: @a_view_extends_the_lifetime(
// CHECK: memref.alloc() {alignment = 64 : i64} : memref<128xi8>
func.func @a_view_extends_the_lifetime(%x: memref<3xf32>) -> memref<3xf32> {
  %a = memref.alloc() : memref<3xf32>
  %b = memref.alloc() : memref<3xf32>
  %y = memref.alloc() : memref<3xf32>
  linalg.copy ins(%x : memref<3xf32>) outs(%a : memref<3xf32>)
  %view = "memref.cast"(%a) : (memref<3xf32>) -> memref<?xf32>
  linalg.add ins(%x, %x : memref<3xf32>, memref<3xf32>) outs(%b : memref<3xf32>)
  linalg.add ins(%view, %b : memref<?xf32>, memref<3xf32>) outs(%y : memref<3xf32>)
  return %y : memref<3xf32>
}

// In the next round of the loop %a is read again, after %b was written.
// CHECK-LABEL: @a_loop_keeps_all_that_it_uses(
// CHECK: memref.alloc() {alignment = 64 : i64} : memref<128xi8>
func.func @a_loop_keeps_all_that_it_uses(%x: memref<3xf32>) -> memref<3xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %a = memref.alloc() : memref<3xf32>
  %b = memref.alloc() : memref<3xf32>
  %y = memref.alloc() : memref<3xf32>
  linalg.copy ins(%x : memref<3xf32>) outs(%a : memref<3xf32>)
  scf.for %i = %zero to %two step %one {
    linalg.copy ins(%a : memref<3xf32>) outs(%y : memref<3xf32>)
    linalg.add ins(%y, %x : memref<3xf32>, memref<3xf32>) outs(%b : memref<3xf32>)
    linalg.copy ins(%b : memref<3xf32>) outs(%y : memref<3xf32>)
  }
  return %y : memref<3xf32>
}

// Each buffer takes 4*n bytes, rounded up to 64.
// CHECK-LABEL: @dynamic_offsets(
// CHECK: %[[FOUR:.*]] = arith.constant 4 : index
// CHECK-NEXT: %[[EXACT:.*]] = arith.muli %[[FOUR]], %n
// CHECK-NEXT: %[[SPARE:.*]] = arith.constant 63 : index
// CHECK-NEXT: %[[MORE:.*]] = arith.addi %[[EXACT]], %[[SPARE]]
// CHECK-NEXT: %[[LINE:.*]] = arith.constant 64 : index
// CHECK-NEXT: %[[LINES:.*]] = arith.floordivsi %[[MORE]], %[[LINE]]
// CHECK-NEXT: %[[BYTES:.*]] = arith.muli %[[LINES]], %[[LINE]]
// CHECK-NEXT: %[[LOW:.*]] = arith.constant 0 : index
// CHECK-NEXT: %[[TOTAL:.*]] = arith.addi %[[BYTES]], %[[BYTES]]
// CHECK-NEXT: %[[ARENA:.*]] = memref.alloc(%[[TOTAL]])
// CHECK-NEXT: memref.view %[[ARENA]][%[[LOW]]][%n]
// CHECK-NEXT: memref.view %[[ARENA]][%[[BYTES]]][%n]
// CHECK-NEXT: %y = memref.alloc(%n)
func.func @dynamic_offsets(%x: memref<?xf32>) -> memref<?xf32> {
  %zero = arith.constant 0 : index
  %n = memref.dim %x, %zero : memref<?xf32>
  %a = memref.alloc(%n) : memref<?xf32>
  %b = memref.alloc(%n) : memref<?xf32>
  %y = memref.alloc(%n) : memref<?xf32>
  linalg.add ins(%x, %x : memref<?xf32>, memref<?xf32>) outs(%a : memref<?xf32>)
  linalg.add ins(%a, %x : memref<?xf32>, memref<?xf32>) outs(%b : memref<?xf32>)
  linalg.add ins(%a, %b : memref<?xf32>, memref<?xf32>) outs(%y : memref<?xf32>)
  return %y : memref<?xf32>
}

// CHECK-LABEL: @keeps_a_buffer_whose_view_is_returned(
// CHECK-NEXT: %a = memref.alloc() : memref<3xf32>
// CHECK-NEXT: linalg.copy ins(%x : memref<3xf32>) outs(%a : memref<3xf32>)
// CHECK-NEXT: %y = "memref.cast"(%a) : (memref<3xf32>) -> memref<?xf32>
// CHECK-NEXT: return %y
func.func @keeps_a_buffer_whose_view_is_returned(%x: memref<3xf32>) -> memref<?xf32> {
  %a = memref.alloc() : memref<3xf32>
  linalg.copy ins(%x : memref<3xf32>) outs(%a : memref<3xf32>)
  %y = "memref.cast"(%a) : (memref<3xf32>) -> memref<?xf32>
  return %y : memref<?xf32>
}

// CHECK-LABEL: @keeps_a_buffer_that_is_freed(
// CHECK-NEXT: %a = memref.alloc() : memref<3xf32>
// CHECK-NEXT: %y = memref.alloc() : memref<3xf32>
// CHECK-NEXT: linalg.copy ins(%x : memref<3xf32>) outs(%a : memref<3xf32>)
// CHECK-NEXT: linalg.copy ins(%a : memref<3xf32>) outs(%y : memref<3xf32>)
// CHECK-NEXT: memref.dealloc %a : memref<3xf32>
// CHECK-NEXT: return %y
func.func @keeps_a_buffer_that_is_freed(%x: memref<3xf32>) -> memref<3xf32> {
  %a = memref.alloc() : memref<3xf32>
  %y = memref.alloc() : memref<3xf32>
  linalg.copy ins(%x : memref<3xf32>) outs(%a : memref<3xf32>)
  linalg.copy ins(%a : memref<3xf32>) outs(%y : memref<3xf32>)
  memref.dealloc %a : memref<3xf32>
  return %y : memref<3xf32>
}

// The result of a branch or a loop may be any buffer that went in, so %a lives on while %b is written.
// CHECK-LABEL: @a_branch_extends_the_lifetime(
// CHECK: memref.alloc() {alignment = 64 : i64} : memref<128xi8>
func.func @a_branch_extends_the_lifetime(%x: memref<3xf32>) -> memref<3xf32> {
  %true = arith.constant true
  %a = memref.alloc() : memref<3xf32>
  linalg.copy ins(%x : memref<3xf32>) outs(%a : memref<3xf32>)
  %either = scf.if %true -> (memref<3xf32>) {
    scf.yield %a : memref<3xf32>
  } else {
    scf.yield %x : memref<3xf32>
  }
  %b = memref.alloc() : memref<3xf32>
  %y = memref.alloc() : memref<3xf32>
  linalg.add ins(%x, %x : memref<3xf32>, memref<3xf32>) outs(%b : memref<3xf32>)
  linalg.add ins(%either, %b : memref<3xf32>, memref<3xf32>) outs(%y : memref<3xf32>)
  return %y : memref<3xf32>
}

// CHECK-LABEL: @keeps_a_buffer_that_a_loop_returns(
// CHECK-NOT: memref.view
// CHECK: return
func.func @keeps_a_buffer_that_a_loop_returns(%x: memref<3xf32>) -> memref<3xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %a = memref.alloc() : memref<3xf32>
  linalg.copy ins(%x : memref<3xf32>) outs(%a : memref<3xf32>)
  %y = scf.for %i = %zero to %one step %one iter_args(%state = %a) -> (memref<3xf32>) {
    scf.yield %state : memref<3xf32>
  }
  return %y : memref<3xf32>
}

// Arithmetic on known sizes moves up to the arena. The guard stays, so until then the size may be negative.
// CHECK-LABEL: @a_size_is_computed_early(
// CHECK: %less = arith.subi
// CHECK: arith.maxsi
// CHECK: %[[ARENA:.*]] = memref.alloc({{.*}} : memref<?xi8>
// CHECK-NEXT: %a = memref.view %[[ARENA]]
// CHECK: cf.assert
// CHECK-NEXT: %b = memref.view %[[ARENA]]
func.func @a_size_is_computed_early(%x: memref<?xf32>) -> memref<?xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %n = memref.dim %x, %zero : memref<?xf32>
  %a = memref.alloc(%n) : memref<?xf32>
  linalg.copy ins(%x : memref<?xf32>) outs(%a : memref<?xf32>)
  %less = arith.subi %n, %one : index
  %fits = arith.cmpi sge, %less, %zero : index
  cf.assert %fits, "not empty"
  %b = memref.alloc(%less) : memref<?xf32>
  %y = memref.alloc(%less) : memref<?xf32>
  %part = memref.subview %a[0] [%less] [1] : memref<?xf32> to memref<?xf32, strided<[1]>>
  linalg.copy ins(%part : memref<?xf32, strided<[1]>>) outs(%b : memref<?xf32>)
  linalg.copy ins(%b : memref<?xf32>) outs(%y : memref<?xf32>)
  return %y : memref<?xf32>
}

// CHECK-LABEL: @a_size_that_comes_late_starts_another_arena(
// CHECK: %[[FIRST:.*]] = memref.alloc({{.*}} : memref<?xi8>
// CHECK-NEXT: %a = memref.view %[[FIRST]]
// CHECK: %late = memref.dim %y
// CHECK: %[[SECOND:.*]] = memref.alloc({{.*}} : memref<?xi8>
// CHECK-NEXT: %b = memref.view %[[SECOND]]
// CHECK-NEXT: linalg.copy ins(%a :
// CHECK-NEXT: memref.dealloc %[[FIRST]]
// CHECK-NEXT: linalg.copy ins(%b :
// CHECK-NEXT: memref.dealloc %[[SECOND]]
func.func @a_size_that_comes_late_starts_another_arena(%x: memref<?xf32>) -> memref<?xf32> {
  %zero = arith.constant 0 : index
  %n = memref.dim %x, %zero : memref<?xf32>
  %a = memref.alloc(%n) : memref<?xf32>
  linalg.copy ins(%x : memref<?xf32>) outs(%a : memref<?xf32>)
  %y = memref.alloc(%n) : memref<?xf32>
  %late = memref.dim %y, %zero : memref<?xf32>
  %b = memref.alloc(%late) : memref<?xf32>
  linalg.copy ins(%a : memref<?xf32>) outs(%b : memref<?xf32>)
  linalg.copy ins(%b : memref<?xf32>) outs(%y : memref<?xf32>)
  return %y : memref<?xf32>
}
