// RUN: netwright-opt %s -p bufferize --split-input-file --verify-diagnostics

// expected-error @+1 {{cannot bufferize a graph; run convert-nn-to-linalg first}}
func.func @graph(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = nn.neg %x
  return %y : tensor<2xf32>
}

// -----

func.func @unknown_op(%x: tensor<2xf32>) {
  // expected-error @+1 {{cannot bufferize 'builtin.unrealized_conversion_cast'}}
  %y = builtin.unrealized_conversion_cast %x : tensor<2xf32> to tensor<2xi32>
  return
}
