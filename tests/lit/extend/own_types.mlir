// DEFINE: %{load} = --load %S/Inputs/cache_dialect.py
// RUN: netwright-opt %s %{load} -p optimize | netwright-opt %{load} | filecheck %s
// RUN: netwright-opt %s %{load} -p convert-nn-to-linalg | filecheck %s --check-prefix=LOOPS
// RUN: %check-numbers %s %{load} optimize lower inline,optimize,lower{places=%here,host}

!rows = tensor<?x2xf32, #nn.sizes<N>>

func.func private @step(%cache: !kv.cache, %rows: !rows) -> !kv.cache {
  %longer = kv.append %cache, %rows
  return %longer : !kv.cache
}

// A type with a conversion passes calls and loops, and is an input and an output.
// CHECK-LABEL: @decode(%cache: !kv.cache
// CHECK: kv.read {{.*}} {length = [L]} <{by = 3 : i64}>
// LOOPS-LABEL: @decode(%cache: tensor<?x2xf32>
// LOOPS-NOT: kv.
func.func @decode(%cache: !kv.cache, %x: tensor<1x2xf32>) -> (!kv.cache, tensor<2xf32>) {
  %full = nn.loop %cache {trips = [3], counter = [i]} body(%so_far: !kv.cache) {
    %next = func.call @step(%so_far, %x) : (!kv.cache, tensor<1x2xf32>) -> !kv.cache
    nn.yield %next
  }
  %all = kv.read %full {length = [L]} <{by = 3 : i64}>
  %sum = nn.reduce_sum %all {axes = [0]}
  return %full, %sum : !kv.cache, tensor<2xf32>
}

// One without a conversion is whatever the plugin's ops hand on.
// LOOPS-LABEL: @pair
// LOOPS-NOT: kv.
func.func @pair(%x: !rows) -> !rows {
  %minus = nn.neg %x
  %both = "kv.pack"(%x, %minus) : (!rows, !rows) -> !kv.pair<!rows>
  %y = "kv.second"(%both) : (!kv.pair<!rows>) -> !rows
  return %y : !rows
}

// Passes work inside a plugin's region, and share nothing with an isolated one.
// CHECK-LABEL: @region
// CHECK: nn.constant 2.0
// CHECK: "kv.twice"
// CHECK: %[[INNER:.*]] = nn.constant 2.0
// CHECK-NEXT: nn.mul %{{.*}}, %[[INNER]]
// LOOPS-LABEL: @region
// LOOPS-NOT: kv.
func.func @region(%x: !rows) -> !rows {
  %two = nn.constant 2.0 : tensor<f32>
  %start = nn.add %x, %two
  %y = "kv.twice"(%start) ({
  ^bb0(%each: !rows):
    %one = nn.constant 1.0 : tensor<f32>
    %also_two = nn.add %one, %one
    %doubled = nn.mul %each, %also_two
    kv.end %doubled
  }) : (!rows) -> !rows
  return %y : !rows
}
