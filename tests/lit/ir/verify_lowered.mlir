// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @nest_yields_nothing(%x: memref<2xf32>) {
  // expected-error @+1 {{'linalg.generic': a region must give (f32), not ()}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%x : memref<2xf32>) {
  ^bb0(%a: f32):
    linalg.yield
  }
  return
}

// -----

func.func @copy_that_does_not_copy(%x: memref<2xf32>, %y: memref<2xf32>) {
  // expected-error @+1 {{the body is not the one that the op's name stands for}}
  "linalg.copy"(%x, %y) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%a: f32, %b: f32):
    linalg.yield %b : f32
  }) : (memref<2xf32>, memref<2xf32>) -> ()
  return
}

// -----

func.func @slice_of_another_size(%x: memref<8xf32>) {
  // expected-error @+1 {{'memref.subview': the sizes do not fit memref<4xf32>}}
  %y = memref.subview %x[0] [2] [1] : memref<8xf32> to memref<4xf32>
  return
}

// -----

func.func @reshape_to_another_count(%x: memref<2x3xf32>) {
  // expected-error @+1 {{the sizes [2, 3] do not make 7}}
  %y = memref.collapse_shape %x [[0, 1]] : memref<2x3xf32> into memref<7xf32>
  return
}

// -----

func.func @axis_that_is_not_there(%x: memref<?xf32>) {
  %one = arith.constant 1 : index
  // expected-error @+1 {{memref<?xf32> has no axis 1}}
  %n = memref.dim %x, %one : memref<?xf32>
  return
}

// -----

func.func @mask_of_another_length(%x: memref<?xf32>, %i: index, %mask: vector<4xi1>, %v: vector<8xf32>) {
  // expected-error @+1 {{the mask and the vectors differ in type}}
  "vector.maskedstore"(%x, %i, %mask, %v) : (memref<?xf32>, index, vector<4xi1>, vector<8xf32>) -> ()
  return
}

// -----

func.func @unknown_predicate(%a: i32) {
  // expected-error @+1 {{'arith.cmpi': there is no such predicate}}
  %c = "arith.cmpi"(%a, %a) <{predicate = 33 : i64}> : (i32, i32) -> i1
  return
}

// -----

func.func @branch_yields_another_type(%c: i1, %a: i32) {
  // expected-error @+1 {{a region must give (f32), not (i32)}}
  %y = scf.if %c -> (f32) {
    scf.yield %a : i32
  } else {
    scf.yield %a : i32
  }
  return
}

// -----

// expected-error @+1 {{nw.sizes must be a list of strings, not [1 : i64]}}
func.func @names_of_sizes_are_numbers(%x: memref<?xf32> {nw.sizes = [1]}) {
  return
}

// -----

// expected-error @+1 {{a native function has one block, and no results}}
func.func private @native_without_a_body(memref<?xf32>) attributes {nw.cpu = "avx2"}

// -----

func.func @tile_without_rows() {
  // expected-error @+1 {{nw.tile must be two positive numbers}}
  %zero = "arith.constant"() <{value = 0 : index}> {nw.tile = array<i64: 0, 8>} : () -> index
  return
}

// -----

func.func private @show(memref<2xi8>) attributes {nw.kernel = "show"}

func.func @operand_types_of_another_width(%x: memref<2xi8>) {
  // expected-error @+1 {{nw.operand_types must name a type of the same width for each operand and result}}
  func.call @show(%x) {nw.operand_types = ["uint64"]} : (memref<2xi8>) -> ()
  return
}
