// RUN: netwright optimize %s --load %S/Inputs/cache_dialect.py -o %t.onnxtxt
// RUN: filecheck %s --input-file %t.onnxtxt

// CHECK: (float["cache.length",2] cache, float[1,2] x) => (float[?,2] output0
// CHECK: Loop
// CHECK: Concat
func.func @main(%cache: !kv.cache, %x: tensor<1x2xf32>) -> (!kv.cache, tensor<2xf32>) {
  %full = nn.loop %cache {trips = [3], counter = [i]} body(%so_far: !kv.cache) {
    %next = kv.append %so_far, %x
    nn.yield %next
  }
  %all = kv.read %full {length = [L]} <{by = 3 : i64}>
  %sum = nn.reduce_sum %all {axes = [0]}
  return %full, %sum : !kv.cache, tensor<2xf32>
}
