// RUN: netwright-opt %s -p 'select-kernels{places=x86/f32,host},convert-nn-to-linalg,bufferize,outline-kernels{cpu=avx2},expand-math' | filecheck %s
// RUN: %check-numbers %s 'select-kernels{places=%here,host},convert-nn-to-linalg,bufferize,outline-kernels,tile-kernels,expand-math'

func.func @curves(%x: tensor<?xf32, #nn.sizes<N>>) -> tensor<?xf32, #nn.sizes<N>> {
  %a = nn.exp %x
  %b = nn.tanh %a
  %y = nn.erf %b
  return %y : tensor<?xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_other_types(
// CHECK: math.sin
func.func @keeps_other_types(%x: tensor<3xf64>) -> tensor<3xf64> {
  %y = nn.sin %x
  return %y : tensor<3xf64>
}

// CHECK-LABEL: func.func private @map_0(
// CHECK: math.fma
// CHECK: arith.shli
// CHECK-NOT: math.{{exp|tanh|erf}}

func.func @narrow(%x: tensor<5xbf16>) -> tensor<5xbf16> {
  %y = nn.mul %x, %x
  return %y : tensor<5xbf16>
}
