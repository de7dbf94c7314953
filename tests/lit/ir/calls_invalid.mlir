// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func private @f(%x: tensor<?x2xf32, #nn.sizes<n>>) -> tensor<?x2xf32, #nn.sizes<n>> {
  return %x : tensor<?x2xf32, #nn.sizes<n>>
}
func.func @operand(%x: tensor<4x3xf32>) {
  // expected-error @+1 {{operand 0 is tensor<4x3xf32>, but @f takes tensor<?x2xf32, #nn.sizes<n>>}}
  %y = func.call @f(%x) : (tensor<4x3xf32>) -> tensor<4x2xf32>
  return
}
func.func @result(%x: tensor<4x2xf32>) {
  // expected-error @+1 {{'func.call': the result is tensor<4x2xf32>, not tensor<5x2xf32>}}
  %y = func.call @f(%x) : (tensor<4x2xf32>) -> tensor<5x2xf32>
  return
}

// -----

func.func private @f(%x: tensor<4xi1>) -> tensor<1x?xi64, #nn.sizes<found>> {
  %y = nn.non_zero %x {count = [found]}
  return %y : tensor<1x?xi64, #nn.sizes<found>>
}
func.func @size_from_data(%x: tensor<4xi1>) {
  // expected-error @+1 {{the size found of @f comes from data, and needs a new name here}}
  %y = func.call @f(%x) : (tensor<4xi1>) -> tensor<1x2xi64>
  return
}
