// The installed commands, joined by pipes, with their exit statuses.
// RUN: netwright-opt %s -p optimize | netwright-opt -p lower | netwright run - --dim N=3 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=NOTE < %t
// RUN: not netwright run %s --dim M=3 2>&1 | filecheck %s --check-prefix=ERROR

// CHECK: output0: float32[3]
// CHECK-NEXT: [1., 1., 1.]
// NOTE: note: input 'x' is random: float32[3], seed 0
// ERROR: pipe.mlir: error: unknown size 'M'; the choices are: 'N'
// ERROR-NOT: {{.}}
func.func @main(%x: tensor<?xf32, #nn.sizes<N>>) -> tensor<?xf32, #nn.sizes<N>> {
  %zero = nn.sub %x, %x
  %y = nn.exp %zero
  return %y : tensor<?xf32, #nn.sizes<N>>
}
