// RUN: netwright-opt %s -p 'select-kernels{places=x86},convert-nn-to-linalg,fuse-elementwise,bufferize,pack-operands{cpu=avx2}' | filecheck %s
// RUN: %check-numbers %s 'select-kernels{places=%here},convert-nn-to-linalg,fuse-elementwise,bufferize,pack-operands'

// CHECK-LABEL: @weight(
// CHECK-SAME: %panels: memref<2x2x16xf32> {nw.weight = dense<{{\[\[\[}}0.0, 1.0, {{.*}}, 15.0], [-1.0, {{.*}}, {{\[\[}}16.0, 0.0,
// CHECK-NOT: memref<2x17xf32>
// CHECK: linalg.generic {{.*}} affine_map<(d0, d1, d2) -> ((d1 floordiv 16), d2, (d1 mod 16))>{{.*}} ins(%x, %panels :
func.func @weight(%x: tensor<?x2xf32, #nn.sizes<N>>) -> tensor<?x17xf32, #nn.sizes<N>> {
  %w = nn.constant [[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0, 13.0, 14.0, 15.0, 16.0],
                    [-1.0, 5.0, 2.0, 0.5, 4.0, 1.0, 6.0, 7.0, 3.0, 9.0, 1.5, -2.0, 2.5, -3.0, 4.0, 5.0, -6.0]] : tensor<2x17xf32>
  %y = nn.matmul %x, %w
  return %y : tensor<?x17xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @transposed_at_run_time(
// CHECK: %[[PANELS:.*]] = memref.alloc(%{{.*}}) : memref<?x3x16xf32>
// CHECK-NEXT: linalg.generic {{.*}} ins(%k : {{.*}}) outs(%[[PANELS]] :
// CHECK: linalg.fill
// CHECK-NEXT: linalg.generic {{.*}} ins(%q, %[[PANELS]] :
func.func @transposed_at_run_time(%q: tensor<2x3xf32>, %k: tensor<?x3xf32, #nn.sizes<T>>) -> tensor<2x?xf32, #nn.sizes<T>> {
  %columns = nn.transpose %k {perm = [1, 0]}
  %y = nn.matmul %q, %columns
  return %y : tensor<2x?xf32, #nn.sizes<T>>
}

// CHECK-LABEL: @keeps_a_small_matrix_in_rows(
// CHECK-NOT: floordiv
// CHECK: return
func.func @keeps_a_small_matrix_in_rows(%a: tensor<2x3xf32>, %b: tensor<3x20xf32>) -> tensor<2x20xf32> {
  %y = nn.matmul %a, %b
  return %y : tensor<2x20xf32>
}

// CHECK-LABEL: @transposed_left_side(
// CHECK: %[[ROWS:.*]] = memref.alloc(%{{.*}}) : memref<7x?xf32>
// CHECK-NEXT: linalg.generic {{.*}} ins(%dy : {{.*}}) outs(%[[ROWS]] :
// CHECK: linalg.generic {{.*}} ins(%[[ROWS]], %x :
func.func @transposed_left_side(%dy: tensor<?x7xf32, #nn.sizes<N>>, %x: tensor<?x256xf32, #nn.sizes<N>>) -> tensor<7x256xf32> {
  %rows = nn.transpose %dy {perm = [1, 0]}
  %dw = nn.matmul %rows, %x
  return %dw : tensor<7x256xf32>
}
