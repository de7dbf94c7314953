// RUN: netwright-opt %s -p convert-linalg-to-nn,canonicalize,fold-constants | filecheck %s
// RUN: netwright-opt %s -p convert-linalg-to-nn | filecheck %s --check-prefix ALONE
// RUN: %check-numbers %s convert-linalg-to-nn
// RUN: %check-numbers %s lower
// RUN: netwright-opt %s | netwright-opt --print-op-generic | mlir-opt-19 --mlir-print-op-generic | netwright-opt -p convert-linalg-to-nn,canonicalize,fold-constants | filecheck %s
// RUN: not netwright-opt %s -p 'convert-linalg-to-nn{strict=true}' 2>&1 | filecheck %s --check-prefix STRICT

!m = tensor<3x4xf32>
#all = affine_map<(i, j) -> (i, j)>

// CHECK-LABEL: @a_product_is_known_by_its_subscripts(
// CHECK: nn.matmul
// CHECK-NOT: nn.add
// CHECK: return
func.func @a_product_is_known_by_its_subscripts(%a: !m, %b: !m) -> tensor<3x3xf32> {
  %zeros = arith.constant dense<0.0> : tensor<3x3xf32>
  %y = linalg.matmul_transpose_b ins(%a, %b : !m, !m) outs(%zeros : tensor<3x3xf32>) -> tensor<3x3xf32>
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: @whole_tensors(
// CHECK: nn.mul
// CHECK: nn.softmax
func.func @whole_tensors(%x: !m) -> !m {
  %half = arith.constant 0.5 : f32
  %halves = tensor.splat %half : !m
  %scaled = arith.mulf %x, %halves : !m
  %y = linalg.softmax dimension(1) ins(%scaled : !m) outs(%x : !m) -> !m
  return %y : !m
}

// CHECK-LABEL: @slices_that_drop_axes(
// CHECK: nn.slice
// CHECK: nn.scatter_nd
func.func @slices_that_drop_axes(%x: !m) -> !m {
  %row = tensor.extract_slice %x[1, 1] [1, 3] [1, 1] : !m to tensor<3xf32>
  %y = tensor.insert_slice %row into %x[0, 2] [3, 1] [1, 1] : tensor<3xf32> into !m
  return %y : !m
}

// CHECK-LABEL: @elements(
// CHECK-NOT: tensor.
// CHECK: return
func.func @elements(%x: !m) -> (tensor<2x1xf32>, !m, tensor<4x5xf32>) {
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %a = tensor.extract %x[%one, %two] : !m
  %b = math.exp %a : f32
  %pair = tensor.from_elements %a, %b : tensor<2x1xf32>
  %y = tensor.insert %b into %x[%two, %one] : !m
  %padded = tensor.pad %y low[1, 0] high[0, 1] {
  ^bb0(%i: index, %j: index):
    %n = arith.index_cast %j : index to i64
    %f = arith.sitofp %n : i64 to f32
    tensor.yield %f : f32
  } : !m to tensor<4x5xf32>
  return %pair, %y, %padded : tensor<2x1xf32>, !m, tensor<4x5xf32>
}

// CHECK-LABEL: @sizes_become_expressions(
// CHECK: nn.concat {{.*}} #nn.sizes<2*x_0>>
func.func @sizes_become_expressions(%x: tensor<?xf32> {nw.name = "x"}) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %size = tensor.dim %x, %zero : tensor<?xf32>
  %last = arith.subi %size, %one : index
  %reversed = tensor.generate %size {
  ^bb0(%i: index):
    %j = arith.subi %last, %i : index
    %element = tensor.extract %x[%j] : tensor<?xf32>
    tensor.yield %element : f32
  } : tensor<?xf32>
  %y = tensor.concat dim(0) %x, %reversed : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// The nest must not write over what its body still reads.
// CHECK-LABEL: @a_body_reads_its_own_input(
// CHECK: nn.gather
func.func @a_body_reads_its_own_input(%x: !m) -> !m {
  %zero = arith.constant 0 : index
  %e = math.exp %x : !m
  %empty = tensor.empty() : !m
  %y = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]} ins(%e : !m) outs(%empty : !m) {
  ^bb0(%in: f32, %out: f32):
    %j = linalg.index 1 : index
    %twice = arith.addf %in, %in : f32
    %first = tensor.extract %e[%zero, %j] : !m
    %sum = arith.addf %twice, %first : f32
    linalg.yield %sum : f32
  } -> !m
  return %y : !m
}

// CHECK-LABEL: @other_reductions_take_turns(
// CHECK: nn.loop
// CHECK: nn.sub
func.func @other_reductions_take_turns(%x: !m, %start: tensor<3xf32>) -> tensor<3xf32> {
  %y = linalg.reduce ins(%x : !m) outs(%start : tensor<3xf32>) dimensions = [1] (%in: f32, %total: f32) {
    %next = arith.subf %in, %total : f32
    linalg.yield %next : f32
  }
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @an_offset_from_data_is_read(
// CHECK: nn.read_sizes {{.*}} {sizes = [size0]}
// CHECK: nn.slice %{{.*}} {starts = [size0], sizes = [2]}
func.func @an_offset_from_data_is_read(%x: tensor<4xf32>) -> tensor<2xf32> {
  %zero = arith.constant 0 : index
  %first = tensor.extract %x[%zero] : tensor<4xf32>
  %limit = arith.constant 0.0 : f32
  %is_small = arith.cmpf olt, %first, %limit : f32
  %start = arith.index_castui %is_small : i1 to index
  %y = tensor.extract_slice %x[%start] [2] [1] : tensor<4xf32> to tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @keeps_a_loop(
// CHECK: scf.for
// STRICT: convert_linalg_to_nn.mlir:{{[0-9]+}}:3: {{.*}}'scf.for' has no equivalent in a graph
func.func @keeps_a_loop(%x: !m) -> !m {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %y = scf.for %i = %zero to %two step %one iter_args(%before = %x) -> (!m) {
    %after = math.tanh %before : !m
    scf.yield %after : !m
  }
  return %y : !m
}

// Only lowering says that a signless result stands for an unsigned one.
// ALONE-LABEL: @keeps_what_was_lowered(
// ALONE-NEXT: arith.addi
func.func @keeps_what_was_lowered(%x: tensor<3xi32>) -> (tensor<3xi32> {nw.unsigned}) {
  %y = arith.addi %x, %x : tensor<3xi32>
  return %y : tensor<3xi32>
}
