// RUN: netwright-opt %s --load %S/../../extend/Inputs/cache_dialect.py --load %S/Inputs/devices.py -p partition | filecheck %s
// RUN: %check-numbers %s --load %S/../../extend/Inputs/cache_dialect.py --load %S/Inputs/devices.py partition lower{places=npu,host}

// Only tensors are transferred. Where a value of a plugin's type lives is for its ops to know.
// CHECK: %[[ROWS:.*]] = nw.to_device %rows
// CHECK-NEXT: %[[LONGER:.*]] = func.call @npu_part(%cache, %[[ROWS]])
// CHECK-NEXT: return %[[LONGER]]
func.func @main(%cache: !kv.cache, %rows: tensor<1x2xf32>) -> !kv.cache {
  %longer = kv.append %cache, %rows attributes {nw.place = "npu"}
  return %longer : !kv.cache
}
