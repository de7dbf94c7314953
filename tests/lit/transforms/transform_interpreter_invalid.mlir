// RUN: netwright-opt %s --verify-diagnostics --transform-interpreter

#back = affine_map<(i) -> (4 - i)>
#forth = affine_map<(i) -> (i)>
module attributes {transform.with_named_sequence} {
  func.func @main(%x: tensor<5xf32>) -> tensor<5xf32> {
    %r = linalg.generic {indexing_maps = [#back, #forth], iterator_types = ["parallel"]} ins(%x : tensor<5xf32>) outs(%x : tensor<5xf32>) {
    ^bb0(%a: f32, %b: f32):
      linalg.yield %a : f32
    } -> tensor<5xf32>
    return %r : tensor<5xf32>
  }
  transform.named_sequence @__transform_main(%m: !transform.any_op {transform.readonly}) {
    %0 = transform.structured.match ops{["linalg.generic"]} in %m : (!transform.any_op) -> !transform.any_op
    // expected-error @+1 {{cannot tile 'linalg.generic': a subscript runs back along loop 0}}
    %1, %2 = transform.structured.tile_using_for %0 tile_sizes [2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
