// RUN: netwright-opt %s -t numpy --split-input-file --verify-diagnostics

func.func @reads_what_it_has_written(%m: memref<2x2xi32>) {
  // expected-error @+1 {{cannot run a nest that reads what it has written}}
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%m : memref<2x2xi32>) outs(%m : memref<2x2xi32>) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %in : i32
  }
  return
}

// -----

func.func @parallel_loop_writes_one_element(%v: memref<4xi32>, %s: memref<i32>) {
  // expected-error @+1 {{needs an axis of the output for each parallel loop}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["parallel"]}
      ins(%v : memref<4xi32>) outs(%s : memref<i32>) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %in : i32
  }
  return
}

// -----

func.func @subscript_is_not_linear(%v: memref<4xi32>, %y: memref<4xi32>) {
  // expected-error @+1 {{is not linear in the loop counters}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i floordiv 2)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%v : memref<4xi32>) outs(%y : memref<4xi32>) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %in : i32
  }
  return
}

// -----

// One-bit numbers add as exclusive or, but NumPy's booleans as or.
func.func @product_of_bits(%a: memref<2xi1>, %y: memref<i1>) {
  // expected-error @+1 {{cannot run 'arith.addi' on i1}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%a, %a : memref<2xi1>, memref<2xi1>) outs(%y : memref<i1>) {
  ^bb0(%p: i1, %q: i1, %out: i1):
    %both = arith.muli %p, %q : i1
    %sum = arith.addi %out, %both : i1
    linalg.yield %sum : i1
  }
  return
}
