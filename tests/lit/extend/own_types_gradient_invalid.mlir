// RUN: netwright-opt %s --load %S/Inputs/cache_dialect.py -p differentiate --verify-diagnostics

func.func @pair(%x: tensor<2xf32>) -> tensor<2xf32> {
  %both = "kv.pack"(%x, %x) : (tensor<2xf32>, tensor<2xf32>) -> !kv.pair<tensor<2xf32>>
  // expected-error @+1 {{'kv.second' has no gradient: the type !kv.pair<tensor<2xf32>> needs a @type_conversion}}
  %y = "kv.second"(%both) : (!kv.pair<tensor<2xf32>>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
