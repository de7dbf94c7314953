func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %one = nn.constant 1.0 : tensor<f32>
  %n = nn.neg %x
  %e = nn.exp %n
  %d = nn.add %one, %e
  %y = nn.div %x, %d
  return %y : tensor<8xf32>
}
