// RUN: netwright-opt %s -p 'select-kernels{places=x86,host},convert-nn-to-linalg,fuse-elementwise,bufferize,outline-kernels{cpu=avx2},plan-memory,group-calls' | filecheck %s
// RUN: %check-numbers %s 'select-kernels{places=%here,host},convert-nn-to-linalg,fuse-elementwise,bufferize,outline-kernels,plan-memory,group-calls'

// CHECK-LABEL: @one_call(
// CHECK-NOT: memref.view
// CHECK: call @steps_0(
// CHECK-NOT: call
// CHECK: return
func.func @one_call(%x: tensor<?x4xf32, #nn.sizes<N>>, %w: tensor<4x4xf32>) -> tensor<?x4xf32, #nn.sizes<N>> {
  %a = nn.matmul %x, %w
  %b = nn.matmul %a, %w
  %y = nn.matmul %b, %w
  return %y : tensor<?x4xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_calls_around_the_host(
// CHECK: call @products_
// CHECK: math.sin
// CHECK: call @products_
func.func @keeps_calls_around_the_host(%x: tensor<4x4xf64>) -> tensor<4x4xf64> {
  %a = nn.matmul %x, %x
  %b = nn.sin %a
  %y = nn.matmul %b, %x
  return %y : tensor<4x4xf64>
}

// CHECK-LABEL: func.func private @steps_0(
// CHECK: memref.view
// CHECK-COUNT-3: call @products_0(
