// RUN: netwright-opt %s -p 'select-kernels{places=x86,host},convert-nn-to-linalg' | filecheck %s
// RUN: %check-numbers %s 'select-kernels{places=%here,host},convert-nn-to-linalg,bufferize,promote-functions,vectorize'

// CHECK-LABEL: @the_best_of_running_totals(
// CHECK: nw.written
// CHECK: call @cumulative(
// CHECK: call @top_k(
// CHECK: call @check_used_indices(
// CHECK: call @gather(
// CHECK: call @scatter(
func.func @the_best_of_running_totals(%x: tensor<25x3xf32>) -> (tensor<2x3x3xf32>, tensor<25x3xf32>) {
  %sums = nn.cumulative %x {axis = 0}
  %best = nn.top_k %sums {k = [2], axis = 0}
  %rows = nn.gather %sums, %best
  %y = nn.scatter_nd %x, %rows, %best {reduction = "add"}
  return %rows, %y : tensor<2x3x3xf32>, tensor<25x3xf32>
}

// CHECK-LABEL: @keeps_a_few_elements_on_numpy(
// CHECK-NOT: nw.written
// CHECK: return
func.func @keeps_a_few_elements_on_numpy(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = nn.cumulative %x {axis = 0}
  return %y : tensor<4xf32>
}
