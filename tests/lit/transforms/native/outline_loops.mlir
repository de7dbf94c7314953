// RUN: netwright-opt %s -p outline-loops | filecheck %s
// RUN: %check-numbers %s outline-loops

#id = affine_map<(i) -> (i)>

func.func private @double(%x: memref<?xf32>) attributes {nw.cpu = "avx2"} {
  linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%x : memref<?xf32>) {
  ^bb0(%a: f32):
    %sum = arith.addf %a, %a : f32
    linalg.yield %sum : f32
  }
  return
}

// CHECK-LABEL: @checks_its_guard_once(
// CHECK: scf.if
// CHECK: cf.assert
// CHECK-NEXT: func.call @loop_0(
func.func @checks_its_guard_once(%x: memref<?xf32>) -> memref<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  %y = memref.alloc(%n) : memref<?xf32>
  linalg.copy ins(%x : memref<?xf32>) outs(%y : memref<?xf32>)
  scf.for %i = %c0 to %n step %c1 {
    %holds = arith.cmpi sge, %n, %c1 : index
    cf.assert %holds, "a guard"
    func.call @double(%y) : (memref<?xf32>) -> ()
  }
  return %y : memref<?xf32>
}

// A guard must fail in Python, where the model can be compiled again.
// CHECK-LABEL: @keeps_a_guard_on_the_counter(
// CHECK: scf.for
func.func @keeps_a_guard_on_the_counter(%x: memref<?xf32>) -> memref<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  %y = memref.alloc(%n) : memref<?xf32>
  linalg.copy ins(%x : memref<?xf32>) outs(%y : memref<?xf32>)
  scf.for %i = %c0 to %n step %c1 {
    %holds = arith.cmpi sge, %n, %i : index
    cf.assert %holds, "a guard"
    func.call @double(%y) : (memref<?xf32>) -> ()
  }
  return %y : memref<?xf32>
}

// CHECK-LABEL: func.func private @loop_0(
// CHECK-SAME: attributes {nw.cpu = "avx2"}
// CHECK: scf.for
