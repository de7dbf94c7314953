// DEFINE: %{load} = --load %S/Inputs/cache_dialect.py
// RUN: netwright-opt %s %{load} -p differentiate -o %t.mlir
// RUN: filecheck %s --input-file %t.mlir
// RUN: %check-numbers %t.mlir %{load} optimize lower

func.func private @step(%cache: !kv.cache, %rows: tensor<1x2xf32>) -> !kv.cache {
  %longer = kv.append %cache, %rows
  return %longer : !kv.cache
}

// The gradient of a cache is the tensor of its conversion. A cast gives the length of the last one, which nothing reads.
// CHECK-LABEL: @decode
// CHECK-SAME: tensor<?x2xf32, #nn.sizes<{{.*}}>> {nw.name = "cache.grad"}
// CHECK: builtin.unrealized_conversion_cast %{{.*}} : !kv.cache to tensor<?x2xf32
func.func @decode(%cache: !kv.cache, %x: tensor<1x2xf32>) -> tensor<3x2xf32> {
  %full, %sums = nn.loop %cache {trips = [3], counter = [i]} body(%so_far: !kv.cache) {
    %all = kv.read %so_far {length = [L]} <{by = 3 : i64}>
    %bent = nn.sin %all
    %sum = nn.reduce_sum %bent {axes = [0]}
    %next = func.call @step(%so_far, %x) : (!kv.cache, tensor<1x2xf32>) -> !kv.cache
    nn.yield %next, %sum
  }
  return %sums : tensor<3x2xf32>
}

// A plugin's rule differentiates its region with `pullback`: the slope of sin(sin(x)) has two cosines.
// CHECK-LABEL: @region
// CHECK-COUNT-2: nn.cos
func.func @region(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = "kv.twice"(%x) ({
  ^bb0(%each: tensor<2xf32>):
    %bent = nn.sin %each
    kv.end %bent
  }) : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
