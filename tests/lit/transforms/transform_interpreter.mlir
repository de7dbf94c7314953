// RUN: netwright-opt %s -p transform-interpreter | filecheck %s --check-prefix=TILED
// RUN: netwright-opt %s --transform-interpreter --mlir-print-debuginfo | filecheck %s
// RUN: %check-numbers %s transform-interpreter

// TILED: scf.for
// TILED: tensor.extract_slice %w

// The last tile of 5 columns has one, and the dynamic rows stay whole.
// CHECK: affine.min {{.*}} loc("model.py":1:1)
// CHECK: linalg.matmul {{.*}} -> tensor<?x?xf32> loc("model.py":1:1)
module attributes {transform.with_named_sequence} {
  func.func @main(%x: tensor<?x5xf32>, %w: tensor<5x5xf32>) -> tensor<?x5xf32> {
    %r = linalg.matmul ins(%x, %w : tensor<?x5xf32>, tensor<5x5xf32>) outs(%x : tensor<?x5xf32>) -> tensor<?x5xf32> loc("model.py":1:1)
    return %r : tensor<?x5xf32>
  }
  transform.named_sequence @__transform_main(%m: !transform.any_op {transform.readonly}) {
    %0 = transform.structured.match ops{["linalg.matmul"]} in %m : (!transform.any_op) -> !transform.any_op
    %1, %2 = transform.structured.tile_using_for %0 tile_sizes [0, 2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
