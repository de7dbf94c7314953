// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt -p optimize | filecheck %s

// Passes neither fold nor merge them.
// CHECK: %a = nn.random %like {distribution = "normal"} : tensor<2xf32>
// CHECK-NEXT: %b = nn.random %like {distribution = "normal"} : tensor<2xf32>
func.func @random() -> (tensor<2xf32>, tensor<2xf32>) {
  %like = nn.constant 0.0 : tensor<2xf32>
  %a = nn.random %like {distribution = "normal"}
  %b = nn.random %like {distribution = "normal"}
  return %a, %b : tensor<2xf32>, tensor<2xf32>
}
