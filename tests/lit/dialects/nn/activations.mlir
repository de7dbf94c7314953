// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @activations(
func.func @activations(%x: tensor<?x3xf32, #nn.sizes<N>>, %i: tensor<3xi8>, %low: tensor<i8>, %high: tensor<2x1xi8>) {
  // CHECK-NEXT: %relu = nn.relu %i : tensor<3xi8>
  %relu = nn.relu %i
  // CHECK-NEXT: %clip = nn.clip %i, %low, %high : tensor<2x3xi8>
  %clip = nn.clip %i, %low, %high
  // CHECK-NEXT: %sigmoid = nn.sigmoid %x : tensor<?x3xf32, #nn.sizes<N>>
  %sigmoid = nn.sigmoid %x
  // CHECK-NEXT: %tanh = nn.gelu %x {approximate = "tanh"} : tensor<?x3xf32, #nn.sizes<N>>
  %tanh = nn.gelu %x {approximate = "tanh"}
  // A parameter at its default is not stored.
  // CHECK-NEXT: %exact = nn.gelu %x : tensor<?x3xf32, #nn.sizes<N>>
  %exact = nn.gelu %x {approximate = "none"}
  // CHECK-NEXT: %silu = nn.silu %x : tensor<?x3xf32, #nn.sizes<N>>
  %silu = nn.silu %x
  // CHECK-NEXT: %cdf = nn.normal_cdf %x : tensor<?x3xf32, #nn.sizes<N>>
  %cdf = nn.normal_cdf %x
  // CHECK-NEXT: %erfc = nn.erfc %x : tensor<?x3xf32, #nn.sizes<N>>
  %erfc = nn.erfc %x
  // CHECK-NEXT: %hard_swish = nn.hard_swish %x : tensor<?x3xf32, #nn.sizes<N>>
  %hard_swish = nn.hard_swish %x
  return
}
